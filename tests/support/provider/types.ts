// What the provider receives and answers, in one shape for both wire formats.

export interface Call {
  id: string
  name: string
  /** The arguments as JSON text. */
  args: string
}

/** One message. DSH 0.2 merges neighbouring user messages, so each of its text blocks counts as one. */
export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool'
  text: string
  reasoning: string
  calls: Call[]
  /** Base64 data. */
  images: string[]
  /** The call that a `tool` message answers. */
  callId?: string
  /** Only the Messages format has this. */
  isError?: boolean
  /** What the provider signed `reasoning` with. */
  signature?: string
}

export interface Tool {
  name: string
  description: string
  parameters: unknown
}

/** The part of a request that the model reads. */
export interface Prompt {
  model: string
  /** `off`, `low`, `high` or `max`. */
  effort: string
  maxTokens: number
  system: string
  tools: Tool[]
  messages: Message[]
}

export interface ModelRequest extends Prompt {
  /** A summary carries DSH's compaction header or, through pi-ai, asks for notes. Of the rest, a step offers tools. */
  kind: 'step' | 'summary' | 'other'
  /** pi-ai routes send none. */
  sessionId: string | undefined
  /** The system prompt and every message, joined. */
  readonly text: string
  /** The `tool` messages. */
  readonly results: Message[]
  tokens: number
  /** How many of the tokens were cached. */
  hit: number
  /** Readings of `performance.now()`. */
  arrivedAt: number
  answeredAt?: number
  /** Why the provider refused the request by its own rules. */
  refused?: 'overflow' | 'invalid' | 'stale-thinking'
  /** DSH hung up before the answer was complete. */
  aborted?: boolean
}

export interface Usage {
  hit: number
  miss: number
  output: number
}

export interface HttpError {
  status: number
  /** Sent as `error.message`, with `code` beside it. */
  message?: string
  code?: string
  /** Sent as it is, in place of the JSON error. */
  body?: string
}

export interface ScriptedCall {
  name: string
  args?: unknown
  /** With a result, DSH logs this text and does not run the tool. */
  result?: string
  error?: boolean
}

export type Finish = 'stop' | 'tool-calls' | 'length'

export interface Reply {
  text?: string
  reasoning?: string
  calls?: ScriptedCall[]
  finish?: Finish
  /** Reported in place of the true usage. The bill keeps the truth. */
  usage?: Partial<Usage>
  error?: HttpError
  /** After the content, `drop` cuts the connection and `hang` goes silent. */
  fault?: 'drop' | 'hang'
  /** Stream the text a word at a time, this far apart. */
  trickleMs?: number
  /** Stream the text a word at a time, and wait for this after each event. It can move DSH's clock. */
  pace?: () => Promise<unknown>
}

/** A string is a reply with only text. */
export type Answer = string | Reply | ((request: ModelRequest) => string | Reply | Promise<string | Reply>)

/** A reply, ready to be streamed. */
export interface Completion {
  reasoning: string
  signature?: string
  textPieces: string[]
  calls: Call[]
  finish: Finish
  usage: Usage
}

/** One wire format. `content` and `ending` are server-sent events. */
export interface Wire {
  decode(body: string): Prompt
  encode(completion: Completion): { content: string[]; ending: string[] }
}

export function message(role: Message['role'], fields: Partial<Message> = {}): Message {
  return { role, text: '', reasoning: '', calls: [], images: [], ...fields }
}

/** Everything that the model reads in a message. */
export function textOf({ reasoning, text, calls }: Message): string {
  return [reasoning, text, ...calls.map((call) => `${call.name} ${call.args}`)].filter(Boolean).join('\n')
}
