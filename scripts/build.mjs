// Builds what the package ships: the addon for this machine, and the JavaScript.
// Plain JavaScript, because a git install runs it on whichever Node the user has.

import { execFileSync, spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, rmSync } from 'node:fs'
import { build } from 'esbuild'
import { buildWeb } from './build-web.mjs'

function buildAddon() {
  if (spawnSync('cargo', ['--version']).error) {
    console.error(
      'Building Tideline needs Rust (https://rustup.rs), and cargo is not on PATH. A release needs no build.',
    )
    process.exit(1)
  }
  const command = [
    'build',
    '--release',
    '--locked',
    '-p',
    'tideline-node',
    '--config',
    'scripts/addon.toml',
    '--message-format=json-render-diagnostics',
  ]
  const messages = execFileSync('cargo', command, {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
    maxBuffer: 1 << 28,
  })
  const artifacts = messages
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const library = artifacts.findLast((message) => message.target?.kind.includes('cdylib'))
  const isMusl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime
  const folder = `prebuilt/${process.platform}-${process.arch}${isMusl ? '-musl' : ''}`
  mkdirSync(folder, { recursive: true })
  // Removed first: a running process may have the old file mapped.
  rmSync(`${folder}/tideline.node`, { force: true })
  copyFileSync(
    library.filenames.find((file) => /\.(so|dylib|dll)$/.test(file)),
    `${folder}/tideline.node`,
  )
}

if (!process.argv.includes('--no-addon')) buildAddon()
await build({
  entryPoints: ['host/index.ts', 'host/cli.ts'],
  outdir: 'lib',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node22',
  packages: 'external',
})
await buildWeb()
