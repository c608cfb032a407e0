// How long the event loop is held.
import { setTimeout as sleep } from 'node:timers/promises'
import { ms } from './figures.ts'

/** What the project allows the plugin. */
export const BLOCK_TARGET_MS = 50

/** The longest time between two turns of the event loop. A busy machine stretches the first figure, but not the second. */
export interface Block {
  wallMs: number
  cpuMs: number
}

export const describeBlock = ({ wallMs, cpuMs }: Block): string => `${ms(wallMs)} (CPU ${ms(cpuMs)})`

function now(): Block {
  const { user, system } = process.threadCpuUsage()
  return { wallMs: performance.now(), cpuMs: (user + system) / 1000 }
}

/** Starts watching. The function returned stops, and gives the longest block. */
export function watchBlocks(): () => Promise<Block> {
  const longest = { wallMs: 0, cpuMs: 0 }
  let last = now()
  const timer = setInterval(() => {
    const tick = now()
    for (const key of ['wallMs', 'cpuMs'] as const) longest[key] = Math.max(longest[key], tick[key] - last[key])
    last = tick
  }, 1)
  return async () => {
    // A block is seen only at the tick after it.
    await sleep(2)
    clearInterval(timer)
    return longest
  }
}
