// The packed npm command, on plain Node, reading what the real hosts wrote.
import assert from 'node:assert/strict'
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { hash } from 'node:crypto'
import { once } from 'node:events'
import { globSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { after, test } from 'node:test'
import { VERSIONS, bash, copyMatches, generate, replay, startHost, tideline, until } from '../support/index.ts'
import { SMALL, start, succeeds, work } from './shared.ts'

const prefix = mkdtempSync(join(tmpdir(), 'tideline-test-'))
after(() => rmSync(prefix, { recursive: true, force: true }))
execFileSync('npm', ['install', '--prefix', prefix, '--offline', '--no-audit', '--silent', tideline()])
const COMMAND = join(prefix, 'node_modules/.bin/tideline')

function run(host, ...args) {
  return spawnSync(COMMAND, args, {
    encoding: 'utf8',
    env: { ...process.env, DSH_HOME: host.home },
    maxBuffer: 1 << 28,
  })
}

function json(host, ...args) {
  const { status, stdout, stderr } = run(host, ...args, '--json')
  assert.equal(status, 0, stdout + stderr)
  return JSON.parse(stdout)
}

const tokens = ({ hit, miss, output }) => ({ hit, miss, output })
const input = ({ hit, miss }) => hit + miss
const finding = (host, check) =>
  JSON.parse(run(host, 'doctor', '--json').stdout).findings.find((found) => found.check === check)

function fingerprint(folder) {
  const files = globSync('{sessions,storages}/**', { cwd: folder }).map((path) => join(folder, path))
  return files.map((path) => [path, statSync(path).isFile() && hash('sha1', readFileSync(path))])
}

for (const version of VERSIONS) {
  test(`${version}: a stock home is measured to the token, searched and left as it was`, async (t) => {
    const host = await startHost(t, { version })
    const chat = await host.session()
    const output = 'wombat_4417 \u001b[1m中文\u001b[0m\n'.repeat(20)
    await chat.turn('Build it', bash('make', output), 'Built.')
    await work(chat)
    await succeeds(chat, '/compact')
    const fork = await chat.fork()
    await fork.turn('Try another way')
    await chat.turn('Go on')
    await host.stop()
    const before = fingerprint(host.home)

    const report = json(host, 'measure')
    assert.deepEqual(tokens(report.total), host.provider.bill)
    const [compaction, ...others] = report.sessions.flatMap((session) => session.compactions)
    assert.deepEqual(
      [compaction.method, input(compaction.summary), others],
      ['foreign', host.provider.summaries.last.tokens, []],
    )
    const listed = json(host, 'sessions').sessions.map(({ id, kind, format, turns }) => ({ id, kind, format, turns }))
    const format = version === '0.2' ? 4 : 3
    assert.deepEqual(listed, [
      { id: chat.id, kind: 'conversation', format, turns: 5 },
      { id: fork.id, kind: 'fork', format, turns: 5 },
    ])

    const [hit, ...copies] = json(host, 'search', 'wombat_4417').hits
    assert.deepEqual([hit.id, copies], [chat.id, []])
    assert.equal(run(host, 'recall', `#${hit.handle}`, chat.id, '--raw').stdout, output)
    assert.match(json(host, 'compact', chat.id).markdown, /\nLook at gamma\n/)
    assert.equal(json(host, 'inspect', chat.id).turns[0].state, 'summarized')
    assert.deepEqual(fingerprint(host.home), before)
  })

  test(`${version}: our own calls are measured too, the discarded ones apart`, async (t) => {
    const { host, chat, summaries } = await start(t, { version, ...SMALL })
    await work(chat)
    summaries.queue('Let me check the file first.')
    await succeeds(chat, '/compact')
    await chat.turn('Go on')
    await host.stop()

    const report = json(host, 'measure')
    assert.deepEqual(tokens(report.total), host.provider.bill)
    assert.deepEqual(
      [report.discardedSummaries, report.summaries].map(input),
      summaries.requests.map((request) => request.tokens),
    )
  })

  test(`${version}: doctor passes a running install, and sees its live settings`, async (t) => {
    const { host, chat } = await start(t, { version, profile: 'web' })
    await chat.turn('Hello')
    await until(() => finding(host, 'host').status === 'ok')
    const { findings } = json(host, 'doctor')
    assert.deepEqual(
      findings.map(({ check, status }) => `${check} ${status}`),
      ['install ok', 'rivals ok', 'addon ok', 'settings ok', 'host ok'],
    )

    await host.updateSettings({ retainRatio: 7 })
    await until(() => /retainRatio is 7/.test(finding(host, 'settings').message))
    await host.stop()
    assert.match(finding(host, 'host').message, /^no host holds/)
  })
}

test('doctor reports an addon that was cut short', async (t) => {
  const { host } = await start(t)
  await host.stop()
  for (const path of globSync(join(host.home, 'profiles/sdk/node_modules/dsh-tideline/prebuilt/*/tideline.node'))) {
    const opening = readFileSync(path).subarray(0, 100_000)
    // The file may be a link into pnpm's store.
    rmSync(path)
    writeFileSync(path, opening)
  }
  assert.match(finding(host, 'addon').message, /does not load/)
  assert.equal(run(host, 'doctor').status, 1)
})

test('a turn excluded after a summary is found in its checkpoint', async (t) => {
  const { host, chat, summaries } = await start(t, { settings: { engine: false } })
  await chat.turn('Try it', bash('make', 'built quokka_cache_7731'), 'A dead end.')
  await work(chat)
  summaries.fallback = copyMatches(/quokka_cache_\d+/g)
  await succeeds(chat, '/compact')
  await succeeds(chat, '/exclude 1')
  await host.stop()
  const [leak] = json(host, 'measure').sessions[0].leaks
  assert.deepEqual([leak.turns, leak.excludedLater, leak.text.includes('quokka_cache_7731')], [[1], true, true])
})

test("a replay of a stock log predicts the plugin's bill within 10%", async (t) => {
  const conversation = generate({ turns: 25 })
  const [stock, plugin] = [await startHost(t), await startHost(t, { plugins: [tideline()] })]
  for (const host of [stock, plugin]) {
    await replay(host, conversation)
    await host.stop()
  }
  const { recorded, replayed } = json(stock, 'replay')
  const real = json(plugin, 'measure').total
  const error = (spend) => Math.abs(spend.dollars / real.dollars - 1)
  assert.ok(error(replayed) < 0.1 && error(recorded) > 0.1, JSON.stringify({ recorded, replayed, real }))
})

test('the npm command serves in a pipe, and ends on Ctrl-C', async () => {
  const shell = (line) => spawnSync('bash', ['-o', 'pipefail', '-c', line, COMMAND], { encoding: 'utf8' })
  assert.match(shell('seq 200000 | "$0" preview').stdout, /^\[Preview: [^]*\n200000\n$/)
  const { status, stdout, stderr } = shell('seq 200000 | "$0" preview --head 9000000 | head -n 1')
  assert.deepEqual([status, stdout, stderr], [0, '1\n', ''])
  assert.equal(shell('"$0" no-such-command').status, 2)

  // More than a pipe holds: once the write is done, the addon is reading.
  const child = spawn(COMMAND, ['preview'])
  await new Promise((resolve) => child.stdin.write(Buffer.alloc(8 << 20, 'x'), resolve))
  child.kill('SIGINT')
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGINT'])
})
