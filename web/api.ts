// The calls to host/routes.ts.

import type { Operation } from '../host/generated/Operation.ts'
import type { Outcome } from '../host/generated/Outcome.ts'
import type { SettingError } from '../host/generated/SettingError.ts'
import type { SettingInfo } from '../host/generated/SettingInfo.ts'
import type { Values } from './dsh.ts'

interface Routes {
  operate(body: { sessionId: string; operation: Operation; ticket?: string }): Outcome
  abandon(body: { sessionId: string; ticket: string }): object
  watch(body: { sessionId: string; revision?: string }): { revision: string }
  settings(body: { settings: Values }): { catalog: SettingInfo[]; errors: SettingError[] }
  unmarked(body: object): { counts: number[] }
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export async function post<Name extends keyof Routes>(
  name: Name,
  body: Parameters<Routes[Name]>[0],
  signal?: AbortSignal,
): Promise<ReturnType<Routes[Name]>> {
  // Relative, because DSH may be served under a path.
  const response = await fetch(`api/dsh-tideline.${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal,
  })
  if (response.ok) return response.json()
  const refusal: { text?: string } = await response.json().catch(() => ({}))
  throw new Error(refusal.text ?? `HTTP ${response.status}`)
}

/** Never rejects. */
export function operate(sessionId: string, operation: Operation, ticket?: string): Promise<Outcome> {
  return post('operate', { sessionId, operation, ticket }).catch((error: unknown) => ({
    kind: 'error',
    text: reasonOf(error),
  }))
}

/** The outcome of the kind expected. Rejects with the reason for any other. */
export async function read<Kind extends Outcome['kind']>(
  sessionId: string,
  operation: Operation,
  kind: Kind,
): Promise<Extract<Outcome, { kind: Kind }>> {
  const outcome = await operate(sessionId, operation)
  if (outcome.kind === kind) return outcome as Extract<Outcome, { kind: Kind }>
  throw new Error('text' in outcome ? outcome.text : outcome.kind)
}
