import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { PRESETS, VERSIONS, call, startHost, tideline, until } from '../support/index.ts'
import { NOTES, SMALL, checkpointOf, compacted, fails, reads, start, succeeds, unhurried, work } from './shared.ts'

const isOurs = (summary) => /write handover notes/.test(summary.text)

for (const version of VERSIONS) {
  describe(`DSH ${version}`, () => {
    test('every web preset compacts with Tideline, under pressure and on request, and stock never fires', async (t) => {
      const { host, steps, summaries, provider } = await start(t, {
        version,
        profile: 'web',
        ...SMALL,
        settings: { fold: false },
      })
      for (const preset of PRESETS) {
        const chat = await host.session(preset)
        const chatty = Array.from(
          { length: 7 },
          (_, n) => `Answer ${n}. ${'The tide turns twice a day. '.repeat(1100)}`,
        )
        for (const [n, answer] of unhurried(chat, chatty).entries())
          await chat.turn(`Question ${n} in ${preset}`, answer)
        await chat.turn('One more', chatty[0])
        assert.match(checkpointOf(steps.last), new RegExp(`Question 0 in ${preset}`))
        await chat.turn('And another', chatty[1])
        assert.match(checkpointOf(await compacted(chat)), NOTES, preset)
        assert.match(await succeeds(chat, '/context-status'), /Engine: Tideline/)
        const offered = JSON.stringify([steps.last.tools, steps.last.system])
        assert.ok(offered.includes('search_history') && offered.includes('recall'), `${preset} offers both tools`)
      }
      assert.ok(summaries.requests.length >= PRESETS.length && summaries.requests.every(isOurs))
      assert.deepEqual(provider.overflows, [])
    })

    test('headless compacts within its one turn', async (t) => {
      const host = await startHost(t, {
        version,
        profile: 'headless',
        plugins: [tideline()],
        ...SMALL,
        settings: { fold: false },
      })
      host.provider.steps.queue(...reads('file', 25), 'Finished.')
      const { code, stdout } = await host.runHeadless('Read everything')
      assert.deepEqual([code, stdout.trim(), host.provider.overflows], [0, 'Finished.', []])
      assert.match(checkpointOf(host.provider.steps.last), /Read everything/)
      assert.deepEqual(
        host.provider.steps.requests[0].tools,
        host.provider.steps.last.tools,
        'our tools are there from the start',
      )
    })

    test("a subagent is compacted, and keeps its task as it would a user's request", async (t) => {
      const { chat, steps, provider } = await start(t, { version, ...SMALL, settings: { fold: false } })
      const task = { description: 'Survey', prompt: 'Survey the harbour files, and touch nothing.' }
      const survey = [...reads('file', 25), 'Surveyed.']
      steps.fallback = (request) => (request.sessionId === chat.id ? 'Done.' : survey.shift())
      await chat.turn('Delegate it', call('subagent', task))
      await until(() => survey.length === 0)
      const child = steps.requests.findLast((request) => request.sessionId !== chat.id)
      assert.match(checkpointOf(child), /current\n[^#]*Survey the harbour files, and touch nothing\./)
      assert.deepEqual(provider.overflows, [])
    })

    test("engine: false hands compaction to DSH's own, without a restart", async (t) => {
      const { host, chat, summaries } = await start(t, { version, profile: 'web' })
      await work(chat)
      await host.updateSettings({ engine: false })
      assert.match((await compacted(chat)).text, /<compacted-summary>/)
      assert.equal(summaries.requests.some(isOurs), false)
      assert.match(await succeeds(chat, '/context-status'), /Engine: DSH's own[^]*Another engine compacted/)
    })

    test("DSH's meter is told the removed size in its own estimate", async (t) => {
      const { chat } = await start(t, { version })
      for (const n of [1, 2, 3]) await chat.turn(`第 ${n} 个问题`, '潮水每天涨落两次。'.repeat(600))
      const measure = () => chat.evaluate((ctx, agent) => ctx.get('tokenMeter').measure(agent.session))
      const before = await measure()
      await succeeds(chat, '/compact')
      const [{ data }] = await chat.events('compaction/summary')
      const removed = before.nodes.filter((node) => data.shadowedSeqs.includes(node.seq))
      assert.equal(
        data.shadowedTokenCount,
        removed.reduce((sum, node) => sum + node.heuristicTokens, 0),
      )
    })
  })
}

test('a bad setting is named with its range, and the rest still apply', async (t) => {
  const { chat } = await start(t, {
    ...SMALL,
    settings: { thresholdRatio: 80, thresholdTokens: '40k', retainRatoi: 0.1 },
  })
  await chat.turn('Hello')
  const status = await succeeds(chat, '/context-status')
  assert.match(status, /Trigger: 40,000 tokens/)
  assert.match(status, /thresholdRatio is 80, but must be .*1/)
  assert.match(status, /did you mean retainRatio/)
  assert.match(await fails(chat, '/compact --now'), /Usage: \/compact \[focus\] or --instant/)
})
