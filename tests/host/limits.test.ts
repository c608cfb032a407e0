// What refusals and reported usage teach about a model's window, and what they must not.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { PROVIDER, VERSIONS } from '../support/index.ts'
import {
  TINY,
  checkpointOf,
  compacted,
  lookUp,
  read,
  reads,
  receipts,
  source,
  start,
  succeeds,
  work,
} from './shared.ts'

const TOO_LONG = { status: 400, message: 'prompt is too long' }
const naming = (window) => ({ status: 400, message: `This model's maximum context length is ${window} tokens.` })

async function statusLine(chat, label) {
  return (await succeeds(chat, '/context-status')).split('\n').find((line) => line.startsWith(`${label}:`))
}

const trigger = (chat) => statusLine(chat, 'Trigger')
const learned = (chat) => statusLine(chat, 'Learned limit')

test('a window of a million tokens', async (t) => {
  const { host, steps } = await start(t)
  const busy = async () => {
    const chat = await host.session()
    await chat.turn('Look around', ...reads('file', 5))
    return { chat, declared: await trigger(chat) }
  }

  for (const [name, stray] of Object.entries({
    'a bare 413': { error: { status: 413, body: '' } },
    'a refusal without figures': { error: TOO_LONG },
    'a reply that stops for length at once': { text: 'I', finish: 'length', usage: { output: 1 } },
    'a refusal that names less than was answered': { error: naming(8192) },
  })) {
    await t.test(`is kept after ${name}`, async () => {
      const { chat, declared } = await busy()
      const end = await chat.tryTurn('Go on', stray)
      assert.deepEqual([end.kind, await trigger(chat), await learned(chat)], ['completed', declared, undefined])
      await chat.turn('Read a long file', read('long', 9000))
      assert.ok(steps.last.results.at(-1).text === source('long', 9000), 'the file is shown whole')
    })
  }

  await t.test('is kept after two refusals with a larger request answered between them', async () => {
    const { chat, declared } = await busy()
    const at = steps.requests.length
    await chat.turn('Go on', { error: TOO_LONG })
    const refused = steps.requests[at]
    await chat.turn('Read more', ...reads('more', 8, 4000))
    assert.deepEqual([await trigger(chat), steps.last.tokens > refused.tokens], [declared, true])
    await chat.turn('Go on', { error: TOO_LONG })
    assert.deepEqual([await trigger(chat), await learned(chat)], [declared, undefined])
  })
})

test('a real window of 50,000 tokens, declared as a million', async (t) => {
  const { host, provider, steps } = await start(t, { realWindow: 50_000, maxTokens: 8192 })
  const refusedSteps = (chat) => steps.requests.filter(({ sessionId, refused }) => sessionId === chat.id && refused)

  /** A new conversation that reads until it has been refused `times` times. */
  const refusedWith = async (overflow, times, afterEach = async () => {}) => {
    provider.overflow = overflow
    const chat = await host.session()
    await chat.turn('Hello')
    const declared = await trigger(chat)
    for (let n = 0; refusedSteps(chat).length < times; n++) {
      assert.ok(n < 40, `it was refused only ${refusedSteps(chat).length} times`)
      await chat.turn('Read on', read(`file${n}`, 4000))
      await afterEach(chat, declared)
    }
    return { chat, declared }
  }

  /** Checks that the limit outlasts `count` answered requests, give or take a few for the recovery itself. */
  const assertDroppedAfter = async (chat, count, declared) => {
    const answered = () => steps.requests.length - 1 - steps.requests.indexOf(refusedSteps(chat).at(-1))
    const chatUntil = async (total) => {
      while (answered() < total) await chat.turn('Yes?')
    }
    await chatUntil(count - 4)
    assert.notEqual(await trigger(chat), declared)
    const shown = await learned(chat)
    await chatUntil(count + 2)
    assert.deepEqual([await trigger(chat), await learned(chat)], [declared, undefined])
    assert.match(String(shown), /^Learned limit: .*\d/)
  }

  await t.test('is learned from the second refusal without figures, and tried again after 32 answers', async () => {
    const { chat, declared } = await refusedWith(TOO_LONG, 2, async (reading, before) => {
      if (refusedSteps(reading).length < 2) assert.equal(await trigger(reading), before)
    })
    await assertDroppedAfter(chat, 32, declared)
  })

  await t.test('is learned from a refusal that names it, and tried again after 100 answers', async () => {
    const { chat, declared } = await refusedWith(naming(50_000), 1)
    await assertDroppedAfter(chat, 100, declared)
  })

  await t.test('once learned, yields to contextWindow', async () => {
    const { chat, declared } = await refusedWith(naming(50_000), 1)
    assert.notEqual(await trigger(chat), declared)
    const modelPolicies = [{ provider: PROVIDER, model: 'deepseek-flash', contextWindow: 1_000_000 }]
    await host.restart({ settings: { modelPolicies } })
    await (await chat.resume()).turn('Hello again')
    assert.equal(await trigger(chat), declared)
  })
})

const UNFAMILIAR = {
  'max message tokens': { message: 'Total tokens of image and text exceed max message tokens.' },
  max_seq_len: { message: 'length of prompt_tokens (43120) must be less than max_seq_len (41808).' },
  'configured context size': { message: 'Prompt has 43120 tokens, but the configured context size is 41808 tokens' },
  'only supports up to': {
    message: 'Unable to submit request because the input token count is 43120 but model only supports up to 41808.',
  },
  context_overflow: { message: 'Request failed', code: 'context_overflow' },
  'an empty body': { body: '' },
  nonsense: { body: '<html><body>upstream said no</body></html>' },
}

for (const version of VERSIONS) {
  test(`DSH ${version}: a 400`, async (t) => {
    const { host, provider, steps } = await start(t, { version, realWindow: 50_000, maxTokens: 8192 })

    for (const [name, wording] of Object.entries(UNFAMILIAR)) {
      await t.test(`with ${name} for a full window fails no turn`, async () => {
        provider.overflow = { status: 400, ...wording }
        const [chat, before] = [await host.session(), provider.overflows.length]
        await chat.turn('Read it all', ...reads('file', 8, 5000))
        assert.ok(provider.overflows.length > before)
        await chat.turn('And more', ...reads('more', 7, 5000))
      })
    }

    await t.test('that a smaller request does not cure is tried as an overflow only once', async () => {
      const chat = await host.session()
      provider.limits['deepseek-flash'].window = Infinity
      await chat.turn('Read it all', ...reads('file', 12))
      steps.fallback = { error: { status: 400, message: 'The harbour is closed' } }
      const attempts = async (prompt) => {
        const before = steps.requests.length
        assert.match((await chat.tryTurn(prompt)).error.message, /The harbour is closed/)
        return steps.requests.slice(before).map((request) => request.tokens)
      }
      const sizes = await attempts('Go on')
      assert.ok(sizes.length === 2 && sizes[1] < sizes[0], `the requests had ${sizes} tokens`)

      // Pastes, so that there is again much to cut.
      const compactions = (await receipts(chat)).length
      for (const name of ['first', 'second', 'third']) assert.equal((await attempts(source(name, 6000))).length, 1)
      assert.deepEqual([(await receipts(chat)).length, await learned(chat)], [compactions, undefined])
      steps.fallback = 'Done.'
      await chat.turn('Is it back?')
    })
  })
}

test('after 300 parallel reads at 32k, the model is told that they ran and how to get the results', async (t) => {
  const { chat, steps, provider } = await start(t, TINY)
  await chat.turn('Read them all', { calls: reads('wide', 300, 300).flatMap((step) => step.calls) })
  const told = steps.last.messages.map(({ text }) => text).join('\n')
  const results = (await chat.events('tool/result')).slice(0, 300).map(({ seq }) => `#${seq}`)
  const handles = (told.match(/#\d+/g) ?? []).filter((handle) => results.includes(handle))

  // A short list of files says neither how many calls ran, nor where the other results are.
  const statesCount = told.split('\n').some((line) => /(?<![#\w])300\b/.test(line) && /call|read|result/i.test(line))
  assert.ok(steps.last.results.length === 300 || statesCount, `nothing says that 300 calls ran:\n${told}`)
  assert.ok(handles.includes(results[0]) && handles.includes(results.at(-1)), told)
  for (const id of [results[0], results.at(-1)])
    assert.match((await lookUp(chat, 'recall', { id })).text, new RegExp(`wide${results.indexOf(id)}_20 = compute`))
  assert.deepEqual(provider.overflows, [])
})

// DSH 0.2 refuses such a reply itself.
test('DSH 0.1.5: a negative, null or fractional usage figure leaves Tideline in charge', async (t) => {
  const { host, chat } = await start(t, { version: '0.1.5' })
  await work(chat)
  for (const usage of [{ output: -1 }, { miss: -7 }, { hit: null }, { output: null }, { output: 1.5 }]) {
    await chat.turn('Go on', { text: 'Done.', usage })
    assert.match(await succeeds(chat, '/context-status'), /Engine: Tideline/)
  }
  await host.restart()
  assert.match(checkpointOf(await compacted(await chat.resume())), /Look at alpha/)
  assert.doesNotMatch(host.stderr, /Tideline/)
})
