import assert from 'node:assert/strict'
import { test } from 'node:test'
import { VERSIONS, call, copyMatches, emit } from '../support/index.ts'
import { TINY, checkpointOf, read, start, succeeds } from './shared.ts'

const CONVERSATIONS = 20
/** Every prompt, file, rule and note of a conversation and its subagent carries the conversation's tag. */
const TAGS = /TAG\d+X/g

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
    const allDelegated = Promise.withResolvers()
    summaries.fallback = copyMatches(TAGS)
    steps.fallback = async (request) => {
      if (!scripts.has(request.sessionId)) {
        scripts.set(request.sessionId, overfill(tagsIn(request)[0], 'child'))
        if (scripts.size === 2 * CONVERSATIONS) allDelegated.resolve()
        await allDelegated.promise
      }
      return scripts.get(request.sessionId).shift() ?? 'Done.'
    }

    await Promise.all(
      chats.map(async (chat, n) => {
        const tag = `TAG${n}X`
        const task = { description: 'Survey', prompt: `Survey ${tag}`, run_in_background: false }
        scripts.set(chat.id, [call('subagent', task), ...overfill(tag, 'parent')])
        await succeeds(chat, `/pin Always say ${tag}`)
        await chat.turn(`Work on ${tag}`)
        assert.match(
          checkpointOf(steps.requests.findLast((request) => request.sessionId === chat.id)),
          new RegExp(`Always say ${tag}[^]*Work on ${tag}`),
        )
      }),
    )

    for (const [sessionId, unplayed] of scripts) {
      const requests = provider.requests.filter((request) => request.sessionId === sessionId)
      const last = requests.findLast((request) => request.kind === 'step')
      assert.deepEqual(unplayed, [])
      assert.equal(new Set(requests.flatMap(tagsIn)).size, 1)
      assert.match(checkpointOf(last), /(Survey|Work on) TAG/)
      assert.match(last.results.at(-1).text, TAGS)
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
