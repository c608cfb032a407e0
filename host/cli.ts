#!/usr/bin/env node
// The `tideline` command for those without Rust: the addon holds the same program.

import { loadCore } from './addon.ts'

try {
  // Node's stream objects are left untouched, since creating one makes a pipe non-blocking.
  process.exitCode = loadCore().addon.runCommand(process.argv)
} catch (error) {
  console.error(`error: Tideline cannot run: ${(error as Error).message}`)
  process.exitCode = 2
}
