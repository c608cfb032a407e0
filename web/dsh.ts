// The parts of DSH's web client that the views use. DSH ships no declarations for these releases.

import type { ComponentType } from 'react'

export type Params = Record<string, string | number>

export interface LocaleProps {
  t(key: string, params?: Params): string
}

/** A mention that the composer draws as a chip. */
export interface Chip {
  offset: number
  clipboardText: string
}

export interface InputState {
  draft: string
  phase: 'plain' | 'claimed' | 'adjudicating' | 'submitting'
  occurrences?: readonly Chip[]
}

export interface SessionProps extends LocaleProps {
  sessionId: string
  useInput<T>(select: (input: InputState) => T): T
  useProjection(key: string): unknown
  inputActions: {
    setDraft(draft: string | { text: string; references: readonly Chip[] }): void
    /** Came with drafts that hold chips. */
    persistDraft?(): void
  }
}

export type Values = Record<string, unknown>

export interface FormSnapshot {
  status: 'loading' | 'ready' | 'unavailable'
  value?: Values
  user?: Values
  writable: boolean
}

export type FormEdit = { op: 'set'; path: [string]; value: unknown } | { op: 'unset'; path: [string] }

export interface Form {
  getSnapshot(): FormSnapshot
  subscribe(listener: () => void): () => void
  mutate(edits: FormEdit[]): Promise<unknown>
}

export interface CommandResult {
  kind: 'success' | 'error'
  text?: string
}

interface Services {
  configForms: { get(row: string): Form }
  settingsScope: { bind(spec: { namespace: string }): Form }
}

export interface Seat {
  name: string
  id?: string
  key?: string
  order?: number
}

export interface Context {
  slots: {
    inject(name: string, register: () => unknown): unknown
    register<Props>(seat: Seat & { locale: string }, view: ComponentType<Props>): unknown
  }
  locale: { register(namespace: string, dictionaries: Record<string, Record<string, string>>): () => void }
  effect(start: () => () => void): unknown
  inject<Name extends keyof Services>(names: Name[], use: (ctx: Context & Pick<Services, Name>) => void): unknown
  on(name: 'command/executed', listener: (sessionId: string, command: string, result: CommandResult) => void): unknown
}
