// The Anthropic-style Messages format of DSH 0.2, and of pi-ai's `anthropic-messages`.
import { type Message, type Wire, message } from './types.ts'

type Block =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string; signature?: string }
  | { type: 'image'; source: { data: string } }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: Content; is_error?: boolean }
  | { type: 'tool_addition' | 'tool_removal'; tool: { name: string } }

type Content = string | Block[]

interface Body {
  model: string
  max_tokens: number
  output_config?: { effort: string }
  system?: Content
  tools?: { name: string; description: string; input_schema: unknown }[]
  messages: { role: 'system' | 'user' | 'assistant'; content: Content }[]
}

const STOP_REASONS = { stop: 'end_turn', 'tool-calls': 'tool_use', length: 'max_tokens' }

const blocksOf = (content: Content): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content

function join(role: Message['role'], content: Content): Message {
  const joined = message(role)
  for (const block of blocksOf(content)) {
    if (block.type === 'thinking' && block.signature) joined.signature = block.signature
    if (block.type === 'text') joined.text += block.text
    else if (block.type === 'thinking') joined.reasoning += block.thinking
    else if (block.type === 'image') joined.images.push(block.source.data)
    else if (block.type === 'tool_use')
      joined.calls.push({ id: block.id, name: block.name, args: JSON.stringify(block.input) })
    else joined.text += JSON.stringify(block)
  }
  return joined
}

function splitUserMessage(blocks: Block[]): Message[] {
  const messages: Message[] = []
  for (const block of blocks) {
    const previous = messages.at(-1)
    if (block.type === 'tool_result') {
      messages.push({ ...join('tool', block.content), callId: block.tool_use_id, isError: block.is_error ?? false })
    } else if (block.type === 'image' && previous) {
      previous.images.push(block.source.data)
    } else {
      messages.push(join('user', [block]))
    }
  }
  return messages
}

const event = (type: string, fields: object = {}): string =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`

export const messagesWire: Wire = {
  decode(json) {
    const body: Body = JSON.parse(json)
    return {
      model: body.model,
      effort: body.output_config?.effort ?? 'off',
      maxTokens: body.max_tokens,
      system: join('system', body.system ?? '').text,
      tools: (body.tools ?? []).map(({ name, description, input_schema }) => ({
        name,
        description,
        parameters: input_schema,
      })),
      messages: body.messages.flatMap(({ role, content }) =>
        role === 'user' ? splitUserMessage(blocksOf(content)) : join(role, content),
      ),
    }
  },

  encode({ reasoning, signature, textPieces, calls, finish, usage: { hit, miss, output } }) {
    const usage = { input_tokens: miss, cache_read_input_tokens: hit, output_tokens: output }
    const content = [event('message_start', { message: { usage } })]
    let index = 0
    const addBlock = (start: Block, deltas: object[]): void => {
      content.push(event('content_block_start', { index, content_block: start }))
      for (const delta of deltas) content.push(event('content_block_delta', { index, delta }))
      content.push(event('content_block_stop', { index: index++ }))
    }
    if (reasoning)
      addBlock({ type: 'thinking', thinking: '' }, [
        { type: 'thinking_delta', thinking: reasoning },
        ...(signature ? [{ type: 'signature_delta', signature }] : []),
      ])
    if (textPieces.length)
      addBlock(
        { type: 'text', text: '' },
        textPieces.map((text) => ({ type: 'text_delta', text })),
      )
    for (const { id, name, args } of calls) {
      addBlock({ type: 'tool_use', id, name, input: {} }, [{ type: 'input_json_delta', partial_json: args }])
    }
    return {
      content,
      ending: [event('message_delta', { delta: { stop_reason: STOP_REASONS[finish] }, usage }), event('message_stop')],
    }
  },
}
