// `search_history` on a 100 MB history, beside ripgrep on the same text.
import { execFileSync } from 'node:child_process'
import { appendFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { executable } from '../../tests/support/dsh/executable.ts'
import { generate } from '../../tests/support/index.ts'
import { Core, scratch } from './addon.ts'
import { BLOCK_TARGET_MS, describeBlock, watchBlocks } from './blocks.ts'
import { textOf } from './events.ts'
import { count, median, megabytes, ms, printHeading, printTable, times, verdict } from './figures.ts'

const HISTORY_BYTES = 100e6
const RUNS = 9
const TEXT = join(scratch, 'history.txt')

const QUERIES = [
  { kind: 'literal, rare', query: '"TASK-1234"', target: 2 },
  { kind: 'literal, common', query: '"skipped a record"', target: 2 },
  { kind: 'ranked, rare words', query: 'TASK-1234 AssertionError', target: 5 },
  { kind: 'ranked, common words', query: 'refund limit discount', target: 5 },
]

async function fill(core: Core): Promise<void> {
  for (const turn of generate({ turns: 2800 })) {
    core.log(turn)
    await core.send({ kind: 'identify' })
    appendFileSync(TEXT, textOf(turn))
    if (statSync(TEXT).size >= HISTORY_BYTES) return
  }
  throw new Error('the generated conversation is too short')
}

/** Like the search, it ignores case and takes a phrase whole or any of the words. It only counts, which is its fastest. */
function ripgrep(query: string): number {
  const terms = query.startsWith('"') ? [query.slice(1, -1)] : query.split(' ')
  const args = [
    '--no-config',
    '--count',
    '--ignore-case',
    '--fixed-strings',
    ...terms.flatMap((term) => ['-e', term]),
    TEXT,
  ]
  return Number(execFileSync(`${executable('0.2')}-rg`, args, { encoding: 'utf8' }))
}

async function search(core: Core, query: string): Promise<void> {
  const { reply } = await core.send({ kind: 'tool', name: 'search_history', args: { query } })
  if (reply?.kind !== 'content' || !/#\d+/.test(reply.text))
    throw new Error(`${query} found nothing: ${JSON.stringify(reply)}`)
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

await using core = new Core()
await fill(core)

const rows = []
for (const { kind, query, target } of QUERIES) {
  const lines = ripgrep(query)
  const runs = []
  for (let run = 0; run < RUNS; run++) {
    const theirs = await timed(() => ripgrep(query))
    const stop = watchBlocks()
    runs.push({ theirs, ours: await timed(() => search(core, query)), block: await stop() })
  }
  const [ours, theirs] = [median(runs.map((run) => run.ours)), median(runs.map((run) => run.theirs))]
  const block = runs.map((run) => run.block).reduce((a, b) => (a.wallMs > b.wallMs ? a : b))
  const speed = [ms(ours), ms(theirs), times(ours / theirs), verdict(`≤ ${target}x`, ours / theirs <= target)]
  rows.push([
    kind,
    `\`${query}\``,
    count(lines),
    ...speed,
    describeBlock(block),
    verdict(`< ${BLOCK_TARGET_MS} ms`, block.wallMs < BLOCK_TARGET_MS),
  ])
}

printHeading(
  'Search',
  `\`search_history\` through the packed addon on ${megabytes(statSync(TEXT).size)} of generated history, and \`rg --count -iF\` ` +
    `on the same text as one cached file, its start included. Medians of ${RUNS} alternating runs, and the longest event-loop block in any.`,
)
printTable([
  ['Search', 'Query', 'Matching lines', 'Tideline', 'ripgrep', 'Ratio', 'Target', 'Longest block', 'Target'],
  ...rows,
])
