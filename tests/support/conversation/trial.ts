// A whole conversation on a fresh host, against a summarizer that takes its time as a real one does.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Host } from '../dsh/host.ts'
import { cost } from '../provider/meter.ts'
import { notes } from '../provider/replies.ts'
import type { ModelRequest } from '../provider/types.ts'
import { until } from '../until.ts'
import { type Conversation, type Outcome, type Pace, replay } from './replay.ts'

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

/**
 * A summary arrives ten steps after it was asked for, or once the agent has stood still for it.
 * `padding` is the number of characters added to its notes.
 */
export async function trial(
  host: Host,
  conversation: Conversation,
  padding = 0,
  pace: Pace = (play) => play(),
): Promise<Trial> {
  const { provider } = host
  const { steps, summaries } = provider
  let playingSince = Infinity
  let hasEnded = false
  let waits = 0

  const standsStill = async (summary: ModelRequest): Promise<boolean> => {
    const due = steps.requests.length + SUMMARY_STEPS
    while (steps.requests.length < due && !summary.aborted && !hasEnded) {
      if (performance.now() - Math.max(playingSince, summary.arrivedAt, steps.last.arrivedAt) > STANDSTILL_MS)
        return true
      await sleep(POLL_MS)
    }
    return false
  }
  summaries.fallback = async (request) => {
    if (await standsStill(request)) waits++
    return paddedNotes(request, padding)
  }
  // An agent that has been given nothing to do is not waiting.
  const clocked: Pace = (play) =>
    pace(() => {
      playingSince = performance.now()
      return play().finally(() => (playingSince = Infinity))
    })

  const outcome = await replay(host, conversation, clocked).finally(() => (hasEnded = true))
  // A summary that is never used is paid for all the same.
  await until(() => summaries.requests.every((request) => request.answeredAt))
  return { ...outcome, bill: { ...provider.bill }, cost: cost(provider.bill), waits, lastRequest: steps.last }
}
