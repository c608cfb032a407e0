// A git install of the last commit, which compiles the core. Too slow for every run: scripts/test install
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { test } from 'node:test'
import { TOOLS } from '../support/dsh/executable.ts'
import { FreshHome } from '../support/fresh-home.ts'
import { VERSIONS } from '../support/index.ts'

// Shared, so that the dependencies compile once.
const env = { CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(TOOLS, 'source-install') }

for (const version of VERSIONS) {
  test(`DSH ${version} builds a git install once it is allowed to, and compacts`, async (t) => {
    const user = new FreshHome(t, version)
    const repository = join(user.folder, 'dsh-tideline.git')
    execFileSync('git', ['clone', '--quiet', '--bare', resolve(import.meta.dirname, '../..'), repository])
    const url = `git+file://${repository}`

    const refused = await user.plugin(['add', url], env).exited
    assert.notEqual(refused.code, 0)
    assert.match(refused.stdout + refused.stderr, /allowBuilds/)

    appendFileSync(join(user.profile, 'pnpm-workspace.yaml'), `allowBuilds: { "dsh-tideline@${url}": true }\n`)
    await user.plugin(['add', url], env).succeeded()
    await user.assertCompacts()
  })
}
