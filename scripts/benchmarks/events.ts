// A generated conversation as the events that DSH would log for it.
import { randomUUID } from 'node:crypto'
import type { Turn } from '../../tests/support/conversation/replay.ts'
import type { Reply, ScriptedCall } from '../../tests/support/provider/types.ts'

export const MODEL = { provider: 'deepseek-official', model: 'deepseek-flash' }

export interface Position {
  turn: number
  step: number
}

export type Call = ScriptedCall & { id: string }

/** `session.append` in DSH. */
export type Append = (
  type: string,
  data: object,
  options?: { surfaceOp: 'append'; sourceEventSeqs?: number[] },
) => { seq: number }

const SHOWN = { surfaceOp: 'append' } as const

export const textBlocks = (text = ''): object[] => [{ type: 'text', text }]

/** All that a turn adds to the history. */
export function textOf({ prompt, steps }: Turn): string {
  const parts = steps.flatMap(({ reasoning, text, calls = [] }) => [
    reasoning,
    text,
    ...calls.flatMap(({ args, result }) => [JSON.stringify(args), result]),
  ])
  return `${[prompt, ...parts].filter(Boolean).join('\n')}\n`
}

export function userMessage(text: string): object {
  return { role: 'user', id: randomUUID(), source: { kind: 'user' }, content: textBlocks(text) }
}

export function logPrompt(append: Append, message: object): void {
  append('user/message', message, SHOWN)
}

/** Returns the reply's calls, with their ids. */
export function logReply(append: Append, at: Position, { reasoning, text, calls = [] }: Reply, usage?: object): Call[] {
  const issued = calls.map((call, index) => ({ ...call, id: `call_${at.turn}_${at.step}_${index}` }))
  const content = [
    ...(reasoning ? [{ type: 'reasoning', text: reasoning }] : []),
    ...(text ? textBlocks(text) : []),
    ...issued.map(({ id, name, args }) => ({ type: 'tool-call', id, name, arguments: JSON.stringify(args) })),
  ]
  const message = { role: 'assistant', id: randomUUID(), source: { kind: 'model', ...MODEL }, content }
  append('assistant/message', { ...at, message, ...(usage && { usage }), stream: [] }, SHOWN)
  return issued
}

export function logResult(append: Append, at: Position, { id: callId, name, args, result }: Call): void {
  const call = append('tool/call', { ...at, callId, name, arguments: JSON.stringify(args) })
  const message = {
    role: 'tool',
    id: randomUUID(),
    source: { kind: 'tool', callId },
    toolCallId: callId,
    content: textBlocks(result),
    isError: false,
  }
  append('tool/result', { ...at, message }, { ...SHOWN, sourceEventSeqs: [call.seq] })
}
