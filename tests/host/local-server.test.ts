import assert from 'node:assert/strict'
import { test } from 'node:test'
import { FEW_TOOLS } from '../support/dsh/few-tools.ts'
import { hold, notes, until } from '../support/index.ts'
import {
  NOTES,
  SMALL,
  checkpointOf,
  compacted,
  ours,
  read,
  reads,
  source,
  start,
  succeeds,
  summaryEnded,
  unhurried,
  work,
} from './shared.ts'

const LOCAL = { id: 'local-model', api: 'openai-completions' }
/** With folding off, only a summary makes room. */
const SUMMARIZING = { ...LOCAL, ...SMALL, settings: { fold: false } }
const EXCEEDED = JSON.stringify({
  error: { code: 500, message: 'Context size has been exceeded.', type: 'server_error' },
})
/** llama-server fails with a status while it reads the prompt, and inside the stream once it has begun to answer. */
const FAILS_AT_ONCE = { error: { status: 500, body: EXCEEDED } }
const FAILS_IN_STREAM = { error: { status: 200, body: `data: ${EXCEEDED}\n\n` } }

const status = (chat) => succeeds(chat, '/context-status')
const trigger = async (chat) => Number(/^Trigger: ([\d,]+)/m.exec(await status(chat))[1].replace(',', ''))
const isWriting = async (chat) => /being written/.test(await status(chat))
const isIdle = (chat) => chat.evaluate((_ctx, agent) => agent.status === 'idle')
const isOpen = (request) => request.answeredAt === undefined && !request.aborted
/** Gives something the chance to happen that need not. */
const briefly = (probe) => until(probe, 500).catch(() => {})

/** A turn that reads until a step runs beside a summary, and has `meet` answer that step. */
async function runIntoSummary(chat, summary, meet) {
  const { steps, summaries } = chat.host.provider
  summaries.queue(summary)
  let hasMet = false
  const stepUnlessMet = (step) => async () => {
    if (hasMet) return 'Done.'
    if (!(await isWriting(chat))) return step
    hasMet = true
    await summary.arrived
    return meet(step)
  }
  await chat.turn('Read it all', ...reads('file', 30).map(stepUnlessMet))
  assert.ok(hasMet, `no summary ran beside any of ${steps.requests.length} steps`)
}

/** Takes short turns until notes that were ordered at rest are in a checkpoint. No step may meet a summary. */
async function assertSummariesWaitForRest(chat) {
  const { steps, summaries } = chat.host.provider
  await summaryEnded(chat)
  const since = steps.requests.length
  let overlaps = 0
  summaries.fallback = async (request) => {
    if (await isIdle(chat)) return notes('Written at rest.')(request)
    await briefly(() => steps.requests.some((step) => isOpen(step) || step.arrivedAt > request.arrivedAt))
    return notes()(request)
  }
  const alone = (step) => async () => {
    // A summary that was ordered with this step may be just behind it.
    if (await isWriting(chat)) await briefly(() => isOpen(summaries.last))
    if (isOpen(summaries.last)) overlaps++
    return step
  }
  const hasNotes = () => ours(steps.last, 'checkpoint').some((text) => text.includes('Written at rest.'))
  for (let turn = 0; turn < 40 && !(steps.requests.length > since && hasNotes()); turn++) {
    await chat.turn(`Look at part ${turn}`, alone(read(`part${turn}`)), alone('Seen.'))
    await summaryEnded(chat)
    assert.equal(overlaps, 0, 'a summary was in flight beside a step')
  }
  assert.ok(hasNotes(), 'no checkpoint holds notes that were ordered at rest')
}

for (const first of ['step', 'summary']) {
  test(`a shared window that fails a step and a summary, the ${first} first, keeps the trigger and moves summaries to idle time`, async (t) => {
    const { chat, steps, summaries } = await start(t, SUMMARIZING)
    const before = await trigger(chat)
    const summary = hold(first === 'step' ? FAILS_AT_ONCE : FAILS_IN_STREAM)
    await runIntoSummary(chat, summary, async () => {
      const step = steps.last
      if (first === 'step') {
        void until(() => !isOpen(step)).then(summary.release)
      } else {
        summary.release()
        await briefly(async () => summaries.requests.length > 1 || !(await isWriting(chat)))
      }
      return FAILS_AT_ONCE
    })
    await assertSummariesWaitForRest(chat)
    // The adapter's margin follows the text's characters, so the trigger may rise.
    assert.ok((await trigger(chat)) >= before)
    assert.doesNotMatch(await status(chat), /Learned limit/)
  })
}

/** Answers a step only after the summary, as a server with one slot does, and `ms` later by DSH's clock. */
function queuedBehind(chat, summary, ms) {
  return async (step) => {
    await chat.host.advanceClock(ms)
    summary.release()
    await summaryEnded(chat)
    return step
  }
}

test('a step that had to queue behind a summary moves summaries to idle time', async (t) => {
  const { chat } = await start(t, SUMMARIZING)
  const summary = hold(notes())
  await runIntoSummary(chat, summary, queuedBehind(chat, summary, 96_000))
  await assertSummariesWaitForRest(chat)
})

test('a server that is as slow without a summary keeps its summaries beside the steps', async (t) => {
  const { host, chat } = await start(t, SUMMARIZING)
  await chat.turn('Hello', () => host.advanceClock(60_000).then(() => 'Hello.'))
  const summary = hold(notes())
  await runIntoSummary(chat, summary, queuedBehind(chat, summary, 96_000))
  const next = hold(notes())
  await runIntoSummary(chat, next, queuedBehind(chat, next, 0))
})

test('the tokens that pi-ai holds back are counted, so every request in a 12k window has room to answer', async (t) => {
  const { chat, provider } = await start(t, { ...LOCAL, window: 12_288, maxTokens: 2048, patch: FEW_TOOLS })
  for (let turn = 0; turn < 6; turn++)
    await chat.turn(`Look at part ${turn}`, ...unhurried(chat, [...reads(`part${turn}_`, 4, 500), 'Seen.']))
  await summaryEnded(chat)
  const starved = provider.requests.filter(({ maxTokens }) => maxTokens < 512)
  assert.deepEqual(
    starved.map(({ kind, tokens, maxTokens }) => `a ${kind} of ${tokens} tokens may answer with ${maxTokens}`),
    [],
  )
  assert.deepEqual(provider.overflows, [])
})

test('the warning about the trigger ends with its cause, and never hides that notes are failing', async (t) => {
  const settings = { fold: false, thresholdTokens: 20_000, retainTokens: 2000 }
  const { chat, steps, summaries } = await start(t, { ...SUMMARIZING, settings })
  summaries.fallback = { error: { status: 402, message: 'Insufficient Balance' } }
  const warnings = async () => {
    await summaryEnded(chat)
    const text = await status(chat)
    return ['No notes could be written', 'cannot get under its trigger'].filter((warning) => text.includes(warning))
  }
  const seen = {}
  await chat.turn('Read it all', ...unhurried(chat, reads('file', 8)))
  seen.atFirst = await warnings()
  await chat.turn(source('pasted', 22_000), ...unhurried(chat, reads('small', 3, 100)))
  seen.overTheTrigger = await warnings()
  await chat.turn('Go on', ...unhurried(chat, reads('later', 2, 100)))
  assert.ok(steps.last.tokens < settings.thresholdTokens)
  seen.underIt = await warnings()
  assert.deepEqual(seen, {
    atFirst: ['No notes could be written'],
    overTheTrigger: ['No notes could be written', 'cannot get under its trigger'],
    underIt: ['No notes could be written'],
  })
})

test('a summary may take as long as it keeps coming, and ends after five minutes of silence', async (t) => {
  // The adapter's own limit on silence is five minutes too, and would hide ours.
  const { host, chat, summaries } = await start(t, { ...LOCAL, piAiRoute: { streamIdleTimeoutMs: 86_400_000 } })
  await host.advanceClock(0)
  await work(chat)
  // About 200 words, so a quarter of an hour.
  summaries.queue((request) => ({ text: notes()(request), pace: () => host.advanceClock(4500) }))
  assert.doesNotMatch(await succeeds(chat, '/compact'), /rescue/)
  await chat.turn('Go on', ...reads('more', 6))
  assert.match(checkpointOf(host.provider.steps.last), NOTES)
  assert.equal(summaries.requests.length, 1)

  const silent = hold(notes())
  summaries.queue(silent)
  const command = succeeds(chat, '/compact')
  const request = await silent.arrived
  await host.advanceClock(240_000)
  await briefly(() => request.aborted)
  assert.ok(!request.aborted, 'four minutes of silence are allowed')
  await host.advanceClock(61_000)
  await until(() => request.aborted)
  await command
})

test('a model that writes three tokens a second is asked for short notes', async (t) => {
  const { host, chat, summaries } = await start(t, { ...LOCAL, models: [{ ...LOCAL, id: 'slow-model' }] })
  const wordsAskedFor = async (session, pace) => {
    // Each word is a token.
    const reply = { text: 'and so on '.repeat(40), pace }
    for (const tag of ['alpha', 'beta', 'gamma'])
      await session.turn(`Look at ${tag}`, ...reads(tag, 2).map((step) => ({ ...step, ...reply })), reply)
    assert.match(checkpointOf(await compacted(session)), NOTES)
    return Number(/([\d,]+) words/.exec(summaries.last.messages.at(-1).text)[1].replace(',', ''))
  }
  const usual = await wordsAskedFor(chat)
  const slowChat = await host.session()
  await slowChat.selectModel('slow-model')
  const slow = await wordsAskedFor(slowChat, () => host.advanceClock(300))
  assert.ok(slow <= 600 && slow <= usual / 2, `${slow} words are asked of the slow model, and ${usual} of a fast one`)
})
