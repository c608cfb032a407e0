// Silences the engine that a preset mounts, for the conversations that Tideline compacts.

import type { Agent, Context } from './types.ts'

/** Stock calls these on itself at event time. The second guards a model switch, in later releases only. */
const AUTOMATIC = ['compactIfNeeded', 'compactPressure'] as const

type Name = (typeof AUTOMATIC)[number]
type Method = (agent: Agent, ...rest: unknown[]) => Promise<unknown>

interface HostEngine extends Partial<Record<Name, Method>> {
  ctx?: { fiber?: { entry?: { options: { name?: string } } } }
  compactNow?(agent: Agent, signal: AbortSignal, commandId?: string): Promise<{ summarySeq: number } | null>
}

export interface Hold {
  isSilenced: boolean
  /** The module that mounted the engine, where DSH knows it. */
  module?: string
}

export class Takeover {
  readonly #ctx: Context
  readonly #isActing: (agent: Agent) => boolean
  readonly #holds = new WeakMap<HostEngine, Hold>()
  readonly #undo: (() => unknown)[] = []

  constructor(ctx: Context, isActing: (agent: Agent) => boolean) {
    this.#ctx = ctx
    this.#isActing = isActing
  }

  engineOf(agent: Agent): HostEngine | undefined {
    return this.#ctx.get('agentPresets')?.serviceFor(agent, 'compaction') ?? this.#ctx.get('compaction')
  }

  hold(agent: Agent): Hold {
    const service = this.engineOf(agent)
    if (!service) return { isSilenced: true }
    const engine = (Reflect.get(service, Symbol.for('cordis.original')) ?? service) as HostEngine
    let hold = this.#holds.get(engine)
    if (!hold) {
      const methods = AUTOMATIC.filter((name) => typeof engine[name] === 'function')
      const isSilenced = methods.includes('compactIfNeeded') && methods.every((name) => this.#silence(engine, name))
      hold = { isSilenced, module: engine.ctx?.fiber?.entry?.options.name }
      this.#holds.set(engine, hold)
    }
    return hold
  }

  /** False if the engine does not let the method be replaced. */
  #silence(engine: HostEngine, name: Name): boolean {
    const original = engine[name]
    const wasOwn = Object.hasOwn(engine, name)
    const isActing = this.#isActing
    this.#undo.push(() => (wasOwn ? Reflect.set(engine, name, original) : Reflect.deleteProperty(engine, name)))
    return Reflect.set(engine, name, async function (this: unknown, agent: Agent, ...rest: unknown[]) {
      return isActing(agent) ? null : original?.call(this, agent, ...rest)
    })
  }

  release(): void {
    for (const undo of this.#undo.splice(0)) undo()
  }
}
