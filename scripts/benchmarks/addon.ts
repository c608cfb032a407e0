// The packed addon, driven without DSH.
import { execFileSync } from 'node:child_process'
import { globSync, mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Addon, NativeEngine } from '../../host/addon.ts'
import type { Input } from '../../host/generated/Input.ts'
import type { Manifest } from '../../host/generated/Manifest.ts'
import type { Output } from '../../host/generated/Output.ts'
import { type Turn, tideline } from '../../tests/support/index.ts'
import { type Append, MODEL, logPrompt, logReply, logResult, userMessage } from './events.ts'

const ROUTE = { model: MODEL, efforts: [], maxTokens: 256_000, window: 1_000_000 }

/** Removed when the process ends. */
export const scratch = mkdtempSync(join(tmpdir(), 'tideline-bench-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))

execFileSync('tar', ['-xzf', tideline(), '-C', scratch])
const [library] = globSync(`package/prebuilt/${process.platform}-${process.arch}*/tideline.node`, {
  cwd: scratch,
}).sort((a, b) => a.length - b.length)
if (!library) throw new Error(`${tideline()} has no addon for this machine`)
const addon = createRequire(import.meta.url)(join(scratch, library)) as Addon
const wanted = new Set((JSON.parse(addon.manifest()) as Manifest).eventTypes)
await addon.warmUp()

/** One conversation in the addon. */
export class Core {
  readonly #engine: NativeEngine = new addon.Engine(
    JSON.stringify({ id: 'bench', version: 4, cwd: '/work' }),
    JSON.stringify({ home: scratch }),
  )
  #unsent = ''
  #seq = 0
  #turn = 0

  readonly #append: Append = (type, data, options) => {
    const seq = this.#seq++
    if (wanted.has(type))
      this.#unsent += `${JSON.stringify({ type, seq, time: Date.now(), data, surfaceOp: options?.surfaceOp })}\n`
    return { seq }
  }

  /** Logs a turn, and returns the ids of its calls. It stays open if its last step calls a tool. */
  log({ prompt, steps }: Turn): string[] {
    const turn = ++this.#turn
    this.#append('turn/start', { turn })
    logPrompt(this.#append, userMessage(prompt))
    const ids = steps.flatMap((reply, index) => {
      const at = { turn, step: index + 1 }
      const calls = logReply(this.#append, at, reply)
      for (const call of calls) logResult(this.#append, at, call)
      return calls.map(({ id }) => id)
    })
    if (!steps.at(-1)?.calls) this.#append('turn/end', { turn, reason: { kind: 'completed' } })
    return ids
  }

  /** As the plugin does: the new events and the input go in as JSON, and the output comes back as JSON. */
  async send(input: Input, uncut: Buffer[] = []): Promise<Output> {
    const events = this.#unsent
    this.#unsent = ''
    return JSON.parse(
      await this.#engine.send(events, JSON.stringify({ now: Date.now(), route: ROUTE, input }), uncut),
    ) as Output
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#engine.close()
  }
}
