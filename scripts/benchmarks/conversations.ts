// What a benchmark plays: the recordings in the folder named on the command line, or generated conversations.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { type Conversation, type Shape, generate, readRecording } from '../../tests/support/index.ts'

const RECORDING = /\.jsonl(\.xz)?$/

function recordings(folder: string): [string, Conversation][] {
  const names = readdirSync(folder).filter((name) => RECORDING.test(name))
  if (!names.length) throw new Error(`${folder} holds no .jsonl or .jsonl.xz file`)
  return names.sort().map((name) => {
    const conversation = readRecording(join(folder, name))
    if (!conversation.some((entry) => 'prompt' in entry)) throw new Error(`${join(folder, name)} holds no user message`)
    return [name.replace(RECORDING, ''), conversation]
  })
}

/** By name. Ends the process if a recording cannot be read, before any time is spent on the others. */
export function conversations(shapes: Record<string, Shape>): [string, Conversation][] {
  const folder = process.argv[2]
  if (!folder) return Object.entries(shapes).map(([name, shape]) => [name, generate(shape)])
  try {
    return recordings(folder)
  } catch (error) {
    console.error(`bench: ${(error as Error).message}`)
    process.exit(2)
  }
}
