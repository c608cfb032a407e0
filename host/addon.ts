// Finds and loads the prebuilt Rust core for this machine.

import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { isCutShort } from './elf.ts'
import type { HostMessage } from './generated/HostMessage.ts'
import type { Manifest } from './generated/Manifest.ts'
import { WITHOUT_CORE } from './tell.ts'

export interface NativeEngine {
  send(events: string, envelope?: string, texts?: Buffer[]): Promise<string>
  close(): Promise<unknown>
}

export interface Addon {
  Engine: new (session: string, location?: string) => NativeEngine
  manifest(): string
  checkSettings(settings: string): string
  describe(message: string): string
  home(): string
  sweep(home: string): Promise<unknown>
  warmUp(): Promise<unknown>
  runCommand(argv: string[]): number
}

export interface Core {
  addon: Addon
  manifest: Manifest
  /** The DSH home. */
  home: string
  describe(message: HostMessage): string
}

const MAPPED_FILES = '/proc/self/maps'

/** Asks which C library is loaded, because an addon for the other one may load and then crash. */
function usesMusl(): boolean {
  if (process.platform !== 'linux' || !existsSync(MAPPED_FILES)) return false
  return !/\/libc(\.so\.6|-2\.[\d.]+\.so)/.test(readFileSync(MAPPED_FILES, 'utf8'))
}

/** Throws an error that names the platform and the cause. */
export function loadCore(): Core {
  const require = createRequire(import.meta.url)
  const platform = `${process.platform}-${process.arch}${usesMusl() ? '-musl' : ''}`
  try {
    const path = require.resolve(`../prebuilt/${platform}/tideline.node`)
    if (isCutShort(path)) throw new Error(WITHOUT_CORE.cutShort)
    const addon = require(path) as Addon
    const manifest = JSON.parse(addon.manifest()) as Manifest
    const { version } = require('../package.json') as { version: string }
    if (manifest.version !== version) throw new Error(WITHOUT_CORE.otherVersion(manifest.version, version))
    return { addon, manifest, home: addon.home(), describe: (message) => addon.describe(JSON.stringify(message)) }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException
    const reason =
      code === 'MODULE_NOT_FOUND' ? 'this package has none; install from source to build one' : message.split('\n')[0]
    throw new Error(WITHOUT_CORE.notLoaded(platform, reason ?? ''), { cause })
  }
}
