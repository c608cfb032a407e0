import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { copyFileSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { test } from 'node:test'
import { promisify } from 'node:util'
import { cached } from '../support/dsh/install.ts'
import { VERSIONS, bash, hold, notes, until } from '../support/index.ts'
import { checkpointOf, compacted, fails, start, succeeds, work } from './shared.ts'
import { STOCK_SUMMARY, fill, isOurSummary, startAltered, toldOnce, withEagerStock } from './trouble.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const FLOOD = 'seq -f "line %g of the flood" 20000'
/** DSH cuts a result to about 50,000 bytes. */
const DSH_CAP = 52_000

const addonIn = (profile) =>
  join(profile, `node_modules/dsh-tideline/prebuilt/${process.platform}-${process.arch}/tideline.node`)

async function panickingAddon() {
  const fixture = 'tests/host/fixtures/panicking-addon'
  const sources = [
    `${fixture}/Cargo.toml`,
    `${fixture}/lib.rs`,
    'crates/node/src/job.rs',
    'crates/node/build.rs',
    'Cargo.lock',
  ].map((path) => join(ROOT, path))
  const built = await cached(
    sources.map((path) => readFileSync(path, 'utf8')),
    async (folder) => {
      for (const path of sources) copyFileSync(path, join(folder, basename(path)))
      await promisify(execFile)('cargo', ['build', '--target-dir', join(ROOT, 'target')], { cwd: folder })
      copyFileSync(
        globSync(join(ROOT, 'target/debug/libpanicking_addon.{so,dylib}'))[0],
        join(folder, 'panicking.node'),
      )
    },
  )
  return join(built, 'panicking.node')
}

/** From now on, a call to the core that holds `trigger` panics, or else is garbled so that the core refuses it. */
function breakCore(host, trigger, panicking) {
  return host.evaluate(
    (_ctx, shipped, text, other) => {
      const load = process.getBuiltinModule('node:module').createRequire(shipped)
      const { prototype } = load(shipped).Engine
      const { send } = prototype
      prototype.send = function (events, ...rest) {
        if (![events, ...rest].join().includes(text)) return send.call(this, events, ...rest)
        return other ? load(other).send(events) : send.call(this, 'garbled\n', ...rest)
      }
    },
    addonIn(join(host.home, 'profiles/sdk')),
    trigger,
    panicking,
  )
}

async function assertStockInCharge(chat) {
  const { steps, summaries } = chat.host.provider
  await fill(chat, 20_000)
  assert.match(steps.last.text, STOCK_SUMMARY)
  await fill(chat, 4000)
  const automatic = summaries.requests.length
  assert.match((await compacted(chat)).text, STOCK_SUMMARY)
  assert.deepEqual(summaries.requests.slice(automatic - 1).map(isOurSummary), [false, false])
}

const DAMAGES = {
  missing: [() => undefined, /this package has none/],
  'not a library': [() => 'Access denied by your antivirus', /did not load/],
  'cut short': [(bytes) => bytes.subarray(0, bytes.length / 2), /did not load/],
}

for (const version of VERSIONS) {
  for (const [name, [damage, cause]] of Object.entries(DAMAGES)) {
    test(`DSH ${version} starts with an addon that is ${name}, compacts by itself, and says why once`, async (t) => {
      const { host, chat, steps } = await startAltered(
        t,
        { ...withEagerStock(version), settings: { fold: false } },
        (profile) => {
          const path = addonIn(profile)
          const damaged = damage(readFileSync(path))
          rmSync(path)
          if (damaged) writeFileSync(path, damaged)
        },
      )
      await assertStockInCharge(chat)
      assert.equal(
        steps.last.tools.some((tool) => tool.name === 'recall'),
        false,
      )
      assert.match(await fails(await host.session(), '/context-status'), cause)
      await toldOnce(host, /Tideline is off, and DSH's own compaction stays in charge/)
    })
  }

  for (const [fault, cause] of [
    ['a panic', /the core panicked: index out of bounds/],
    ['an error', /not a session event/],
  ]) {
    test(`DSH ${version} finishes the turn after ${fault} in the core, and takes that one conversation back`, async (t) => {
      const panicking = fault === 'a panic' && (await panickingAddon())
      const { host, chat, steps } = await start(t, withEagerStock(version))
      await work(chat, 2000)
      checkpointOf(await compacted(chat))
      await breakCore(host, 'line 20000 of the flood', panicking)
      await chat.turn('Flood it', bash(FLOOD), 'Flooded.')
      const { text } = steps.last.results.at(-1)
      assert.ok(
        text.includes('line 20000 of') && text.length < DSH_CAP && !text.startsWith('[Preview'),
        text.slice(0, 200),
      )

      await assertStockInCharge(chat)
      assert.match(await fails(chat, '/context-status'), cause)
      const other = await host.session()
      await work(other, 2000)
      checkpointOf(await compacted(other))
      await toldOnce(host, /Tideline has stopped/)
    })
  }
}

test('a fault in the core ends the summary in flight and its /compact, and a restart brings Tideline back', async (t) => {
  const { host, chat, summaries } = await start(t)
  await work(chat)
  await succeeds(chat, '/pin Mind the shallows')
  const summary = hold(notes())
  summaries.queue(summary)
  const compacting = fails(chat, '/compact')
  const request = await summary.arrived
  await breakCore(host, 'context-status', false)
  await fails(chat, '/context-status')
  assert.match(await compacting, /Tideline has stopped/)
  await until(() => request.aborted)
  assert.match((await compacted(chat)).text, STOCK_SUMMARY)

  await host.restart()
  await work(await chat.resume())
  assert.match(checkpointOf(await compacted(chat)), /Mind the shallows[^]*Look at alpha/)
})
