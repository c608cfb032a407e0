import assert from 'node:assert/strict'
import { test } from 'node:test'
import { reads, receipts, start } from './shared.ts'

const MINUTE = 60_000
const CLAUDE = { id: 'claude-sonnet-4-5', api: 'anthropic-messages', maxTokens: 32_000 }

/** About 85,000 tokens. A third has only just become old enough to fold, so a fold would not pay yet. */
async function fill(chat) {
  const atOnce = { calls: reads('old', 12).flatMap(({ calls }) => calls) }
  await chat.turn('Read the old files', atOnce, 'Seen them.')
  await chat.turn('Read the new files', ...reads('new', 9, 6000), 'Seen those too.')
}

const compactions = async (chat) => (await receipts(chat)).map(({ method, cause }) => `${method}: ${cause}`)

test('the first request after the cache has expired is folded, and one after a short pause is not', async (t) => {
  const { host, chat, steps, summaries } = await start(t, CLAUDE)
  await fill(chat)
  // Each hit renews the cache, so short pauses do not add up.
  for (const prompt of ['Back from a coffee', 'Back from another']) {
    await host.advanceClock(3 * MINUTE)
    await chat.turn(prompt)
  }
  const before = steps.last
  assert.ok(before.tokens > 64_000)
  assert.deepEqual(await compactions(chat), [])

  await host.advanceClock(6 * MINUTE)
  await chat.turn('Back from lunch')
  assert.deepEqual(await compactions(chat), ['fold: coldCache'])
  assert.ok(steps.last.tokens < 0.85 * before.tokens)
  assert.deepEqual(summaries.requests, [])
})

test("DeepSeek's cache outlives a pause of ten minutes, so nothing is folded for it", async (t) => {
  const { host, chat, steps } = await start(t)
  await fill(chat)
  const before = steps.last
  await host.advanceClock(10 * MINUTE)
  await chat.turn('Back from lunch')
  assert.deepEqual(await compactions(chat), [])
  assert.ok(before.tokens > 64_000 && steps.last.hit > before.tokens)

  // There was enough to fold, had the cache been cold.
  await chat.selectModel('deepseek-flash', 'low')
  await chat.turn('Think less')
  assert.deepEqual(await compactions(chat), ['fold: coldCache'])
})
