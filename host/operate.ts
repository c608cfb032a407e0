// Sees a command or a web request through to its outcome.

import { setImmediate as yieldToHost } from 'node:timers/promises'
import type { Conversation } from './conversation.ts'
import type { Input } from './generated/Input.ts'
import type { Outcome } from './generated/Outcome.ts'
import type { Services } from './services.ts'

type Request = Input & { kind: 'command' | 'operate' }

/** Never rejects. */
export async function operate(
  plugin: Services,
  conversation: Conversation,
  request: Request,
  signal: AbortSignal,
): Promise<Outcome> {
  const { ticket } = request
  const { promise: settled, resolve } = Promise.withResolvers<Outcome>()
  const abandon = (): void => void conversation.send({ kind: 'abandon', ticket }).catch(() => {})
  conversation.waiting.set(ticket, (outcome) => {
    conversation.waiting.delete(ticket)
    resolve(outcome)
  })
  try {
    if (conversation.fault !== undefined && request.kind === 'command' && request.name.endsWith('compact')) {
      return await delegate(plugin, conversation, request, signal)
    }
    const { reply } = await conversation.send(request, await conversation.route())
    if (reply?.kind === 'done') return reply.outcome
    if (reply?.kind !== 'pending') return await delegate(plugin, conversation, request, signal)
    if (signal.aborted) abandon()
    signal.addEventListener('abort', abandon)
    if (reply.needsBoundary) {
      await provideBoundaries(conversation, ticket, settled)
      await plugin.ctx.get('sessions')?.flush(conversation.agent.session)
    }
    return await settled
  } catch (error) {
    return { kind: 'error', text: error instanceof Error ? error.message : String(error) }
  } finally {
    signal.removeEventListener('abort', abandon)
    conversation.waiting.delete(ticket)
  }
}

/** A running turn has boundaries of its own. An idle agent is held still for one. */
async function provideBoundaries(conversation: Conversation, ticket: string, settled: Promise<Outcome>): Promise<void> {
  const { agent, waiting } = conversation
  while (waiting.has(ticket)) {
    await Promise.race([agent.whenIdle(), settled])
    if (!waiting.has(ticket)) return
    try {
      await agent.runMaintenance(async (signal) =>
        conversation.boundary({ kind: 'idle' }, await conversation.route(), signal),
      )
    } catch {
      // A turn started first, or the core failed and has settled the ticket.
      await yieldToHost()
    }
  }
}

async function delegate(
  plugin: Services,
  conversation: Conversation,
  request: Request,
  signal: AbortSignal,
): Promise<Outcome> {
  const engine = plugin.takeover.engineOf(conversation.agent)
  if (!engine?.compactNow) return { kind: 'error', text: plugin.core.describe({ kind: 'noEngine' }) }
  const result = await engine.compactNow(
    conversation.agent,
    signal,
    request.kind === 'command' ? request.ticket : undefined,
  )
  conversation.summarySeq = result?.summarySeq
  return {
    kind: 'text',
    text: plugin.core.describe({ kind: result ? 'compactedByOtherEngine' : 'nothingForOtherEngine' }),
  }
}
