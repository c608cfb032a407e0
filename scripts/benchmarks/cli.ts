// `tideline measure` over a large home, beside a Node script that only decompresses and parses the same logs.
// Usage: node scripts/benchmarks/cli.ts [MEGABYTES]
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, mkdtempDisposableSync } from 'node:fs'
import { availableParallelism, tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { Host, type Usage, generate, logFiles, readLog, replay, tideline } from '../../tests/support/index.ts'
import { count, median, megabytes, ms, percent, printHeading, printTable, times, verdict } from './figures.ts'

const BYTES = Number(process.argv[2] ?? 1000) * 1e6
const RUNS = 3
const SPEED_TARGET = 3
/** Cores in use, on a machine that has two or more. */
const CPU_TARGET = 1.5
/** Peak memory for all the logs, over that for a tenth of them. */
const MEMORY_TARGET = 1.5

const PARSE_ONLY = `
  import { globSync, readFileSync } from 'node:fs'
  import { zstdDecompressSync } from 'node:zlib'
  let lines = 0
  for (const path of globSync(process.argv[1] + '/*/*.zstd')) {
    for (let rest = readFileSync(path); rest.length > 0; ) {
      const { buffer, engine } = zstdDecompressSync(rest, { info: true, chunkSize: 1 << 20 })
      rest = rest.subarray(engine.bytesWritten)
      for (const line of buffer.toString().split('\\n')) if (line && JSON.parse(line)) lines++
    }
  }
  console.log(lines)`
const REPORT_USAGE = `process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`

interface Run {
  wallMs: number
  cpuMs: number
  peakBytes: number
  output: string
}

function run(...args: string[]): Run {
  const start = performance.now()
  const preload = ['--import', `data:text/javascript,${encodeURIComponent(REPORT_USAGE)}`]
  // A direct child would report this process's memory as its own peak, so a shell stands in between.
  const command = ['-c', '"$0" "$@"; exit $?', process.execPath, ...preload, ...args]
  const { status, stdout, stderr } = spawnSync('sh', command, { encoding: 'utf8', maxBuffer: 1 << 30 })
  const wallMs = performance.now() - start
  assert.equal(status, 0, stderr)
  const used = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage
  return {
    wallMs,
    cpuMs: (used.userCPUTime + used.systemCPUTime) / 1000,
    peakBytes: used.maxRSS * 1024,
    output: stdout,
  }
}

function typical(runs: Run[]): Omit<Run, 'output'> {
  const middle = (key: 'wallMs' | 'cpuMs' | 'peakBytes'): number => median(runs.map((each) => each[key]))
  return { wallMs: middle('wallMs'), cpuMs: middle('cpuMs'), peakBytes: middle('peakBytes') }
}

/** DSH writes the log itself, so that its events and frames are the real ones. */
async function record(folder: string): Promise<{ path: string; bill: Usage }> {
  await using host = await Host.start()
  const { session, bill } = await replay(host, generate({ turns: 40 }))
  await host.stop()
  const [log = ''] = logFiles(host.home, session.id)
  const path = join(folder, basename(log))
  copyFileSync(log, path)
  return { path, bill }
}

function fill(folder: string, log: string, copies: number): string {
  for (let copy = 0; copy < copies; copy++) {
    mkdirSync(join(folder, String(copy)), { recursive: true })
    copyFileSync(log, join(folder, String(copy), basename(log)))
  }
  return folder
}

assert.ok(BYTES > 0, 'the size must be a number of megabytes')
using scratch = mkdtempDisposableSync(join(tmpdir(), 'tideline-bench-'))
execFileSync('tar', ['-xzf', tideline(), '-C', scratch.path])
const { path, bill } = await record(scratch.path)
const events = readLog(path)
const logBytes = Buffer.byteLength(events.map((event) => JSON.stringify(event)).join('\n'))
const copies = Math.ceil(BYTES / logBytes)
const [all, tenth] = [
  fill(join(scratch.path, 'all'), path, copies),
  fill(join(scratch.path, 'tenth'), path, Math.ceil(copies / 10)),
]

const measure = (folder: string): Run =>
  run(join(scratch.path, 'package/lib/cli.js'), 'measure', '--json', '--home', scratch.path, folder)
const runs = Array.from({ length: RUNS }, () => ({
  node: run('--input-type=module', '-e', PARSE_ONLY, all),
  ours: measure(all),
  small: measure(tenth),
}))
for (const { node, ours } of runs) {
  const { total } = JSON.parse(ours.output) as { total: Usage }
  assert.deepEqual(
    [total.hit, total.miss, total.output],
    [bill.hit, bill.miss, bill.output].map((tokens) => tokens * copies),
  )
  assert.equal(Number(node.output), (events.length + 1) * copies)
}

const [node, ours, small] = [
  typical(runs.map((r) => r.node)),
  typical(runs.map((r) => r.ours)),
  typical(runs.map((r) => r.small)),
]
const row = (name: string, { wallMs, cpuMs, peakBytes }: Omit<Run, 'output'>): string[] => [
  name,
  ms(wallMs),
  ms(cpuMs),
  percent(cpuMs / wallMs),
  megabytes(peakBytes),
]
const [speed, cores, growth] = [node.wallMs / ours.wallMs, ours.cpuMs / ours.wallMs, ours.peakBytes / small.peakBytes]
printHeading(
  'The command',
  `The packed npm command, Node's start and memory included, on ${count(copies)} copies of a ${(logBytes / 1e6).toFixed(1)} MB log that DSH wrote: ` +
    `${megabytes(copies * logBytes)} decompressed. Medians of ${RUNS} alternating runs on ${availableParallelism()} cores.`,
)
printTable([
  ['Program', 'Time', 'CPU time', 'CPU use', 'Peak memory'],
  row('Node, only decompressing and parsing', node),
  row('`tideline measure`', ours),
  row('`tideline measure`, a tenth of the logs', small),
])
printTable([
  ['Figure', 'Result', 'Target'],
  ['Speed against Node', times(speed), verdict(`≥ ${SPEED_TARGET}x`, speed >= SPEED_TARGET)],
  ['CPU use', percent(cores), verdict(`≥ ${percent(CPU_TARGET)}`, cores >= CPU_TARGET)],
  ['Memory for ten times the logs', times(growth), verdict(`≤ ${MEMORY_TARGET}x`, growth <= MEMORY_TARGET)],
])
