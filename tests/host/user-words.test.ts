import assert from 'node:assert/strict'
import { test } from 'node:test'
import { call, hold } from '../support/index.ts'
import { checkpointOf, compacted, part, read, reads, receipts, start, thoughts, work } from './shared.ts'

test("an approved plan and an answer outlive a fold, and a checkpoint carries them as the user's words", async (t) => {
  const { chat, steps } = await start(t, { tools: ['ask_user_question'] })
  const plan = Array.from(
    { length: 12 },
    (_, n) => `${n + 1}. Port stage ${n + 1}, and keep its old entry point.`,
  ).join('\n')
  await chat.turn(
    'Plan the migration, then do it',
    call(
      'ask_user_question',
      { questions: [{ id: 'db', question: 'Which database?' }] },
      '{"answers":[{"id":"db","selected":[],"custom":"Postgres. Leave the orders alone."}]}',
    ),
    call('exit_plan_mode', { plan }, 'Plan approved — plan mode exited.'),
    ...thoughts('work', 60),
  )
  assert.equal((await receipts(chat))[0].method, 'fold')
  assert.equal(steps.last.text.match(/Port stage \d+/g).length, 12)
  const words = part(checkpointOf(await compacted(chat)), 2)
  assert.match(words, /> You asked: Which database\?\nPostgres\. Leave the orders alone\./)
  assert.ok(words.includes(`which the user approved\n${plan}`))
})

test('a goal outlives a compaction in the middle of its round', async (t) => {
  const { chat, steps } = await start(t)
  const [middle, end] = [hold(read('last')), hold('The round is done.')]
  steps.queue(...reads('round', 8), middle, end)
  await chat.command('/goal Port every module, and leave "vendor/" alone.')
  await middle.arrived
  // The second is refused, which shows that the first is waiting for the next step.
  const both = [chat.command('/compact'), chat.command('/compact')]
  assert.match((await Promise.race(both)).text, /already under way/)
  middle.release()
  assert.match(
    part(checkpointOf(await end.arrived), 2),
    /current · the goal\nPort every module, and leave "vendor\/" alone\./,
  )
  await Promise.all(both)
  await chat.cancel()
  end.release()
  await chat.idle()
})

test("a message from a chat app is the user's", async (t) => {
  const { chat } = await start(t)
  await chat.evaluate(async (ctx, agent) => {
    const { createUserMessage } = await ctx.loader.import('@deepseek-ai/dsh-llm')
    agent.followup(
      createUserMessage({ content: [{ type: 'text', text: 'Never deploy on Friday' }], source: { kind: 'im' } }),
    )
  })
  await chat.idle()
  await work(chat)
  assert.match(part(checkpointOf(await compacted(chat)), 2), /Never deploy on Friday/)
})
