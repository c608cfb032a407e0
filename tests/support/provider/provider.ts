// A model provider on loopback that answers from a script.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { type IncomingMessage, type ServerResponse, createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { chatWire } from './chat-wire.ts'
import { messagesWire } from './messages-wire.ts'
import { Meter, type Reading, countTokens } from './meter.ts'
import { notes, resolveAnswer } from './replies.ts'
import { type Limits, deepSeekOverflow, findFault } from './rules.ts'
import { sign, staleThinking } from './signatures.ts'
import { message, textOf } from './types.ts'
import type {
  Answer,
  Call,
  Completion,
  HttpError,
  ModelRequest,
  Prompt,
  Reply,
  ScriptedCall,
  Usage,
  Wire,
} from './types.ts'

const WIRES: Record<string, Wire> = { '/v1/messages': messagesWire, '/chat/completions': chatWire }
/** The harness has its pi-ai routes send this. */
export const PI_AI_HEADER = 'x-test-pi-ai'
const TITLE_PROMPT = /^Create a concise title/
/** The opening of Tideline's instruction in both languages, and of DSH's own. */
const SUMMARY_INSTRUCTION = /^[^]{0,200}(write handover notes|交接笔记|acting as a compaction engine)/

/** pi-ai sends no header that marks a summary, so there it is known by its last message. */
export function asksForNotes({ messages }: Prompt): boolean {
  const last = messages.at(-1)
  return last?.role === 'user' && SUMMARY_INSTRUCTION.test(last.text)
}

/** The answers to one kind of request: first the queue, then the fallback. */
export class Script {
  queued: Answer[] = []
  fallback: Answer
  /** Every request of this kind, refused ones included. */
  readonly requests: ModelRequest[] = []

  constructor(fallback: Answer) {
    this.fallback = fallback
  }

  queue(...answers: Answer[]): void {
    this.queued.push(...answers)
  }

  /** The latest request. Throws when there was none, so that a check for absent text cannot pass by accident. */
  get last(): ModelRequest {
    const request = this.requests.at(-1)
    if (!request) throw new Error('the provider has received no request of this kind')
    return request
  }
}

export class Provider {
  readonly steps = new Script('Done.')
  readonly summaries = new Script(notes())
  readonly others = new Script('Done.')
  /** Every request but those for a session title, in order of arrival. */
  readonly requests: ModelRequest[] = []
  readonly bill: Usage = { hit: 0, miss: 0, output: 0 }
  /** By model id. A model that is not listed has no limits. */
  readonly limits: Record<string, Limits> = {}
  /** The refusal of a request that does not fit. */
  overflow: HttpError | ((request: ModelRequest, window: number) => HttpError) = deepSeekOverflow
  /** The calls whose results are scripted, by call id. */
  readonly scriptedCalls = new Map<string, ScriptedCall>()
  /** What scripts threw, such as a failed assertion in an answer function. */
  readonly errors: unknown[] = []

  readonly #meter: Meter
  // Keeps call ids unique when a second provider continues a session.
  readonly #callPrefix = `call_${randomBytes(2).toString('hex')}`
  #calls = 0
  readonly #server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    this.#serve(incoming, response).catch((error: unknown) => {
      if (!incoming.complete) return // DSH hung up while sending
      this.errors.push(error)
      sendError(response, { status: 400, message: `The test's script failed: ${String(error)}` })
    })
  })

  constructor(count: (text: string) => number = countTokens) {
    this.#meter = new Meter(count)
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  get overflows(): ModelRequest[] {
    return this.requests.filter((request) => request.refused === 'overflow')
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
  }

  close(): void {
    this.#server.close()
    this.#server.closeAllConnections()
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const arrivedAt = performance.now()
    const body = await readText(incoming)
    const wire = WIRES[incoming.url?.split('?')[0] ?? '']
    // Without a Files API, DSH sends images inline.
    if (!wire) return sendError(response, { status: 404, message: 'Not found' })

    const reading = this.#meter.read(wire.decode(body))
    const request = describe(reading, incoming, arrivedAt)
    if (request.kind === 'other' && TITLE_PROMPT.test(request.system)) {
      const usage = { hit: 0, miss: request.tokens, output: 2 }
      return stream(
        response,
        wire,
        { reasoning: '', textPieces: ['Scripted session'], calls: [], finish: 'stop', usage },
        {},
      )
    }

    const script = { step: this.steps, summary: this.summaries, other: this.others }[request.kind]
    this.requests.push(request)
    script.requests.push(request)
    response.on('close', () => (request.aborted = !response.writableEnded))

    const refusal = this.#refuse(body, request)
    const reply = refusal ? { error: refusal } : await resolveAnswer(script.queued.shift() ?? script.fallback, request)
    if (reply.error) sendError(response, reply.error)
    else await stream(response, wire, this.#complete(reading, reply), reply)
    request.answeredAt = performance.now()
  }

  #refuse(body: string, request: ModelRequest): HttpError | undefined {
    const limits: Limits = this.limits[request.model] ?? { window: Infinity, maxOutput: Infinity }
    const fault = findFault(body, request, limits)
    if (fault) {
      request.refused = 'invalid'
      return { status: 400, message: fault }
    }
    const stale = limits.bindsThinking && staleThinking(request)
    if (stale) {
      request.refused = 'stale-thinking'
      return { status: 400, message: stale }
    }
    if (request.tokens + request.maxTokens <= limits.window) return undefined
    request.refused = 'overflow'
    return typeof this.overflow === 'function' ? this.overflow(request, limits.window) : this.overflow
  }

  #complete(reading: Reading, reply: Reply): Completion {
    const { text = '', reasoning = '' } = reply
    const calls = (reply.calls ?? []).map((scripted) => this.#issue(scripted))
    const isSigned = reasoning !== '' && this.limits[reading.prompt.model]?.bindsThinking
    const signature = isSigned ? sign(reading.prompt, reasoning) : undefined
    const output = this.#meter.store(reading, message('assistant', { text, reasoning, calls, signature }))
    const usage = { hit: reading.hit, miss: reading.tokens - reading.hit, output }
    for (const key of ['hit', 'miss', 'output'] as const) this.bill[key] += usage[key]
    return {
      reasoning,
      signature,
      textPieces: (reply.trickleMs || reply.pace ? text.split(/(?<=\s)/) : [text]).filter(Boolean),
      calls,
      finish: reply.finish ?? (calls.length ? 'tool-calls' : 'stop'),
      usage: { ...usage, ...reply.usage },
    }
  }

  #issue(scripted: ScriptedCall): Call {
    const id = `${this.#callPrefix}_${++this.#calls}`
    if (scripted.result !== undefined) this.scriptedCalls.set(id, scripted)
    return { id, name: scripted.name, args: JSON.stringify(scripted.args ?? {}) }
  }
}

function describe({ prompt, tokens, hit }: Reading, { headers }: IncomingMessage, arrivedAt: number): ModelRequest {
  const kindByTools = prompt.tools.length ? 'step' : 'other'
  const isSummary = headers['x-deepseek-harness-compact'] || (headers[PI_AI_HEADER] && asksForNotes(prompt))
  return {
    ...prompt,
    kind: isSummary ? 'summary' : kindByTools,
    sessionId: headers['x-deepseek-harness-session-id']?.toString(),
    tokens,
    hit,
    arrivedAt,
    get text() {
      return [prompt.system, ...prompt.messages.map(textOf)].join('\n')
    },
    get results() {
      return prompt.messages.filter(({ role }) => role === 'tool')
    },
  }
}

function sendError(response: ServerResponse, { status, message, code, body }: HttpError): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(body ?? JSON.stringify({ error: { type: 'invalid_request_error', message, code } }))
}

async function stream(
  response: ServerResponse,
  wire: Wire,
  completion: Completion,
  { trickleMs, pace, fault }: Reply,
): Promise<void> {
  const { content, ending } = wire.encode(completion)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for (const event of content) {
    if (response.destroyed) return
    response.write(event)
    if (trickleMs) await sleep(trickleMs, undefined, { ref: false })
    await pace?.()
  }
  if (fault === 'drop') response.socket?.end()
  else if (fault !== 'hang') response.end(ending.join(''))
}
