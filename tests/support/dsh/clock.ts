// A clock inside DSH that a test can move forward.

/**
 * Runs inside DSH, so it can use nothing from outside its body. It moves `Date.now` on by `ms` and fires the timers
 * that fall due. Of those it knows only the ones of a minute or more that were set since its first call.
 */
export function advanceClock(_ctx: unknown, ms: number): void {
  const shared = globalThis as { advanceTestClock?: (ms: number) => void }
  if (!shared.advanceTestClock) {
    const real = { now: Date.now, setTimeout, clearTimeout }
    const timers = new Map<unknown, { due: number; fire(): void }>()
    let offset = 0
    Date.now = () => real.now() + offset

    const set = (run: (...args: unknown[]) => void, delay = 0, ...args: unknown[]): NodeJS.Timeout => {
      if (delay < 60_000) return real.setTimeout(run, delay, ...args)
      const fire = (): void => {
        clearTimeout(timer)
        run(...args)
      }
      const timer = real.setTimeout(fire, delay)
      const entry = { due: Date.now() + delay, fire }
      const refresh = timer.refresh.bind(timer)
      timer.refresh = () => {
        entry.due = Date.now() + delay
        return refresh()
      }
      timers.set(timer, entry)
      return timer
    }
    globalThis.setTimeout = Object.assign(set, real.setTimeout)
    globalThis.clearTimeout = (timer) => {
      timers.delete(timer)
      real.clearTimeout(timer)
    }
    shared.advanceTestClock = (by) => {
      offset += by
      for (const { due, fire } of timers.values()) if (due <= Date.now()) fire()
    }
  }
  shared.advanceTestClock(ms)
}
