// Plays a whole conversation through DSH and measures what the provider saw.
import type { CommandResult, TurnEnd } from '../dsh/control-plugin.ts'
import type { Host } from '../dsh/host.ts'
import { Session } from '../dsh/session.ts'
import { cost } from '../provider/meter.ts'
import type { ModelRequest, Reply, Usage } from '../provider/types.ts'

/** A prompt and the model's steps. Every step but the last calls a tool. */
export interface Turn {
  prompt: string
  steps: Reply[]
}

export type Conversation = (Turn | { command: string })[]

export interface Outcome {
  session: Session
  turns: number
  /** Counted from 1. */
  failedTurns: { turn: number; end: TurnEnd }[]
  /** The steps that the provider answered. */
  steps: number
  summaries: number
  overflows: number
  bill: Usage
  /** The bill in uncached input tokens. */
  cost: number
  peakTokens: number
  /** How many prompts the last request holds word for word. */
  requestsKept: number
  /** From each answer to the next step of the same turn, in milliseconds. */
  gapsMs: number[]
  commands: CommandResult[]
}

/** Decides when each turn or command is played. */
export type Pace = <Result>(play: () => Promise<Result>) => Promise<Result>

const isAnsweredStep = (request: ModelRequest): boolean => request.kind === 'step' && !request.refused

/** Plays `conversation` in a new session of a host, or continues a session. A failed turn does not stop it. */
export async function replay(
  target: Host | Session,
  conversation: Conversation,
  pace: Pace = (play) => play(),
): Promise<Outcome> {
  const host = target instanceof Session ? target.host : target
  const { provider } = host
  const turns = conversation.filter((entry) => 'prompt' in entry)
  const scripted = turns
    .flatMap((turn) => turn.steps.flatMap((step) => step.calls ?? []))
    .filter((call) => call.result !== undefined)
  await host.control.call('declareTools', [...new Set(scripted.map((call) => call.name))])
  const session = target instanceof Session ? target : await host.session()

  const before = { ...provider.bill, requests: provider.requests.length }
  const failedTurns: Outcome['failedTurns'] = []
  const commands: CommandResult[] = []
  const gapsMs: number[] = []
  for (const entry of conversation) {
    if ('command' in entry) {
      commands.push(await pace(() => session.command(entry.command)))
      continue
    }
    const first = provider.requests.length
    const end = await pace(() => session.tryTurn(entry.prompt, ...entry.steps))
    if (end.kind !== 'completed') failedTurns.push({ turn: turns.indexOf(entry) + 1, end })
    const steps = provider.requests.slice(first).filter(isAnsweredStep)
    gapsMs.push(...steps.slice(1).map((step, index) => step.arrivedAt - steps[index]!.answeredAt!))
  }

  const requests = provider.requests.slice(before.requests)
  const steps = requests.filter(isAnsweredStep)
  const lastText = steps.at(-1)?.text ?? ''
  const { hit, miss, output } = provider.bill
  const bill = { hit: hit - before.hit, miss: miss - before.miss, output: output - before.output }
  return {
    session,
    turns: turns.length,
    failedTurns,
    steps: steps.length,
    summaries: requests.filter((request) => request.kind === 'summary' && !request.refused).length,
    overflows: requests.filter((request) => request.refused === 'overflow').length,
    bill,
    cost: cost(bill),
    peakTokens: steps.reduce((peak, step) => Math.max(peak, step.tokens), 0),
    requestsKept: turns.filter((turn) => lastText.includes(turn.prompt.trim())).length,
    gapsMs,
    commands,
  }
}
