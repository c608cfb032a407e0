// What stands inside DSH between the conversation and the provider.
import type { Dsh, Usage } from '../../tests/support/index.ts'

export interface Rules {
  mostRequests: number
  mostCharacters: number
  pauseMs: number
  /** The only tools that may run, with their results in order. */
  tools: Record<string, string[]>
}

export interface Call {
  isSummary: boolean
  characters: number
  hasPreview: boolean
  /** Whether it went to the provider. */
  wasSent: boolean
  usage?: Usage
  failure?: { code: string; message: string }
}

export interface Gate {
  calls: Call[]
  /**
   * Once this is set, one request of more characters is sent, and nothing else. A retry that is still as large gets
   * the same refusal, and a smaller one is answered here, since it could cost a whole window.
   */
  oversizedAbove?: number
}

export interface Gated {
  liveGate: Gate
}

/** Runs inside DSH, so it can use nothing from outside its body. Records each call, and holds the run to `rules`. */
export function installGate(ctx: Dsh, rules: Rules): void {
  const gate: Gate = { calls: [] }
  ;(globalThis as unknown as Gated).liveGate = gate

  for (const [name, results] of Object.entries(rules.tools)) {
    ctx.tools.register({
      name,
      description: 'Returns a text for this exercise.',
      parameters: { type: 'object', properties: {}, additionalProperties: true },
      output: { schema: { type: 'string' }, render: (_args: unknown, text: string) => [{ type: 'text', text }] },
      execute: async () => results.shift() ?? 'There is no more.',
    })
  }
  const deny = { kind: 'deny', reason: 'This tool is switched off. Answer without it.' }
  const guard = ({ name }: Dsh, next: () => unknown): unknown => (Object.hasOwn(rules.tools, name) ? next() : deny)
  ctx.on('tools/pre-execute', guard, { prepend: true })

  const failed = (failure: object): object[] => [{ type: 'finish', reason: { kind: 'error', failure } }]
  const overBudget = failed({ code: 'AUTH', message: 'scripts/live held back a request that is over its budget.' })
  const answered = [
    { type: 'block-start', index: 0, blockType: 'text' },
    { type: 'text-delta', index: 0, text: 'OK' },
    { type: 'block-end', index: 0, block: { type: 'text', text: 'OK' } },
    { type: 'finish', reason: { kind: 'stop' } },
  ]
  let oversized: Call | undefined
  /** What a call gets in place of being sent, if it may not be. */
  const standIn = (call: Call): object[] | undefined => {
    if (gate.oversizedAbove === undefined) {
      const sent = gate.calls.filter(({ wasSent }) => wasSent).length
      return sent < rules.mostRequests && call.characters <= rules.mostCharacters ? undefined : overBudget
    }
    if (call.isSummary) return overBudget
    if (call.characters <= gate.oversizedAbove) return answered
    if (oversized) return oversized.failure ? failed(oversized.failure) : overBudget
    oversized = call
    return undefined
  }

  ctx.on('llm/stream', async function* (options: Dsh, next: () => AsyncIterable<Dsh>) {
    const text = JSON.stringify([options.system, options.tools, options.messages.map(({ content }: Dsh) => content)])
    const call: Call = {
      isSummary: options.purpose === 'compaction',
      characters: text.length,
      hasPreview: text.includes('[Preview of #'),
      wasSent: false,
    }
    const chunks = standIn(call)
    gate.calls.push(call)
    if (chunks) return yield* chunks
    call.wasSent = true
    if (gate.calls.length > 1) await new Promise((resume) => setTimeout(resume, rules.pauseMs))
    for await (const chunk of next()) {
      if (chunk.usage) {
        const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = chunk.usage
        call.usage = { hit: cacheReadTokens, miss: inputTokens + cacheWriteTokens, output: outputTokens }
      }
      call.failure ??= chunk.reason?.failure
      yield chunk
    }
  })
}
