// A rewrite of the draft, on its way into the composer. Text that leaves the composer is always kept here.

import type { Chip, CommandResult } from '../dsh.ts'
import { Cell } from './cell.ts'
import { Job } from './job.ts'

export interface Draft {
  text: string
  references: readonly Chip[]
}

export type Enhancement =
  | { phase: 'none' | 'empty' }
  /** `text` goes into the composer if that still holds `expected`. */
  | { phase: 'arrived'; text: Draft; expected: string; then: Enhancement }
  /** The user typed meanwhile, so the rewrite waits to be asked for. */
  | { phase: 'offered'; other: Draft }
  /** `other` is the text that the last exchange took out of the composer. */
  | { phase: 'applied' | 'undone'; other: Draft }
  | { phase: 'failed'; reason: string }

export class Enhancer extends Cell<Enhancement> {
  readonly job: Job
  /** The text after `/enhance-prompt`. DSH clears the composer when the command ends, however it ends. */
  commandDraft: Draft | undefined

  constructor(sessionId: string) {
    super({ phase: 'none' })
    this.job = new Job(sessionId)
  }

  get isIdle(): boolean {
    return this.get().phase === 'none' && this.job.get().phase !== 'running'
  }

  async enhance(draft: Draft): Promise<void> {
    this.job.dismiss()
    if (draft.text.trim() === '') return this.set({ phase: 'empty' })
    this.set({ phase: 'none' })
    const end = await this.job.run({ kind: 'enhance', draft: draft.text })
    if (end.phase !== 'done' || !('text' in end.outcome)) return
    if (end.outcome.kind === 'error') this.set({ phase: 'failed', reason: end.outcome.text })
    else this.#arrive(draft, end.outcome.text, draft.text)
  }

  onCommand({ kind, text = '' }: CommandResult): void {
    const draft = this.commandDraft
    this.commandDraft = undefined
    if (!draft) return
    if (kind === 'success') this.#arrive(draft, text, '')
    else if (draft.text === '') this.set({ phase: 'empty' })
    else this.set({ phase: 'arrived', text: draft, expected: '', then: { phase: 'failed', reason: text } })
  }

  dismiss(): void {
    this.job.dismiss()
    this.set({ phase: 'none' })
  }

  #arrive(original: Draft, rewrite: string, expected: string): void {
    this.set({ phase: 'arrived', text: withChips(rewrite, original.references), expected, then: { phase: 'applied', other: original } })
  }
}

/** `text`, with each of `chips` at the place where its mention now stands. */
export function withChips(text: string, chips: readonly Chip[]): Draft {
  const references: Chip[] = []
  const isTaken = (offset: number): boolean => references.some((chip) => offset >= chip.offset && offset < chip.offset + chip.clipboardText.length)
  // Longest first, because one path may begin with another.
  for (const chip of chips.toSorted((a, b) => b.clipboardText.length - a.clipboardText.length)) {
    let offset = text.indexOf(chip.clipboardText)
    while (offset >= 0 && isTaken(offset)) offset = text.indexOf(chip.clipboardText, offset + 1)
    if (offset >= 0) references.push({ ...chip, offset })
  }
  return { text, references: references.toSorted((a, b) => a.offset - b.offset) }
}
