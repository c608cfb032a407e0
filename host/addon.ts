// Finds and loads the prebuilt Rust core for this machine.

import { createRequire } from 'node:module'
import type { Manifest } from './generated/Manifest.ts'

export interface NativeEngine {
  send(events: string, envelope?: string): Promise<string>
  close(): Promise<unknown>
}

export interface Addon {
  Engine: new (session: string) => NativeEngine
  manifest(): string
  checkSettings(settings: string): string
  warmUp(): Promise<unknown>
}

export interface Core {
  addon: Addon
  manifest: Manifest
}

/** Throws an error that names the platform and each attempt. */
export function loadCore(): Core {
  const require = createRequire(import.meta.url)
  const platform = `${process.platform}-${process.arch}`
  const errors: string[] = []
  // Trying both is cheaper than asking Node which C library it uses.
  for (const folder of process.platform === 'linux' ? [platform, `${platform}-musl`] : [platform]) {
    try {
      const addon = require(`../prebuilt/${folder}/tideline.node`) as Addon
      const manifest = JSON.parse(addon.manifest()) as Manifest
      const { version } = require('../package.json') as { version: string }
      if (manifest.version !== version) throw new Error(`it is version ${manifest.version}, not ${version}`)
      return { addon, manifest }
    } catch (error) {
      errors.push(String(error).split('\n')[0] ?? '')
    }
  }
  throw new Error(`its native addon for ${platform} did not load (${errors.join('; ')})`)
}
