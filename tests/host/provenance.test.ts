// What came of an excluded turn goes with it, in whichever turn it arrived.
import assert from 'node:assert/strict'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS, bash, call, copyMatches, hold, until } from '../support/index.ts'
import { compacted, ours, receipts, source, start, succeeds } from './shared.ts'

/** Canaries come of turn 1, which is excluded. Words like KEPT_result come of other turns. */
const CANARIES = /CANARY_\w+/g

const program = (code, result) => call('run_code', { code, description: 'Run a program' }, result)
/** The program prints only the words that it is after, so no heading says where they came from. */
const inProgram = (tool, args) =>
  program(`console.log(String((await tools.${tool}(${JSON.stringify(args)})).text.match(/[A-Z]+_[a-z]+/g)))`)
const lastResult = async (chat) => `#${(await chat.events('tool/result')).at(-1).seq}`
const lastRequest = (chat) => chat.host.provider.steps.requests.findLast(({ sessionId }) => sessionId === chat.id)

/** How the model calls a tool, and takes an idle step, with and without programs. */
const DIRECT = { use: call, idle: (n) => bash(`true ${n}`, 'ok') }
const PROGRAMS = { use: inProgram, idle: (n) => program(`void ${n}`, 'ok') }

let thoughts = 0

/** A turn of about 24,000 tokens, which no preview shortens. */
function ponder(chat, { idle }) {
  const steps = Array.from({ length: 4 }, () => ({ reasoning: source('idea', 6000), ...idle(++thoughts) }))
  return chat.turn('Think it over', ...steps)
}

async function fold(chat, style) {
  const before = (await receipts(chat)).length
  for (let turns = 0; (await receipts(chat)).length === before; turns++) {
    assert.ok(turns < 20, 'a fold comes')
    await ponder(chat, style)
  }
  assert.ok(ours(lastRequest(chat), 'digest').length > 0)
}

/** The ways in which a mark takes effect. Each returns the requests that must be clean. */
const ROUTES = {
  'a summary that leaves it in the tail': (chat) => requestsOf(chat, () => compacted(chat)),
  'a summary that absorbs it': async (chat, style) => {
    await ponder(chat, style)
    return requestsOf(chat, () => compacted(chat))
  },
  'a fold': async (chat, style) => {
    await fold(chat, style)
    return [lastRequest(chat)]
  },
}

async function requestsOf(chat, action) {
  const { requests } = chat.host.provider
  const before = requests.length
  await action()
  return requests.slice(before)
}

/** Excludes turn 1, and checks that no canary is left by any route or look-up, while the words in `kept` are. */
async function assertGone(chat, { kept, style = DIRECT, routes = Object.keys(ROUTES).slice(0, 2) }) {
  const holders = [...(await chat.events('tool/result')), ...(await chat.events('user/message'))]
    .concat(await chat.events('assistant/message'))
    .filter((event) => JSON.stringify(event).includes('CANARY_') && !event.data.source?.tideline)
  await succeeds(chat, '/exclude 1')

  const leaks = []
  const check = (where, text) => leaks.push(...new Set(text.match(CANARIES)?.map((word) => `${word} in ${where}`)))
  let fork
  for (const route of routes) {
    fork = await chat.fork()
    const requests = await ROUTES[route](fork, style)
    for (const { kind, text } of requests) check(`the ${kind} request of ${route}`, text)
    for (const word of kept)
      assert.ok(route === 'a fold' || requests.some(({ text }) => text.includes(word)), `${word} stays after ${route}`)
  }

  const lookUps = async (...steps) => {
    await fork.turn('Look it up', { calls: steps.flatMap((step) => step.calls) })
    return lastRequest(fork)
      .results.slice(-steps.length)
      .map(({ text }) => text)
      .join('\n')
  }
  check('search_history', await lookUps(style.use('search_history', { query: '/CANAR[Y]/' })))
  const ids = [...holders.map(({ seq }) => `#${seq}`), 'turn 2', 'turn 3', 'turn 4']
  check('recall', await lookUps(...ids.map((id) => style.use('recall', { id }))))
  const found = await lookUps(style.use('search_history', { query: '/KEP[T]/' }))
  for (const word of kept) assert.ok(found.includes(word), `${word} is still found`)
  assert.ok(leaks.length === 0, leaks.join('\n'))
}

const inBackground = (command, description) => call('bash', { command, description, run_in_background: true })
const onceThereIs = (file, command) => `until [ -f ${file} ]; do sleep 0.05; done; ${command}`

for (const version of VERSIONS) {
  test(`DSH ${version}: excluding a turn also removes`, async (t) => {
    const { host, steps, summaries } = await start(t, { version, profile: 'web' })
    summaries.fallback = copyMatches(/(CANARY|KEPT)_\w+/g)
    const scenario = (name, preset, run) =>
      t.test(name, async () => {
        steps.fallback = 'Done.'
        await run(await host.session(preset))
      })

    /** The tail that a summary leaves is a share of the request, so there must be something older to cut. */
    const otherWork = async (chat, style = DIRECT) => {
      await chat.turn(
        'Something else',
        style === DIRECT ? bash('./other', 'KEPT_result') : program('other()', 'KEPT_result'),
      )
      await ponder(chat, style)
    }

    await scenario('a recall of lines of a recall of it', 'standard', async (chat) => {
      await chat.turn('Try it', bash('./try', 'first\nCANARY_result\nlast'))
      let id = await lastResult(chat)
      await otherWork(chat)
      for (const lines of [undefined, '2-4', '2-4']) {
        await chat.turn('Look again', call('recall', { id, lines }))
        assert.match(steps.last.results.at(-1).text, /CANARY_result/)
        id = await lastResult(chat)
      }
      await assertGone(chat, { kept: ['KEPT_result'], routes: Object.keys(ROUTES) })
    })

    await scenario('what a program recalled or found of it, also from a digest', 'ptc', async (chat) => {
      await chat.turn('Try it', program('attempt()', 'CANARY_recalled\nflotsam CANARY_found'))
      const id = await lastResult(chat)
      await otherWork(chat, PROGRAMS)
      await chat.turn(
        'Look again',
        inProgram('recall', { id, lines: '1' }),
        inProgram('search_history', { query: 'flotsam' }),
      )
      const [recalled, found] = steps.last.results.slice(-2)
      assert.match(recalled.text + found.text, /CANARY_recalled[^]*CANARY_found/)
      await fold(chat, PROGRAMS)
      await assertGone(chat, { kept: ['KEPT_result'], style: PROGRAMS, routes: Object.keys(ROUTES).slice(1) })
    })

    await scenario("its job's notice, output and listing in a later turn", 'standard', async (chat) => {
      const jobId = () => /bash-\w+/.exec(steps.last.results.at(-1).text)[0]
      await chat.turn('Try it', inBackground(onceThereIs('ebb', 'printf "%s_output" CANARY # CANARY_command'), 'Try'))
      const excluded = jobId()
      await chat.turn('Start another', inBackground(onceThereIs('ebb', 'printf "%s_output" KEPT'), 'Another'))
      const other = jobId()
      await otherWork(chat)

      // The agent keeps busy until both notices are in, so that neither opens a turn.
      const later = [call('job_output', { job_id: excluded }), call('job_output', { job_id: other }), call('job_list')]
      const hasNotice = ({ messages }, job) => messages.some(({ role, text }) => role === 'user' && text.includes(job))
      steps.fallback = (request) =>
        [excluded, other].every((job) => hasNotice(request, job))
          ? (later.shift() ?? 'Done.')
          : bash(`sleep 0.1 # ${++thoughts}`)
      await chat.turn('Let them finish', bash('touch ebb'))
      assert.deepEqual(
        steps.last.results.slice(-3).map(({ text }) => /(CANARY|KEPT)_\w+/.exec(text)?.[0]),
        ['CANARY_output', 'KEPT_output', 'CANARY_command'],
      )
      steps.fallback = 'Done.'
      await assertGone(chat, { kept: ['KEPT_result', 'KEPT_output'] })
    })

    /** Turn 1 starts a subagent, which reports when it is released. */
    const delegate = async (chat, answer) => {
      const report = hold('The way is shut: CANARY_report')
      const own = [call('subagent', { description: 'Scout', prompt: 'Scout ahead', run_in_background: true })]
      steps.fallback = (request) => (request.sessionId === chat.id ? (own.shift() ?? answer(request)) : report(request))
      await chat.turn('Delegate it')
      await report.arrived
      return report
    }

    await scenario("its subagent's report in a later turn", 'standard', async (chat) => {
      let isWaiting = false
      const report = await delegate(chat, ({ text }) =>
        isWaiting && !text.includes('CANARY_report') ? bash(`sleep 0.1 # ${++thoughts}`) : 'Done.',
      )
      await otherWork(chat)
      isWaiting = true
      await chat.turn('Carry on with KEPT_request', () => (report.release(), bash('true')))
      steps.fallback = 'Done.'
      await assertGone(chat, { kept: ['KEPT_result', 'KEPT_request'] })
    })

    /** Waits for the turn that a notice with a canary opens. */
    const woken = async (chat) => {
      await until(() => /CANARY_/.test(lastRequest(chat).messages.at(-1).text))
      await chat.idle()
      steps.fallback = 'Done.'
      await chat.turn('Carry on with KEPT_request')
      assert.match(steps.last.text, /CANARY_quoted/)
    }
    const quoteNotice = ({ messages }) => (/CANARY_/.test(messages.at(-1).text) ? 'It says CANARY_quoted.' : 'Done.')

    await scenario("the turn that its subagent's report wakes the agent for", 'standard', async (chat) => {
      const report = await delegate(chat, quoteNotice)
      await otherWork(chat)
      report.release()
      await woken(chat)
      await assertGone(chat, { kept: ['KEPT_result', 'KEPT_request'] })
    })

    await scenario("the turn that its job's notice wakes the agent for", 'standard', async (chat) => {
      await chat.turn('Try it', inBackground(onceThereIs('flood', 'true CANARY_command'), 'Try'))
      await otherWork(chat)
      steps.fallback = quoteNotice
      writeFileSync(join(host.workspace, 'flood'), '')
      await woken(chat)
      await assertGone(chat, { kept: ['KEPT_result', 'KEPT_request'] })
    })
  })
}
