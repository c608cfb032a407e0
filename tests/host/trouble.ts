// What the tests of faults have in common.
import assert from 'node:assert/strict'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createProfile } from '../support/dsh/install.ts'
import { tideline, until } from '../support/index.ts'
import { SMALL, reads, start } from './shared.ts'

export const STOCK_SUMMARY = /<compacted-summary>/

export const isOurSummary = (request) => /write handover notes/.test(request.text)

/** Like `start`, but `alter(profileFolder)` runs between the install and DSH's first start. */
export async function startAltered(t, options, alter) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'tideline-test-')))
  try {
    await createProfile(options.version, 'sdk', home, [tideline()])
    alter(join(home, 'profiles/sdk'))
    return await start(t, { ...options, home })
  } finally {
    // Hooks run in order, so DSH has stopped by then.
    t.after(() => rmSync(home, { recursive: true, force: true }))
  }
}

/** Settings for the stock engine under which it fires well before Tideline would, unless it is silenced. */
export function eagerConfig(version) {
  return { thresholdRatio: 0.3, retainRatio: 0.05, maxTokens: 4096, ...(version === '0.2' && { headroomTokens: 4096 }) }
}

export function withEagerStock(version) {
  return { version, ...SMALL, patch: [{ id: 'compaction-basic', config: eagerConfig(version) }] }
}

let fills = 0

/** One turn that reads `tokens` tokens of new text, in pieces too small for DSH's pruner. */
export function fill(chat, tokens) {
  return chat.turn('Read on', ...reads(`page${++fills}_`, Math.ceil(tokens / 2000), 2000))
}

/** Checks that exactly one line of DSH's error output matches. */
export async function toldOnce(host, pattern) {
  const lines = () => host.stderr.split('\n').filter((line) => pattern.test(line))
  await until(() => lines().length > 0).catch(() => {})
  assert.equal(lines().length, 1, `${pattern} in:\n${host.stderr}`)
}
