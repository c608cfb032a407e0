// The time to read a log again, as its number of steps grows.
import { bash } from '../../tests/support/index.ts'
import { Core } from './addon.ts'
import { count, median, ms, printHeading, printTable, times, verdict } from './figures.ts'

const SIZES = [1000, 10_000, 100_000]
const TURN_STEPS = 20
const RUNS = 3
const GROWTH_TARGET = 1.5

async function resumeMs(steps: number): Promise<number> {
  await using core = new Core()
  for (let turn = 0; turn < steps / TURN_STEPS; turn++) {
    const calls = Array.from({ length: TURN_STEPS - 1 }, (_, step) =>
      bash(`make part${step}`, `Built part ${step} of ${turn}.`),
    )
    core.log({ prompt: `Build target ${turn}.`, steps: [...calls, { text: 'Built.' }] })
  }
  const start = performance.now()
  await core.send({ kind: 'identify' })
  return performance.now() - start
}

printHeading(
  'Resume',
  `The packed addon reads a log of short steps, none of them compacted. Each figure is the median of ${RUNS} runs.`,
)
const rows = []
for (const steps of SIZES) {
  const runs = []
  for (let run = 0; run < RUNS; run++) runs.push(await resumeMs(steps))
  rows.push({ steps, total: median(runs), each: median(runs) / steps })
}
const growth = rows.at(-1)!.each / rows.at(-2)!.each
printTable([
  ['Steps', 'Time', 'Per 1,000 steps'],
  ...rows.map(({ steps, total, each }) => [count(steps), ms(total), ms(each * 1000)]),
  ['100,000 against 10,000', verdict(`< ${GROWTH_TARGET}x`, growth < GROWTH_TARGET), times(growth)],
])
