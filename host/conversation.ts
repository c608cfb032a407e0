// One agent's conversation: sends inputs to the core, and performs the effects that come back.

import { once } from 'node:events'
import type { Core } from './addon.ts'
import { Channel } from './channel.ts'
import { readFiles } from './dsh/files.ts'
import { StaleEdit, logPath, write } from './dsh/log.ts'
import { chosenConfig, describe, running } from './dsh/route.ts'
import type { Agent, CallConfig, Context } from './dsh/types.ts'
import type { Ask } from './generated/Ask.ts'
import type { Effect } from './generated/Effect.ts'
import type { HostMessage } from './generated/HostMessage.ts'
import type { Input } from './generated/Input.ts'
import type { Moment } from './generated/Moment.ts'
import type { Outcome } from './generated/Outcome.ts'
import type { Output } from './generated/Output.ts'
import type { Record as StoredRecord } from './generated/Record.ts'
import type { Route } from './generated/Route.ts'
import { callModel } from './model-call.ts'
import type { Store } from './store.ts'

export interface Environment {
  ctx: Context
  core: Core
  store: Store
  /** The current settings, and what the host has to tell the user. */
  configuration(): Input & { kind: 'configure' }
  warn(text: string): void
  /** A record was stored, which may concern the forks of its session. */
  onStored(from: Conversation): void
}

export class Conversation {
  readonly agent: Agent
  /** Whether Tideline compacts this conversation, rather than another engine. */
  acting = false
  /** Why the core no longer serves this conversation. */
  fault: string | undefined
  /** The id of its first message, which its forks share. */
  root: string | null = null
  /** The model of the last request, before any cap of ours. */
  lastSent: CallConfig | undefined
  /** The number of the last `compaction/summary` event that we wrote. */
  summarySeq: number | undefined
  /** By ticket, who waits for an outcome. */
  readonly waiting = new Map<string, (outcome: Outcome) => void>()

  readonly #environment: Environment
  readonly #channel: Channel
  readonly #calls = new Map<string, { controller: AbortController; answered: Promise<unknown> }>()
  #queue: Promise<unknown>
  #configured = ''
  #isClosing = false

  constructor(environment: Environment, agent: Agent) {
    this.agent = agent
    this.#environment = environment
    this.#channel = new Channel(environment.core, agent.session, logPath(environment.ctx, agent.session))
    this.#queue = this.#restore().catch((error: unknown) => this.fail(error))
  }

  route(config = chosenConfig(this.#environment.ctx, this.agent, this.lastSent)): Promise<Route> {
    return describe(this.#environment.ctx, config)
  }

  /** Rejects if the core has failed. */
  send(input: Input, route?: Route, texts: Buffer[] = []): Promise<Output> {
    return this.#enqueue(async () => {
      const configuration = this.#environment.configuration()
      const configured = JSON.stringify(configuration)
      if (configured !== this.#configured) await this.#exchange(configuration)
      this.#configured = configured
      return this.#exchange(input, route, texts)
    })
  }

  /** Runs a step boundary to its end, and returns the last round's output. `texts` are those of its uncut results. */
  async boundary(moment: Moment, route: Route, signal: AbortSignal, texts: Buffer[] = []): Promise<Output> {
    for (let round = 0; ; round++) {
      const repeated: Moment =
        moment.kind === 'step' && round > 0 ? { kind: 'step', incoming: moment.incoming, uncut: [] } : moment
      const output = await this.send({ kind: 'boundary', moment: repeated, round }, route, round === 0 ? texts : [])
      for (const effect of output.effects) {
        if (effect.kind !== 'await' || signal.aborted) continue
        const done = new AbortController()
        await Promise.race([this.#calls.get(effect.id)?.answered, once(signal, 'abort', done).catch(() => {})])
        done.abort()
      }
      if (signal.aborted)
        await Promise.all([...this.waiting.keys()].map((ticket) => this.send({ kind: 'abandon', ticket })))
      if (!output.again || signal.aborted) return output
    }
  }

  /** Reads the stored records again. */
  refresh(): void {
    this.#enqueue(() => this.#restore()).catch(() => {})
  }

  /** From here on, DSH's own engine compacts this conversation. */
  fail(error: unknown): void {
    if (this.fault !== undefined) return
    this.fault = this.#environment.core.describe({ kind: 'stopped', cause: String(error) })
    this.acting = false
    if (!this.#isClosing) this.#environment.warn(this.fault)
    for (const { controller } of this.#calls.values()) controller.abort()
    for (const settle of this.waiting.values()) settle({ kind: 'error', text: this.fault })
  }

  /** Cancels the calls in flight, lets them report what they cost, and frees the core's memory. */
  async close(): Promise<void> {
    this.#isClosing = true
    const calls = [...this.#calls.values()]
    for (const { controller } of calls) controller.abort()
    await Promise.all(calls.map((call) => call.answered))
    await this.#queue
    this.fail(this.#environment.core.describe({ kind: 'closed' }))
    await this.#channel.close()
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => (this.fault === undefined ? work() : Promise.reject(new Error(this.fault))))
    this.#queue = result.catch((error: unknown) => this.fail(error))
    return result
  }

  async #restore(): Promise<void> {
    const { store } = this.#environment
    const { session } = this.agent
    const { reply } = await this.#exchange({ kind: 'identify' })
    if (reply?.kind === 'identity') this.root = reply.root
    const [records, annotations] = await Promise.all([
      store.relatives(session, this.root),
      store.annotations(session.id),
    ])
    await this.#exchange({ kind: 'restore', records, annotations })
  }

  async #exchange(input: Input, route?: Route, texts: Buffer[] = []): Promise<Output> {
    const { ctx, core, warn } = this.#environment
    const jobs = input.kind === 'boundary' ? running(ctx, this.agent) : undefined
    const output = await this.#channel.send({ input, route, running: jobs }, texts)
    this.acting = output.acting
    for (const effect of output.effects) {
      const trouble = await this.#perform(effect)
      if (!trouble) continue
      // Nothing may be acknowledged that was not stored or written.
      const outcome: Outcome = { kind: 'error', text: core.describe(trouble) }
      if (effect.kind === 'write') output.settled = output.settled.map(([ticket]) => [ticket, outcome])
      if (output.reply?.kind !== 'done') continue
      output.reply.outcome = outcome
      await this.#restore()
    }
    for (const [ticket, outcome] of output.settled) this.waiting.get(ticket)?.(outcome)
    for (const text of output.warnings)
      warn(core.describe({ kind: 'inSession', session: this.agent.session.id, warning: text }))
    return output
  }

  /** Returns what went wrong, for a failure that the conversation can live with. */
  async #perform(effect: Effect): Promise<HostMessage | undefined> {
    const { ctx } = this.#environment
    switch (effect.kind) {
      case 'write':
        try {
          const writing = { turn: this.#channel.turn, commandId: effect.commandId }
          this.summarySeq = write(ctx, this.agent.session, effect.edits, writing)
          return
        } catch (error) {
          if (error instanceof StaleEdit) return { kind: 'historyChanged' }
          throw error
        }
      case 'store':
        return this.#store(effect.record)
      case 'ask':
        return void this.#ask(effect.ask)
      case 'cancel':
        return void this.#calls.get(effect.id)?.controller.abort()
      case 'describe':
        return void (await this.#exchange({ kind: 'described', route: await describe(ctx, effect.model) }))
      case 'readFiles':
        return void (await this.#exchange({ kind: 'filesRead', disk: await readFiles(ctx, this.agent, effect) }))
      // These concern the request at hand, so whoever sent the boundary acts on them.
      case 'add':
      case 'await':
        return
    }
  }

  async #store(record: StoredRecord): Promise<HostMessage | undefined> {
    try {
      await this.#environment.store.put(record)
    } catch (error) {
      return { kind: 'notSaved', cause: String(error) }
    }
    this.root = record.root
    this.#environment.onStored(this)
    return undefined
  }

  #ask(ask: Ask): void {
    const controller = new AbortController()
    if (this.#isClosing) controller.abort()
    const answered = callModel(this.#environment.ctx, this.agent.session, ask, controller.signal)
      .then((answer) => this.send({ kind: 'answered', answer }))
      .catch(() => {})
      .finally(() => this.#calls.delete(ask.id))
    this.#calls.set(ask.id, { controller, answered })
  }
}
