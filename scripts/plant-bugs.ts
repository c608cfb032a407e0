// Shows that the simulation can fail: plants one bug per promise in a copy of the core, and expects each to be caught.
// Run it with: node scripts/plant-bugs.ts

import { spawnSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

interface Bug {
  what: string
  file: string
  from: string
  to: string
}

/** In the order of the promises. */
const BUGS: Bug[] = [
  {
    what: 'a huge request is never cut',
    file: 'plan/fit.rs',
    from: 'limits.budget(budgets::OVERSIZED_REQUEST)',
    to: 'Tokens::MAX',
  },
  {
    what: 'a page loses its line end',
    file: 'lookup/recall.rs',
    from: 'shown.text.to_owned()',
    to: 'shown.text.trim_end().to_owned()',
  },
  {
    what: 'requests are reflowed',
    file: 'render/checkpoint/requests.rs',
    from: 'node.handle, shown)',
    to: 'node.handle, &cut::opening(shown, 9999))',
  },
  {
    what: 'tainted notes are carried on',
    file: 'render/checkpoint/notes.rs',
    from: '!notes.sources.intersects(view.excluded)',
    to: '!notes.text.is_empty()',
  },
  {
    what: 'the agent waits for notes',
    file: 'session/automatic.rs',
    from: 'tried.push(decision);',
    to: 'tried.push(decision); out.effects.extend(self.summarizer.call().map(|ask| super::Effect::Await { id: ask.id.clone() }));',
  },
  {
    what: 'a cut splits a step',
    file: 'model/history/units.rs',
    from: 'earlier.positions.end > reply_position',
    to: 'earlier.positions.start > reply_position',
  },
]

const root = join(import.meta.dirname, '..')
const copy = mkdtempSync(join(tmpdir(), 'tideline-bugs-'))
try {
  for (const part of ['Cargo.toml', 'Cargo.lock', 'crates'])
    cpSync(join(root, part), join(copy, part), { recursive: true })
  for (const [index, { what, file, from, to }] of BUGS.entries()) {
    const path = join(copy, 'crates/core/src', file)
    const sound = readFileSync(path, 'utf8')
    if (!sound.includes(from)) throw new Error(`${file} no longer holds: ${from}`)
    writeFileSync(
      path,
      sound.replace(from, () => to),
    )
    const env = { ...process.env, SEEDS: '0..300', CARGO_TARGET_DIR: join(root, 'target/planted') }
    const run = spawnSync('cargo', ['test', '-p', 'tideline-core', '--test', 'simulation'], {
      cwd: copy,
      env,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    })
    writeFileSync(path, sound)
    const caught = new RegExp(`seed \\d+, promise ${index + 1}: .*`).exec(run.stdout)?.[0]
    console.log(
      `Promise ${index + 1}, ${what}: ${caught ? `caught (${caught.slice(0, 90)})` : `NOT CAUGHT\n${run.stderr.slice(-2000)}`}`,
    )
    if (!caught) process.exitCode = 1
  }
} finally {
  rmSync(copy, { recursive: true })
}
