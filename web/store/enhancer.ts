// A rewrite of the draft, on its way into the composer. Text that leaves the composer is always kept here.

import type { Chip, CommandResult } from '../dsh.ts'
import { Cell } from './cell.ts'
import { Job } from './job.ts'

export interface Draft {
  text: string
  references: readonly Chip[]
}

export type Exchange =
  /** `draft` goes into the composer if that still holds `expected`, and `original` is then kept for Undo. */
  | { phase: 'arrived'; draft: Draft; expected: string; original?: Draft }
  /** `other` is the text that is not in the composer. It is offered when the user typed meanwhile. */
  | { phase: 'offered' | 'applied' | 'undone'; other: Draft }

/** Why there is no rewrite. */
export type Setback = { kind: 'empty' | 'cancelled' } | { kind: 'failed'; reason: string }

export interface Composer {
  draft: Draft
  /** DSH holds the draft while it runs a command. */
  isLocked: boolean
  write(draft: Draft): void
}

export const COMMAND = /^\s*\/enhance-prompt(\s+|$)/

export class Enhancer {
  readonly job: Job
  readonly exchange = new Cell<Exchange | undefined>(undefined)
  readonly setback = new Cell<Setback | undefined>(undefined)
  /** The text after `/enhance-prompt`. DSH clears the composer when the command ends, however it ends. */
  #commandDraft: Draft | undefined
  #lastRewrite: string | undefined
  #turnCount: number | undefined

  constructor(sessionId: string) {
    this.job = new Job(sessionId)
  }

  get isIdle(): boolean {
    return this.exchange.get() === undefined && this.job.get().phase !== 'running'
  }

  async enhance(draft: Draft): Promise<void> {
    if (draft.text.trim() === '') return this.setback.set({ kind: 'empty' })
    this.setback.set(undefined)
    // After a rewrite of a rewrite, Undo still leads to the user's own words.
    const earlier = this.exchange.get()
    const original = earlier?.phase === 'applied' && draft.text === this.#lastRewrite ? earlier.other : draft
    const end = await this.job.run({ kind: 'enhance', draft: draft.text })
    if (end.phase === 'cancelled') this.setback.set({ kind: 'cancelled' })
    if (end.phase !== 'done') return
    if (end.outcome.kind === 'error') this.setback.set({ kind: 'failed', reason: end.outcome.text })
    if (end.outcome.kind === 'text') this.#arrive(end.outcome.text, draft.text, original)
  }

  /** Follows the composer, and fills it when a rewrite has arrived. */
  onComposer({ draft: { text, references }, isLocked, write }: Composer, turnCount: number | undefined): void {
    if (COMMAND.test(text)) this.#commandDraft = withChips(text.replace(COMMAND, '').trimEnd(), references)
    else if (text.trim() !== '' && this.setback.get()?.kind === 'empty') this.setback.set(undefined)

    const isSent =
      text === '' && this.#turnCount !== undefined && turnCount !== undefined && turnCount > this.#turnCount
    this.#turnCount = turnCount
    const exchange = this.exchange.get()
    if (exchange?.phase !== 'arrived') {
      if (isSent) for (const cell of [this.setback, this.exchange]) cell.set(undefined)
    } else if (!isLocked) {
      if (text !== exchange.expected) return this.exchange.set({ phase: 'offered', other: exchange.draft })
      this.exchange.set(exchange.original && { phase: 'applied', other: exchange.original })
      write(exchange.draft)
    }
  }

  onCommand({ kind, text = '' }: CommandResult): void {
    const draft = this.#commandDraft
    this.#commandDraft = undefined
    if (!draft) return
    if (kind === 'success') return this.#arrive(text, '', draft)
    this.setback.set(draft.text === '' ? { kind: 'empty' } : { kind: 'failed', reason: text })
    this.exchange.set({ phase: 'arrived', draft, expected: '' })
  }

  #arrive(rewrite: string, expected: string, original: Draft): void {
    this.#lastRewrite = rewrite
    this.setback.set(undefined)
    this.exchange.set({ phase: 'arrived', draft: withChips(rewrite, original.references), expected, original })
  }
}

/** `text`, with each of `chips` at the place where its mention now stands. */
function withChips(text: string, chips: readonly Chip[]): Draft {
  const references: Chip[] = []
  const isTaken = (offset: number): boolean =>
    references.some((chip) => offset >= chip.offset && offset < chip.offset + chip.clipboardText.length)
  // Longest first, because one path may begin with another.
  for (const chip of chips.toSorted((a, b) => b.clipboardText.length - a.clipboardText.length)) {
    let offset = text.indexOf(chip.clipboardText)
    while (offset >= 0 && isTaken(offset)) offset = text.indexOf(chip.clipboardText, offset + 1)
    if (offset >= 0) references.push({ ...chip, offset })
  }
  return { text, references: references.toSorted((a, b) => a.offset - b.offset) }
}
