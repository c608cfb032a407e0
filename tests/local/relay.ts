// Stands between DSH and llama-server. The server reads every prompt, and its timing, usage and errors pass through.
// Only the words of the answer are replaced, since the model can neither call a tool nor write notes.
import { once } from 'node:events'
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { text as readText } from 'node:stream/consumers'
import { chatWire } from '../support/provider/chat-wire.ts'
import { asksForNotes } from '../support/provider/provider.ts'
import { notes } from '../support/provider/replies.ts'
import type { Prompt, Reply, Usage } from '../support/provider/types.ts'

const CALL_TOKENS = 24
/** The model says this and nothing else, so that the server never has to parse its nonsense. */
const ONLY_WORD = ' the'

export interface Exchange {
  kind: 'step' | 'summary'
  prompt: Prompt
  /** The exchanges of the other kind that were open at some time with this one. */
  beside: Exchange[]
  isOpen: boolean
  /** As the server reported it. */
  usage?: Usage
  error?: string
}

interface Chunk {
  error?: object
  choices?: { delta: { content?: string | null; tool_calls?: object[] }; finish_reason: string | null }[]
  usage?: { prompt_tokens: number; completion_tokens: number; prompt_tokens_details?: { cached_tokens: number } }
}

export class Relay {
  readonly exchanges: Exchange[] = []
  /** The answers to steps. One is used up only when the server has produced it whole. */
  steps: Reply[] = []
  /** Runs when the server has begun to answer, before DSH hears of it. */
  onAnswer: (exchange: Exchange) => Promise<void> = async () => {}

  readonly #upstream: string
  readonly #server = createServer((incoming, response) => {
    this.#serve(incoming, response).catch((error: Error) => response.destroy(error))
  })

  constructor(upstream: string) {
    this.#upstream = upstream
  }

  /** Returns its address. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  close(): void {
    this.#server.close()
    this.#server.closeAllConnections()
  }

  #open(prompt: Prompt): Exchange {
    const kind = asksForNotes(prompt) ? 'summary' : 'step'
    const beside = this.exchanges.filter((other) => other.isOpen && other.kind !== kind)
    const exchange: Exchange = { kind, prompt, beside, isOpen: true }
    for (const other of beside) other.beside.push(exchange)
    this.exchanges.push(exchange)
    return exchange
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await readText(incoming)
    const exchange = this.#open(chatWire.decode(body))
    const hangUp = new AbortController()
    response.on('close', () => {
      exchange.isOpen = false
      hangUp.abort()
    })

    const isStep = exchange.kind === 'step'
    const { text = '', calls = [] }: Reply = isStep ? (this.steps[0] ?? {}) : { text: notes()(exchange.prompt) }
    const words = text.split(/(?<=\s)/)
    const needed = words.length + calls.length * CALL_TOKENS + 4
    const tokens = Math.min(needed, exchange.prompt.maxTokens)
    const forced = { max_tokens: tokens, max_completion_tokens: tokens, logit_bias: [[ONLY_WORD, 1000]] }
    const answer = await fetch(`${this.#upstream}/v1/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ ...JSON.parse(body), ...forced }),
      signal: hangUp.signal,
    })
    const head = { 'content-type': answer.headers.get('content-type') ?? 'text/plain' }
    if (!answer.ok) {
      exchange.error = await answer.text()
      return void response.writeHead(answer.status, head).end(exchange.error)
    }

    let hasBegun = false
    for await (const line of createInterface({ input: Readable.fromWeb(answer.body!) })) {
      if (!line.startsWith('data: {')) continue
      if (!hasBegun) {
        hasBegun = true
        await this.onAnswer(exchange)
        response.writeHead(answer.status, head)
      }
      const chunk: Chunk = JSON.parse(line.slice('data: '.length))
      const [choice] = chunk.choices ?? []
      if (choice?.delta.content) choice.delta.content = words.shift() ?? ''
      if (choice?.finish_reason && tokens === needed) {
        choice.finish_reason = calls.length ? 'tool_calls' : 'stop'
        choice.delta.content = words.join('')
        choice.delta.tool_calls = calls.map(({ name, args }, index) => ({
          index,
          id: `call_${this.exchanges.indexOf(exchange)}_${index}`,
          type: 'function',
          function: { name, arguments: JSON.stringify(args) },
        }))
        if (isStep) this.steps.shift()
      }
      if (chunk.error) exchange.error = JSON.stringify(chunk.error)
      if (chunk.usage) {
        const hit = chunk.usage.prompt_tokens_details?.cached_tokens ?? 0
        exchange.usage = { hit, miss: chunk.usage.prompt_tokens - hit, output: chunk.usage.completion_tokens }
      }
      response.write(`data: ${JSON.stringify(chunk)}\n\n`)
    }
    exchange.isOpen = false
    response.end('data: [DONE]\n\n')
  }
}
