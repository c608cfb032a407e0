// A whole conversation on a fresh host, against a summarizer that takes its time as a real one does.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Host } from '../dsh/host.ts'
import { cost } from '../provider/meter.ts'
import type { Provider } from '../provider/provider.ts'
import { notes } from '../provider/replies.ts'
import type { ModelRequest } from '../provider/types.ts'
import { until } from '../until.ts'
import { type Conversation, type Outcome, replay } from './replay.ts'

const SUMMARY_STEPS = 10
const STANDSTILL_MS = 1500
const POLL_MS = 5

export interface Trial extends Outcome {
  /** The summaries for which the agent stood still. */
  waits: number
  lastRequest: ModelRequest
}

/** Sound notes, padded with the model's latest words so that they cost what real ones do. */
function paddedNotes(request: ModelRequest, chars: number): string {
  const words = request.messages.flatMap(({ role, reasoning, text }) => (role === 'assistant' ? [reasoning, text] : []))
  return notes(words.reverse().join(' ').replace(/\s+/g, ' ').slice(0, chars).trim().toWellFormed())(request)
}

/** Whether the agent stood still before the summary's time was up. */
async function standsStill({ steps }: Provider, summary: ModelRequest, ended: AbortSignal): Promise<boolean> {
  const due = steps.requests.length + SUMMARY_STEPS
  while (steps.requests.length < due && !summary.aborted && !ended.aborted) {
    if (performance.now() - Math.max(summary.arrivedAt, steps.last.arrivedAt) > STANDSTILL_MS) return true
    await sleep(POLL_MS)
  }
  return false
}

/** A summary arrives ten steps after it was asked for, or once the agent has stood still for it. `padding` is in characters. */
export async function trial(host: Host, conversation: Conversation, padding = 0): Promise<Trial> {
  const { provider } = host
  const end = new AbortController()
  let waits = 0
  provider.summaries.fallback = async (request) => {
    if (await standsStill(provider, request, end.signal)) waits++
    return paddedNotes(request, padding)
  }
  const outcome = await replay(host, conversation).finally(() => end.abort())
  // A summary that is never used is paid for all the same.
  await until(() => provider.summaries.requests.every((request) => request.answeredAt))
  return { ...outcome, bill: { ...provider.bill }, cost: cost(provider.bill), waits, lastRequest: provider.steps.last }
}
