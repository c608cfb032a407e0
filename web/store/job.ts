// An operation that takes a while. It lives outside the views, so it goes on when one closes.

import type { Operation } from '../../host/generated/Operation.ts'
import type { Outcome } from '../../host/generated/Outcome.ts'
import { operate, post } from '../api.ts'
import { Cell } from './cell.ts'

const ABANDON_AGAIN_MS = 500

export type JobState =
  { phase: 'idle' } | { phase: 'running' } | { phase: 'cancelled' } | { phase: 'done'; outcome: Outcome }

export class Job extends Cell<JobState> {
  readonly #sessionId: string
  readonly #beforeEnd: (() => Promise<void>) | undefined
  #ticket: string | undefined
  #isCancelled = false

  constructor(sessionId: string, beforeEnd?: () => Promise<void>) {
    super({ phase: 'idle' })
    this.#sessionId = sessionId
    this.#beforeEnd = beforeEnd
  }

  async run(operation: Operation): Promise<JobState> {
    if (this.#ticket) return this.get()
    // Not randomUUID, which a page served over plain HTTP lacks.
    this.#ticket = crypto.getRandomValues(new Uint32Array(4)).join('-')
    this.#isCancelled = false
    this.set({ phase: 'running' })
    const outcome = await operate(this.#sessionId, operation, this.#ticket)
    await this.#beforeEnd?.()
    this.#ticket = undefined
    this.set(this.#isCancelled && outcome.kind === 'error' ? { phase: 'cancelled' } : { phase: 'done', outcome })
    return this.get()
  }

  /** Asks until the operation ends, because the first request may overtake the one that it cancels. */
  async cancel(): Promise<void> {
    const ticket = this.#ticket
    if (!ticket || this.#isCancelled) return
    this.#isCancelled = true
    while (this.#ticket === ticket) {
      await post('abandon', { sessionId: this.#sessionId, ticket }).catch(() => {})
      await pause(ABANDON_AGAIN_MS)
    }
  }

  dismiss(): void {
    if (!this.#ticket) this.set({ phase: 'idle' })
  }
}

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}
