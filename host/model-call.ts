// Makes one model call for the core, and reports whatever came of it.

import { setTimeout as sleep } from 'node:timers/promises'
import * as llm from '@deepseek-ai/dsh-llm'
import { messageAt, pluginMessage, textOf } from './dsh/log.ts'
import { withoutThinking } from './dsh/thinking.ts'
import type { Context, HostFailure, Session, StreamOptions } from './dsh/types.ts'
import type { Answer } from './generated/Answer.ts'
import type { Ask } from './generated/Ask.ts'

/** The ids of the messages that we wrote for calls in flight. Unlike a request's identity, they survive its copying. */
const ownMessages = new Set<string>()

export function isOwnCall({ messages }: StreamOptions): boolean {
  return ownMessages.size > 0 && messages.some(({ id }) => id !== undefined && ownMessages.has(id))
}

export function toFailure({ code, status, message }: HostFailure): HostFailure {
  return { code: typeof code === 'string' ? code : undefined, status, message }
}

/** Never rejects. */
export async function callModel(ctx: Context, session: Session, ask: Ask, cancelled: AbortSignal): Promise<Answer> {
  const silence = new AbortController()
  const timer = setTimeout(() => silence.abort(), ask.patienceMs).unref()
  const signal = AbortSignal.any([cancelled, silence.signal])
  const assembler = new llm.BlockAssembler()
  const answer: Answer = { id: ask.id, text: '', calledTool: false, wasCut: false, timedOut: false }
  let instruction = ''
  try {
    const options = request(session, ask, signal)
    instruction = options.messages.at(-1)?.id ?? ''
    ownMessages.add(instruction)
    if (ask.delayMs > 0) await sleep(ask.delayMs, undefined, { signal })
    for await (const chunk of ctx.llm.stream(options)) {
      timer.refresh()
      assembler.push(chunk)
    }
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
    ownMessages.delete(instruction)
  }
  if (cancelled.aborted) answer.failure = { code: 'ABORTED', message: 'it was cancelled' }
  return { ...answer, timedOut: silence.signal.aborted, usage: assembler.usage }
}

function request(session: Session, ask: Ask, signal: AbortSignal): StreamOptions {
  const tools = session.requestHeader()?.tools
  const messages = ask.messages.flatMap((said) =>
    typeof said === 'string' ? pluginMessage(said) : (messageAt(session, said) ?? []),
  )
  return {
    ...ask.model,
    ...(ask.effort !== null && { reasoningEffort: ask.effort }),
    ...(ask.purpose === 'summary' && { purpose: 'compaction' }),
    // With a session id, DSH attaches the raw log. Only a call that goes where the conversation goes gets one.
    ...(ask.withTools && { sessionId: session.id, ...(tools && { tools }), toolHistory: session.toolHistory?.() }),
    maxTokens: ask.maxTokens,
    messages: withoutThinking(messages, ask.staleThinking) ?? messages,
    signal,
  }
}
