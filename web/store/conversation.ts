// What the page knows of one conversation. Every view reads it from here, so no two can disagree.

import { createContext, useContext } from 'react'
import type { Gauge } from '../../host/generated/Gauge.ts'
import type { Mark } from '../../host/generated/Mark.ts'
import type { Operation } from '../../host/generated/Operation.ts'
import type { Report } from '../../host/generated/Report.ts'
import type { TurnList } from '../../host/generated/TurnList.ts'
import { operate, post, read } from '../api.ts'
import { turnRuns } from '../format.ts'
import { Remote } from './cell.ts'
import { Enhancer } from './enhancer.ts'
import { Job, pause } from './job.ts'

const BETWEEN_CHANGES_MS = 200
const RECONNECT_MS = 3000
const MOST_IDLE_CONVERSATIONS = 8

export class Conversation {
  readonly id: string
  readonly gauge = new Remote<Gauge>(async () => (await read(this.id, { kind: 'gauge' }, 'gauge')).gauge)
  readonly turns = new Remote<TurnList>(() => this.#readTurns())
  readonly report = new Remote<Report>(async () => (await read(this.id, { kind: 'report' }, 'report')).report)
  readonly compaction: Job
  readonly enhancer: Enhancer

  #views = 0
  #watching: AbortController | undefined

  constructor(id: string) {
    this.id = id
    // The result shows together with the figures that it changed.
    this.compaction = new Job(id, () => this.refresh())
    this.enhancer = new Enhancer(id)
  }

  get isIdle(): boolean {
    return this.#views === 0 && this.compaction.get().phase !== 'running' && this.enhancer.isIdle
  }

  async refresh(): Promise<void> {
    await Promise.all([this.gauge.refresh(), this.turns.refresh(), this.report.refresh()])
  }

  /** Resolves with the reason if it was refused. */
  async change(operation: Operation): Promise<string | undefined> {
    const outcome = await operate(this.id, operation)
    await this.refresh()
    return outcome.kind === 'error' ? outcome.text : undefined
  }

  mark(turns: Iterable<number>, mark: Mark | null): Promise<string | undefined> {
    return this.change({ kind: 'mark', turns: turnRuns(turns), mark })
  }

  /** Keeps it current until the returned function is called. */
  show(): () => void {
    if (this.#views++ === 0) document.addEventListener('visibilitychange', this.#adjustWatch)
    this.#adjustWatch()
    return () => {
      if (--this.#views === 0) document.removeEventListener('visibilitychange', this.#adjustWatch)
      this.#adjustWatch()
    }
  }

  async #readTurns(): Promise<TurnList> {
    const { list } = await read(this.id, { kind: 'turns' }, 'turns')
    // "412k → 38k" is out of date once the conversation goes on.
    if (list.rows.length > (this.turns.get().value?.rows.length ?? Infinity)) this.compaction.dismiss()
    return list
  }

  /** A browser has six connections to a host, so a hidden tab gives its own back, and catches up when it is shown. */
  readonly #adjustWatch = (): void => {
    if (this.#views > 0 && !document.hidden) {
      if (!this.#watching) void this.#watch((this.#watching = new AbortController()).signal)
    } else {
      this.#watching?.abort()
      this.#watching = undefined
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    let seen: string | undefined
    while (!signal.aborted) {
      const answer = await post('watch', { sessionId: this.id, revision: seen }, signal).catch(() => undefined)
      if (answer && answer.revision !== seen) await this.refresh()
      seen = answer?.revision
      await pause(answer ? BETWEEN_CHANGES_MS : RECONNECT_MS)
    }
  }
}

const conversations = new Map<string, Conversation>()

export function conversationOf(id: string): Conversation {
  let conversation = conversations.get(id)
  if (!conversation) {
    const idle = [...conversations.values()].filter((other) => other.isIdle)
    for (const oldest of idle.slice(0, -MOST_IDLE_CONVERSATIONS)) conversations.delete(oldest.id)
    conversations.set(id, (conversation = new Conversation(id)))
  }
  return conversation
}

export function refreshAll(): void {
  for (const conversation of conversations.values()) void conversation.refresh()
}

export function reloadAll(): void {
  for (const { gauge, turns, report } of conversations.values()) {
    for (const remote of [gauge, turns, report]) remote.reload()
  }
}

export const ConversationContext = createContext<Conversation | undefined>(undefined)

export function useConversation(): Conversation {
  const conversation = useContext(ConversationContext)
  if (!conversation) throw new Error('this view needs a conversation')
  return conversation
}
