// Thinking that is bound to what came before it, as on Anthropic's newer models.
//
// A signature has two halves. The first covers the system prompt, the tools, the earlier messages without their
// thinking, and the block's own text. The second names the block before it. So blocks may leave from the front, but
// an edit, a gap or a block that comes back is refused.
import { createHash } from 'node:crypto'
import type { Message, Prompt } from './types.ts'

const REFUSAL =
  'Invalid `signature` in `thinking` block. The block is bound to a different conversation. Remove the block, or set ' +
  '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'

function seal({ system, tools }: Prompt, earlier: Message[], reasoning: string): string {
  const hash = createHash('sha1').update(JSON.stringify([system, tools, reasoning]))
  for (const { role, text, calls, images, callId } of earlier)
    hash.update(JSON.stringify([role, text, calls, images, callId]))
  return hash.digest('hex')
}

/** The signature of the thinking that answers `prompt`. */
export function sign(prompt: Prompt, reasoning: string): string {
  const previous = prompt.messages.findLast((message) => message.signature)?.signature?.split('.')[0] ?? ''
  return `${seal(prompt, prompt.messages, reasoning)}.${previous}`
}

/** The refusal of the first thinking block that no longer fits its place, if there is one. */
export function staleThinking(prompt: Prompt): string | undefined {
  let previous: string | undefined
  for (const [index, { reasoning, signature }] of prompt.messages.entries()) {
    if (!reasoning && !signature) continue
    const [own, before] = signature?.split('.') ?? []
    if (own !== seal(prompt, prompt.messages.slice(0, index), reasoning) || (previous && previous !== before))
      return `messages.${index}.content.0: ${REFUSAL}`
    previous = own
  }
  return undefined
}
