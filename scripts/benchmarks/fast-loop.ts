// Runs inside DSH in place of its agent loop: logs scripted steps in a real session and calls Tideline's listeners
// where the loop would, but builds and sends no request. What it times is therefore the plugin's alone.
import type { Turn } from '../../tests/support/conversation/replay.ts'
import type { Dsh } from '../../tests/support/dsh/control-plugin.ts'
import { countTokens } from '../../tests/support/provider/meter.ts'
import type { Reply } from '../../tests/support/provider/types.ts'
import { type Append, type Position, logPrompt, logReply, logResult, textBlocks, userMessage } from './events.ts'

export interface Played {
  /** The plugin's time in each step. */
  stepsMs: number[]
  folds: number
  checkpoints: number
}

type Listener = (...args: unknown[]) => Promise<Dsh>

export function listenerOf(ctx: Dsh, event: string): Listener {
  const hook = ctx.events._hooks[event]?.find((candidate: Dsh) => candidate.ctx.fiber.name === 'dsh-tideline')
  if (!hook) throw new Error(`Tideline does not listen to ${event}`)
  return hook.callback
}

/** Continues a session that has had a real turn, which leaves the system prompt and the request header in its log. */
export class FastLoop {
  readonly #ctx: Dsh
  readonly #agent: Dsh
  readonly #append: Append
  readonly #signal = new AbortController().signal
  readonly #tokens = new Map<number, number>()
  #turn: number
  /** The last request and its answer. */
  #cached: number[] = []
  #played: Played = { stepsMs: [], folds: 0, checkpoints: 0 }
  #spentMs = 0

  constructor(ctx: Dsh, agent: Dsh) {
    this.#ctx = ctx
    this.#agent = agent
    this.#append = (...args) => agent.session.append(...args)
    this.#turn = ctx.get('sessionProjections').stateOf(agent.session, 'turnBoundary').lastTurn
  }

  async play(turns: Turn[]): Promise<Played> {
    this.#played = { stepsMs: [], folds: 0, checkpoints: 0 }
    for (const { prompt, steps } of turns) {
      const turn = ++this.#turn
      this.#append('turn/start', { turn })
      for (const [index, reply] of steps.entries())
        await this.#step({ turn, step: index + 1 }, index ? [] : [userMessage(prompt)], reply)
      this.#append('turn/end', { turn, reason: { kind: 'completed' } })
    }
    return this.#played
  }

  async #step(at: Position, claimed: object[], reply: Reply): Promise<void> {
    const agent = this.#agent
    const { session } = agent
    const header = session.requestHeader()
    const context = { agent, ...at, signal: this.#signal }
    const logged = session.seq
    this.#spentMs = 0

    const { messages } = await this.#call('agent/pre-step', [{ ...context, messages: claimed }], {
      kind: 'enter',
      messages: claimed,
    })
    const wasRewritten = session.seq > logged
    if (wasRewritten) this.#countRewrites(session.snapshotEvents(logged))
    this.#append('step/start', at)
    for (const message of messages) logPrompt(this.#append, message)
    await this.#call('agent/request', [context], header.config)
    if (wasRewritten) this.#append('request/header', { header, reason: 'series' })

    const calls = logReply(this.#append, at, reply, this.#usage(reply))
    this.#cached = [...session.surface.nodes]
    for (const call of calls) {
      const execution = { agent, name: call.name, callId: call.id, arguments: call.args }
      await this.#call('tools/pre-execute', [execution], { kind: 'allow' })
      await this.#call('tools/post-execute', [execution, { content: textBlocks(call.result) }], { kind: 'accept' })
      logResult(this.#append, at, call)
    }
    this.#append('step/end', at)
    this.#played.stepsMs.push(this.#spentMs)
  }

  async #call(event: string, args: unknown[], decision: unknown): Promise<Dsh> {
    const listener = listenerOf(this.#ctx, event)
    const start = performance.now()
    const result = await listener(...args, () => Promise.resolve(decision))
    this.#spentMs += performance.now() - start
    return result
  }

  #countRewrites(events: Dsh[]): void {
    const parts = events.map(({ data }) => data.source?.tideline?.kind)
    if (parts.includes('checkpoint')) this.#played.checkpoints++
    else if (parts.includes('digest')) this.#played.folds++
  }

  /** What a provider with a prefix cache would report. */
  #usage({ reasoning, text, calls }: Reply): object {
    const { session } = this.#agent
    const usage = {
      inputTokens: 0,
      cacheReadTokens: this.#tokensOf(-1),
      outputTokens: countTokens(JSON.stringify([reasoning, text, calls?.map(({ args }) => args)])),
    }
    let isCached = true
    for (const [index, seq] of (session.surface.nodes as number[]).entries()) {
      isCached &&= this.#cached[index] === seq
      usage[isCached ? 'cacheReadTokens' : 'inputTokens'] += this.#tokensOf(seq)
    }
    return usage
  }

  /** Of a logged message or, for -1, of the tool schemas. */
  #tokensOf(seq: number): number {
    const { session } = this.#agent
    if (!this.#tokens.has(seq)) {
      const content =
        seq < 0 ? session.requestHeader().tools : session.deriveEventMessage(session.eventAt(seq))?.content
      this.#tokens.set(seq, countTokens(JSON.stringify(content ?? '')))
    }
    return this.#tokens.get(seq)!
  }
}
