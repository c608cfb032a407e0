// The OpenAI-style chat format of DSH 0.1.5, and of pi-ai's `openai-completions`.
import { type Message, type Tool, type Wire, message } from './types.ts'

type Part = { type: 'text'; text: string } | { type: 'image_url'; image_url: { url: string } }

interface ChatMessage {
  role: Message['role']
  content: string | Part[] | null
  reasoning_content?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
  tool_call_id?: string
}

interface Body {
  model: string
  max_tokens?: number
  max_completion_tokens?: number
  reasoning_effort?: string
  tools?: { function: Tool }[]
  messages: ChatMessage[]
}

const FINISH_REASONS = { stop: 'stop', 'tool-calls': 'tool_calls', length: 'length' }

function decodeMessage({ role, content, reasoning_content, tool_calls = [], tool_call_id }: ChatMessage): Message {
  const parts: Part[] = typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])
  return message(role, {
    text: parts.map((part) => (part.type === 'text' ? part.text : '')).join(''),
    images: parts.flatMap((part) => (part.type === 'image_url' ? part.image_url.url.replace(/^data:.*?,/, '') : [])),
    reasoning: reasoning_content ?? '',
    calls: tool_calls.map((call) => ({ id: call.id, name: call.function.name, args: call.function.arguments })),
    ...(tool_call_id && { callId: tool_call_id }),
  })
}

const event = (choice: object, usage?: object): string =>
  `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\n`

export const chatWire: Wire = {
  decode(json) {
    const body: Body = JSON.parse(json)
    const messages = body.messages.map(decodeMessage)
    const head = messages[0]?.role === 'system' ? messages.shift() : undefined
    return {
      model: body.model,
      effort: body.reasoning_effort ?? 'off',
      maxTokens: body.max_tokens ?? body.max_completion_tokens ?? 0,
      system: head?.text ?? '',
      tools: (body.tools ?? []).map((tool) => tool.function),
      messages,
    }
  },

  encode({ reasoning, textPieces, calls, finish, usage: { hit, miss, output } }) {
    const deltas = [
      { role: 'assistant', ...(reasoning && { reasoning_content: reasoning }) },
      ...textPieces.map((content) => ({ content })),
      ...calls.map(({ id, name, args }, index) => ({
        tool_calls: [{ index, id, type: 'function', function: { name, arguments: args } }],
      })),
    ]
    const usage = {
      prompt_tokens: hit + miss,
      prompt_cache_hit_tokens: hit,
      prompt_cache_miss_tokens: miss,
      completion_tokens: output,
    }
    return {
      content: deltas.map((delta) => event({ delta })),
      ending: [event({ delta: {}, finish_reason: FINISH_REASONS[finish] }, usage), 'data: [DONE]\n\n'],
    }
  },
}
