// Homes that Tideline 0.1.0 (commit 6b5902e) wrote, one in each DSH version. Never write them again with newer code.
// Each has `sessions/` and `storages/` with one conversation, held in a window of 100,000 tokens:
//
//   1       APPLIED_ words. Excluded before the checkpoint, which leaves it out.
//   2       PENDING_ words, and NESTED_result in its result. Excluded last of all, so the checkpoint still has it.
//   3       The agreed port. Pinned, as is the rule "Mind the shallows".
//   4       A print of 5,000 rows, whose full text is in the log in three parts.
//   5       Reads. Then /compact: a checkpoint with notes.
//   6       LATER_ words, unmarked.
//   7       An edit of tide.ts, and reads that bring on a fold: digests from turn 5 on, and a working set.
//   8, 9    A recall of turn 2's result, then a recall of the line of that recall that has NESTED_result.
//   10      A recall of turn 6's result, and a search that finds it.
import assert from 'node:assert/strict'
import { cpSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, copyMatches } from '../support/index.ts'
import { printed } from './command.ts'
import { checkpointOf, compacted, lookUp, ours, part, succeeds } from './shared.ts'
import { STOCK_SUMMARY, startAltered } from './trouble.ts'

const RECORDED = {
  0.2: {
    id: 'session-ecd160bd-d92a-44e9-9963-eb0a448ae953',
    table: '#57',
    summary: { before: 18_400, after: 8567 },
    fold: { before: 80_168, after: 23_775 },
  },
  '0.1.5': {
    id: 'session-16eb2b33-4d42-45d4-8c14-09b7e3503fac',
    table: '#49',
    summary: { before: 20_176, after: 10_102 },
    fold: { before: 81_944, after: 25_131 },
  },
}
/** The conversations' working directory. DSH 0.2 takes no turn without it, and nothing is written there. */
const WORKSPACE = '/tmp/project'
const WORDS = /(APPLIED|PENDING|NESTED|LATER)_[a-z]+/g

const row = (n) => `row ${n} ${'潮水每天涨落两次，港口的船只随之起伏。'.repeat(2)}🌊\n`
const rows = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => row(from + n)).join('')
const wordsIn = (texts) => [...new Set(texts.join('\n').match(WORDS))].sort()

for (const version of VERSIONS) {
  test(`DSH ${version}: a home of the first release`, async (t) => {
    const { id, table, summary, fold } = RECORDED[version]
    mkdirSync(WORKSPACE, { recursive: true })
    const { host, provider, steps, summaries } = await startAltered(
      t,
      { version, window: 100_000, maxTokens: 8192 },
      (profile) =>
        cpSync(join(import.meta.dirname, 'fixtures/released-home', version), join(profile, '../..'), {
          recursive: true,
        }),
    )
    summaries.fallback = copyMatches(WORDS)
    const chat = await host.resume(id)

    await t.test('shows its marks, pins, notes and receipts', async () => {
      const { turns, pins, checkpoint, compactions } = JSON.parse(printed(host, 'inspect', id, '--json'))
      assert.deepEqual(
        turns.filter(({ mark }) => mark).map(({ number, mark }) => `${number} ${mark}`),
        ['1 invalid', '2 invalid', '3 pinned'],
      )
      assert.deepEqual(
        pins.map(({ text }) => text),
        ['Mind the shallows', 'Which port?'],
      )
      assert.match(checkpoint.text, /The ring buffer was chosen over the queue/)
      assert.deepEqual(
        compactions.map(({ receipt: { method, before, after, excluded } }) => ({ method, before, after, excluded })),
        [
          { method: 'summary', ...summary, excluded: [1] },
          { method: 'fold', ...fold, excluded: [1] },
        ],
      )
      const sizes = [fold.before, fold.after].map((tokens) => tokens.toLocaleString('en')).join(' → ')
      const status = await succeeds(chat, '/context-status')
      assert.match(status, new RegExp(`Engine: Tideline[^]*Last compaction: Folded.*${sizes}`))
      assert.doesNotMatch(status, /Warning/)
      assert.equal(await succeeds(chat, '/pin'), '1. Mind the shallows\n2. Turn 3: Which port?')
    })

    await t.test('gives the full output back byte for byte', async () => {
      assert.ok(printed(host, 'recall', table, id, '--raw') === rows(1, 5000), 'the command prints the exact bytes')
      const fork = await chat.fork()
      // The first part ends within these rows.
      const { text } = await lookUp(fork, 'recall', { id: table, lines: '2040-2070' })
      assert.equal(text.slice(text.indexOf('\n') + 1), rows(2040, 2070))
      assert.match((await lookUp(fork, 'search_history', { query: '"row 3333"' })).text, /row 3333 潮水/)
    })

    /** Compacts a fork after `commands`, and returns the words in its requests and in what it can look up. */
    const wordsLeft = async (...commands) => {
      const fork = await chat.fork()
      for (const line of commands) await succeeds(fork, line)
      const sent = provider.requests.length
      const checkpoint = checkpointOf(await compacted(fork))
      assert.match(part(checkpoint, 1), /Mind the shallows[^]*We agreed on port 8471/)
      assert.match(part(checkpoint, 2), /Improve tide\.ts/)
      await lookUp(fork, 'search_history', { query: '/[A-Z]{5}_re/' })
      for (const turn of [1, 2, 6, 8, 9, 10]) await lookUp(fork, 'recall', { id: `turn ${turn}` })
      return wordsIn(provider.requests.slice(sent).map(({ text }) => text))
    }
    const asMarked = await wordsLeft()

    await t.test('keeps its excluded turns out', () => {
      assert.deepEqual(
        asMarked.filter((word) => word !== 'NESTED_result'),
        ['LATER_reply', 'LATER_request', 'LATER_result'],
      )
    })

    await t.test('keeps out a recall of lines of a recall of one', () => {
      assert.ok(!asMarked.includes('NESTED_result'), 'NESTED_result was sent')
    })

    await t.test('takes a turn that is excluded only now out of its old digest and look-ups', async () => {
      assert.deepEqual(
        (await wordsLeft('/exclude 6')).filter((word) => word.startsWith('LATER')),
        [],
      )
    })

    await t.test('goes on from the same checkpoint and digests, also in stock DSH after removal', async () => {
      const kept = () => ['checkpoint', 'digest', 'working-set'].map((kind) => ours(steps.last, kind).join())
      await chat.turn('Still there?')
      const before = kept()
      assert.match(before.join(), /ring buffer[^]*LATER_result[^]*computeSlowly\(70\)/)
      assert.doesNotMatch(host.stderr, /Tideline/)

      await host.plugin('remove', 'dsh-tideline')
      await host.restart()
      await assert.rejects((await chat.resume()).command('/context-status'), /unknown command/)
      await chat.turn('And now?')
      assert.deepEqual(kept(), before)
      assert.match((await compacted(chat)).text, STOCK_SUMMARY)
    })
  })
}
