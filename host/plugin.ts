// Keeps one conversation per live agent, and routes DSH's events to it.

import type { Core } from './addon.ts'
import { Conversation, type Environment } from './conversation.ts'
import { Takeover } from './dsh/takeover.ts'
import type { Agent, Context, Fiber } from './dsh/types.ts'
import type { Input } from './generated/Input.ts'
import type { SettingError } from './generated/SettingError.ts'
import { ownRequests } from './model-call.ts'
import { offerCommands, offerTools } from './offers.ts'
import { Requests } from './requests.ts'
import { Store } from './store.ts'

const FIRST = { prepend: true }

interface Served {
  conversation: Conversation
  requests: Requests
  fibers: Fiber[]
}

export class Plugin implements Environment {
  readonly ctx: Context
  readonly core: Core
  readonly store: Store
  readonly takeover: Takeover
  readonly #settings: () => Record<string, unknown>
  readonly #served = new Map<string, Served>()
  readonly #conflicts = new Set<string>()
  readonly #told = new Set<string>()

  constructor(ctx: Context, core: Core, settings: () => Record<string, unknown>) {
    this.ctx = ctx
    this.core = core
    this.#settings = settings
    this.store = new Store(ctx)
    this.takeover = new Takeover(ctx, (agent) => this.#served.get(agent.session.id)?.conversation.acting ?? false)
  }

  start(): void {
    const { ctx } = this
    for (const { key, value, allowed } of this.check(this.#settings())) {
      this.warn(`Tideline ignores a setting: ${key} is ${value}, but must be ${allowed}.`)
    }
    ctx.effect(() => () => {
      this.takeover.release()
      return Promise.all([...this.#served.keys()].map((id) => this.#drop(id)))
    })
    ctx.on('agent/created', async ({ agent }) => void (await this.#attempt(agent, ({ fibers }) => Promise.all(fibers))))
    ctx.on('agent/disposed', ({ agent }) => void this.#drop(agent.session.id))
    this.#followSteps()
    this.#followTools()
    for (const agent of ctx.agents.list()) this.#serve(agent)
  }

  #followSteps(): void {
    const { ctx } = this
    ctx.on('agent/pre-step', async ({ agent, messages, step, signal }, next) => {
      const added = await this.#attempt(agent, ({ requests }) => {
        if (!this.takeover.hold(agent)) throw new Error("this DSH's compaction engine cannot be taken over")
        return requests.beforeStep(messages, signal)
      })
      const decision = await next()
      // A message of ours must not cause a step that would otherwise not happen.
      if (!added?.length || !decision.messages || (step === 1 && decision.messages.length === 0)) return decision
      return { ...decision, messages: [...added, ...decision.messages] }
    }, FIRST)
    ctx.on('agent/request', async ({ agent, signal }, next) => {
      const config = await next()
      return (await this.#attempt(agent, ({ requests }) => requests.beforeRequest(config, signal))) ?? config
    }, FIRST)
    ctx.on('agent/request-error', async ({ agent, failure, signal }, next) => {
      const retries = !signal.aborted && (await this.#attempt(agent, ({ requests }) => requests.afterRefusal(failure, signal)))
      return retries ? { kind: 'retry' } : next()
    }, FIRST)
    ctx.on('llm/stream', (options, next) => {
      const requests = this.#served.get(options.sessionId ?? '')?.requests
      if (!requests || ownRequests.has(options)) return next()
      if (options.purpose === 'compaction') return requests.foreignSummary(ctx, options, next)
      return options.purpose === undefined ? requests.step(next) : next()
    }, FIRST)
  }

  #followTools(): void {
    this.ctx.on('tools/pre-execute', async ({ agent, name, arguments: args }, next) => {
      const output = agent && (await this.#attempt(agent, ({ conversation }) => conversation.send({ kind: 'guard', name, args: args ?? null })))
      return output?.reply?.kind === 'refusal' ? { kind: 'deny', reason: output.reply.failure.message } : next()
    })
    this.ctx.on('tools/post-execute', async (execution, result, next) => {
      const decision = await next()
      if (execution.agent && execution.parent === undefined && decision.kind === 'accept') {
        await this.#attempt(execution.agent, async ({ requests }) => requests.uncut.note(execution, decision.content ?? result.content, result.value))
      }
      return decision
    })
  }

  /** A fault of ours never breaks a turn: the conversation goes back to DSH's own engine instead. */
  async #attempt<T>(agent: Agent, work: (served: Served) => Promise<T>): Promise<T | undefined> {
    let served: Served | undefined
    try {
      served = this.#serve(agent)
      return served.conversation.fault === undefined ? await work(served) : undefined
    } catch (error) {
      if (served) served.conversation.fail(error)
      else this.warn(`Tideline cannot serve session ${agent.session.id}: ${String(error)}`)
      return undefined
    }
  }

  conversationOf(agent: Agent): Conversation {
    return this.#serve(agent).conversation
  }

  #serve(agent: Agent): Served {
    let served = this.#served.get(agent.session.id)
    if (served?.conversation.agent !== agent) {
      void this.#drop(agent.session.id)
      const conversation = new Conversation(this, agent)
      served = { conversation, requests: new Requests(conversation), fibers: [] }
      this.#served.set(agent.session.id, served)
      served.fibers.push(offerTools(this, agent), offerCommands(this, agent))
      this.#findRivals()
    }
    return served
  }

  async #drop(sessionId: string): Promise<void> {
    const served = this.#served.get(sessionId)
    if (!served) return
    this.#served.delete(sessionId)
    await Promise.allSettled([served.conversation.close(), ...served.fibers.map(async (fiber) => fiber.dispose())])
  }

  #findRivals(): void {
    const rows = [...(this.ctx.get('loader')?.entries() ?? [])].filter((row) => !row.disabled)
    for (const rival of this.core.manifest.rivals.filter((name) => rows.some((row) => row.options.name?.includes(name)))) {
      this.conflict(`${rival} competes with Tideline, which replaces it. Remove it with: dsh plugin remove ${rival}`)
    }
  }

  /** Another plugin is in the way. The user is told in the log, and in every conversation's status. */
  conflict(text: string): void {
    this.#conflicts.add(text)
    this.warn(text)
  }

  check(settings: unknown): SettingError[] {
    return JSON.parse(this.core.addon.checkSettings(JSON.stringify(settings))) as SettingError[]
  }

  configuration(): Input & { kind: 'configure' } {
    const unreadable = this.store.unreadable.map((path) => `${path} cannot be read. It is left as it is, and its marks are not used.`)
    for (const text of unreadable) this.warn(`Tideline: ${text}`)
    return { kind: 'configure', settings: this.#settings(), warnings: [...this.#conflicts, ...unreadable] }
  }

  readonly warn = (text: string): void => {
    if (!this.#told.has(text)) this.ctx.logger.warn(text)
    this.#told.add(text)
  }

  onStored(from: Conversation): void {
    for (const { conversation } of this.#served.values()) {
      if (conversation !== from && conversation.root !== null && conversation.root === from.root) conversation.refresh()
    }
  }
}
