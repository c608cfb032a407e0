// Loads this machine's addon from prebuilt/ as the plugin does, and has it do each kind of work once.

import assert from 'node:assert/strict'
import { loadCore } from '../../host/addon.ts'
import type { Input } from '../../host/generated/Input.ts'
import type { Output } from '../../host/generated/Output.ts'

const { addon, manifest } = loadCore()
const engine = new addon.Engine(JSON.stringify({ id: 'smoke', cwd: process.cwd() }))
const route = {
  model: { provider: 'deepseek-official', model: 'deepseek-flash' },
  efforts: [],
  window: 65_536,
  maxTokens: 4096,
}
const handle = async (input: Input): Promise<Output> =>
  JSON.parse(await engine.send('', JSON.stringify({ now: 0, route, input }))) as Output

const lines = Array.from({ length: 600 }, (_, index) => `Compiling 模块-${index} 🌊 from C:\\app\\src\r\n`)
const text = (value: string): object[] => [{ type: 'text', text: value }]
const events: [string, object][] = [
  ['turn/start', { turn: 1 }],
  ['user/message', { id: 'request', source: { kind: 'user' }, content: text('Build it') }],
  [
    'assistant/message',
    {
      message: {
        id: 'reply',
        content: [{ type: 'tool-call', id: 'call', name: 'pwsh', arguments: '{"command":"make"}' }],
      },
    },
  ],
  ['tool/result', { message: { id: 'result', source: { callId: 'call' }, content: text(lines.join('')) } }],
]
await engine.send(events.map(([type, data], seq) => JSON.stringify({ type, seq, data })).join('\n'))

const step = await handle({ kind: 'boundary', moment: { kind: 'step', incoming: [], uncut: [] }, round: 0 })
assert.match(JSON.stringify(step.effects), /Preview of #3/)
const { reply: found } = await handle({ kind: 'tool', name: 'search_history', args: { query: '模块-321' } })
assert.match(JSON.stringify(found), /#3.*模块-321/)
const { reply: recalled } = await handle({ kind: 'tool', name: 'recall', args: { id: '#3', lines: '322' } })
assert.ok(recalled?.kind === 'content' && recalled.text.endsWith(lines[321]!))
await assert.rejects(engine.send('no JSON'), /not a session event/)
await engine.close()
assert.equal(addon.runCommand([...process.argv.slice(0, 2), '--version']), 0)

console.log(`Tideline ${manifest.version} works on ${process.platform}-${process.arch} with Node ${process.version}.`)
