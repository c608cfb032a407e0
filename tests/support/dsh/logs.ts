// Session logs as DSH leaves them on disk.
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdDecompressSync } from 'node:zlib'
import type { LogEvent } from './control-plugin.ts'

/** The log of the session `id`, or of every session in `home`. */
export function logFiles(home: string, id = '*'): string[] {
  return globSync(`sessions/*/${id}/session.v*.jsonl.zstd`, { cwd: home }).map((path) => join(home, path))
}

/** The events of a log file, without its header line. */
export function readLog(path: string): LogEvent[] {
  const frames: Buffer[] = []
  // The file is a chain of frames, and Node decodes one at a time.
  for (let rest = readFileSync(path); rest.length > 0; ) {
    const { buffer, engine } = zstdDecompressSync(rest, { info: true }) as unknown as { buffer: Buffer; engine: { bytesWritten: number } }
    frames.push(buffer)
    rest = rest.subarray(engine.bytesWritten)
  }
  return Buffer.concat(frames).toString().trimEnd().split('\n').slice(1).map((line) => JSON.parse(line))
}
