import assert from 'node:assert/strict'
import { readdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, call, emit, png } from '../support/index.ts'
import { SMALL, compacted, fails, lookUp, read, reads, receipts, source, start, succeeds, work } from './shared.ts'

const passing = (from, to) =>
  Array.from({ length: to - from }, (_, n) => `\x1b[32mtest case_${from + n} ... ok\x1b[0m`).join('\n')
const FAILING = `${passing(0, 400)}\nerror[E0308]: mismatched types\n  --> src/tide.rs:41:9\n${passing(400, 800)}\n[exit code: 101]`
const handleOf = (result) => /#\d+/.exec(result.text)[0]

for (const version of VERSIONS) {
  test(`DSH ${version} shows a failing log as its failure, before first sight and with the cache whole`, async (t) => {
    const { chat, steps } = await start(t, { version })
    await chat.turn('Build it', read('before'), bash('cargo test', FAILING), read('after'))
    const preview = steps.last.results[1]
    assert.match(preview.text, /^\[Preview of #\d+.*recall[^]*mismatched types[^]*src\/tide\.rs:41:9[^]*exit code: 101/)
    assert.ok(preview.text.length <= 6000 && !preview.text.includes('\x1b'))
    assert.ok(steps.requests.slice(1).every((request, at) => request.hit > steps.requests[at].tokens))
    assert.equal(
      (await lookUp(chat, 'recall', { id: handleOf(preview), lines: '401' })).text.split('\n')[1],
      'error[E0308]: mismatched types',
    )
  })

  test(`DSH ${version}: what it cut before logging is previewed whole, and recalled after a summary, a restart and a fork`, async (t) => {
    const { host, chat, steps } = await start(t, { version })
    await chat.turn(
      'Run it',
      bash('seq -f "step %g passed" 30000; echo "FATAL: the keel is missing"; seq -f "cleanup %g" 30000; exit 2'),
    )
    const [preview] = steps.last.results
    assert.match(preview.text, /FATAL: the keel is missing/)
    await work(chat)
    await succeeds(chat, '/compact')
    await host.stop()
    const scratch = dirname(host.home)
    for (const name of readdirSync(scratch).filter((entry) => entry.startsWith('dsh')))
      rmSync(join(scratch, name), { recursive: true })
    await host.restart()
    const fork = await (await chat.resume()).fork()
    assert.match(
      (await lookUp(fork, 'recall', { id: handleOf(preview), lines: '12345' })).text,
      /of 6000\d.*historical.*\]\nstep 12345 passed\n$/,
    )
    assert.match((await lookUp(fork, 'search_history', { query: '"cleanup 777"' })).text, /30778\| cleanup 777/)
  })
}

test('what the model asked to read stays whole, through a tool or the shell, and in a small window bulk does not', async (t) => {
  const records = JSON.stringify(
    Array.from({ length: 400 }, (_, id) => ({ id: `rec-${id}`, depth: id * 3, tags: ['a', 'b'] })),
  )
  const { chat, steps } = await start(t, {
    ...SMALL,
    files: { 'a.ts': source('alpha', 5000), 'b.ts': source('beta', 5000), 'c.png': png() },
  })
  await chat.turn(
    'Look',
    call('read', { file_path: 'a.ts' }),
    bash('sed -n 1,900p b.ts'),
    emit(records),
    bash('grep -n compute a.ts b.ts'),
    call('read_image', { file_path: 'c.png' }),
  )
  const [tool, shell, json, hits, image] = steps.last.results
  assert.ok(/alpha_200 = /.test(tool.text) && /beta_200 = /.test(shell.text) && image.images.length === 1)
  assert.match(json.text, /^\[Preview of[^]*"id":"rec-0","depth":0/)
  assert.match(hits.text, /^\[Preview of[^]*a\.ts[^]*b\.ts/)
  assert.ok(json.text.length <= 9000 && hits.text.length <= 9000)
})

test('a read is seen whole under pressure, and a repeat points to the copy in view', async (t) => {
  const { chat, steps } = await start(t, SMALL)
  await chat.turn('Read it all', ...reads('file', 24, 5000), read('file23', 5000))
  assert.ok(
    steps.requests.slice(1, -1).every((request, at) => request.results.at(-1).text === source(`file${at}`, 5000)),
  )
  assert.match(steps.last.results.at(-1).text, /^\[Result #\d+ is identical to #\d+, the result of the same call above/)
  await chat.turn('Again', read('file0', 5000))
  assert.equal(steps.last.results.at(-1).text, source('file0', 5000))
})

test('cuts fall between characters, and half a character in a result is repaired', async (t) => {
  const { chat, steps } = await start(t, SMALL)
  await chat.turn('Print', emit('🌊'.repeat(9000)), emit('half \ud83c of a wave'))
  assert.match(steps.last.results[0].text, /^\[Preview of/)
  assert.equal(steps.last.results[1].text, 'half \ufffd of a wave')
})

test('preview: all cuts everything to head and tail, and a recall is whole for one step', async (t) => {
  const { host, chat, steps } = await start(t, {
    profile: 'web',
    settings: { preview: 'all', pruneThresholdChars: 2300 },
  })
  await chat.turn(
    'Read',
    read('alpha', 1500),
    (request) => call('recall', { id: handleOf(request.results[0]) }),
    emit('next'),
  )
  assert.match(steps.last.results[0].text, /^\[Preview of[^]*alpha_0 = [^]*alpha_107 = /)
  assert.match(steps.requests.at(-2).results[1].text, /alpha_60 = /)
  assert.doesNotMatch(steps.last.text, /alpha_60 = /)

  for (const settings of [{ previewThresholdRatio: 0.2 }, { previewThresholdRatio: 0, preview: 'off' }]) {
    await host.updateSettings(settings)
    await chat.turn('Build', bash(`make ${JSON.stringify(settings)}`, FAILING))
    assert.equal(steps.last.results.at(-1).text, FAILING)
  }
})

test('a huge line is recalled in pages that are each shown whole and bring on no compaction', async (t) => {
  const { chat, steps } = await start(t, SMALL)
  const line = Array.from({ length: 6000 }, (_, n) => `值${n}🌊`).join(' ')
  await chat.turn('Dump', emit(line))
  const id = handleOf(steps.last.results[0])
  let text = ''
  for (let args = { id }; args;) {
    const [heading, page] = (await lookUp(chat, 'recall', args)).text.split(/\n(.*)/s)
    args = JSON.parse(/next page: recall (\{.*\})/.exec(heading)?.[1] ?? 'null')
    if (text === '') assert.deepEqual([page.length < line.length, await receipts(chat)], [true, []])
    text += page
  }
  assert.equal(text, line)
})

test('search finds a Chinese word inside a sentence, skips its own output, and reports bad input', async (t) => {
  const { host, chat } = await start(t)
  await chat.turn('请把缓存策略改成按需加载', bash('./probe', 'retry_limit=7\n缓存已清空'), '改好了。')
  await work(chat)
  await compacted(chat)
  const first = await lookUp(chat, 'search_history', { query: '缓存' })
  assert.match(first.text, /^2 of 2 [^]*turn 1 · the user's message[^]*1\| 请把缓存策略/)
  assert.equal((await lookUp(chat, 'search_history', { query: '缓存' })).text, first.text)
  assert.match(
    (await lookUp(chat, 'search_history', { query: '/retry_\\w+=\\d/', tool: 'bash', role: 'tool', turn: 1 })).text,
    /^1 of 1 /,
  )
  assert.match(await succeeds(chat, '/recall 缓存'), /请把缓存策略/)
  assert.match(
    (await lookUp(chat, 'recall', { id: 'turn 1' })).text,
    /请把缓存策略[^]*改好了[^]*\.\/probe[^]*retry_limit=7/,
  )

  const errors = [
    ['recall', { id: handleOf(first), lines: '9-3' }, /9.*3/],
    ['recall', { id: '#99999' }, /No message has the handle #99999.*go up to #\d+/],
    ['recall', { id: 'yesterday' }, /Use a handle such as #412/],
    ['search_history', { query: '/(unclosed/' }, /unclosed/],
    ['recall', { id: JSON.parse(`${'['.repeat(200)}${']'.repeat(200)}`) }, /nest too deep/],
    ['search_history', { query: 'x', turn: '70' }, /no turn 70/],
  ]
  for (const [name, args, message] of errors) {
    const result = await lookUp(chat, name, args)
    assert.ok(result.isError && message.test(result.text), result.text)
  }
  assert.match(await fails(chat, '/recall'), /Usage/)
  assert.match((await lookUp(await host.session(), 'search_history', { query: '缓存' })).text, /^Nothing/)
})

test("a program's output is previewed, and a program can search and recall", async (t) => {
  const { host, steps } = await start(t, { profile: 'web' })
  const chat = await host.session('ptc')
  const run = (code) => call('run_code', { code, description: 'Run' })
  await chat.turn('Count', run('for (let n = 0; n < 4000; n++) console.log(`row ${n} depth ${n * n}`)'))
  const id = handleOf(steps.last.results[0])
  await chat.turn(
    'Find',
    run(
      `console.log((await tools.search_history({ query: '"depth 1000000"' })).text, (await tools.recall({ id: '${id}', lines: '901' })).text)`,
    ),
  )
  assert.match(steps.last.results[1].text, /row 1000 depth 1000000[^]*row 900 depth 810000/)
})

test('a table keeps its rare row, and a command that is run again, looked up or named by keepWhole comes back whole', async (t) => {
  const pods = Array.from(
    { length: 3000 },
    (_, n) => `api-${n}   1/1   ${n === 1777 ? 'CrashLoopBackOff' : 'Running'}   0   4d`,
  )
  const { chat, steps } = await start(t, { settings: { keepWhole: ['just *'] } })
  const last = () => steps.last.results.at(-1)
  await chat.turn(
    'Is all well?',
    bash('kubectl get pods', `NAME   READY   STATUS   RESTARTS   AGE\n${pods.join('\n')}`),
  )
  assert.match(last().text, /^\[Preview of[^]*Running ×2,?999[^]*api-1777 .*CrashLoopBackOff/)
  assert.ok(last().text.length <= 12_000)

  await chat.turn('Test it', bash('cargo test', FAILING), bash('cargo test', FAILING))
  assert.equal(last().text, FAILING)
  await chat.turn(
    'Build it',
    bash('make a', `a\n${FAILING}`),
    (request) => call('recall', { id: handleOf(request.results.at(-1)), lines: '1' }),
    bash('make a b', `b\n${FAILING}`),
  )
  assert.equal(last().text, `b\n${FAILING}`)
  await chat.turn('Check it', bash('just check', `c\n${FAILING}`))
  assert.equal(last().text, `c\n${FAILING}`)
})

test('a repeat that pointed to an earlier read is whole again once that read has left the view', async (t) => {
  const { chat, steps } = await start(t)
  await chat.turn('Study it', read('core'))
  await work(chat)
  await chat.turn('Once more', read('core'))
  assert.match(steps.last.results.at(-1).text, /^\[Result #/)
  await succeeds(chat, '/exclude 1')
  assert.equal((await compacted(chat)).results.at(-1).text, source('core', 3000))
})
