// Silences the engine that a preset mounts, for the conversations that Tideline compacts.

import type { Agent, Context } from './types.ts'

/** Stock calls these on itself at event time. The second guards a model switch, in later releases only. */
const AUTOMATIC = ['compactIfNeeded', 'compactPressure'] as const

type Method = (agent: Agent, ...rest: unknown[]) => Promise<unknown>

interface HostEngine extends Partial<Record<(typeof AUTOMATIC)[number], Method>> {
  compactNow?(agent: Agent, signal: AbortSignal, commandId?: string): Promise<{ summarySeq: number } | null>
}

export class Takeover {
  readonly #ctx: Context
  readonly #isActing: (agent: Agent) => boolean
  readonly #undo = new Map<HostEngine, (() => void)[]>()

  constructor(ctx: Context, isActing: (agent: Agent) => boolean) {
    this.#ctx = ctx
    this.#isActing = isActing
  }

  engineOf(agent: Agent): HostEngine | undefined {
    return this.#ctx.get('agentPresets')?.serviceFor(agent, 'compaction') ?? this.#ctx.get('compaction')
  }

  /** False if the agent has an engine that cannot be silenced. Two engines must never both act. */
  hold(agent: Agent): boolean {
    const service = this.engineOf(agent)
    if (!service) return true
    const engine = (Reflect.get(service, Symbol.for('cordis.original')) ?? service) as HostEngine
    if (typeof engine.compactIfNeeded !== 'function' || !Object.isExtensible(engine)) return false
    if (!this.#undo.has(engine)) this.#undo.set(engine, AUTOMATIC.flatMap((name) => this.#silence(engine, name)))
    return true
  }

  #silence(engine: HostEngine, name: (typeof AUTOMATIC)[number]): (() => void)[] {
    const original = engine[name]
    if (typeof original !== 'function') return []
    const wasOwn = Object.hasOwn(engine, name)
    const isActing = this.#isActing
    engine[name] = async function (this: unknown, agent, ...rest) {
      return isActing(agent) ? null : original.call(this, agent, ...rest)
    }
    return [() => (wasOwn ? (engine[name] = original) : Reflect.deleteProperty(engine, name))]
  }

  release(): void {
    for (const undo of [...this.#undo.values()].flat()) undo()
    this.#undo.clear()
  }
}
