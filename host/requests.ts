// The agent loop's hooks for one agent: before a step, before its request, around its stream, and after a refusal.

import type { Conversation } from './conversation.ts'
import { pluginMessage, textOf } from './dsh/log.ts'
import { withoutThinking } from './dsh/thinking.ts'
import type { CallConfig, Chunk, Context, HostFailure, Message, StreamOptions } from './dsh/types.ts'
import { Uncut, type WholeResult } from './dsh/uncut.ts'
import type { Input } from './generated/Input.ts'
import type { Output } from './generated/Output.ts'
import type { RequestChanges } from './generated/RequestChanges.ts'
import type { Route } from './generated/Route.ts'
import { toFailure } from './model-call.ts'

export class Requests {
  readonly uncut = new Uncut()
  readonly #conversation: Conversation
  #route: Route | undefined
  #incoming: string[] = []
  #changes: RequestChanges | undefined
  #firstChunkMs: number | undefined
  /** DSH carries a request's output cap into the next, so ours must be taken out again. */
  #capped: { to: number; from: number | undefined } | undefined

  constructor(conversation: Conversation) {
    this.#conversation = conversation
  }

  /** Returns the messages to add to the step. */
  async beforeStep(claimed: Message[], signal: AbortSignal): Promise<Message[]> {
    const conversation = this.#conversation
    this.#incoming = claimed.map((message) => textOf(message.content))
    const whole = await this.uncut.take(conversation.agent.session)
    const { effects } = await this.#step(await conversation.route(), signal, whole)
    return effects.flatMap((effect) => (effect.kind === 'add' ? pluginMessage(effect.text, effect.stamp) : []))
  }

  async #step(route: Route, signal: AbortSignal, whole: WholeResult[] = []): Promise<Output> {
    const uncut = whole.map(({ callId, messageId }) => ({ callId, messageId }))
    const moment = { kind: 'step', incoming: this.#incoming, uncut, firstChunkMs: this.#takeWait() } as const
    this.#route = route
    const output = await this.#conversation.boundary(
      moment,
      route,
      signal,
      whole.map(({ bytes }) => bytes),
    )
    this.#changes = output.request
    return output
  }

  async afterTurn(): Promise<void> {
    await this.#conversation.send({ kind: 'turnEnded', firstChunkMs: this.#takeWait() })
  }

  #takeWait(): number | undefined {
    const wait = this.#firstChunkMs
    this.#firstChunkMs = undefined
    return wait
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
    const cap = this.#changes?.outputCap ?? undefined
    this.#capped = cap === undefined ? undefined : { to: cap, from: declared }
    return cap === undefined ? config : { ...config, maxTokens: cap }
  }

  /** Returns whether to send the request again. */
  async afterRefusal(failure: HostFailure, signal: AbortSignal): Promise<boolean> {
    const route = this.#route ?? (await this.#conversation.route())
    const output = await this.#conversation.boundary({ kind: 'refused', failure: toFailure(failure) }, route, signal)
    if (output.request.retry) this.#changes = output.request
    return output.request.retry
  }

  /** A step's stream, with the changes that the core has asked for. */
  async *step(ctx: Context, options: StreamOptions, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    const changes = this.#changes
    if (changes?.refusal) {
      this.#changes = { ...changes, refusal: null }
      return yield failed(changes.refusal)
    }
    const messages = withoutThinking(options.messages, changes?.staleThinking ?? [])
    const started = Date.now()
    let usage: unknown
    this.#firstChunkMs = undefined
    // A listener cannot change a request, so a changed one starts anew. It then has nothing left to change.
    for await (const chunk of messages ? ctx.llm.stream({ ...options, messages }) : next()) {
      this.#firstChunkMs ??= Math.max(0, Date.now() - started)
      usage = chunk.usage ?? usage
      const failure = chunk.reason && (await this.#review(chunk, usage))
      if (failure) return yield failed(failure)
      yield chunk
    }
  }

  /** The failure to end a stream with in place of this chunk, where the core knows better than the provider. */
  async #review({ reason }: Chunk, usage: unknown): Promise<HostFailure | undefined> {
    let input: Input
    if (reason?.kind === 'max-tokens') input = { kind: 'stoppedForLength', usage: usage ?? null }
    else if (reason?.kind === 'error' && reason.failure) input = { kind: 'failing', failure: toFailure(reason.failure) }
    else return undefined
    const output = await this.#conversation.send(input).catch(() => undefined)
    return output?.reply?.kind === 'refusal' ? output.reply.failure : undefined
  }

  /** Another engine's summary request, without the excluded turns. */
  async *foreignSummary(ctx: Context, options: StreamOptions, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    const ids = options.messages.map(({ id }) => id ?? '')
    const output = await this.#conversation.send({ kind: 'foreignSummary', ids }).catch(() => undefined)
    if (output?.reply?.kind !== 'messages') return yield* next()
    const messages = output.reply.messages.flatMap((said) =>
      typeof said === 'string' ? pluginMessage(said) : (options.messages[said] ?? []),
    )
    yield* ctx.llm.stream({ ...options, messages })
  }
}

function failed({ code = 'UNKNOWN', message }: HostFailure): Chunk {
  return { type: 'finish', reason: { kind: 'error', failure: { code, message } } }
}
