import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, call, emit, generate, replay } from '../support/index.ts'
import { compacted, ours, read, reads, receipts, source, start, succeeds, thoughts, work } from './shared.ts'

const misses = (requests) => requests.filter((request, at) => at > 0 && request.hit < requests[at - 1].tokens)

for (const version of VERSIONS) {
  test(`DSH ${version} folds rarely, with no model call, and leaves earlier digests byte for byte across a restart`, async (t) => {
    const { host, chat, steps, summaries } = await start(t, { version })
    const conversation = generate({ turns: 40 })
    await replay(chat, conversation.slice(0, 20))
    const [before, digests] = [steps.last, ours(steps.last, 'digest')]
    assert.match(digests[0], /#\d+ read \S+ → (all|lines) \d+[^]*#\d+ bash `.*` → /)
    await host.restart()
    await (await chat.resume()).turn('Still there?')
    assert.ok(steps.last.hit > before.tokens, 'a restart changes no byte')
    await replay(chat, conversation.slice(20))

    assert.deepEqual(ours(steps.last, 'digest').slice(0, digests.length), digests)
    assert.equal(Math.max(...steps.requests.map((request) => ours(request, 'working-set').length)), 1)
    assert.ok(
      conversation.every(({ prompt }) =>
        steps.last.messages.some(({ role, text }) => role === 'user' && text.includes(prompt)),
      ),
    )
    const folds = await receipts(chat)
    assert.ok(
      folds.length >= 2 &&
        folds.length <= 7 &&
        folds.every(({ before: size, method }) => size >= 64_000 && method === 'fold'),
    )
    assert.deepEqual([misses(steps.requests).length, summaries.requests], [folds.length, []])
    for (const request of misses(steps.requests))
      assert.ok(request.messages.filter((message) => message.role === 'assistant').length >= 10)
    assert.match(
      await succeeds(chat, '/context-status'),
      /Cost: \$0\.\d+ .*\nEstimated saving against stock DSH: [1-9]\d?%/,
    )
  })
}

test('a fold keeps the current text of the file being edited, and the open todos', async (t) => {
  const { chat, steps } = await start(t, { files: { 'tide.ts': source('tide', 500) } })
  const edit = call('edit', { file_path: 'tide.ts', old_string: 'compute(70, limit)', new_string: 'computeSlowly(70)' })
  const todos = call('todo_write', { todos: [{ content: 'Check the ebb', status: 'pending' }] })
  await chat.turn('Improve tide.ts', call('read', { file_path: 'tide.ts' }), edit, todos, ...thoughts('other', 60))
  const [note] = ours(steps.last, 'working-set')
  assert.match(
    note,
    /=== tide\.ts \(whole, as on disk\)[^]*tide_9 = compute\(63[^]*tide_10 = computeSlowly\(70\) \+ 1;[^]*\[pending\] Check the ebb/,
  )
  assert.ok(
    steps.last.messages.flatMap((message) => message.calls).every(({ args }) => /^\{"command": ?"true \d+"/.test(args)),
  )
})

test('a file whose text has left the view is not overwritten from memory, nor with one of our markers', async (t) => {
  const { host, chat, steps } = await start(t, { files: { 'keep.txt': 'very\nprecious' } })
  const write = (content) => call('write', { file_path: 'keep.txt', content })
  const onDisk = () => readFileSync(join(host.workspace, 'keep.txt'), 'utf8')
  await chat.turn('Read it', call('read', { file_path: './keep.txt' }))
  await work(chat)
  assert.match((await compacted(chat)).text, /keep\.txt #\d+/)
  await chat.turn('Rewrite it', call('read', { file_path: 'keep.txt', limit: 1 }), write('from memory'))
  assert.match(steps.last.results.at(-1).text, /has left your view.*Read all of it again/)
  const copyPreview = (request) => write(request.results.at(-1).text)
  await chat.turn('Try again', call('read', { file_path: 'keep.txt' }), bash('seq 90000'), copyPreview)
  assert.match(steps.last.results.at(-1).text, /stands for text that was left out/)
  assert.equal(onDisk(), 'very\nprecious')
  await chat.turn('Once more', write('[Preview of #1] is how a preview opens'))
  assert.match(onDisk(), /is how a preview opens/)
})

test('/fold off stops it for one conversation, and a model switch folds while the cache is cold', async (t) => {
  const { host, chat } = await start(t, { models: [{ id: 'deepseek-v4-pro' }] })
  await succeeds(chat, '/fold off')
  await chat.turn('Read it all', ...reads('file', 60, 2000))
  assert.deepEqual(await receipts(chat), [])

  const other = await host.session()
  await other.turn('Read some', ...reads('file', 22, 3000))
  assert.deepEqual(await receipts(other), [])
  await other.selectModel('deepseek-v4-pro')
  await other.turn('Go on')
  assert.deepEqual(
    (await receipts(other)).map(({ cause }) => cause),
    ['coldCache'],
  )
})

test('folds come sooner where the cache is dear or absent', async (t) => {
  const prices = { hit: 0.5, miss: 1, output: 4 }
  const modelPolicies = [{ provider: 'deepseek-official', model: 'dear', prices }]
  const { host } = await start(t, { models: [{ id: 'dear' }], settings: { modelPolicies } })
  const firstFold = async (model, report = (step) => step) => {
    const chat = await host.session()
    await chat.selectModel(model)
    await chat.turn('Read it all', ...thoughts('file', 70, 3000).map(report))
    return (await receipts(chat))[0].before
  }
  const uncached = (step) => (request) => ({ ...step, usage: { hit: 0, miss: request.tokens } })
  const [usual, dear, absent] = [
    await firstFold('deepseek-flash'),
    await firstFold('dear'),
    await firstFold('deepseek-flash', uncached),
  ]
  assert.ok(dear < 70_000 && absent < 70_000 && usual > 90_000, `${usual}, ${dear}, ${absent}`)
})

test('with a system update pending, a small preview is not worth the whole cache', async (t) => {
  const { chat, steps } = await start(t)
  await work(chat, 8000)
  await chat.evaluate(
    (ctx) => void ctx.get('systemPrompt').section({ name: 'test:update', order: 900, text: 'Mind the shallows.' }),
  )
  const listing = (rows) => Array.from({ length: rows }, (_, n) => `${n} ${n * n} ok`).join('\n')
  await chat.turn('List it', read('last', 100), emit(listing(700)))
  assert.deepEqual([steps.last.results.at(-1).text, misses(steps.requests)], [listing(700), []])
  await chat.turn('List more', emit(listing(30_000)))
  assert.match(steps.last.results.at(-1).text, /^\[Preview of/)
})
