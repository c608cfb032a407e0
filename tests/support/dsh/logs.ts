// Session logs as DSH leaves them on disk.
import { randomUUID } from 'node:crypto'
import { globSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib'
import type { LogEvent } from './control-plugin.ts'

/** The log of the session `id`, or of every session in `home`. */
export function logFiles(home: string, id = '*'): string[] {
  return globSync(`sessions/*/${id}/session.v*.jsonl.zstd`, { cwd: home }).map((path) => join(home, path))
}

/** The events of a log file, without its header line. */
export function readLog(path: string): LogEvent[] {
  const frames: Buffer[] = []
  // The file is a chain of frames, and Node decodes one at a time.
  for (let rest = readFileSync(path); rest.length > 0;) {
    const { buffer, engine } = zstdDecompressSync(rest, { info: true }) as unknown as {
      buffer: Buffer
      engine: { bytesWritten: number }
    }
    frames.push(buffer)
    rest = rest.subarray(engine.bytesWritten)
  }
  return Buffer.concat(frames)
    .toString()
    .trimEnd()
    .split('\n')
    .slice(1)
    .map((line) => JSON.parse(line))
}

/** Stores `events` as a new session beside the one logged at `path`, and returns its id. */
export function writeLogBeside(path: string, events: LogEvent[]): string {
  const id = `session-${randomUUID()}`
  const header = JSON.parse(zstdDecompressSync(readFileSync(path)).toString().split('\n', 1)[0]!)
  const frame = (lines: unknown[]): Buffer => {
    const text = lines
      .map((line) => `${JSON.stringify(line)}\n`)
      .join('')
      .replaceAll(header.id, id)
    return zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })
  }
  const folder = join(path, '../..', id)
  mkdirSync(folder)
  writeFileSync(join(folder, basename(path)), Buffer.concat([frame([header]), frame(events)]))
  return id
}
