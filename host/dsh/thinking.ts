// Takes thinking out of the messages of one request. The log keeps it.

import type { Block, RequestMessage } from './types.ts'

const isThinking = (block: Block): boolean => block.type === 'reasoning'

/** The messages without the thinking of those with these ids, if they have any. */
export function withoutThinking(messages: RequestMessage[], ids: string[]): RequestMessage[] | undefined {
  const stale = new Set(ids)
  const isStale = ({ id, content }: RequestMessage): boolean =>
    id !== undefined && stale.has(id) && content.some(isThinking)
  if (stale.size === 0 || !messages.some(isStale)) return undefined
  return messages.flatMap((message) => (isStale(message) ? stripped(message) : [message]))
}

/** Nothing is left of a reply that only thought. */
function stripped(message: RequestMessage): RequestMessage[] {
  const content = message.content.filter((block) => !isThinking(block))
  if (content.length === 0) return []
  const { source } = message
  if (!source?.replayState?.blocks) return [{ ...message, content }]
  // The adapter keeps each block's signature in a list that must match the content.
  const blocks = source.replayState.blocks.filter((block) => !isThinking(block))
  return [{ ...message, content, source: { ...source, replayState: { ...source.replayState, blocks } } }]
}
