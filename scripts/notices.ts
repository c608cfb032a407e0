// Writes THIRD-PARTY-NOTICES.txt from what the addon links and the web interface bundles. With --check, only compares.

import { execFileSync } from 'node:child_process'
import { readFileSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { build } from 'esbuild'

const NOTICES = 'THIRD-PARTY-NOTICES.txt'
const PREFACE = `Tideline's package contains the software below, and Rust's standard library (The Rust Project
Developers, used under Apache-2.0).

Tokens are counted with the vocabulary of DeepSeek-V3 (MIT, Copyright (c) 2023 DeepSeek), which comes
through splintr-vocab-deepseek.

Where a package offers Apache-2.0 as one choice, it is used under that licence, whose text is in LICENSE.
scripts/notices.ts writes this file.`

/** The notices of code or data that a package has taken from elsewhere. */
const INCLUDED: Record<string, string[]> = {
  'regex-syntax': ['src/unicode_tables/LICENSE-UNICODE'],
  'unicode-normalization': ['LICENSE-UNICODE'],
  'zstd-sys': ['zstd/LICENSE'],
}

interface Dependency {
  name: string
  license: string
  folder: string
  authors: string[]
}

interface Crate extends Omit<Dependency, 'folder'> {
  version: string
  source: string | null
  manifest_path: string
}

const read = (path: string): string => readFileSync(path, 'utf8').replaceAll('\r\n', '\n').trim()
const cargo = (args: string): string =>
  execFileSync('cargo', [...args.split(' '), '--locked'], { encoding: 'utf8', maxBuffer: 1 << 28 })

function linkedCrates(): Dependency[] {
  const tree = cargo('tree -p tideline-node --edges normal,no-proc-macro --target all --prefix none')
  const linked = new Set(tree.match(/^\S+ \S+/gm))
  const { packages } = JSON.parse(cargo('metadata --format-version 1')) as { packages: Crate[] }
  return packages
    .filter((crate) => crate.source && linked.has(`${crate.name} v${crate.version}`))
    .map((crate) => ({ ...crate, folder: dirname(crate.manifest_path) }))
}

async function bundledPackages(): Promise<Dependency[]> {
  const { metafile } = await build({
    entryPoints: ['web/index.ts'],
    outdir: 'lib',
    write: false,
    bundle: true,
    metafile: true,
    external: ['react', 'react-dom'],
  })
  const folders = Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [])
  return [...new Set(folders)].map((folder) => {
    const { name, license } = JSON.parse(read(join(folder, 'package.json'))) as Dependency
    return { name, license, folder, authors: [] }
  })
}

function noticesOf({ name, license, folder, authors }: Dependency): string[] {
  const files = (pattern: RegExp): string[] => readdirSync(folder).filter((file) => pattern.test(file))
  const isApache = license.includes('Apache-2.0')
  // splintr's LICENSE-OTHERS is about vocabularies that are not linked.
  const own = isApache ? [] : files(/^LICEN[CS]E(?!-OTHERS)/i)
  const texts = [...own, ...files(/^NOTICE/), ...(INCLUDED[name] ?? [])].map((file) => read(join(folder, file)))
  if (isApache) return ['Used under Apache-2.0.', ...texts]
  if (own.length > 0) return texts
  if (license !== 'MIT' || authors.length === 0)
    throw new Error(`${name} (${license}) has no licence file to reproduce`)
  const holders = authors.map((author) => author.replace(/ <.*/, '')).join(', ')
  return [`Copyright (c) ${holders}. Used under the MIT licence, on the terms reproduced in this file.`]
}

const users = new Map<string, Set<string>>()
for (const dependency of [...linkedCrates(), ...(await bundledPackages())]) {
  for (const notice of noticesOf(dependency))
    users.set(notice, (users.get(notice) ?? new Set<string>()).add(dependency.name))
}
const sections = [...users].map(([notice, names]) => `${[...names].sort().join('\n')}\n\n${notice}`).sort()
const text = `${[PREFACE, ...sections].join(`\n\n${'='.repeat(80)}\n\n`)}\n`

if (!process.argv.includes('--check')) {
  writeFileSync(NOTICES, text)
} else if (read(NOTICES) !== text.trim()) {
  console.error(`${NOTICES} is out of date. Run: node scripts/notices.ts`)
  process.exitCode = 1
}
