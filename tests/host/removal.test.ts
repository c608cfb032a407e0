import assert from 'node:assert/strict'
import { test } from 'node:test'
import { VERSIONS, bash, call, hold, logFiles, notes, readLog, until } from '../support/index.ts'
import { checkpointOf, compacted, lookUp, ours, reads, source, start, succeeds, work } from './shared.ts'
import { STOCK_SUMMARY, isOurSummary } from './trouble.ts'

const kindsIn = (events) => new Set(events.flatMap((event) => event.data.source?.tideline?.kind ?? []))

/** Leaves a checkpoint, a tombstone, a pin, digests, a working set and a preview of a stored text in the model's view. */
async function leaveEveryTrace(chat) {
  await work(chat)
  await chat.turn('A dead end')
  await succeeds(chat, '/exclude last')
  await compacted(chat)
  await succeeds(chat, '/pin Mind the shallows')
  const edit = call('edit', { file_path: 'tide.ts', old_string: 'compute(70, limit)', new_string: 'computeSlowly(70)' })
  await chat.turn('Improve tide.ts', call('read', { file_path: 'tide.ts' }), edit, ...reads('other', 26, 3000))
  await chat.turn('Flood it', bash('seq -f "line %g of the flood" 20000'))
}

for (const version of VERSIONS) {
  test(`DSH ${version} opens, continues and compacts our sessions after the plugin is removed`, async (t) => {
    const { host, chat, steps, provider } = await start(t, {
      version,
      window: 100_000,
      maxTokens: 8192,
      files: { 'tide.ts': source('tide', 500) },
    })
    await leaveEveryTrace(chat)
    const before = steps.last
    const fork = await chat.fork()
    await fork.turn('A fork')
    await host.plugin('remove', 'dsh-tideline')

    const events = readLog(logFiles(host.home, chat.id)[0])
    const kinds = kindsIn(events)
    assert.deepEqual(
      ['checkpoint', 'tombstone', 'pins', 'digest', 'workingSet'].filter((kind) => !kinds.has(kind)),
      [],
    )
    assert.ok(
      events.some((event) => event.type === 'tool/result' && JSON.stringify(event).includes('"fullText"')),
      'a preview names its stored text',
    )

    await host.restart({ window: 1_000_000 })
    const known = await host.evaluate(async (ctx) => [
      ...(await ctx.loader.import('@deepseek-ai/dsh-session')).KNOWN_SESSION_EVENT_TYPES,
    ])
    assert.deepEqual(
      logFiles(host.home)
        .flatMap(readLog)
        .filter(({ type }) => !known.includes(type)),
      [],
    )
    for (const session of [chat, fork]) {
      await assert.rejects((await session.resume()).command('/context-status'), /unknown command/)
      await session.turn('Still there?')
      for (const kind of ['checkpoint', 'digest', 'working-set'])
        assert.deepEqual(ours(steps.last, kind), ours(before, kind))
      assert.deepEqual(steps.last.results, before.results)
      assert.match(steps.last.results.at(-1).text, /^\[Preview of/)
      assert.match((await compacted(session)).text, STOCK_SUMMARY)
      assert.ok(steps.last.tokens < before.tokens / 2)
    }
    assert.deepEqual(
      provider.requests.filter((request) => request.refused),
      [],
    )
  })
}

test('switching the bundle off cancels its summary and hands /compact to DSH, and switching it on takes it back', async (t) => {
  const { host, chat, steps, summaries } = await start(t, { profile: 'web' })
  const setEnabled = (enabled) =>
    host.evaluate((ctx, on) => ctx.get('pluginManager').setBundleEnabled('dsh-tideline', on), enabled)
  await work(chat)
  await succeeds(chat, '/pin Mind the shallows')
  const summary = hold(notes())
  summaries.queue(summary)
  const compacting = chat.command('/compact')
  const request = await summary.arrived

  await setEnabled(false)
  await until(() => request.aborted)
  assert.equal((await compacting).kind, 'error')
  assert.deepEqual(await chat.events('compaction/start'), [])
  assert.match((await compacted(chat)).text, STOCK_SUMMARY)
  assert.equal(
    steps.last.tools.some((tool) => tool.name === 'recall'),
    false,
  )
  assert.deepEqual(summaries.requests.map(isOurSummary), [true, false])

  await setEnabled(true)
  await work(chat)
  assert.match(checkpointOf(await compacted(chat)), /Mind the shallows[^]*Look at alpha/)
  assert.match((await lookUp(chat, 'recall', { id: 'turn 1' })).text, /Look at alpha/)
  assert.doesNotMatch(host.stderr, /Tideline/)
})
