// Makes one model call for the core, and reports whatever came of it.

import { setTimeout as sleep } from 'node:timers/promises'
import * as llm from '@deepseek-ai/dsh-llm'
import { messageAt, pluginMessage, textOf } from './dsh/log.ts'
import type { Context, HostFailure, Session, StreamOptions } from './dsh/types.ts'
import type { Answer } from './generated/Answer.ts'
import type { Ask } from './generated/Ask.ts'
import type { Failure } from './generated/Failure.ts'

/** Requests that we made or have already filtered, so that our own `llm/stream` listener lets them pass. */
export const ownRequests = new WeakSet<StreamOptions>()

export function toFailure({ code, status, message }: HostFailure): Failure {
  return { code: code ?? null, status: status ?? null, message }
}

/** Never rejects. */
export async function callModel(ctx: Context, session: Session, ask: Ask, cancelled: AbortSignal): Promise<Answer> {
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), ask.deadlineMs).unref()
  const signal = AbortSignal.any([cancelled, deadline.signal])
  const assembler = new llm.BlockAssembler()
  const answer: Answer = { id: ask.id, text: '', calledTool: false, wasCut: false, timedOut: false }
  try {
    const options = request(session, ask, signal)
    if (ask.delayMs > 0) await sleep(ask.delayMs, undefined, { signal })
    for await (const chunk of ctx.llm.stream(options)) assembler.push(chunk)
    const { finish } = assembler
    const blocks = assembler.blocks()
    answer.text = textOf(blocks.filter((block) => block.type === 'text'))
    answer.calledTool = finish.kind === 'tool-calls' || blocks.some((block) => block.type === 'tool-call')
    answer.wasCut = finish.kind === 'max-tokens'
    answer.failure = finish.failure && toFailure(finish.failure)
  } catch (error) {
    answer.failure = toFailure({ ...(error as HostFailure), message: String(error) })
  } finally {
    clearTimeout(timer)
  }
  if (cancelled.aborted) answer.failure = toFailure({ code: 'ABORTED', message: 'it was cancelled' })
  answer.timedOut = deadline.signal.aborted
  if (assembler.usage) {
    const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = assembler.usage
    answer.usage = { hit: cacheReadTokens, miss: inputTokens + cacheWriteTokens, output: outputTokens }
  }
  return answer
}

function request(session: Session, ask: Ask, signal: AbortSignal): StreamOptions {
  const tools = session.requestHeader()?.tools
  const options: StreamOptions = {
    ...ask.model,
    ...(ask.effort !== null && { reasoningEffort: ask.effort }),
    ...(ask.isSummary && { purpose: 'compaction' }),
    // With a session id, DSH attaches the raw log. Only a call that goes where the conversation goes gets one.
    ...(ask.withTools && { sessionId: session.id, ...(tools && { tools }), toolHistory: session.toolHistory?.() }),
    maxTokens: ask.maxTokens,
    messages: ask.messages.flatMap((said) =>
      typeof said === 'string' ? pluginMessage(said) : (messageAt(session, said) ?? []),
    ),
    signal,
  }
  ownRequests.add(options)
  return options
}
