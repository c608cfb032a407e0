import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` gives something truthy, and returns that. */
export async function until<Value>(
  probe: () => Value | Promise<Value>,
  timeoutMs = 60_000,
): Promise<NonNullable<Value>> {
  for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(20)) {
    const value = await probe()
    if (value) return value
  }
  throw new Error(`still waiting after ${timeoutMs} ms for: ${probe}`)
}
