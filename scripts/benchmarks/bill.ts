// The packed plugin beside stock DSH, on whole conversations.
import type { Pace } from '../../tests/support/conversation/replay.ts'
import { type Trial, trial } from '../../tests/support/conversation/trial.ts'
import { type Conversation, Host, type Usage, cost, tideline } from '../../tests/support/index.ts'
import { conversations } from './conversations.ts'
import { count, median, percent, printHeading, printTable, sum, times, verdict } from './figures.ts'

const NOTES_CHARS = 6000

interface Setting {
  name: string
  model: { window: number; maxTokens: number }
  /** How many times cheaper than stock: pooled, pooled at the dearer tariff, and for the worst conversation. */
  targets: { flash: number; dearer?: number; each?: number }
}

interface Pair {
  name: string
  stock: Trial
  ours: Trial
}

const SETTINGS: Setting[] = [
  {
    name: '1M window',
    model: { window: 1_000_000, maxTokens: 256_000 },
    targets: { flash: 1.8, dearer: 2.4, each: 0.98 },
  },
  { name: '128k window', model: { window: 131_072, maxTokens: 32_768 }, targets: { flash: 1.4 } },
]

const dearer = ({ hit, miss, output }: Usage): number => hit / 10 + miss + output * 5
const gapRatio = ({ stock, ours }: Pair): number => median(ours.gapsMs) / median(stock.gapsMs)

function total(pairs: Pair[], side: 'stock' | 'ours', figure: (outcome: Trial) => number): number {
  return sum(pairs.map((pair) => figure(pair[side])))
}

function cheaper(pairs: Pair[], price: (usage: Usage) => number): number {
  return total(pairs, 'stock', ({ bill }) => price(bill)) / total(pairs, 'ours', ({ bill }) => price(bill))
}

function kept(pairs: Pair[], side: 'stock' | 'ours'): number {
  return total(pairs, side, ({ requestsKept }) => requestsKept) / total(pairs, side, ({ turns }) => turns)
}

function meanRequest(pairs: Pair[], side: 'stock' | 'ours'): number {
  return (
    total(pairs, side, ({ bill }) => bill.hit + bill.miss) /
    total(pairs, side, ({ steps, summaries }) => steps + summaries)
  )
}

const MISHAPS: Record<string, (outcome: Trial) => number> = {
  Waits: ({ waits }) => waits,
  'Failed turns': ({ failedTurns }) => failedTurns.length,
  Overflows: ({ overflows }) => overflows,
}

function figures(pairs: Pair[]): string[] {
  return [
    count(total(pairs, 'ours', ({ steps }) => steps)),
    `${count(meanRequest(pairs, 'ours'))} (${count(meanRequest(pairs, 'stock'))})`,
    times(cheaper(pairs, cost)),
    times(cheaper(pairs, dearer)),
    `${percent(kept(pairs, 'ours'))} (${percent(kept(pairs, 'stock'))})`,
    ...Object.values(MISHAPS).map((figure) => `${total(pairs, 'ours', figure)} (${total(pairs, 'stock', figure)})`),
  ]
}

function verdicts(pairs: Pair[], { targets }: Setting): string[] {
  const atLeast = (target: number | undefined, ratio: number, label = ''): string[] =>
    target ? [verdict(`${label}≥ ${target}x`, ratio >= target)] : []
  const worst = Math.min(...pairs.map((pair) => cheaper([pair], cost)))
  const longest = pairs.toSorted((a, b) => b.stock.cost - a.stock.cost).slice(0, 2)
  const gapsAtMost = (target: number, among: Pair[], label: string): string =>
    verdict(
      `${label} ≤ ${target}x`,
      among.every((pair) => gapRatio(pair) <= target),
    )
  return [
    [...atLeast(targets.flash, cheaper(pairs, cost)), ...atLeast(targets.each, worst, 'each ')].join('; '),
    atLeast(targets.dearer, cheaper(pairs, dearer)).join(),
    verdict('≥ 98%', kept(pairs, 'ours') >= 0.98),
    ...Object.values(MISHAPS).map((figure) => verdict('0', total(pairs, 'ours', figure) === 0)),
    // In a small window stock's requests are small too, so there is no time to gain.
    [gapsAtMost(1.1, pairs, 'each'), ...(targets.each ? [gapsAtMost(0.7, longest, 'two largest')] : [])].join('; '),
  ]
}

/** The two hosts take turns, so that both meet the same load and neither slows the other. */
async function playBoth({ model }: Setting, conversation: Conversation): Promise<Omit<Pair, 'name'>> {
  await using stockHost = await Host.start(model)
  await using ourHost = await Host.start({ ...model, plugins: [tideline()] })
  let previous: Promise<unknown> = Promise.resolve()
  const oneAtATime: Pace = (play) => {
    const result = previous.then(play)
    previous = result
    return result
  }
  const play = (host: Host): Promise<Trial> => trial(host, conversation, NOTES_CHARS, oneAtATime)
  const [stock, ours] = await Promise.all([play(stockHost), play(ourHost)])
  return { stock, ours }
}

const played = conversations({
  'generated, English': { turns: 48 },
  'generated, Chinese, long turns': { turns: 10, steps: 24, language: 'zh', seed: 2 },
})

printHeading(
  'Bill',
  "Each conversation is played through the real DSH with and without the plugin, a turn of each in turn; stock's figures are in brackets. " +
    "Against an uncached input token, a cache hit costs 0.02 and an output token 4 at Flash's tariff, and 0.1 and 5 at the dearer one. " +
    'The scripted provider counts four ASCII characters as a token, and takes ten steps over a summary; a wait is one for which the agent stood still. ' +
    "The step gap is the median time from an answer to the next request, as a share of stock's. A replay does not measure a live model's answers.",
)
for (const setting of SETTINGS) {
  const pairs: Pair[] = []
  for (const [name, conversation] of played) pairs.push({ name, ...(await playBoth(setting, conversation)) })
  printTable([
    [
      setting.name,
      'Steps',
      'Mean request',
      'Cheaper, Flash',
      'Cheaper, dearer',
      'Requests kept',
      ...Object.keys(MISHAPS),
      'Step gap',
    ],
    ...pairs.map((pair) => [pair.name, ...figures([pair]), times(gapRatio(pair))]),
    ['**Pooled**', ...figures(pairs), ''],
    ['Target', '', '', ...verdicts(pairs, setting)],
  ])
}
