// What a real provider refuses.
import type { HttpError, Message, ModelRequest } from './types.ts'

export interface Limits {
  /** Input plus `max_tokens` may not exceed this. */
  window: number
  /** The highest `max_tokens` accepted. */
  maxOutput: number
  /** Thinking is signed, and refused once anything before it has changed. */
  bindsThinking?: boolean
}

// JSON.stringify escapes a surrogate only when it stands alone.
const ESCAPED_SURROGATE = /(?<!\\)(?:\\\\)*\\ud[89a-f]/

function pairingFault(messages: Message[]): string | undefined {
  let open = new Set<string>()
  for (const { role, callId = '', calls } of messages) {
    if (role === 'tool') {
      if (!open.delete(callId)) return `The tool result ${callId} answers no preceding tool call.`
    } else if (open.size === 0) {
      open = new Set(calls.map((call) => call.id))
    } else {
      break
    }
  }
  return open.size ? `The tool calls ${[...open].join(', ')} are not followed by their results.` : undefined
}

/** Why the request is malformed, if it is. */
export function findFault(body: string, request: ModelRequest, { maxOutput }: Limits): string | undefined {
  if (body.includes('\\ud') && ESCAPED_SURROGATE.test(body))
    return 'Failed to parse the request body as JSON: lone surrogate in hex escape'
  if (request.maxTokens > maxOutput)
    return `Invalid max_tokens value, the valid range of max_tokens is [1, ${maxOutput}]`
  return pairingFault(request.messages)
}

/** DeepSeek's answer to a request that does not fit. */
export function deepSeekOverflow({ tokens, maxTokens }: ModelRequest, window: number): HttpError {
  const asked = `${tokens + maxTokens} tokens (${tokens} in the messages, ${maxTokens} in the completion)`
  return {
    status: 400,
    message: `This model's maximum context length is ${window} tokens. However, you requested ${asked}.`,
  }
}
