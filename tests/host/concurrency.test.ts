import assert from 'node:assert/strict'
import { test } from 'node:test'
import { VERSIONS, call, copyMatches, emit, until } from '../support/index.ts'
import { TINY, checkpointOf, read, start, succeeds } from './shared.ts'

const CONVERSATIONS = 20
/** Every prompt, file, rule and note of a conversation and its subagent carries the conversation's tag. */
const TAGS = /TAG\d+X/g

const REPORT = 'The survey is complete.'

const tagsIn = (request) => [...new Set(request.text.match(TAGS))]

/** More than the window holds, a result to preview, and a search that would also match everyone else's. */
function overfill(tag, who) {
  const files = Array.from({ length: 6 }, (_, n) => read(`${tag}_${who}${n}`, 3500))
  const log = Array.from({ length: 800 }, (_, n) => `${tag} check ${n} ok`).join('\n')
  return [emit(log), ...files, call('search_history', { query: 'compute check' })]
}

for (const version of VERSIONS) {
  test(`DSH ${version} compacts ${CONVERSATIONS} conversations and their subagents at once, each with only its own text`, async (t) => {
    const { host, steps, summaries, provider } = await start(t, { version, ...TINY, settings: { fold: false } })
    const chats = await Promise.all(Array.from({ length: CONVERSATIONS }, () => host.session()))
    const scripts = new Map()
    /** By session, the request that follows the last step of its script. */
    const finals = new Map()
    const [allDelegated, allFinished] = [Promise.withResolvers(), Promise.withResolvers()]
    summaries.fallback = copyMatches(TAGS)
    steps.fallback = async (request) => {
      if (!scripts.has(request.sessionId)) {
        scripts.set(request.sessionId, overfill(tagsIn(request)[0], 'child'))
        if (scripts.size === 2 * CONVERSATIONS) allDelegated.resolve()
        await allDelegated.promise
      }
      const step = scripts.get(request.sessionId).shift()
      if (!step && !finals.has(request.sessionId)) finals.set(request.sessionId, request)
      if (finals.size === 2 * CONVERSATIONS) allFinished.resolve()
      return step ?? (chats.some(({ id }) => id === request.sessionId) ? 'Done.' : REPORT)
    }

    await Promise.all(
      chats.map(async (chat, n) => {
        const tag = `TAG${n}X`
        const task = { description: 'Survey', prompt: `Survey ${tag}`, run_in_background: false }
        scripts.set(chat.id, [call('subagent', task), ...overfill(tag, 'parent')])
        await succeeds(chat, `/pin Always say ${tag}`)
        await chat.turn(`Work on ${tag}`)
        assert.match(checkpointOf(finals.get(chat.id)), new RegExp(`Always say ${tag}[^]*Work on ${tag}`))
      }),
    )

    // DSH 0.2 runs every subagent in the background. One may outlast its parent's turn, and wake it with its report.
    await allFinished.promise
    for (const chat of chats) {
      await until(async () => JSON.stringify(await chat.events()).includes(REPORT))
      assert.equal((await chat.idle()).kind, 'completed')
    }

    for (const [sessionId, last] of finals) {
      const requests = provider.requests.filter((request) => request.sessionId === sessionId)
      assert.equal(new Set(requests.flatMap(tagsIn)).size, 1)
      assert.match(checkpointOf(last), /(Survey|Work on) TAG/)
      assert.match(last.results.at(-1).text, /TAG\d+X/)
    }
    assert.ok(
      summaries.requests.length >= CONVERSATIONS && summaries.requests.every((request) => tagsIn(request).length === 1),
    )
    assert.deepEqual(
      provider.requests.filter((request) => request.refused),
      [],
    )
    assert.doesNotMatch(host.stderr, /Tideline/)
  })
}
