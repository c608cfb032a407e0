// Building blocks for scripts.
import type { Answer, ModelRequest, Prompt, Reply } from './types.ts'

/** A step that calls a tool. The tool really runs, unless `result` is given. */
export function call(name: string, args: unknown = {}, result?: string): Reply {
  return { calls: [{ name, args, result }] }
}

let emitted = 0

/** A step whose tool call returns `text`. The arguments differ each time, or DSH would warn of a loop. */
export function emit(text: string, { error = false } = {}): Reply {
  return { calls: [{ name: 'emit', args: { part: ++emitted }, result: text, error }] }
}

/** A step that calls `bash`. The command really runs, unless `result` is given. */
export function bash(command: string, result?: string): Reply {
  return call('bash', { command, description: 'Run a command' }, result)
}

export interface Held {
  (request: ModelRequest): Promise<string | Reply>
  /** Resolves when a request is waiting. */
  arrived: Promise<ModelRequest>
  release(): void
}

export async function resolveAnswer(answer: Answer, request: ModelRequest): Promise<Reply> {
  const reply = typeof answer === 'function' ? await answer(request) : answer
  return typeof reply === 'string' ? { text: reply } : reply
}

/** An answer that is sent only after `release()`. */
export function hold(answer: Answer): Held {
  const arrival = Promise.withResolvers<ModelRequest>()
  const gate = Promise.withResolvers<void>()
  const respond = async (request: ModelRequest): Promise<Reply> => {
    arrival.resolve(request)
    await gate.promise
    return resolveAnswer(answer, request)
  }
  return Object.assign(respond, { arrived: arrival.promise, release: () => gate.resolve() })
}

const NOTES = {
  en: [
    'The user is improving the service one module at a time, and each change is followed by a test run.',
    'Input is validated at the boundary, because the inner functions have several callers.',
    'The edits made so far are saved, and the latest run of the affected tests passed.',
    'The full suite has not been run since the last edit, so a regression elsewhere is still possible.',
    'The code that matters is under src/, with its tests under tests/.',
    'Continue with the latest request, then report what changed.',
  ],
  zh: [
    '用户正在逐个模块改进这个服务，每次修改之后都会运行测试。',
    '输入统一在入口处校验，因为内部函数有多个调用方。',
    '目前的修改都已保存，相关测试最近一次运行全部通过。',
    '最后一次修改之后还没有运行完整的测试，其他模块仍可能出现回归。',
    '关键代码在 src/ 目录下，对应的测试在 tests/ 目录下。',
    '继续处理用户最新的请求，然后汇报改动。',
  ],
}

/** A summarizer that writes sound notes under each heading of the instruction, with `extra` under the first. */
export function notes(extra = ''): (request: Prompt) => string {
  return ({ messages }) => {
    const instruction = messages.findLast((message) => message.role === 'user')?.text ?? ''
    const headings = instruction.match(/^#{1,6} .+/gm) ?? ['## Summary']
    const sentences = /\p{Script=Han}/u.test(headings.join()) ? NOTES.zh : NOTES.en
    const sections = headings.map((heading, index) => {
      const lines = [index === 0 ? extra : '', ...[index, index + 1].map((at) => sentences[at % sentences.length])]
      return [heading, ...lines.filter(Boolean).map((line) => `- ${line}`)].join('\n')
    })
    return sections.join('\n\n')
  }
}

/** A summarizer that repeats all the conversation it is shown, on one line. It leaks whatever reaches it. */
export function copyEverything(request: ModelRequest): string {
  const shown = request.messages.flatMap(({ reasoning, text, calls }) => [
    reasoning,
    text,
    ...calls.map(({ args }) => args),
  ])
  return notes(shown.join(' ').replace(/\s+/g, ' '))(request)
}

/** A summarizer that repeats each match of the global `pattern` that it is shown. It leaks, yet stays short. */
export function copyMatches(pattern: RegExp): (request: ModelRequest) => string {
  return (request) => {
    const found = [...new Set(request.text.match(pattern))]
    return notes(found.length ? `The conversation mentioned ${found.join(', ')}.` : '')(request)
  }
}
