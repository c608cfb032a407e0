import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, copyEverything, hold, notes, png, until } from '../support/index.ts'
import {
  NOTES,
  SMALL,
  TINY,
  checkpointOf,
  compacted,
  fails,
  lookUp,
  part,
  read,
  reads,
  receipts,
  source,
  start,
  succeeds,
  summaryEnded,
  unhurried,
  work,
} from './shared.ts'

const cut = (request) => ({ text: notes('BROKEN')(request), finish: 'length' })
const BROKEN = {
  'a tool call': [{ text: 'BROKEN: let me check the file', ...bash('touch ran.txt') }, /called a tool/],
  'only reasoning': [{ reasoning: 'BROKEN' }, /no text|no content|empty/i],
  'white space': [' \n ', /no text/],
  'a greeting': ['BROKEN Hello! How can I help?', /not in the form/],
  'raw markup': [(request) => `${notes('BROKEN')(request)}\n<｜DSML｜invoke name="bash">`, /not in the form/],
  'cut-off notes': [cut, /cut off/],
  'a copy of its input': [(request) => `BROKEN ${copyEverything(request)}`, /too long/],
}

test('broken notes are never committed: a second form is tried, then the rescue finishes the job', async (t) => {
  const { host, summaries } = await start(t)
  for (const [name, [answer, reason]] of Object.entries(BROKEN)) {
    const chat = await host.session()
    const asked = summaries.requests.length
    summaries.fallback = answer
    await work(chat)
    const result = await succeeds(chat, '/compact')
    await chat.turn('Go on')
    assert.match(result, /rescue checkpoint without new notes/, name)
    assert.match(result, reason, name)
    assert.match(checkpointOf(host.provider.steps.last), /Look at alpha[^]*Rescue checkpoint/, name)
    assert.doesNotMatch(host.provider.steps.last.text, /BROKEN/, name)
    const [first, ...retries] = summaries.requests.slice(asked)
    assert.ok(first.tools.length > 0 && retries.length > 0 && retries.length < 4, name)
    assert.equal(
      (await chat.events('tool/call')).some((event) => event.data.name === 'bash'),
      false,
    )
  }
})

test('notes cut short by reasoning are asked for again with no tools and the least effort', async (t) => {
  const { chat, summaries } = await start(t)
  summaries.queue(cut)
  await work(chat)
  assert.match(checkpointOf(await compacted(chat)), NOTES)
  assert.deepEqual([summaries.last.tools, summaries.last.effort], [[], 'off'])
})

test('the summary call keeps within the limits of its own model, stated or not', async (t) => {
  const models = [{ id: 'small', window: 32_768, realWindow: 12_000, maxTokens: 8000, maxOutput: 3000 }]
  const { chat, summaries } = await start(t, {
    models,
    settings: { summarizationProvider: 'deepseek-official', summarizationModel: 'small' },
  })
  await chat.turn('Read it all', ...reads('file', 40, 1000))
  assert.match(checkpointOf(await compacted(chat)), NOTES)
  assert.ok(summaries.requests[0].maxTokens <= 8000 && summaries.requests[0].tokens < 32_768)
  assert.deepEqual([summaries.last.model, summaries.last.refused], ['small', undefined])
})

test('a passing fault is retried, a refused payment is not, and a rescue carries the earlier notes', async (t) => {
  const { chat, summaries } = await start(t)
  summaries.queue(
    { error: { status: 429, message: 'Rate limit reached' } },
    { text: 'Half', fault: 'drop' },
    notes('We chose the ring buffer.'),
  )
  await work(chat)
  assert.match(checkpointOf(await compacted(chat)), /ring buffer/)
  assert.ok(summaries.requests[1].arrivedAt - summaries.requests[0].arrivedAt > 900)

  summaries.fallback = { error: { status: 402, message: 'Insufficient Balance' } }
  await chat.turn('Look at delta', ...reads('delta', 8))
  const last = part(checkpointOf(await compacted(chat)), 5)
  assert.equal(summaries.requests.length, 4)
  assert.match(last, /ring buffer[^]*do not cover the steps that follow[^]*#\d+ read src\/delta0\.ts/)
  assert.match(await succeeds(chat, '/context-status'), /Last compaction: Wrote a rescue.*Reason: Insufficient Balance/)
})

test('failing summaries are not retried at every step, and the user is told once', async (t) => {
  const { host, chat, summaries, provider } = await start(t, { ...TINY, settings: { fold: false } })
  summaries.fallback = { error: { status: 402, message: 'Insufficient Balance' } }
  await chat.turn('Read it all', ...unhurried(chat, reads('file', 130, 1500)))
  assert.deepEqual([summaries.requests.length, provider.overflows], [3, []])
  assert.ok((await receipts(chat)).length > 5)
  assert.equal(
    (await succeeds(chat, '/context-status')).match(/Warning: No notes could be written \(Insufficient Balance\)/g)
      .length,
    1,
  )

  summaries.fallback = notes()
  await chat.selectModel('deepseek-flash', 'low')
  assert.match(checkpointOf(await compacted(chat)), NOTES, host.stderr)
})

test('nothing is paid for where nothing can be gained', async (t) => {
  const { chat, summaries } = await start(t)
  await chat.turn('Hello')
  assert.match(await succeeds(chat, '/compact'), /Nothing to compact/)
  await work(chat)
  await succeeds(chat, '/compact --instant')
  assert.match(checkpointOf(await compacted(chat, '/compact --instant')), /Rescue checkpoint/)
  assert.deepEqual(summaries.requests, [])
  assert.ok((await receipts(chat)).every(({ before, after }) => after < before))
})

test('when the request in progress alone is over the trigger, it is named and no summary loop starts', async (t) => {
  const { chat, steps, summaries } = await start(t, {
    ...SMALL,
    settings: { thresholdTokens: 20_000, retainTokens: 2000 },
  })
  const paste = source('pasted', 22_000)
  await chat.turn(paste, ...unhurried(chat, reads('file', 15, 100)))
  assert.ok(steps.last.text.includes(paste))
  assert.deepEqual(summaries.requests, [])
  assert.match(
    await succeeds(chat, '/context-status'),
    /cannot get under its trigger.*the request in progress takes about/,
  )
})

test('/compact goes to the model that is chosen now, not the one that answered last', async (t) => {
  const { chat, summaries } = await start(t, { profile: 'web', models: [{ id: 'second' }] })
  await work(chat)
  await chat.selectModel('second')
  assert.match(checkpointOf(await compacted(chat)), NOTES)
  assert.deepEqual(
    summaries.requests.map((request) => request.model),
    ['second'],
  )
})

test('an image that breaks the summary is left out of the second attempt', async (t) => {
  const { chat, summaries } = await start(t)
  const hasImage = (request) => request.messages.some((message) => message.images.length > 0)
  summaries.fallback = (request) =>
    hasImage(request) ? { error: { status: 400, message: 'Invalid image data' } } : notes()(request)
  await chat.send('See this', { images: [png(7)] })
  await chat.idle()
  await work(chat)
  const checkpoint = checkpointOf(await compacted(chat))
  assert.match(checkpoint, NOTES)
  const [, handle] = /(#\d+) · past · with images/.exec(checkpoint)
  assert.equal((await lookUp(chat, 'recall', { id: handle })).images.length, 1)
})

test('/compact typed during a turn waits for the next step, and the turn goes on by itself', async (t) => {
  const { chat, steps } = await start(t)
  await work(chat)
  const running = hold(read('late'))
  steps.queue(running, 'Finished.')
  await chat.send('Keep going')
  await running.arrived
  const command = chat.command('/compact')
  while (!/already under way/.test((await Promise.race([chat.command('/compact --instant'), command])).text));
  running.release()
  assert.deepEqual([(await command).kind, (await chat.idle()).kind], ['success', 'completed'])
  assert.match(checkpointOf(steps.last), NOTES)
})

test('stopping a summary leaves the history as it was, and no lock', async (t) => {
  const { chat, steps, summaries } = await start(t)
  await work(chat)
  const writing = hold(notes())
  summaries.queue(writing)
  const stopped = fails(chat, '/compact')
  await writing.arrived
  await chat.cancel()
  assert.match(await stopped, /Nothing was changed: it was cancelled/)
  await chat.turn('Still there?')
  assert.match(steps.last.text, /alpha0_1 = /)
  assert.match(checkpointOf(await compacted(chat)), NOTES)
})

test('the agent never waits for a summary: the rescue steps in, and the notes follow', async (t) => {
  const { host, chat, steps, summaries, provider } = await start(t, { ...SMALL, settings: { fold: false } })
  const writing = hold(notes())
  summaries.queue(writing)
  await chat.turn('Read it all', ...reads('file', 20))
  await chat.turn('A prompt that arrives while the summary is being written')
  assert.match(checkpointOf(steps.last), /Rescue checkpoint/)
  assert.ok(summaries.last.hit > 0.9 * summaries.last.tokens)
  writing.release()
  await summaryEnded(chat)
  await chat.turn('Go on', ...reads('more', 2))
  assert.match(checkpointOf(steps.last), NOTES)
  assert.deepEqual([summaries.requests.length, provider.overflows], [1, []])

  summaries.queue(hold(notes()))
  await chat.turn('Again', ...reads('again', 15))
  await host.stop()
  await until(() => summaries.requests[1].aborted)
})
