import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { test } from 'node:test'
import { Provider, bash, call, notes } from '../support/index.ts'
import { asksForNotes } from '../support/provider/provider.ts'

const SCRIPT = join(import.meta.dirname, '../../scripts/live')
const KEY = 'sk-made-up-0123456789'
const WINDOW = 65_536
const PI_AI = ['--api', 'openai-completions', '--model', 'other-model', '--key-env', 'OTHER_KEY']

/** Calls the tool that the prompt names. Through pi-ai, the script's summaries arrive here too. */
function obey(request) {
  if (asksForNotes(request)) return { text: notes()(request) }
  const tool = /^Call (\w+)/.exec(request.messages.at(-1).text)?.[1]
  return tool ? call(tool) : { text: 'OK' }
}

async function startProvider(t) {
  const provider = new Provider()
  await provider.listen()
  t.after(() => provider.close())
  provider.steps.fallback = obey
  return provider
}

function live(provider, flags, { typed = '', env } = {}) {
  const args = ['--base-url', provider.url, '--window', String(WINDOW), '--pause', '0', ...flags]
  return new Promise((resolve) => {
    const options = { env: { ...process.env, DEEPSEEK_API_KEY: KEY, OTHER_KEY: KEY, ...env } }
    const child = execFile(SCRIPT, args, options, (error, stdout, stderr) => {
      const output = stdout + stderr
      resolve({ code: error?.code ?? 0, output, verdicts: output.match(/\b(pass|FAIL)(?= {2})/g) ?? [] })
    })
    child.stdin.on('error', () => {}).end(typed)
  })
}

test('scripts/live states its cost, and passes on a provider that behaves as assumed', async (t) => {
  const provider = await startProvider(t)
  provider.limits['deepseek-flash'] = { window: WINDOW, maxOutput: Infinity }
  provider.steps.queue(bash('echo $((6 * 7))-was-run'))
  const { code, output, verdicts } = await live(provider, [], { typed: 'y\n' })
  assert.deepEqual([code, verdicts], [0, Array(5).fill('pass')], output)
  assert.match(output, /In all: at most [\d,]+ input and [\d,]+ output tokens, \$0\.\d\d[^]*Go ahead/)
  assert.deepEqual(provider.overflows, [provider.requests.at(-1)], 'the retry is not paid for')
  assert.match(provider.steps.requests[1].results[0].text, /switched off/)
})

test('scripts/live fails the checks that a provider breaks: one with no cache, that accepts any size', async (t) => {
  const provider = await startProvider(t)
  provider.steps.fallback = (request) => ({ ...obey(request), usage: { hit: 0, miss: request.tokens } })
  const { code, output, verdicts } = await live(provider, [...PI_AI, '--yes'])
  assert.deepEqual([code, verdicts], [1, ['FAIL', 'FAIL', 'pass', 'pass', 'FAIL']], output)
  assert.match(output, /prices of this model are not known[^]*it was accepted as/)
})

test('scripts/live stops a model that loops at the stated number of requests', async (t) => {
  const provider = await startProvider(t)
  provider.steps.fallback = ({ messages }) => call('next_chapter', { step: messages.length })
  const { code, output } = await live(provider, ['--yes'])
  assert.deepEqual([code, provider.requests.length], [1, Number(/up to (\d+) requests/.exec(output)[1])], output)
  assert.match(output, /over its budget/)
})

test('scripts/live sends nothing unless it may, and never prints the key', async (t) => {
  const provider = await startProvider(t)
  const refused = async (pattern, flags, options) => {
    const { code, output } = await live(provider, flags, options)
    assert.equal(code, 2, output)
    assert.match(output, pattern)
    assert.ok(!output.includes(KEY))
  }
  await refused(/Nothing was sent/, [])
  await refused(/DEEPSEEK_API_KEY is not set/, ['--yes'], { env: { DEEPSEEK_API_KEY: '' } })
  await refused(/not the key/, ['--yes', '--key-env', KEY])
  await refused(/Unknown option '--key'/, ['--yes', `--key=${KEY}`])
  await refused(/--api also needs --model, --key-env/, ['--yes', '--api', 'anthropic-messages'])
  await refused(/--window must be a number/, ['--yes', '--window', 'large'])
  assert.deepEqual(provider.requests, [])

  provider.steps.fallback = { error: { status: 401, message: `Incorrect API key: ${KEY}` } }
  const { code, output } = await live(provider, [...PI_AI, '--yes'])
  assert.equal(code, 1)
  assert.match(output, /The conversation stopped: .*Incorrect API key: \[key\]/)
})
