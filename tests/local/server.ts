// A real llama-server on loopback, with one thread.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import type { TestScope } from '../support/dsh/host.ts'
import { until } from '../support/until.ts'

async function freePort(): Promise<number> {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** Returns its address. It ends with `test`. */
export async function startServer(test: TestScope, flags: string[]): Promise<string> {
  const { LLAMA_SERVER, LLAMA_MODEL } = process.env
  if (!LLAMA_SERVER || !LLAMA_MODEL) throw new Error('LLAMA_SERVER or LLAMA_MODEL is not set. Use scripts/test local.')
  const port = await freePort()
  const server = spawn(
    LLAMA_SERVER,
    [
      ['--model', LLAMA_MODEL],
      ['--host', '127.0.0.1', '--port', String(port)],
      ['--threads', '1', '--threads-batch', '1'],
      ['--jinja', '--chat-template-file', join(import.meta.dirname, 'chat-template.jinja')],
      flags,
    ].flat(),
    { stdio: ['ignore', 'ignore', 'pipe'], env: { ...process.env, OMP_NUM_THREADS: '1', MKL_NUM_THREADS: '1' } },
  )
  let log = ''
  let hasEnded = false
  server.stderr.setEncoding('utf8').on('data', (text: string) => (log = (log + text).slice(-4000)))
  server.on('error', (error) => (log += String(error)))
  const ended = new Promise((done) => server.on('close', done)).then(() => (hasEnded = true))
  test.after(async () => {
    server.kill('SIGKILL')
    await ended
  })

  const url = `http://127.0.0.1:${port}`
  await until(async () => {
    if (hasEnded) throw new Error(`llama-server did not start:\n${log}`)
    return (await fetch(`${url}/health`).catch(() => undefined))?.ok
  })
  return url
}
