// TIDELINE_KILLS sets how often DSH is killed, over both versions. TIDELINE_SEED picks other moments.
import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { test } from 'node:test'
import { writeLogBeside } from '../support/dsh/logs.ts'
import { VERSIONS, bash, call, emit, hold, logFiles, notes, readLog } from '../support/index.ts'
import { SMALL, checkpointOf, compacted, start, succeeds, work } from './shared.ts'
import { fill } from './trouble.ts'

const KILLS = Number(process.env.TIDELINE_KILLS ?? 8)
const SEED = process.env.TIDELINE_SEED ?? '1'
const KILLS_PER_SESSION = 4

/** Gives whole numbers below a bound. */
function dice(...seed) {
  let throws = 0
  return (bound) => hash('sha1', JSON.stringify([...seed, throws++]), 'buffer').readUInt32BE() % bound
}

const listing = (rows) => Array.from({ length: rows }, (_, n) => `${n} ${n * n} ok`).join('\n')

/** What the user has been told is saved. */
class Promised {
  rules = []
  deadEnds = []
  #count = 0

  async add(chat) {
    const [rule, deadEnd] = [`RULE_${++this.#count}_holds`, `DEAD_${this.#count}_end`]
    await chat.turn(`Try ${deadEnd}`)
    await succeeds(chat, '/exclude last')
    this.deadEnds.push(deadEnd)
    await succeeds(chat, `/pin ${rule}`)
    this.rules.push(rule)
  }
}

/** `run` is repeated until DSH dies at one of the `moments`: the type of an event, or what Tideline wrote with it. */
const ACTIVITIES = {
  previews: {
    moments: ['tool/result', 'compaction/prune', 'replaced result'],
    run: (chat) => chat.turn('List it', emit(listing(2000)), emit(listing(9000))),
  },
  folds: {
    moments: ['digest', 'compaction/prune'],
    run: (chat) => fill(chat, 16_000),
  },
  summaries: {
    moments: ['summary call', 'compaction/start', 'checkpoint', 'compaction/end'],
    async run(chat, roll) {
      await chat.turn('Explain it', 'The tide turns twice a day. '.repeat(2000))
      if (roll(2)) await chat.command('/compact')
    },
  },
  'mark writes': {
    moments: ['command/run', 'command/done'],
    run: (chat, _roll, promised) => promised.add(chat),
  },
}

/** DSH sends itself SIGKILL at the moment's next occurrence after `skip`, or `delayMs` later. */
function armKill(host, plan) {
  return host.evaluate((ctx, { moment, skip, delayMs }) => {
    const kill = () => process.kill(process.pid, 'SIGKILL')
    const reach = (...names) => names.includes(moment) && skip-- === 0 && (delayMs ? setTimeout(kill, delayMs) : kill())
    ctx.on('session/event', (_session, { type, data, surfaceOp }) => {
      reach(
        type,
        data?.source?.tideline?.kind,
        type === 'tool/result' && surfaceOp?.op === 'replace' && 'replaced result',
      )
    })
    ctx.on(
      'llm/stream',
      (options, next) => {
        reach(options.purpose === 'compaction' && 'summary call')
        return next()
      },
      { prepend: true },
    )
  }, plan)
}

async function runUntilKilled(run) {
  for (let round = 0; round < 30; round++) {
    try {
      await run()
    } catch (error) {
      if (/DSH (ended during the call|is not running)/.test(error.message)) return
      throw error
    }
  }
  assert.fail('the moment never came')
}

/** Each compaction is in the log whole, or not at all. */
function assertNoHalfWrite(events) {
  const follower = {
    'compaction/start': 'compaction/summary',
    'compaction/summary': 'replace',
    'compaction/prune': 'replace',
  }
  for (const [at, { type, seq }] of events.entries()) {
    const next = events[at + 1]
    if (type in follower)
      assert.equal(next?.surfaceOp?.op === 'replace' ? 'replace' : next?.type, follower[type], `after ${type} ${seq}`)
    if (type === 'compaction/start') assert.equal(events[at + 3]?.type, 'compaction/end')
  }
}

async function assertContinues(chat, { rules, deadEnds }) {
  const { steps, requests } = chat.host.provider
  await chat.turn('Where were we?', call('search_history', { query: [...deadEnds, 'LIVE_anchor'].join(' ') }))
  const found = steps.last.results.at(-1).text
  assert.match(found, /Start from LIVE_anchor/)
  assert.deepEqual(
    deadEnds.filter((name) => found.includes(`Try ${name}`)),
    [],
  )
  assert.deepEqual(
    rules.filter((rule) => !steps.last.text.includes(rule)),
    [],
  )
  assert.ok(
    steps.last.results.every(({ text }) => text.length < 8192),
    'no bulk reaches the model',
  )
  // The provider refuses a call without its result, and a result without its call.
  assert.deepEqual(
    requests.filter((request) => request.refused),
    [],
  )
}

for (const [side, version] of VERSIONS.entries()) {
  const kills = Math.ceil((KILLS - side) / VERSIONS.length)

  test(`DSH ${version} is killed ${kills} times, and each time the session goes on with every mark and pin`, async (t) => {
    const { host, steps } = await start(t, { version, ...SMALL })
    let chat, promised
    for (let kill = 0; kill < kills; kill++) {
      if (kill % KILLS_PER_SESSION === 0) {
        ;[chat, promised] = [await host.session(), new Promised()]
        await chat.turn('Start from LIVE_anchor')
      }
      const roll = dice(SEED, version, kill)
      // Each session meets the activities in another order.
      const [name, { moments, run }] =
        Object.entries(ACTIVITIES)[(kill + Math.floor(kill / KILLS_PER_SESSION) + side) % 4]
      const plan = {
        moment: moments[roll(moments.length)],
        skip: roll(2),
        delayMs: [0, 1 + roll(5), 1 + roll(50)][roll(3)],
      }
      t.diagnostic(`kill ${kill + 1}, during ${name}: ${JSON.stringify(plan)}`)
      await promised.add(chat)
      await armKill(host, plan)
      await runUntilKilled(() => run(chat, roll, promised))
      await host.kill()
      steps.queued = []

      assertNoHalfWrite(readLog(logFiles(host.home, chat.id)[0]))
      await host.restart()
      await assertContinues(await chat.resume(), promised)
      if ((kill + 1) % KILLS_PER_SESSION !== 0 && kill + 1 < kills) continue
      await fill(chat, 8000)
      const request = await compacted(chat)
      assert.match(checkpointOf(request), /Start from LIVE_anchor/)
      assert.deepEqual(
        promised.deadEnds.filter((deadEnd) => request.text.includes(`Try ${deadEnd}`)),
        [],
      )
    }
    assert.doesNotMatch(host.stderr, /Tideline/)
  })

  // A power cut can tear a write, and DSH then keeps its whole lines.
  test(`DSH ${version} goes on from a log that ends at any event inside one of our writes`, async (t) => {
    const { host, chat, provider } = await start(t, { version })
    await work(chat)
    await chat.turn('Flood it', bash('seq -f "line %g of the flood" 20000'))
    await succeeds(chat, '/compact')
    const [path] = logFiles(host.home, chat.id)
    const events = readLog(path)
    const ends = events.filter(({ type, surfaceOp }) => type.startsWith('compaction/') || surfaceOp?.op === 'replace')
    assert.equal(ends.length, 6, 'a preview and a checkpoint')
    const torn = ends.map(({ seq }) => writeLogBeside(path, events.slice(0, seq + 1)))

    for (const id of torn) {
      const survivor = await host.resume(id)
      await survivor.turn('Where were we?')
      assert.ok(
        provider.steps.last.results.every(({ text }) => text.length < 52_000),
        "DSH's own cap holds",
      )
      await fill(survivor, 8000)
      assert.match(checkpointOf(await compacted(survivor)), /Look at alpha[^]*Flood it/)
    }
    await host.restart()
    for (const id of torn) await (await host.resume(id)).turn('Still there?')
    assert.deepEqual([provider.requests.filter((request) => request.refused), host.stderr], [[], ''])
  })
}

test('a prompt that waits behind a summary outlives a kill, and the history is the old one', async (t) => {
  const { host, chat, steps, summaries } = await start(t)
  await work(chat)
  const summary = hold(notes())
  summaries.queue(summary)
  const compacting = assert.rejects(chat.command('/compact'), /DSH ended/)
  await summary.arrived
  await chat.send('The waiting prompt')
  // DSH writes its log in batches. Until then the prompt is in nobody's hands but its own.
  await chat.evaluate((ctx, agent) => ctx.get('sessions').flush(agent.session))
  await host.kill()
  await compacting

  await host.restart()
  await (await chat.resume()).turn('Are you there?')
  assert.match(steps.last.text, /alpha0_1 = [^]*The waiting prompt/)
  assert.match(checkpointOf(await compacted(chat)), /Look at alpha/)
})
