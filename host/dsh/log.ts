// Reading and writing a session log, in the shapes that each DSH release expects.

import { randomUUID } from 'node:crypto'
import * as compaction from '@deepseek-ai/dsh-compaction'
import * as llm from '@deepseek-ai/dsh-llm'
import type { Edit } from '../generated/Edit.ts'
import type { Stamp } from '../generated/Stamp.ts'
import type { Usage } from '../generated/Usage.ts'
import type { Block, Context, Message, Session, SessionEvent, StreamOptions } from './types.ts'

const PLUGIN = 'dsh-tideline'

/** What the plugin needs of DSH's modules. Their exports change between releases. */
export function missingExports(): string[] {
  const { createUserMessage, BlockAssembler } = llm
  const needed = { createUserMessage, BlockAssembler, compactCheckpointSource: compaction.compactCheckpointSource }
  return Object.entries(needed).flatMap(([name, value]) => (typeof value === 'function' ? [] : [name]))
}

/** An event as one line for the core, without the bulky fields that it never reads. */
export function serialize(event: SessionEvent, { withText = true } = {}): string {
  if (event.type === 'assistant/attempt') return JSON.stringify(event)
  const { stream: _stream, meta: _meta, summary: _summary, rawOutput: _raw, ...data } = event.data
  const withoutText = (key: string, value: unknown): unknown => (key === 'text' ? undefined : value)
  return JSON.stringify({ ...event, data, sourceEventSeqs: undefined }, withText ? undefined : withoutText)
}

export function textOf(blocks: Block[]): string {
  return blocks.flatMap((block) => (block.content ? textOf(block.content) : (block.text ?? []))).join('\n')
}

/** The blocks with half characters replaced, if they hold any. Providers refuse them, in DSH's log upload too. */
export function repaired(blocks: Block[]): Block[] | undefined {
  if (blocks.every((block) => block.text?.isWellFormed() ?? true)) return undefined
  return blocks.map((block) => (block.text === undefined ? block : { ...block, text: block.text.toWellFormed() }))
}

/** Whether a request is an agent's step, rather than a title, a summary or another plugin's call. */
export function isStep(options: StreamOptions): boolean {
  return llm.isAgentLoopRequest?.(options) ?? options.purpose === undefined
}

/** Log format 3 files every plugin under one kind; format 4 gives each its own. */
export function pluginMessage(text: string, stamp?: Stamp): Message {
  const isShared = compaction.compactCheckpointSource('').kind === 'plugin'
  const source = isShared ? { kind: 'plugin', plugin: PLUGIN } : { kind: `plugin:${PLUGIN}` }
  return llm.createUserMessage({
    content: [{ type: 'text', text }],
    source: { ...source, ...(stamp && { tideline: stamp }) },
  })
}

export function logPath(ctx: Context, session: Session): string | undefined {
  return ctx.get('sessionPersistence')?.locate?.(session.header)?.path
}

export function messageAt(session: Session, seq: number): Message | null {
  return session.deriveEventMessage(eventAt(session, seq))
}

function eventAt(session: Session, seq: number): SessionEvent {
  const event = session.eventAt(seq)
  if (!event) throw new Error(`the log has no event ${seq}`)
  return event
}

export interface Writing {
  /** The open turn. */
  turn: number | null
  commandId: string | null
}

/** Returns the summary event's number, if there is one. */
export function write(ctx: Context, session: Session, edits: Edit[], writing: Writing): number | undefined {
  const writer = new Writer(ctx, session)
  let summarySeq: number | undefined
  for (const edit of edits) {
    if (edit.kind === 'result') writer.result(edit)
    else if (edit.model) summarySeq = writer.checkpoint(edit, writing)
    else writer.prune('user/message', pluginMessage(edit.text, edit.stamp), edit.handles)
  }
  return summarySeq
}

class Writer {
  readonly #ctx: Context
  readonly #session: Session

  constructor(ctx: Context, session: Session) {
    this.#ctx = ctx
    this.#session = session
  }

  result({ handle: seq, text, stamp, keepImages }: Edit & { kind: 'result' }): number {
    const event = eventAt(this.#session, seq)
    const rewrite = (blocks: Block[]): Block[] => {
      const [first] = blocks
      if (first?.type === 'tool-result') return [{ ...first, content: rewrite(first.content ?? []) }]
      const kept = blocks.filter((block) => block.type !== 'text' && (keepImages || block.type !== 'image'))
      return [{ type: 'text', text, tideline: stamp }, ...kept]
    }
    const message = { ...event.data.message, content: rewrite(messageAt(this.#session, seq)?.content ?? []) }
    return this.prune('tool/result', { ...event.data, message }, [seq])
  }

  prune(type: string, data: unknown, seqs: number[]): number {
    this.#session.append('compaction/prune', this.#shadow(seqs))
    return this.#replace(type, data, seqs, [])
  }

  checkpoint({ handles: seqs, text, stamp, model }: Edit & { kind: 'run' }, { turn, commandId }: Writing): number {
    const shadow = this.#shadow(seqs)
    const owner = { compactionId: randomUUID(), ...(commandId !== null && { sourceCommandId: commandId }) }
    const content = [{ type: 'text', text }]
    const source = { ...compaction.compactCheckpointSource(owner.compactionId, owner.sourceCommandId), tideline: stamp }
    const usage = stamp.receipt?.usage
    const start = this.#session.append('compaction/start', { ...owner, turn })
    try {
      const details = { ...owner, summary: content, ...shadow, ...model, ...(usage && { usage: hostUsage(usage) }) }
      const summary = this.#session.append('compaction/summary', details)
      this.#replace('user/message', llm.createUserMessage({ content, source }), seqs, [start.seq, summary.seq])
      this.#session.append('compaction/end', { ...owner, turn })
      return summary.seq
    } catch (error) {
      // An open bracket would make the log unreadable at the end of the turn.
      this.#session.append('compaction/end', { ...owner, turn, error: String(error) })
      throw error
    }
  }

  /** DSH accepts a wrong span here and refuses the log later, so it is checked first. */
  #shadow(seqs: number[]): object {
    const { nodes } = this.#session.surface
    const first = nodes.indexOf(seqs[0] ?? -1)
    if (first < 0 || seqs.some((seq, offset) => nodes[first + offset] !== seq)) throw new StaleEdit()
    // DSH subtracts this from totals in its own estimate, so ours would corrupt them.
    const meter = this.#ctx.get('tokenMeter')
    const messages = seqs.flatMap((seq) => messageAt(this.#session, seq) ?? [])
    const shadowedTokenCount = messages.reduce((sum, message) => sum + (meter?.estimateMessage(message) ?? 0), 0)
    return { shadowedRange: { start: seqs[0], end: seqs.at(-1) }, shadowedSeqs: seqs, shadowedTokenCount }
  }

  #replace(type: string, data: unknown, seqs: number[], causes: number[]): number {
    const surfaceOp = { op: 'replace', startSeq: seqs[0], endSeq: seqs.at(-1) }
    return this.#session.append(type, data, { surfaceOp, sourceEventSeqs: [...causes, ...seqs] }).seq
  }
}

/** Something else changed the history while the core was deciding. */
export class StaleEdit extends Error {
  constructor() {
    super('the history changed meanwhile')
  }
}

function hostUsage({ hit, miss, written = 0, output }: Usage): object {
  return {
    inputTokens: miss - written,
    outputTokens: output,
    cacheReadTokens: hit,
    ...(written > 0 && { cacheWriteTokens: written }),
  }
}
