// Keeps one conversation per live agent, and routes DSH's events to it.

import type { Core } from './addon.ts'
import { Conversation, type Environment } from './conversation.ts'
import { isStep, repaired } from './dsh/log.ts'
import { enabledAmong, packageOf, profileName } from './dsh/plugins.ts'
import { Takeover } from './dsh/takeover.ts'
import type { Agent, Context, Fiber, Message } from './dsh/types.ts'
import type { HostMessage } from './generated/HostMessage.ts'
import type { Input } from './generated/Input.ts'
import type { SettingError } from './generated/SettingError.ts'
import { isOwnCall } from './model-call.ts'
import { offerCommands, offerTools, onNewAgent } from './offers.ts'
import { Requests } from './requests.ts'
import type { Services } from './services.ts'
import { Store } from './store.ts'
import { tell } from './tell.ts'

const FIRST = { prepend: true }
const CEDED: HostMessage = { kind: 'ceded' }

interface Served {
  conversation: Conversation
  requests: Requests
  fibers: Fiber[]
}

export class Plugin implements Services {
  readonly ctx: Context
  readonly core: Core
  readonly store: Store
  readonly takeover: Takeover
  readonly #settings: () => Record<string, unknown>
  readonly #served = new Map<string, Served>()
  /** By their text. */
  readonly #conflicts = new Map<string, HostMessage>()
  readonly #told = new Set<string>()
  /** The agents that are left to an engine which we cannot silence. Two engines must never both act. */
  readonly #ceded = new WeakSet<Agent>()
  /** A tool or a hook may return after its agent is gone. Nothing would free an engine that was built for it then. */
  readonly #disposed = new WeakSet<Agent>()
  #isStopped = false

  constructor(ctx: Context, core: Core, settings: () => Record<string, unknown>) {
    this.ctx = ctx
    this.core = core
    this.#settings = settings
    this.store = new Store(ctx, core.home, () => this.#served.forEach(({ conversation }) => conversation.refresh()))
    this.takeover = new Takeover(ctx, (agent) => this.#isActing(agent))
  }

  start(): void {
    const { ctx } = this
    for (const error of this.check(this.#settings())) this.#tell({ kind: 'settingIgnored', ...error })
    ctx.effect(() => () => {
      this.#isStopped = true
      this.takeover.release()
      return Promise.all([...this.#served.keys()].map((id) => this.#drop(id)))
    })
    onNewAgent(ctx, (agent) => this.#welcome(agent))
    ctx.on('agent/disposed', ({ agent }) => {
      this.#disposed.add(agent)
      if (this.#served.get(agent.session.id)?.conversation.agent === agent) void this.#drop(agent.session.id)
    })
    ctx.on('agent/status', ({ agent, status }) => {
      if (status === 'idle') void this.#attempt(agent, ({ requests }) => requests.afterTurn())
    })
    this.core.addon
      .sweep(this.core.home)
      .catch((error: unknown) => this.#tell({ kind: 'outputsNotSwept', cause: String(error) }))
    this.#followSteps()
    this.#followTools()
    for (const agent of ctx.agents.list()) void this.#welcome(agent)
  }

  #welcome(agent: Agent): Promise<unknown> {
    return this.#attempt(agent, ({ fibers }) => {
      for (const rival of enabledAmong(this.ctx, this.core.manifest.rivals)) this.#nameRival(rival)
      this.#hold(agent)
      return Promise.all(fibers)
    })
  }

  #followSteps(): void {
    const { ctx } = this
    ctx.on(
      'agent/pre-step',
      async ({ agent, messages, step, signal }, next) => {
        const prepare = (): Promise<Message[] | undefined> =>
          this.#attempt(agent, ({ requests }) => {
            this.#hold(agent)
            return requests.beforeStep(messages, signal)
          })
        let added = await prepare()
        const logged = agent.session.seq
        const decision = await next()
        // Another engine may just have summarized the pins away.
        if (agent.session.seq !== logged && !this.#isActing(agent)) added = await prepare()
        // A message of ours must not cause a step that would otherwise not happen.
        if (!added?.length || !decision.messages || (step === 1 && decision.messages.length === 0)) return decision
        return { ...decision, messages: [...added, ...decision.messages] }
      },
      FIRST,
    )
    ctx.on(
      'agent/request',
      async ({ agent, signal }, next) => {
        const config = await next()
        return (await this.#attempt(agent, ({ requests }) => requests.beforeRequest(config, signal))) ?? config
      },
      FIRST,
    )
    ctx.on(
      'agent/request-error',
      async ({ agent, failure, signal }, next) => {
        const retries =
          !signal.aborted && (await this.#attempt(agent, ({ requests }) => requests.afterRefusal(failure, signal)))
        return retries ? { kind: 'retry' } : next()
      },
      FIRST,
    )
    ctx.on(
      'llm/stream',
      (options, next) => {
        const served = this.#served.get(options.sessionId ?? '')
        if (!served || isOwnCall(options)) return next()
        const {
          requests,
          conversation: { agent },
        } = served
        if (options.purpose !== 'compaction') return isStep(options) ? requests.step(ctx, options, next) : next()
        // Nobody asked for a summary in mid-turn, so it comes from an engine that only seemed silenced.
        if (agent.status === 'running' && this.#isActing(agent)) this.#cede(agent)
        return requests.foreignSummary(ctx, options, next)
      },
      FIRST,
    )
  }

  #followTools(): void {
    this.ctx.on('tools/pre-execute', async ({ agent, name, arguments: args }, next) => {
      if (!agent || !this.core.manifest.guardedTools.includes(name.toLowerCase())) return next()
      const output = await this.#attempt(agent, ({ conversation }) =>
        conversation.send({ kind: 'guard', name, args: args ?? null }),
      )
      return output?.reply?.kind === 'refusal' ? { kind: 'deny', reason: output.reply.failure.message } : next()
    })
    this.ctx.on('tools/post-execute', async (execution, result, next) => {
      const decision = await next()
      if (!execution.agent || execution.parent !== undefined || decision.kind !== 'accept' || 'value' in decision)
        return decision
      const content = await this.#attempt(execution.agent, async ({ requests }) => {
        const given = decision.content ?? result.content
        const mended = repaired(given)
        requests.uncut.note(execution, mended ?? given, result.value)
        return mended
      })
      return content ? { ...decision, content } : decision
    })
  }

  /** A fault of ours never breaks a turn: the conversation goes back to DSH's own engine instead. */
  async #attempt<T>(agent: Agent, work: (served: Served) => Promise<T>): Promise<T | undefined> {
    if (this.#isGone(agent)) return undefined
    let served: Served | undefined
    try {
      served = this.#serve(agent)
      return served.conversation.fault === undefined ? await work(served) : undefined
    } catch (error) {
      if (served) served.conversation.fail(error)
      else this.#tell({ kind: 'cannotServe', session: agent.session.id, cause: String(error) })
      return undefined
    }
  }

  conversationOf(agent: Agent): Conversation {
    if (this.#isGone(agent)) throw new Error(this.core.describe({ kind: 'closed' }))
    return this.#serve(agent).conversation
  }

  #isGone(agent: Agent): boolean {
    return this.#isStopped || this.#disposed.has(agent)
  }

  #serve(agent: Agent): Served {
    let served = this.#served.get(agent.session.id)
    if (served?.conversation.agent !== agent) {
      void this.#drop(agent.session.id)
      const conversation = new Conversation(this.#environment(agent), agent)
      served = { conversation, requests: new Requests(conversation), fibers: [] }
      this.#served.set(agent.session.id, served)
      served.fibers.push(offerTools(this, agent), offerCommands(this, agent))
    }
    return served
  }

  async #drop(sessionId: string): Promise<void> {
    const served = this.#served.get(sessionId)
    if (!served) return
    this.#served.delete(sessionId)
    const { conversation, fibers } = served
    // Otherwise the cancelled summary would count as a failed one, and a checkpoint without notes would be written.
    const abandoned = [...conversation.waiting.keys()].map((ticket) => conversation.send({ kind: 'abandon', ticket }))
    await Promise.allSettled([...abandoned, conversation.close(), ...fibers.map(async (fiber) => fiber.dispose())])
  }

  #isActing(agent: Agent): boolean {
    return !this.#ceded.has(agent) && (this.#served.get(agent.session.id)?.conversation.acting ?? false)
  }

  #hold(agent: Agent): void {
    // With engine: false, another engine is what the user asked for.
    const isWanted = this.#settings().engine === false
    const { isSilenced, module } = this.takeover.hold(agent)
    const rival = packageOf(module)
    if (rival && !isWanted) this.#nameRival(rival)
    if (!isSilenced && !isWanted) this.#cede(agent)
  }

  #cede(agent: Agent): void {
    this.#ceded.add(agent)
    this.#tell(CEDED)
  }

  #nameRival(name: string): void {
    this.conflict({ kind: 'rival', name, profile: profileName(this.ctx) })
  }

  /** Another plugin is in the way. The user is told in the log, and in every conversation's status. */
  conflict(message: HostMessage): void {
    this.#conflicts.set(this.core.describe(message), message)
    this.#tell(message)
  }

  check(settings: unknown): SettingError[] {
    return JSON.parse(this.core.addon.checkSettings(JSON.stringify(settings))) as SettingError[]
  }

  #environment(agent: Agent): Environment {
    const { ctx, core, store, warn } = this
    return {
      ctx,
      core,
      store,
      warn,
      configuration: () => this.#configuration(agent),
      onStored: (from) => this.#onStored(from),
    }
  }

  #configuration(agent: Agent): Input & { kind: 'configure' } {
    for (const trouble of this.store.troubles.values()) this.#tell(trouble)
    const warnings = [...this.#conflicts.values(), ...this.store.troubles.values()]
    if (this.#ceded.has(agent)) warnings.unshift(CEDED)
    return { kind: 'configure', settings: this.#settings(), warnings }
  }

  #tell(message: HostMessage): void {
    this.warn(this.core.describe(message))
  }

  readonly warn = (text: string): void => {
    if (!this.#told.has(text)) tell(text)
    this.#told.add(text)
  }

  #onStored(from: Conversation): void {
    for (const { conversation } of this.#served.values()) {
      if (conversation !== from && conversation.root !== null && conversation.root === from.root) conversation.refresh()
    }
  }
}
