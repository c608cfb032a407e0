import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, call, copyMatches, hold, notes } from '../support/index.ts'
import {
  NOTES,
  SMALL,
  checkpointOf,
  compacted,
  fails,
  lookUp,
  ours,
  part,
  read,
  reads,
  receipts,
  source,
  start,
  succeeds,
  thoughts,
  summaryEnded,
  work,
} from './shared.ts'

const CANARIES = /CANARY_\w+/g

/** A session whose summarizer repeats every canary that it is shown. */
async function leaky(t, options) {
  const started = await start(t, options)
  started.summaries.fallback = copyMatches(CANARIES)
  return started
}

function deadEnd(chat, name) {
  const write = call('write', { file_path: `tried-${name}.txt`, content: `CANARY_${name}_content` })
  return chat.turn(
    `Try CANARY_${name}_request`,
    { reasoning: `CANARY_${name}_thought`, ...bash(`./try CANARY_${name}_argument`, `CANARY_${name}_result`) },
    write,
    `CANARY_${name}_reply`,
  )
}

const canariesSince = (provider, count) =>
  provider.requests.slice(count).flatMap((request) => request.text.match(CANARIES) ?? [])

for (const version of VERSIONS) {
  test(`DSH ${version} leaves out an absorbed, a middle and a tail turn, and keeps only the paths that they changed`, async (t) => {
    const { host, chat, provider, summaries } = await leaky(t, { version })
    await deadEnd(chat, 'absorbed')
    await work(chat)
    assert.match(checkpointOf(await compacted(chat)), /mentioned CANARY_absorbed/)
    await deadEnd(chat, 'middle')
    await work(chat)
    await deadEnd(chat, 'tail')
    const [logged, sent] = [(await chat.surface()).length, provider.requests.length]
    assert.match(await succeeds(chat, '/exclude 1, 6 last'), /Turns 1, 6, 10: excluded/)
    assert.deepEqual(
      [(await chat.surface()).length, provider.requests.length],
      [logged, sent],
      'marking triggers nothing',
    )

    await host.restart()
    const fork = await (await chat.resume()).fork()
    assert.match(await succeeds(fork, '/compact'), /Summarized.*Excluded turns: 1, 6, 10\./)
    assert.match((await lookUp(fork, 'search_history', { query: 'thought result reply content' })).text, /^Nothing/)
    assert.match((await lookUp(fork, 'recall', { id: 'turn 6' })).text, /withheld/)
    assert.deepEqual(canariesSince(provider, sent), [])
    assert.match(summaries.last.text, /Look at alpha/)
    assert.match(
      provider.steps.last.text,
      /tried-middle\.txt\n- tried-absorbed\.txt[^]*Input is validated[^]*excluded turn 10.*tried-tail\.txt/,
    )
    assert.match(await succeeds(fork, '/recall CANARY_middle_result'), /turn 6/, 'the user still sees it')
  })
}

test('the prefix before the first excluded turn hits the cache, and the rest goes as a digest', async (t) => {
  const { chat, steps, summaries } = await leaky(t)
  await chat.turn('First', ...reads('first', 3))
  const prefix = steps.last.tokens
  await deadEnd(chat, 'dead')
  await work(chat, 6000)
  const remainder = steps.last.tokens - prefix
  await succeeds(chat, '/exclude 2')
  await succeeds(chat, '/compact')
  assert.ok(summaries.last.hit > prefix && summaries.last.tokens - summaries.last.hit < remainder / 4)
})

test('a fold removes an excluded turn from its digest, the working set, and a recall that had fetched it', async (t) => {
  const { chat, steps, provider } = await leaky(t)
  await chat.turn('Look', call('read', { file_path: 'secret.ts' }, source('CANARY_file', 300)), 'CANARY_reply')
  await chat.turn('Read on', ...thoughts('first', 65))
  assert.match(ours(steps.last, 'digest')[0], /CANARY_file/)
  assert.match((await lookUp(chat, 'recall', { id: 'turn 1' })).text, /CANARY_file/)
  await succeeds(chat, '/exclude 1')
  await chat.turn('And on', ...thoughts('second', 75))
  const folded = provider.requests.findIndex((request) => ours(request, 'excluded').length > 0)
  assert.deepEqual([folded > 0, canariesSince(provider, folded)], [true, []])
  assert.deepEqual((await receipts(chat)).at(-1).excluded, [1])
})

test('notes that were being written when a turn was marked are thrown away', async (t) => {
  const { chat, steps, summaries } = await leaky(t, { ...SMALL, settings: { fold: false } })
  const writing = hold(copyMatches(CANARIES))
  summaries.queue(writing)
  await deadEnd(chat, 'dead')
  await chat.turn('Read on', ...reads('file', 13))
  assert.match((await writing.arrived).text, /CANARY_dead/)
  await succeeds(chat, '/exclude 1')
  writing.release()
  await summaryEnded(chat)
  await chat.turn('And on', read('more', 5000))
  await summaryEnded(chat)
  await chat.turn('And on', ...reads('last', 2))
  assert.match(checkpointOf(steps.last), NOTES)
  assert.doesNotMatch(steps.last.text, CANARIES)
})

test('including a turn again restores it to search at once, and to the next checkpoint', async (t) => {
  const { chat } = await leaky(t)
  await deadEnd(chat, 'back')
  await work(chat)
  await succeeds(chat, '/exclude 1')
  assert.doesNotMatch((await compacted(chat)).text, CANARIES)
  await succeeds(chat, '/include 1')
  assert.match((await lookUp(chat, 'search_history', { query: 'back_result' })).text, /CANARY_back_result/)
  await work(chat)
  const checkpoint = checkpointOf(await compacted(chat))
  assert.match(part(checkpoint, 2), /Try CANARY_back_request/)
  assert.match(part(checkpoint, 5), /CANARY_back_reply/)
})

for (const [digestFormat, named] of [
  ['spans', /- from message \d+ \(user: “Try CANARY_dead_request”\) to message \d+ \(assistant/],
  ['anchors', /(- message \d+ .*\n){6}/],
]) {
  test(`instruct with ${digestFormat} pays only for its note, and falls back to strict on a leak`, async (t) => {
    const { host, steps, summaries } = await start(t, { settings: { exclusion: 'instruct', digestFormat } })
    for (const leaks of [false, true]) {
      const chat = await host.session()
      await chat.turn('First')
      await deadEnd(chat, 'dead')
      await work(chat)
      await succeeds(chat, '/exclude 2')
      const [last, asked] = [steps.last, summaries.requests.length]
      summaries.fallback = leaks ? copyMatches(CANARIES) : notes()
      const request = await compacted(chat)
      const [instructed, ...strict] = summaries.requests.slice(asked)
      assert.ok(instructed.hit > last.tokens && instructed.tokens - instructed.hit < 800)
      assert.match(instructed.messages.at(-2).text, named)
      assert.deepEqual(
        strict.map((retry) => retry.text.match(CANARIES)),
        leaks ? [null] : [],
      )
      assert.match(checkpointOf(request), NOTES)
      assert.doesNotMatch(request.text, CANARIES)
    }
  })
}

test('applyMarks, unmarkedPolicy and observeCache', async (t) => {
  const { host, chat } = await leaky(t, { profile: 'web', settings: { applyMarks: false, observeCache: true } })
  await deadEnd(chat, 'kept')
  await work(chat)
  await succeeds(chat, '/exclude 1')
  assert.match(checkpointOf(await compacted(chat)), /CANARY_kept/)
  assert.match(
    await succeeds(chat, '/context-status'),
    /Turn 1 was not excluded: applyMarks is off\.(\n {2}Request \d+: [\d,]+ cached.*){4}/,
  )

  await host.updateSettings({ applyMarks: true, unmarkedPolicy: 'invalid' })
  const strict = await host.session()
  await deadEnd(strict, 'unmarked')
  await work(strict)
  await succeeds(strict, '/include 2')
  const { text } = await compacted(strict)
  assert.doesNotMatch(text, /CANARY_|Look at beta/)
  assert.match(text, /Look at alpha[^]*Seen gamma/)
})

for (const version of VERSIONS) {
  test(`DSH ${version}: with engine: false, marks filter the stock engine's summary request, once`, async (t) => {
    const { chat, summaries } = await leaky(t, { version, settings: { engine: false } })
    await chat.turn('First')
    await deadEnd(chat, 'dead')
    await work(chat)
    await succeeds(chat, '/exclude 2')
    assert.doesNotMatch((await compacted(chat)).text, CANARIES)
    assert.deepEqual([summaries.requests.length, ours(summaries.last, 'excluded').length], [1, 1])
    assert.match(summaries.last.text, /First[^]*tried-dead\.txt[^]*Look at alpha[^]*compaction engine/)
  })
}

test('with engine: false, pins are back in the very request that follows a stock summary', async (t) => {
  const stock = { id: 'compaction-basic', config: { thresholdRatio: 0.04, retainTokens: 4000 } }
  const { chat, steps } = await start(t, { settings: { engine: false }, patch: [stock] })
  await succeeds(chat, '/pin Never push.')
  await chat.turn('Read it all', ...reads('file', 30, 1800))
  assert.match(steps.last.text, /<compacted-summary>/)
  assert.ok(steps.requests.every(({ text }) => text.includes('Rule 1: Never push.')))
})

test('a turn that does not exist or is still running cannot be marked', async (t) => {
  const { chat, steps } = await start(t)
  await chat.turn('First')
  assert.match(await fails(chat, '/exclude 4'), /no turn 4: this conversation has 1/)
  assert.match(await fails(chat, '/include the first'), /not a turn\. Name turns as 3, 3-5/)
  const running = hold('Done.')
  steps.queue(running)
  await chat.send('Second')
  await running.arrived
  assert.match(await fails(chat, '/exclude 1-2'), /Turn 2 is still running/)
  running.release()
})

test("a fork's marks are its own", async (t) => {
  const { chat } = await leaky(t)
  await deadEnd(chat, 'shared')
  await work(chat)
  const fork = await chat.fork()
  await succeeds(fork, '/exclude 1')
  await fork.turn('Only in the fork')
  assert.doesNotMatch((await compacted(await fork.fork())).text, CANARIES)
  assert.match((await compacted(chat)).text, /CANARY_shared_request/)
})

test('pins are in every request word for word, until they are removed', async (t) => {
  const { chat, steps } = await start(t, SMALL)
  const rule = 'Never run `git push`,  not even <once>.'
  await succeeds(chat, `/pin ${rule}`)
  await chat.turn('Which port?', 'We agreed on port 8471.')
  await succeeds(chat, '/exclude 1')
  await succeeds(chat, '/pin --turn 1')
  assert.match(
    await fails(chat, `/pin ${source('long', 9000)}`),
    /needs [\d,]+ tokens, and pins already take \d+ of their budget of [\d,]+/,
  )
  assert.equal(await succeeds(chat, '/pin'), `1. ${rule}\n2. Turn 1: Which port?`)
  for (const round of [1, 2, 3]) {
    await chat.turn('Read on', ...reads(`round${round}x`, 20))
    await succeeds(chat, '/compact')
  }
  assert.ok(
    steps.requests.every(
      ({ text }, at) => text.includes(rule) && (at === 0 || text.includes('We agreed on port 8471.')),
    ),
  )
  assert.equal(
    steps.last.tools.some((tool) => /pin/.test(tool.name)),
    false,
  )

  await succeeds(chat, '/unpin 1')
  assert.match(await fails(chat, '/unpin 2'), /no pin 2/)
  await work(chat)
  const { text } = await compacted(chat)
  assert.deepEqual([text.includes(rule), text.includes('User (#')], [false, true])
})

test("the optimizer's marks are imported once, and its files are left as they are", async (t) => {
  const { host, chat } = await leaky(t)
  await deadEnd(chat, 'old')
  await work(chat)
  const [{ data }] = await chat.events('assistant/message')
  const folder = join(host.home, 'storages/cco_annotations/annotations')
  const file = join(folder, `${chat.id}_${data.message.id}.json`)
  const stored = JSON.stringify({
    version: 1,
    record: { sessionId: chat.id, status: 'invalid', updatedAt: 1, source: 'user' },
  })
  mkdirSync(folder, { recursive: true })
  writeFileSync(file, stored)
  await host.restart()
  assert.match((await lookUp(await chat.resume(), 'recall', { id: 'turn 1' })).text, /withheld/)
  await succeeds(chat, '/include 1')
  await host.restart()
  assert.match((await lookUp(await chat.resume(), 'recall', { id: 'turn 1' })).text, /CANARY_old/)
  assert.equal(readFileSync(file, 'utf8'), stored)
})
