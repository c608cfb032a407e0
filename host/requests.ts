// The agent loop's hooks for one agent: before a step, before its request, around its stream, and after a refusal.

import type { Conversation } from './conversation.ts'
import { pluginMessage, textOf } from './dsh/log.ts'
import type { CallConfig, Chunk, Context, HostFailure, Message, StreamOptions } from './dsh/types.ts'
import { Uncut } from './dsh/uncut.ts'
import type { Failure } from './generated/Failure.ts'
import type { Output } from './generated/Output.ts'
import type { Route } from './generated/Route.ts'
import { ownRequests, toFailure } from './model-call.ts'

export class Requests {
  readonly uncut = new Uncut()
  readonly #conversation: Conversation
  #route: Route | undefined
  #incoming: string[] = []
  #verdict: Output | undefined
  /** DSH carries a request's output cap into the next, so ours must be taken out again. */
  #capped: { to: number; from: number | undefined } | undefined

  constructor(conversation: Conversation) {
    this.#conversation = conversation
  }

  /** Returns the messages to add to the step. */
  async beforeStep(claimed: Message[], signal: AbortSignal): Promise<Message[]> {
    const conversation = this.#conversation
    this.#incoming = claimed.map((message) => textOf(message.content))
    conversation.uncut = await this.uncut.take(conversation.agent.session)
    try {
      const { effects } = await this.#step(await conversation.route(), signal)
      return effects.flatMap((effect) => (effect.kind === 'add' ? pluginMessage(effect.text, effect.stamp) : []))
    } finally {
      conversation.uncut = new Map()
    }
  }

  async #step(route: Route, signal: AbortSignal): Promise<Output> {
    const uncut = [...this.#conversation.uncut.keys()].map((callId) => ({ callId }))
    this.#route = route
    this.#verdict = await this.#conversation.boundary({ kind: 'step', incoming: this.#incoming, uncut }, route, signal)
    return this.#verdict
  }

  /** Only here is the model certain. If it is not the one expected, the step is measured again. */
  async beforeRequest(proposed: CallConfig, signal: AbortSignal): Promise<CallConfig> {
    const conversation = this.#conversation
    const { maxTokens, ...uncapped } = proposed
    const declared = this.#capped && maxTokens === this.#capped.to ? this.#capped.from : maxTokens
    const config: CallConfig = { ...uncapped, ...(declared !== undefined && { maxTokens: declared }) }
    const isExpected =
      JSON.stringify(config) === JSON.stringify(conversation.lastSent) && config.model === this.#route?.model.model
    conversation.lastSent = config
    if (!isExpected) {
      const route = await conversation.route(config)
      if (JSON.stringify(route) !== JSON.stringify(this.#route)) await this.#step(route, signal)
    }
    this.#incoming = []
    const cap = this.#verdict?.outputCap ?? undefined
    this.#capped = cap === undefined ? undefined : { to: cap, from: declared }
    return cap === undefined ? config : { ...config, maxTokens: cap }
  }

  /** Returns whether to send the request again. */
  async afterRefusal(failure: HostFailure, signal: AbortSignal): Promise<boolean> {
    const route = this.#route ?? (await this.#conversation.route())
    const output = await this.#conversation.boundary({ kind: 'refused', failure: toFailure(failure) }, route, signal)
    const retries = output.effects.some((effect) => effect.kind === 'retry')
    if (retries) this.#verdict = { ...output, outputCap: output.outputCap ?? this.#verdict?.outputCap ?? null }
    return retries
  }

  /** A step's stream, turned into a failure where the core sees an overflow that the provider would not report. */
  async *step(next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    const refusal = this.#verdict?.effects.splice(0).find((effect) => effect.kind === 'refuse')
    if (refusal) return yield failed(refusal.failure)
    let outputTokens: number | undefined
    for await (const chunk of next()) {
      outputTokens = chunk.usage?.outputTokens ?? outputTokens
      if (chunk.reason?.kind === 'max-tokens' && outputTokens !== undefined) {
        const output = await this.#conversation.send({ kind: 'stoppedForLength', outputTokens }).catch(() => undefined)
        if (output?.reply?.kind === 'refusal') return yield failed(output.reply.failure)
      }
      yield chunk
    }
  }

  /** Another engine's summary request, without the excluded turns. */
  async *foreignSummary(ctx: Context, options: StreamOptions, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    const ids = options.messages.map((message) => ('id' in message ? String(message.id) : ''))
    const output = await this.#conversation.send({ kind: 'foreignSummary', ids }).catch(() => undefined)
    if (output?.reply?.kind !== 'messages') return yield* next()
    const messages = output.reply.messages.flatMap((said) =>
      typeof said === 'string' ? pluginMessage(said) : (options.messages[said] ?? []),
    )
    const filtered = { ...options, messages }
    ownRequests.add(filtered)
    yield* ctx.llm.stream(filtered)
  }
}

function failed({ code, message }: Failure): Chunk {
  return { type: 'finish', reason: { kind: 'error', failure: { code: code ?? 'UNKNOWN', message } } }
}
