// The preview of a 10 MB log: in the addon alone, and in the real DSH beside stock.
import { Random } from '../../tests/support/conversation/project.ts'
import { Host, type Session, bash, tideline } from '../../tests/support/index.ts'
import { Core } from './addon.ts'
import { BLOCK_TARGET_MS, type Block, describeBlock, watchBlocks } from './blocks.ts'
import { count, median, ms, printHeading, printTable, verdict } from './figures.ts'
import { PROBE, probe } from './probe.ts'

const LOG_BYTES = 10e6
const TARGET_MB_PER_S = 100
const NO_UPLOAD = { id: 'session-log-deepseek', config: { enabled: false } }
const RUNS = 5
const FAILURE =
  "src/billing/refund.ts:212:9 - error TS2345: Argument of type 'string' is not assignable to parameter of type 'Money'."
/** About what DSH logs of a long shell output: its end. */
const LOGGED_CHARS = 50_000

/** A CI job's log, with timestamps and colours. One that fails has its error in the middle. */
function buildLog(fails: boolean): string {
  const random = new Random(1)
  const area = (): string => random.pick(['billing', 'catalog', 'checkout', 'identity', 'shipping'])
  const forms = [
    (id: number) =>
      `\x1b[32m✓\x1b[39m tests/${area()}/case-${id}.test.ts > keeps the order of ${id % 97} records \x1b[2m${id % 40}ms\x1b[22m`,
    (id: number) => `[${id % 100}%] Compiling packages/${area()}/src/module-${id}.ts`,
    (id: number) => `INFO  ${area()}.worker request=${id.toString(16)} status=200 elapsed=${id % 900}ms`,
    (id: number) => `Downloaded ${area()}-client@${id % 9}.${id % 31}.0 (${id % 800} kB)`,
  ]
  const lines = []
  for (let bytes = 0; bytes < LOG_BYTES; bytes += Buffer.byteLength(lines.at(-1)!) + 1) {
    lines.push(`${new Date(1.7e12 + lines.length * 7).toISOString()} ${random.pick(forms)(random.between(1, 99_999))}`)
  }
  if (fails) lines.splice(lines.length >> 1, 0, FAILURE)
  return `${lines.join('\n')}\n`
}

const middleBlock = (blocks: Block[]): Block => ({
  wallMs: median(blocks.map(({ wallMs }) => wallMs)),
  cpuMs: median(blocks.map(({ cpuMs }) => cpuMs)),
})
const blockVerdict = (blockMs: number, label = ''): string =>
  verdict(`${label}< ${BLOCK_TARGET_MS} ms`, blockMs < BLOCK_TARGET_MS)

async function previewOnce(text: string): Promise<{ elapsedMs: number; block: Block; shown: string }> {
  await using core = new Core()
  const [callId = ''] = core.log({ prompt: 'Build it.', steps: [bash('make all', text.slice(-LOGGED_CHARS))] })
  await core.send({ kind: 'identify' })
  const bytes = Buffer.from(text)
  const stop = watchBlocks()
  const start = performance.now()
  const { effects } = await core.send(
    { kind: 'boundary', round: 0, moment: { kind: 'step', incoming: [], uncut: [{ callId, messageId: 'log' }] } },
    [bytes],
  )
  const elapsedMs = performance.now() - start
  const block = await stop()
  const [edit] = effects.flatMap((effect) => (effect.kind === 'write' ? effect.edits : []))
  if (!edit) throw new Error('the log was not previewed')
  return { elapsedMs, block, shown: edit.text }
}

async function inAddon(name: string, log: string, ending: string): Promise<string[]> {
  const text = log + ending
  const runs = []
  for (let run = 0; run < RUNS; run++) runs.push(await previewOnce(text))
  const { shown } = runs[0]!
  if (log.includes(FAILURE) && !shown.includes(FAILURE)) throw new Error(`the preview lacks the error:\n${shown}`)
  const speed = LOG_BYTES / 1000 / median(runs.map(({ elapsedMs }) => elapsedMs))
  const block = middleBlock(runs.map((run) => run.block))
  return [
    name,
    count(shown.length),
    `${count(speed)} MB/s`,
    verdict(`≥ ${TARGET_MB_PER_S} MB/s`, speed >= TARGET_MB_PER_S),
    describeBlock(block),
    blockVerdict(block.wallMs),
  ]
}

async function buildOnce(host: Host): Promise<{ block: Block; gapMs: number }> {
  const chat: Session = await host.session()
  await chat.turn('Hello.')
  await probe(host, 'watchBlocks')
  await chat.turn('Build it.', bash('sh build.sh'), 'It failed.')
  await probe(host, 'flush', chat.id)
  const [call, answer] = host.provider.steps.requests.slice(-2)
  return { block: await probe(host, 'longestBlock'), gapMs: answer!.arrivedAt - call!.answeredAt! }
}

async function inDsh(log: string): Promise<string[][]> {
  const options = { patch: [PROBE], files: { 'build.log': log, 'build.sh': 'cat build.log; exit 1' } }
  await using stockHost = await Host.start(options)
  await using ourHost = await Host.start({ ...options, plugins: [tideline()] })
  await using privateHost = await Host.start({ ...options, plugins: [tideline()], patch: [PROBE, NO_UPLOAD] })
  const hosts = Object.entries({
    Stock: stockHost,
    Tideline: ourHost,
    "Tideline, without DSH's log upload": privateHost,
  })
  const runs: Awaited<ReturnType<typeof buildOnce>>[][] = hosts.map(() => [])
  for (let run = 0; run < RUNS; run++) {
    for (const [side, [, host]] of hosts.entries()) runs[side]!.push(await buildOnce(host))
  }
  const blocks = runs.map((side) => middleBlock(side.map(({ block }) => block)))
  return hosts.map(([name, host], side) => [
    name,
    host.provider.steps.last.text.includes(FAILURE) ? 'yes' : 'no',
    ms(median(runs[side]!.map(({ gapMs }) => gapMs))),
    describeBlock(blocks[side]!),
    side === 0 ? '' : blockVerdict(blocks[side]!.wallMs - blocks[0]!.wallMs, 'adds '),
  ])
}

printHeading(
  'Preview',
  'A 10 MB build log goes through the packed addon as the plugin passes it. ' +
    `Then a real \`bash\` command prints the failing one in the real DSH. Medians of ${RUNS} runs.`,
)
const failing = buildLog(true)
printTable([
  ['In the addon', 'Characters shown', 'Speed', 'Target', 'Longest block', 'Target'],
  await inAddon('Failing log', failing, '[exit code: 1]'),
  await inAddon('Passing log', buildLog(false), ''),
])
printTable([
  ['In DSH', 'The model sees the error', 'From the call to the next request', 'Longest block', 'Target'],
  ...(await inDsh(failing)),
])
