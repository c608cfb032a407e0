// Life beside other plugins, other processes and unusual homes.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { bash, startHost, until } from '../support/index.ts'
import { runCommand } from './command.ts'
import { NOTES, SMALL, checkpointOf, lookUp, reads, start, succeeds, unhurried, work } from './shared.ts'
import { isOurSummary } from './trouble.ts'

/** As a plugin that redacts or reroutes would: each request is sent on as a deep copy, in place of the original. */
function copyEveryRequest(host) {
  return host.evaluate((ctx) => {
    const copies = new WeakSet()
    ctx.on('llm/stream', (options, next) => {
      if (copies.has(options)) return next()
      const { signal, ...data } = options
      const copy = { ...structuredClone(data), signal }
      copies.add(copy)
      return ctx.get('llm').stream(copy)
    })
  })
}

test("our background summary is not taken for a rival's when a plugin copies requests", async (t) => {
  const { host, chat, steps, summaries } = await start(t, { ...SMALL, settings: { fold: false } })
  await copyEveryRequest(host)
  await chat.turn('Read it all', ...unhurried(chat, reads('file', 20)))
  const status = await succeeds(chat, '/context-status')
  assert.doesNotMatch(status + host.stderr, /cannot be silenced/)
  assert.match(status, /Engine: Tideline/)
  assert.match(checkpointOf(steps.last), NOTES)
  assert.ok(summaries.requests.every(isOurSummary))
})

test('with a DSH_HOME that starts with ~, the marks of a second DSH are found', async (t) => {
  // The harness names the home in full. This expression runs just before the plugin loads, and HOME is its parent.
  const patch = [{ id: 'tideline', disabled: { js: "(process.env.DSH_HOME = '~/home', false)" } }]
  const { host, chat, steps } = await start(t, { patch })
  await chat.turn('A dead end', bash('seq 50000'))
  await host.restart()
  const [home, named] = await host.evaluate(() => [process.env.HOME, process.env.DSH_HOME])
  assert.equal(named.replace('~', home), host.home)
  assert.notEqual(named, host.home)

  const second = await startHost(t, { home: host.home })
  const there = await second.resume(chat.id)
  for (const line of ['/exclude 1', '/pin Mind the shallows']) await succeeds(there, line)
  await second.stop()

  const { text } = await lookUp(await chat.resume(), 'recall', { id: 'turn 1' })
  assert.match(text.slice(0, 300), /withheld/)
  assert.match(steps.last.text, /Mind the shallows/)
  assert.ok(!existsSync(join(host.workspace, '~')), 'nothing is stored in a folder named ~')
})

test('search --as-model finds what the model finds', async (t) => {
  const { host, chat } = await start(t)
  for (const mark of ['excluded', 'unmarked', 'included'])
    await chat.turn('Try it', bash('./try', `flotsam WORD_${mark}`))
  await work(chat)
  for (const line of ['/exclude 1', '/include 3']) await succeeds(chat, line)

  const assertBothFind = async (settings, expected) => {
    await host.restart({ settings })
    const fork = await (await chat.resume()).fork()
    await succeeds(fork, '/compact')
    const words = (text) => [...new Set(text.match(/(?<=WORD_)\w+/g))].sort()
    const model = words((await lookUp(fork, 'search_history', { query: 'flotsam' })).text)
    await host.stop()
    const command = words(runCommand(host, 'search', '--as-model', 'flotsam', fork.id).stdout)
    assert.deepEqual({ model, command }, { model: expected, command: expected })
  }

  await t.test('with applyMarks off', () => assertBothFind({ applyMarks: false }, ['excluded', 'included', 'unmarked']))
  await t.test('with unmarkedPolicy: invalid', () => assertBothFind({ unmarkedPolicy: 'invalid' }, ['included']))
})

test('a tool that returns after its agent was disposed leaves no engine open', async (t) => {
  const { host } = await start(t)
  const platform = `${process.platform}-${process.arch}`
  const addon = join(host.home, `profiles/sdk/node_modules/dsh-tideline/prebuilt/${platform}/tideline.node`)
  await host.evaluate(
    async (ctx, path, cwd) => {
      const native = process.getBuiltinModule('node:module').createRequire(path)(path)
      const engines = (globalThis.engines = { built: 0, closed: 0 })
      const { prototype } = native.Engine
      const { close } = prototype
      native.Engine = new Proxy(native.Engine, { construct: (Engine, args) => (engines.built++, new Engine(...args)) })
      prototype.close = function () {
        engines.closed++
        return close.call(this)
      }

      const [running, finish] = [Promise.withResolvers(), Promise.withResolvers()]
      ctx.tools.register({
        name: 'slow',
        description: 'Takes its time.',
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
        execute: () => (running.resolve(), finish.promise),
      })
      const { agent, dispose } = await ctx.agents.create({ sessionId: 'session-brief', meta: { cwd } })
      const { signal } = new AbortController()
      const result = ctx.tools.execute({ callId: 'late', name: 'slow', arguments: {}, agent, signal })
      await Promise.race([running.promise, result])
      await dispose()
      finish.resolve('Done at last.')
      await result
    },
    addon,
    host.workspace,
  )

  const count = () => host.evaluate(() => globalThis.engines)
  await until(async () => (await count()).closed > 0)
  assert.deepEqual(await count(), { built: 1, closed: 1 })
  assert.doesNotMatch(host.stderr, /Tideline/)
})
