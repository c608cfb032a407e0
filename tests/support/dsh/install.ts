// Installed profiles, cached because `dsh plugin add` takes seconds and a copy does not.
import { hash } from 'node:crypto'
import {
  constants,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs'
import { join, resolve } from 'node:path'
import { DshProcess, type Exit, type Profile, TOOLS, type Version, executable } from './executable.ts'

const CACHE = join(TOOLS, 'cache')
const UNUSED_FOR_MS = 60 * 60 * 1000

/** The packed plugin under test. */
export function tideline(): string {
  const tarball = process.env.TIDELINE_TARBALL
  if (!tarball)
    throw new Error('TIDELINE_TARBALL is not set. Use scripts/test, or set it to the last line of scripts/pack.')
  return resolve(tarball)
}

function dropUnused(): void {
  for (const path of readdirSync(CACHE).map((name) => join(CACHE, name))) {
    const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
    if (Date.now() - usedAt > UNUSED_FOR_MS) rmSync(path, { recursive: true, force: true })
  }
}

/** The folder that `build` fills, built once for each `key`. Test files that run at once may both build it. */
export async function cached(key: unknown, build: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, hash('sha1', JSON.stringify(key)))
  if (!existsSync(folder)) {
    mkdirSync(CACHE, { recursive: true })
    dropUnused()
    const draft = mkdtempSync(`${folder}-`)
    try {
      await build(draft)
      renameSync(draft, folder)
    } catch (error) {
      rmSync(draft, { recursive: true, force: true })
      if (!existsSync(folder)) throw error
    }
  }
  utimesSync(folder, new Date(), new Date())
  return folder
}

export function copyFolder(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE })
}

export function managePlugins(version: Version, profile: Profile, home: string, args: string[]): Promise<Exit> {
  return new DshProcess(version, ['plugin', '--profile', profile, ...args], { home, cwd: home }).succeeded()
}

/** Creates the profile in `home` and adds `plugins`: absolute paths of tarballs, or anything else that pnpm takes. */
export async function createProfile(
  version: Version,
  profile: Profile,
  home: string,
  plugins: string[],
): Promise<void> {
  const install = async (into: string): Promise<void> => {
    // DSH writes a profile at its first use.
    await new DshProcess(version, ['--profile', profile, '--dump-config'], { home: into, cwd: into }).succeeded()
    for (const plugin of plugins) await managePlugins(version, profile, into, ['add', plugin])
  }
  // Only a file's content shows whether an earlier install is still current.
  if (!plugins.every((plugin) => statSync(plugin, { throwIfNoEntry: false })?.isFile())) return install(home)
  const key = [executable(version), profile, plugins.map((path) => [path, hash('sha1', readFileSync(path))])]
  copyFolder(join(await cached(key, install), 'profiles', profile), join(home, 'profiles', profile))
}
