import assert from 'node:assert/strict'
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { VERSIONS } from '../support/index.ts'
import { SMALL, checkpointOf, compacted, lookUp, succeeds, work } from './shared.ts'
import { STOCK_SUMMARY, eagerConfig, fill, isOurSummary, startAltered, toldOnce } from './trouble.ts'

const TOOLS = ['search_history', 'recall']
const COMMANDS = [
  'compact',
  'cco-compact',
  'context-status',
  'enhance-prompt',
  'exclude',
  'include',
  'pin',
  'unpin',
  'recall',
  'fold',
]

/** Starts DSH with the fixture installed under each package name, with that name's config. */
function startWithRivals(t, { patch = [], ...options }, rivals) {
  const insert = Object.entries(rivals).map(([name, config], at) => ({ id: `rival-${at}`, name, config }))
  return startAltered(
    t,
    { ...SMALL, settings: { fold: false }, ...options, patch: [...patch, { insert }] },
    (profile) => {
      for (const { name } of insert) {
        const folder = join(profile, 'node_modules', name)
        mkdirSync(folder, { recursive: true })
        writeFileSync(
          join(folder, 'package.json'),
          JSON.stringify({ name, version: '1.0.0', type: 'module', main: 'index.js' }),
        )
        copyFileSync(join(import.meta.dirname, 'fixtures/rival.js'), join(folder, 'index.js'))
      }
    },
  )
}

function startWithEngine(t, version, engine, others = {}) {
  const patch = [{ id: 'compaction-basic', disabled: true }]
  return startWithRivals(
    t,
    { version, patch },
    { 'dsh-other-engine': { engine, engineConfig: eagerConfig(version) }, ...others },
  )
}

async function assertNamed(chat, name) {
  const advice = new RegExp(`Remove it with: dsh plugin --profile \\S+ remove ${name}$`, 'm')
  assert.match(await succeeds(chat, '/context-status'), advice)
  await toldOnce(chat.host, advice)
}

for (const version of VERSIONS) {
  test(`DSH ${version}: an engine in place of stock is silenced, and it and each replaced plugin are named`, async (t) => {
    const replaced = ['@dsh-external/dsh-context-compactor', 'dsh-context-compaction-optimizer', 'dsh-context-guard']
    const others = Object.fromEntries([...replaced, 'dsh-context-guardian'].map((name) => [name, {}]))
    const { host, chat, steps, summaries } = await startWithEngine(t, version, 'subclass', others)
    await fill(chat, 60_000)
    checkpointOf(steps.last)
    assert.ok(summaries.requests.length > 0 && summaries.requests.every(isOurSummary))
    for (const name of ['dsh-other-engine', ...replaced]) await assertNamed(chat, name)
    assert.doesNotMatch(host.stderr, /guardian|cannot be silenced/)
  })

  for (const engine of ['locked', 'headstrong']) {
    test(`DSH ${version}: a ${engine} engine that cannot be silenced compacts alone, and pins and recall still work`, async (t) => {
      const { host, chat, steps, summaries } = await startWithEngine(t, version, engine)
      await succeeds(chat, '/pin Mind the shallows')
      await fill(chat, 20_000)
      await fill(chat, 4000)
      assert.match((await compacted(chat)).text, STOCK_SUMMARY)
      assert.match(steps.last.text, /Mind the shallows/)
      assert.match((await lookUp(chat, 'search_history', { query: '"compute(539,"' })).text, /_77 = compute/)
      assert.ok(summaries.requests.length > 1 && !summaries.requests.some(isOurSummary))
      assert.ok(steps.requests.every((request) => !request.text.includes('<tideline-checkpoint>')))
      await assertNamed(chat, 'dsh-other-engine')
      await toldOnce(host, /cannot be silenced/)
    })
  }

  for (const [scope, order] of ['globally', 'per agent'].flatMap((where) => [
    [where, 'before'],
    [where, 'after'],
  ])) {
    test(`DSH ${version} runs with a plugin that takes each of our names ${scope}, loaded ${order} us`, async (t) => {
      const patch = [
        { id: 'command-compact', disabled: true },
        ...(order === 'before' ? [{ id: 'tideline', inject: ['rivalIsUp'] }] : []),
      ]
      const { host, chat, steps } = await startWithRivals(
        t,
        { version, patch },
        { 'dsh-squatter': { scope, order, tools: TOOLS, commands: COMMANDS } },
      )
      await fill(chat, 60_000)
      checkpointOf(steps.last)
      assert.deepEqual(
        steps.last.tools
          .map((tool) => tool.name)
          .filter((name) => TOOLS.includes(name))
          .sort(),
        TOOLS.toSorted(),
      )

      // A name in the agent's own scope cannot be shadowed, so there the rival keeps it.
      const isOurs = scope === 'globally'
      assert.match(
        (await lookUp(chat, 'search_history', { query: '"compute(539,"' })).text,
        isOurs ? /_77 = compute/ : /The rival answers/,
      )
      assert.match(
        await succeeds(chat, '/context-status'),
        isOurs ? /Engine: Tideline[^]*also offers the tool recall/ : /The rival answers/,
      )
      await work(await host.session(), 100)
      // DSH has a /compact of its own, so one more that we shadow is no news.
      const commands = COMMANDS.filter((name) => !isOurs || name !== 'compact')
      for (const name of [
        ...TOOLS.map((tool) => `tool ${tool}`),
        ...commands.map((command) => `command /${command}`),
      ]) {
        await toldOnce(host, new RegExp(`^Another plugin ${isOurs ? 'also offers' : 'holds'} the ${name}[.,]`))
      }
    })
  }
}
