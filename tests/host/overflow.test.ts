import assert from 'node:assert/strict'
import { test } from 'node:test'
import { VERSIONS, call, countTokens, generate, png, replay } from '../support/index.ts'
import { SMALL, TINY, checkpointOf, lookUp, read, reads, receipts, source, start, succeeds, work } from './shared.ts'

const WORDINGS = [
  { status: 413, body: '' },
  { status: 400, message: '请求的上下文长度超过了模型的最大限制' },
  { status: 400, message: 'prompt is too long' },
  { status: 400, message: 'Input token exceed the limit', code: 'quota_limit_reached' },
  { status: 400, message: 'Range of input length should be [1, 41808]' },
]

for (const version of VERSIONS) {
  test(`DSH ${version} recovers from an overflow in any wording, and learns from it`, async (t) => {
    const { host, provider } = await start(t, { version, realWindow: 50_000, maxTokens: 8192 })
    for (const overflow of WORDINGS) {
      provider.overflow = overflow
      const refused = provider.overflows.length
      await (await host.session()).turn('Read it all', ...reads('file', 36, 2500))
      const count = provider.overflows.length - refused
      assert.ok(count >= 1 && count <= 2, `${JSON.stringify(overflow)}: refused ${count} times`)
    }
  })
}

test('a rate limit or an unrelated 400 is not an overflow', async (t) => {
  const { chat } = await start(t)
  await work(chat)
  await chat.turn('Go on', { error: { status: 429, message: 'Too many tokens per minute' } })
  assert.equal(
    (await chat.tryTurn('Go on', { error: { status: 400, message: 'Unknown parameter: seed' } })).kind,
    'error',
  )
  assert.deepEqual(await receipts(chat), [])
})

test('a refusal that never ends is retried twice, or as often as is set', async (t) => {
  const { host, steps } = await start(t, { profile: 'web' })
  for (const retries of [2, 0]) {
    const chat = await host.session()
    await host.updateSettings(retries === 2 ? {} : { maxOverflowRetries: retries })
    steps.fallback = 'Done.'
    await chat.turn('Read it all', ...reads('file', 30))
    steps.fallback = { error: { status: 400, message: 'prompt is too long' } }
    const before = steps.requests.length
    assert.equal((await chat.tryTurn('Go on')).kind, 'error')
    // A request that our own summary may have crowded out is sent again besides.
    const collisions = (await chat.events('assistant/attempt')).filter((event) =>
      /background summary/.test(JSON.stringify(event)),
    )
    assert.equal(steps.requests.length - before, 1 + retries + Math.min(collisions.length, 1))
  }
})

test('a reply that stops for length after one token is read as a full window', async (t) => {
  const { chat, steps } = await start(t)
  await work(chat)
  const full = steps.last.tokens
  steps.fallback = (request) =>
    request.tokens > full ? { text: 'I', finish: 'length', usage: { output: 1 } } : 'A whole answer.'
  await chat.turn('Go on')
  assert.equal((await receipts(chat)).at(-1).cause, 'overflow')
  assert.equal(
    (await chat.tryTurn('Write a lot', { text: 'Many words. '.repeat(50), finish: 'length' })).kind,
    'max-tokens',
  )
})

test("the real window is learned from a refusal, even under DSH's default output cap, and kept across a restart", async (t) => {
  const { host, chat, provider } = await start(t, { realWindow: 65_536 })
  await chat.turn('Read it all', ...reads('file', 25))
  await host.restart()
  await (await chat.resume()).turn('And more', ...reads('more', 25))
  assert.equal(provider.overflows.length, 1)
  assert.match(await succeeds(chat, '/context-status'), /of 65,536 tokens/)
})

test('usage that no tokenizer could report is doubted', async (t) => {
  const { chat, steps } = await start(t, SMALL)
  steps.fallback = { text: 'Done.', usage: { miss: 900_000 } }
  for (const name of ['alpha', 'beta', 'gamma']) await chat.turn(name, { ...read(name), usage: { miss: 900_000 } })
  assert.deepEqual(await receipts(chat), [])
})

test("Chinese text is counted as the provider counts it, with a tokenizer that is not DeepSeek's", async (t) => {
  const { chat, steps, provider } = await start(t, { ...SMALL, countTokens })
  const page = (n) =>
    call('read', { file_path: `第${n}章.md` }, `第${n}章。${'潮水每天涨落两次，港口的船只随之起伏。'.repeat(260)}`)
  await chat.turn('请通读全书', ...Array.from({ length: 24 }, (_, n) => page(n)))
  assert.deepEqual(provider.overflows, [])
  const used = Number(/Context: ([\d,]+)/.exec(await succeeds(chat, '/context-status'))[1].replace(',', ''))
  assert.ok(Math.abs(used / steps.last.tokens - 1) < 0.02, `${used} against ${steps.last.tokens}`)
})

for (const [window, maxTokens] of [
  [32_768, 4096],
  [131_072, 32_768],
  [65_536, 59_000],
]) {
  test(`a window of ${window} with an output cap of ${maxTokens} compacts late enough, and in time`, async (t) => {
    const { chat, provider } = await start(t, { window, maxTokens })
    const { failedTurns, peakTokens, requestsKept, turns } = await replay(
      chat,
      generate({ turns: Math.ceil(window / 6000) + 4 }),
    )
    assert.deepEqual([failedTurns, provider.overflows, requestsKept], [[], [], turns])
    assert.ok(peakTokens > 0.45 * window && (await receipts(chat)).length > 0)
  })
}

for (const version of VERSIONS) {
  test(`DSH ${version} shrinks for a smaller model before its first request, by that model's policy`, async (t) => {
    const modelPolicies = [
      { provider: 'deepseek-official', model: 'small', thresholdTokens: 22_000, retainTokens: 3000 },
    ]
    const { chat, steps, provider } = await start(t, {
      version,
      models: [{ id: 'small', ...TINY }],
      settings: { fold: false, modelPolicies },
    })
    await chat.turn('Read it all', ...reads('file', 32))
    assert.ok(steps.last.tokens > 90_000)
    await chat.selectModel('small')
    await chat.turn('Go on')
    assert.deepEqual([steps.last.model, provider.overflows], ['small', []])
    assert.match(checkpointOf(steps.last), /Read it all/)
    assert.match(await succeeds(chat, '/context-status'), /Trigger: 22,000 tokens/)
  })
}

test('a paste, an argument or a batch of results that is larger than the window becomes an excerpt with a handle', async (t) => {
  const { chat, steps, provider } = await start(t, TINY)
  await chat.turn(`Review this:\n${source('pasted', 60_000)}\nAnd be brief.`)
  const [, handle] = /(#\d+) · current · shortened/.exec(checkpointOf(steps.last))
  assert.match(checkpointOf(steps.last), /Review this:[^]*\[…\][^]*And be brief\./)
  assert.match((await lookUp(chat, 'recall', { id: handle, lines: '2001-2002' })).text, /pasted_1999 = /)

  await chat.turn('Write it', call('write', { file_path: 'big.ts', content: source('written', 50_000) }))
  await chat.turn('Read them', { calls: reads('wide', 5, 9000).flatMap((step) => step.calls) })
  assert.equal(steps.last.results.filter((result) => /^\[Preview of #\d+/.test(result.text)).length, 5)
  await chat.turn('A small message')
  assert.deepEqual(provider.overflows, [])
})

test('screenshots that pass a byte limit give way to references, oldest first', async (t) => {
  const { chat, steps } = await start(t)
  const images = (request) => request.messages.flatMap((message) => message.images).length
  steps.fallback = (request) => (images(request) > 7 ? { error: { status: 413, body: '' } } : 'Seen.')
  for (let shade = 0; shade < 10; shade++) {
    await chat.send(`Screenshot ${shade}`, { images: [png(shade)] })
    assert.equal((await chat.idle()).kind, 'completed')
  }
  assert.equal(images(steps.last), 4)
  assert.match(steps.last.text, /Screenshot 0\n\[1 image\(s\) left out.*recall #\d+/)
})

test('auto: false leaves the history alone, while /compact still works', async (t) => {
  const { chat, provider } = await start(t, { ...TINY, settings: { auto: false } })
  assert.equal((await chat.tryTurn('Read it all', ...reads('file', 12))).kind, 'error')
  assert.deepEqual(await receipts(chat), [])
  await succeeds(chat, '/compact')
  await chat.turn('Go on')
  assert.equal(provider.overflows.length, 1)
})
