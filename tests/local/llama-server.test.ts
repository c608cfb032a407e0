import assert from 'node:assert/strict'
import { test } from 'node:test'
import { NOTES, source, start, succeeds, summaryEnded } from '../host/shared.ts'
import { FEW_TOOLS } from '../support/dsh/few-tools.ts'
import { call } from '../support/index.ts'
import { Relay } from './relay.ts'
import { startServer } from './server.ts'

const WINDOW = 12_288
const TURNS = 8
const READS = 3
/** The one-layer model writes notes in seconds. A real one would keep a step waiting about this long. */
const QUEUE_MS = 200_000

/** Few characters to a token, so that two requests together overfill the window. */
const code = (name) => source(name, 250)
/** Many characters to a token. pi-ai counts characters, so it runs out of room long before the server does. */
const prose = (name) => `The chapter called ${name} describes how the harbour changes between the seasons.\n`.repeat(20)

const figures = (pattern, text) =>
  pattern
    .exec(text)
    .slice(1)
    .map((figure) => Number(figure.replaceAll(',', '')))

/** Plays the conversation, and returns what the server saw and how each turn ended. */
async function converse(t, flags, content) {
  const relay = new Relay(await startServer(t, ['--ctx-size', String(WINDOW), ...flags]))
  t.after(() => relay.close())
  const names = Array.from({ length: TURNS * READS }, (_, n) => `part${n}`)
  const { host, chat } = await start(t, {
    id: 'smollm2',
    api: 'openai-completions',
    window: WINDOW,
    maxTokens: 2048,
    piAiRoute: { baseURL: await relay.listen() },
    patch: FEW_TOOLS,
    // Folds alone would keep this conversation small, and summaries are what a local server trips over.
    settings: { fold: false },
    files: Object.fromEntries(names.map((name) => [`${name}.ts`, content(name)])),
  })
  let queued
  relay.onAnswer = async (exchange) => {
    const hasWaited = exchange.kind === 'step' && exchange.beside.some((summary) => summary.usage)
    if (!hasWaited || queued) return
    queued = exchange
    await host.advanceClock(QUEUE_MS)
  }

  const turns = []
  for (let turn = 0; turn < TURNS; turn++) {
    const reads = names.splice(0, READS).map((name) => call('read', { file_path: `${name}.ts` }))
    relay.steps = [...reads, { text: 'I have read them.' }]
    const end = await chat.tryTurn(`Read the next ${READS} files`)
    await summaryEnded(chat)
    turns.push({ end, unanswered: relay.steps.length, status: await succeeds(chat, '/context-status') })
  }
  await summaryEnded(chat)
  const { exchanges } = relay
  const count = (keep) => exchanges.filter(keep).length
  t.diagnostic(
    `${count(({ kind }) => kind === 'step')} steps, ${count(({ kind }) => kind === 'summary')} summaries, ` +
      `${count(({ kind, beside }) => kind === 'summary' && beside.length)} of them beside a step, ` +
      `${count(({ error }) => error)} errors`,
  )
  for (const error of new Set(exchanges.flatMap(({ error }) => error ?? []))) t.diagnostic(error)
  return { exchanges, turns, queued, status: await succeeds(chat, '/context-status') }
}

/** What holds on any server. `clash` is the exchange that showed it cannot serve two requests at once. */
async function check(t, { exchanges, turns, status }, clash) {
  await t.test('no turn is lost', () => {
    const lost = turns.filter(({ end, unanswered }) => end.kind !== 'completed' || unanswered > 0)
    assert.deepEqual(
      lost.map(({ end }) => end),
      [],
    )
  })
  await t.test("the token totals are the server's", () => {
    const total = (key) => exchanges.reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0)
    const shown = figures(/^Cost: .*?([\d,]+) cached, ([\d,]+) uncached, ([\d,]+) output/m, status)
    assert.deepEqual(shown, ['hit', 'miss', 'output'].map(total))
    assert.ok(total('hit') > 0)
  })
  await t.test('notes reach the model', () => {
    const steps = exchanges.filter(({ kind }) => kind === 'step')
    assert.ok(steps.some(({ prompt }) => prompt.messages.some(({ text }) => NOTES.test(text))))
  })
  await t.test('every request has room to answer', () => {
    assert.deepEqual(
      exchanges.map(({ prompt }) => prompt.maxTokens).filter((cap) => cap < 512),
      [],
    )
  })
  await t.test('after one clash, no summary runs beside a step', { skip: !clash && 'they never clashed' }, () => {
    const later = exchanges.slice(Math.max(...[clash, ...clash.beside].map((one) => exchanges.indexOf(one))) + 1)
    assert.equal(later.filter(({ kind, beside }) => kind === 'summary' && beside.length > 0).length, 0)
  })
  await t.test('under the trigger, no warning says otherwise', () => {
    for (const turn of turns) {
      const [used, trigger] = figures(/^Context: ([\d,]+)[^]*^Trigger: ([\d,]+)/m, turn.status)
      if (used < trigger) assert.doesNotMatch(turn.status, /cannot get under its trigger/)
    }
  })
}

test('llama-server with its default slots, which share one window', async (t) => {
  const run = await converse(t, [], code)
  const failed = run.exchanges.find(({ kind, error, beside }) => kind === 'step' && error && beside.length > 0)
  await check(t, run, failed)
  await t.test('no limit is learned from our own second request', () => {
    // The trigger may drift a little as the server's token counts come in.
    const triggers = run.turns.map((turn) => figures(/^Trigger: ([\d,]+)/m, turn.status)[0])
    assert.ok(Math.min(...triggers) >= 0.85 * triggers[0], `the trigger after each turn: ${triggers.join(', ')}`)
  })
})

test('llama-server with one slot', async (t) => {
  const run = await converse(t, ['-np', '1'], prose)
  await check(t, run, run.queued)
})
