// The plugin as a conversation grows to 10M tokens: time per step, resuming, and memory.
import { Host, type Session, type Turn, countTokens, generate, tideline } from '../../tests/support/index.ts'
import { BLOCK_TARGET_MS, describeBlock } from './blocks.ts'
import { textOf } from './events.ts'
import type { Played } from './fast-loop.ts'
import {
  count,
  mean,
  median,
  megabytes,
  ms,
  percent,
  printHeading,
  printTable,
  sum,
  times,
  verdict,
} from './figures.ts'
import { PROBE, probe } from './probe.ts'

const LONGEST = 10e6
/** A turn adds about 10,000 tokens, so a round takes a fresh conversation from 50k to 150k. */
const ROUND_TURNS = 10
const ROUNDS = 8
const SAMPLED_TOKENS = ROUNDS * ROUND_TURNS * 10_000
const GROWTH_TARGET = 1.5

/** A session, and the generated turns that it has not played yet. */
class Lane {
  readonly chat: Session
  readonly #turns: Iterator<Turn, undefined>
  tokens = 0
  bytes = 0

  private constructor(chat: Session, turns: Turn[]) {
    this.chat = chat
    this.#turns = turns.values()
  }

  static async open(host: Host, turns: Turn[]): Promise<Lane> {
    const chat = await host.session()
    await chat.turn('Hello.')
    return new Lane(chat, turns)
  }

  play(turn = this.#turns.next().value): Promise<Played> {
    if (!turn) throw new Error('the generated conversation is too short')
    this.tokens += countTokens(textOf(turn))
    this.bytes += Buffer.byteLength(textOf(turn))
    return probe(this.chat.host, 'play', this.chat.id, [turn])
  }

  async growTo(tokens: number): Promise<Played[]> {
    const played = []
    while (this.tokens < tokens) played.push(await this.play())
    return played
  }
}

/** The plugin hands a conversation back to DSH when it faults, and would then look very fast. */
async function checkServed(chat: Session): Promise<void> {
  const { kind, text } = await chat.command('/context-status')
  if (kind !== 'success') throw new Error(`Tideline does not serve the conversation: ${text}`)
}

/** Plays the same turns in all three by turns, so that the work and the machine's load are the same. */
async function sample(host: Host, middle: Lane, long: Lane): Promise<Played[][]> {
  const samples: Played[][] = [[], [], []]
  const turns = generate({ turns: ROUNDS * ROUND_TURNS, seed: 2 })
  for (let round = 0; round < ROUNDS; round++) {
    const short = await Lane.open(host, generate({ turns: ROUND_TURNS, seed: 3 + round }))
    await short.growTo(50_000)
    for (const turn of turns.splice(0, ROUND_TURNS)) {
      for (const [index, lane] of [short, middle, long].entries()) samples[index]!.push(await lane.play(turn))
    }
  }
  for (const { chat } of [middle, long]) await checkServed(chat)
  return samples
}

function printSteps(samples: Played[][], wholeWay: Played[]): void {
  const stepsOf = (played: Played[]): number[] => played.flatMap(({ stepsMs }) => stepsMs)
  const row = (name: string, played: Played[]): string[] => {
    const steps = stepsOf(played)
    const counts = [
      steps.length,
      sum(played.map(({ folds }) => folds)),
      sum(played.map(({ checkpoints }) => checkpoints)),
    ]
    return [name, ...counts.map(count), ms(median(steps)), ms(mean(steps)), ms(Math.max(...steps))]
  }
  const growth = [median, mean].map((average) => average(stepsOf(samples[2]!)) / average(stepsOf(samples[0]!)))
  printTable([
    ['Tokens of log', 'Steps', 'Folds', 'Checkpoints', 'Median step', 'Mean step', 'Slowest step'],
    ...['100k', '1M', '10M'].map((name, index) => row(name, samples[index]!)),
    row('All the way to 10M', wholeWay),
    ['10M against 100k', '', '', '', ...growth.map(times), ''],
    ['Target', '', '', '', ...growth.map((ratio) => verdict(`< ${GROWTH_TARGET}x`, ratio < GROWTH_TARGET)), ''],
  ])
}

/** DSH opens the log while the plugin is disabled, so that what follows is the plugin's. */
async function printResume(host: Host, { chat, bytes }: Lane): Promise<void> {
  await probe(host, 'flush', chat.id)
  await host.restart({ patch: [PROBE, { id: 'tideline', disabled: true }] })
  await probe(host, 'watchBlocks')
  await chat.resume()
  await chat.turn('Are you still there?')
  const theirs = await probe(host, 'longestBlock')
  const before = await probe(host, 'memory')

  await probe(host, 'watchBlocks')
  const start = performance.now()
  await probe(host, 'enableTideline')
  await probe(host, 'play', chat.id, generate({ turns: 1 }))
  const elapsedMs = performance.now() - start
  await checkServed(chat)
  const ours = await probe(host, 'longestBlock')
  const held = (await probe(host, 'memory')) - before
  await probe(host, 'closeInTideline', chat.id)
  const left = (await probe(host, 'memory')) - before

  const allowed = 2 * bytes + 100e6
  printTable([
    [`Resuming ${megabytes(bytes)} of text`, 'Figure', 'Target'],
    ['Longest block while DSH opens it, without the plugin', describeBlock(theirs), ''],
    [
      'Longest block while the plugin loads, catches up and serves a turn',
      describeBlock(ours),
      verdict(`< ${BLOCK_TARGET_MS} ms`, ours.wallMs < BLOCK_TARGET_MS),
    ],
    ['Time that this takes', ms(elapsedMs), ''],
    [
      "The plugin's memory, its vocabulary included",
      megabytes(held),
      verdict(`< ${megabytes(allowed)}`, held < allowed),
    ],
    [
      'Released when the conversation closes',
      `${megabytes(held - left)} (${percent(1 - left / held)})`,
      verdict(`≥ the text's ${megabytes(bytes)}`, held - left >= bytes),
    ],
  ])
}

printHeading(
  'Scale',
  "Generated steps are logged in a real DSH session with a 1M window, and the packed plugin's listeners are called and timed as the agent loop would call them. " +
    'The same turns are played by turns in conversations of 50k to 150k tokens, of 0.6M to 1.4M, and of 10M and more. ' +
    "Memory is the growth of DSH's resident set.",
)
await using host = await Host.start({ plugins: [tideline()], patch: [PROBE] })
const turns = generate({ turns: LONGEST / 9000 })
const [middle, long] = [await Lane.open(host, turns), await Lane.open(host, turns)]
await middle.growTo(1e6 - SAMPLED_TOKENS / 2)
const wholeWay = await long.growTo(LONGEST)
printSteps(await sample(host, middle, long), wholeWay)
await printResume(host, long)
