// The `tideline` command of the plugin that a host has installed, run on that host's home.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

export function runCommand(host, ...args) {
  const plugin = join(host.home, 'profiles', host.profile, 'node_modules/dsh-tideline')
  const { bin } = JSON.parse(readFileSync(join(plugin, 'package.json'), 'utf8'))
  return spawnSync(process.execPath, [join(plugin, bin.tideline), ...args], {
    encoding: 'utf8',
    env: { ...process.env, DSH_HOME: host.home },
    maxBuffer: 1 << 28,
  })
}

/** What a command that must succeed prints. */
export function printed(host, ...args) {
  const { status, stdout, stderr } = runCommand(host, ...args)
  assert.equal(status, 0, stdout + stderr)
  return stdout
}
