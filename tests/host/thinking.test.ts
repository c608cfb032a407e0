import assert from 'node:assert/strict'
import { test } from 'node:test'
import { NOTES, SMALL, checkpointOf, reads, receipts, start, succeeds, unhurried } from './shared.ts'

const BOUND = { id: 'claude-sonnet-5-5', api: 'anthropic-messages', bindsThinking: true }

/** A turn of `count` reads and an answer, each with a thought of its own. */
function think(chat, tag, count) {
  const steps = [...reads(tag, count), { text: `Seen ${tag}.` }]
  const thoughtful = steps.map((step, at) => ({ ...step, reasoning: `Thought ${tag} ${at}.` }))
  return chat.turn(`Look at ${tag}`, ...unhurried(chat, thoughtful))
}

const replies = (request) => request.messages.filter(({ role }) => role === 'assistant')
const thoughts = (request) => replies(request).flatMap(({ reasoning }) => reasoning || [])
const refusals = (provider) => provider.requests.flatMap(({ refused }) => refused ?? [])

function continues(request, earlier) {
  const same = (one, other) => other && one.text === other.text && one.callId === other.callId
  return earlier.messages.every((message, at) => same(message, request.messages[at]))
}

/** Each step holds all the thinking since the latest edit, and no other, not even as plain text. */
function assertThinkingFollowsEdits({ steps }) {
  const answered = steps.requests.filter(({ refused }) => !refused)
  for (const [at, request] of answered.slice(1).entries()) {
    const earlier = answered[at]
    const expected = continues(request, earlier) ? thoughts(earlier).length + 1 : 0
    assert.equal(thoughts(request).length, expected, `thinking blocks in step ${at + 2}`)
    for (const { text } of replies(request)) assert.doesNotMatch(text, /Thought/)
  }
}

test('where thinking is bound to its prefix, a turn goes on through its folds with one refusal at most', async (t) => {
  const { chat, provider } = await start(t, { ...BOUND, ...SMALL })
  await think(chat, 'file', 36)
  assert.ok((await receipts(chat)).filter(({ method }) => method === 'fold').length >= 2)
  assert.ok(refusals(provider).length <= 1, refusals(provider).join())
  assertThinkingFollowsEdits(provider)
})

test('stale thinking stays out of steps and summaries after /compact and a restart, and newer thinking stays in', async (t) => {
  const { host, chat, steps, summaries, provider } = await start(t, { ...BOUND, settings: { retainTokens: 8000 } })
  await think(chat, 'alpha', 8)
  await succeeds(chat, '/compact')
  await think(chat, 'beta', 1)
  assert.match(steps.last.text, /alpha7_1 = /, 'the tail holds steps from before the edit')
  assert.deepEqual(thoughts(steps.last), ['Thought beta 0.'])

  await host.restart()
  await think(await chat.resume(), 'gamma', 6)
  assert.deepEqual(thoughts(steps.last).slice(0, 3), ['Thought beta 0.', 'Thought beta 1.', 'Thought gamma 0.'])

  await succeeds(chat, '/compact')
  assert.equal(summaries.requests.length, 2)
  assert.equal(thoughts(summaries.last)[0], 'Thought beta 0.')
  assert.ok(summaries.last.hit > 0.9 * summaries.last.tokens, 'the summary shares the prefix of the steps')
  await think(chat, 'delta', 1)
  assert.match(checkpointOf(steps.last), NOTES)
  assert.ok(refusals(provider).length <= 1, refusals(provider).join())
  assertThinkingFollowsEdits(provider)
})

test("DeepSeek's reasoning is never stripped, even in a conversation whose other model refused stale thinking", async (t) => {
  const { chat, steps, summaries } = await start(t, { models: [BOUND], settings: { retainTokens: 8000 } })
  const compactAmidThought = async (tag) => {
    await think(chat, tag, 8)
    await succeeds(chat, '/compact')
    await think(chat, `after_${tag}`, 1)
  }
  const assertKept = (tag) => {
    for (const request of [summaries.last, steps.last]) assert.ok(thoughts(request).includes(`Thought ${tag} 7.`))
  }
  await compactAmidThought('alpha')
  assertKept('alpha')
  await chat.selectModel(BOUND.id)
  await compactAmidThought('beta')
  await chat.selectModel('deepseek-flash')
  await compactAmidThought('gamma')
  assertKept('gamma')
})
