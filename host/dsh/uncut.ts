// Recovers the output that DSH cuts before logging it: the spill policy's cut, and the shell's own.

import { readFile, stat } from 'node:fs/promises'
import type { CutResult } from '../generated/CutResult.ts'
import { textOf } from './log.ts'
import type { Block, Session, ToolExecution } from './types.ts'

/** Larger output stays as DSH cut it. */
const MOST_BYTES = 32 * 1024 * 1024
const SHELLS = new Set(['bash', 'pwsh'])
const SPILL_NOTICE = /Full formatted result stored at: (.+?)\. [^\n]*\)$/

interface Stream {
  text: string
  spillPath?: string
}

export type WholeResult = CutResult & { bytes: Buffer }

/** The results of one step, as they were before the spill policy saw them. */
export class Uncut {
  readonly #seen = new Map<string, { text: string; streams: Stream[] }>()

  note({ name, callId }: ToolExecution, content: Block[], value: unknown): void {
    const { stdout, stderr } = (SHELLS.has(name) && value ? value : {}) as Partial<Record<string, Stream>>
    const streams = [stdout, stderr].flatMap((stream) => (stream?.spillPath ? [stream] : []))
    this.#seen.set(callId, { text: textOf(content), streams })
  }

  /** The whole of each new result that was logged in part. As bytes, since decoding megabytes takes long. */
  async take(session: Session): Promise<WholeResult[]> {
    const whole: WholeResult[] = []
    for (const seq of session.surface.nodes.slice(-this.#seen.size - 1)) {
      const message = session.eventAt(seq)?.data.message
      const callId = message?.source.callId ?? ''
      const seen = this.#seen.get(callId)
      if (!message || !seen) continue
      const logged = textOf(message.content)
      if (logged !== seen.text && !(await wasSpilled(logged, seen.text))) continue
      const bytes = await withWholeStreams(seen.text, seen.streams)
      if (bytes.length > Buffer.byteLength(logged)) whole.push({ callId, messageId: message.id, bytes })
    }
    this.#seen.clear()
    return whole
  }
}

/** The shell keeps only the end of a long stream, and writes all of it to a file. */
async function withWholeStreams(text: string, streams: Stream[]): Promise<Buffer> {
  const pieces: Buffer[] = []
  for (const { text: tail, spillPath = '' } of streams) {
    const cut = `${tail}\n[output truncated; full output: ${spillPath}]`
    const [at, all] = [text.indexOf(cut), await contents(spillPath, (bytes) => bytes <= MOST_BYTES)]
    if (at < 0 || !all) continue
    pieces.push(Buffer.from(text.slice(0, at)), all)
    text = text.slice(at + cut.length)
  }
  return Buffer.concat([...pieces, Buffer.from(text)])
}

/**
 * Whether `text` is what the spill policy cut. Another plugin may have redacted the result in between, and a tool may
 * print a false notice, so the named file is only ever compared, never used.
 */
async function wasSpilled(logged: string, text: string): Promise<boolean> {
  const path = SPILL_NOTICE.exec(logged.slice(-2000))?.[1]
  const size = Buffer.byteLength(text)
  const spilled = path === undefined || size > MOST_BYTES ? undefined : await contents(path, (bytes) => bytes === size)
  return spilled?.equals(Buffer.from(text)) ?? false
}

async function contents(path: string, hasSize: (bytes: number) => boolean): Promise<Buffer | undefined> {
  const file = await stat(path).catch(() => undefined)
  return file?.isFile() && hasSize(file.size) ? readFile(path).catch(() => undefined) : undefined
}
