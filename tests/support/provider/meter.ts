// Token counts and DeepSeek's prefix cache.
import { hash } from 'node:crypto'
import type { Message, Prompt, Usage } from './types.ts'

// DSH ignores reported usage below its own estimate, which adds 4 tokens for each block and each message.
const BLOCK_TOKENS = 4
const MESSAGE_TOKENS = 8
const IMAGE_TOKENS = 400

/** Four ASCII characters to a token, and one token for any other UTF-16 unit. */
export function countTokens(text: string): number {
  const wide = text.replace(/\p{ASCII}+/gu, '').length
  return wide + Math.ceil((text.length - wide) / 4)
}

/** The price of `usage` in uncached input tokens, at DeepSeek Flash's ratios. */
export function cost({ hit, miss, output }: Usage): number {
  return Math.round(hit / 50 + miss + output * 4)
}

/** A run of messages from the start of a request. Requests that begin alike share these objects. */
export interface Prefix<Last = unknown> {
  last: Last
  tokens: number
  seen: boolean
  cached: boolean
  longer: Map<string, Prefix<Message>>
}

export interface Reading {
  /** The same prompt, built from objects shared with earlier ones, so that keeping every request is cheap. */
  prompt: Prompt
  tokens: number
  hit: number
  prefixes: Prefix[]
}

type Head = Pick<Prompt, 'model' | 'effort' | 'system' | 'tools'>

function intern<Last>(known: Map<string, Prefix<Last>>, last: Last, count: () => number): Prefix<Last> {
  const key = hash('sha1', JSON.stringify(last))
  const prefix = known.get(key) ?? { last, tokens: count(), seen: false, cached: false, longer: new Map() }
  known.set(key, prefix)
  return prefix
}

/** A hit needs a whole earlier request, with or without its answer, or a prefix that two earlier requests shared. */
export class Meter {
  readonly #heads = new Map<string, Prefix<Head>>()
  readonly #count: (text: string) => number

  constructor(count: (text: string) => number) {
    this.#count = count
  }

  read({ model, effort, system, tools, maxTokens, messages }: Prompt): Reading {
    const headTokens = (): number => this.#count(system) + this.#count(JSON.stringify(tools)) + MESSAGE_TOKENS
    const head = intern(this.#heads, { model, effort, system, tools }, headTokens)
    let end: Prefix = head
    const rest = messages.map((message) => {
      const longer = this.#extend(end, message)
      end = longer
      return longer
    })
    const prefixes = [head, ...rest]
    return {
      prompt: { ...head.last, maxTokens, messages: rest.map((prefix) => prefix.last) },
      tokens: end.tokens,
      hit: prefixes.findLast((prefix) => prefix.cached)?.tokens ?? 0,
      prefixes,
    }
  }

  /** Caches a request that was served, and returns the tokens of its answer. */
  store({ prefixes }: Reading, answer: Message): number {
    const whole = prefixes.at(-1)!
    const answered = this.#extend(whole, answer)
    const shared = prefixes.findLast((prefix) => prefix.seen)
    for (const prefix of [whole, answered, shared ?? whole]) prefix.cached = true
    for (const prefix of prefixes) prefix.seen = true
    return answered.tokens - whole.tokens
  }

  #extend(prefix: Prefix, message: Message): Prefix<Message> {
    return intern(prefix.longer, message, () => {
      const blocks = [
        message.reasoning,
        message.text,
        ...message.calls.flatMap((call) => [call.name, call.args]),
      ].filter(Boolean)
      const text = blocks.reduce((sum, block) => sum + this.#count(block) + BLOCK_TOKENS, 0)
      return prefix.tokens + MESSAGE_TOKENS + text + message.images.length * IMAGE_TOKENS
    })
  }
}
