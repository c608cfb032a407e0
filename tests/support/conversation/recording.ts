// Recorded conversations, one JSON object to a line:
//   {"role": "user", "text"}
//   {"role": "assistant", "reasoning", "text", "calls": [{"name", "args", "result", "error"}]}
//   {"role": "command", "text"}
// A call without a result runs the real tool.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import type { Reply, ScriptedCall } from '../provider/types.ts'
import type { Conversation } from './replay.ts'

interface Line {
  role: string
  text?: string | null
  reasoning?: string | null
  calls?: { name: string; args?: unknown; result?: string | null; error?: boolean }[] | null
}

function toStep({ text, reasoning, calls }: Line): Reply {
  const scripted = (calls ?? []).map(({ name, args = {}, result, error }): ScriptedCall => ({
    // Providers take only such names, and only an object as arguments.
    name: name.replace(/[^\w-]/g, '_').slice(0, 64),
    args: args?.constructor === Object ? args : { input: args },
    result: result ?? undefined,
    error,
  }))
  return { text: text ?? '', reasoning: reasoning ?? '', calls: scripted }
}

/** A step without calls ends a turn in DSH, so only the last may be one, and it needs text. */
function shapeSteps(recorded: Reply[]): Reply[] {
  const steps: Reply[] = []
  let unsent: Reply[] = []
  const gather = (field: 'text' | 'reasoning'): string =>
    unsent
      .map((step) => step[field])
      .filter(Boolean)
      .join('\n')
  for (const step of recorded) {
    unsent.push(step)
    if (!step.calls?.length) continue
    steps.push({ text: gather('text'), reasoning: gather('reasoning'), calls: step.calls })
    unsent = []
  }
  return [...steps, { text: gather('text').trim() || '(no reply)', reasoning: gather('reasoning') }]
}

/** Reads a `.jsonl` file, or a `.jsonl.xz` file through the `xz` program. */
export function readRecording(path: string): Conversation {
  const bytes = path.endsWith('.xz')
    ? execFileSync('xz', ['-dc', '--', path], { maxBuffer: Infinity })
    : readFileSync(path)
  const conversation: Conversation = []
  const add = (line: Line): void => {
    const current = conversation.at(-1)
    if (line.role === 'user') conversation.push({ prompt: line.text?.trim() ? line.text : '(no text)', steps: [] })
    else if (line.role === 'command') conversation.push({ command: line.text ?? '' })
    else if (line.role !== 'assistant')
      throw new Error(`the role is ${JSON.stringify(line.role)}, not user, assistant or command`)
    else if (current && 'steps' in current) current.steps.push(toStep(line))
    else throw new Error('an assistant line needs a user line before it')
  }
  for (const [index, json] of new TextDecoder().decode(bytes).split('\n').entries()) {
    try {
      if (json.trim()) add(JSON.parse(json))
    } catch (cause) {
      throw new Error(`${path}:${index + 1}: ${(cause as Error).message}`, { cause })
    }
  }
  return conversation.map((entry) => ('steps' in entry ? { ...entry, steps: shapeSteps(entry.steps) } : entry))
}
