// Runs inside DSH, loaded with --patch. It measures what only shows from there.
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import type { Turn } from '../../tests/support/conversation/replay.ts'
import type { Dsh } from '../../tests/support/dsh/control-plugin.ts'
import { type Block, watchBlocks } from './blocks.ts'
import { FastLoop, type Played, listenerOf } from './fast-loop.ts'

export const name = 'bench-probe'
export const inject = ['agents', 'loader']

export type Probe = ReturnType<typeof probe>

function probe(ctx: Dsh) {
  const loops = new Map<string, FastLoop>()
  let stopWatching: (() => Promise<Block>) | undefined
  return {
    watchBlocks: (): void => void (stopWatching = watchBlocks()),
    longestBlock: (): Promise<Block> => stopWatching!(),

    play(id: string, turns: Turn[]): Promise<Played> {
      if (!loops.has(id)) loops.set(id, new FastLoop(ctx, ctx.agents.get(id)))
      return loops.get(id)!.play(turns)
    },

    flush: (id: string): Promise<void> => ctx.get('sessions').flush(ctx.agents.get(id).session),

    async enableTideline(): Promise<void> {
      await [...ctx.loader.entries()].find((entry) => entry.options.id === 'tideline').update({ disabled: false })
      await ctx.loader.await()
    },

    /** Only Tideline is told, so that what DSH holds does not change. */
    closeInTideline: (id: string): void => void listenerOf(ctx, 'agent/disposed')({ agent: ctx.agents.get(id) }),

    /** Resident bytes after a full collection. */
    async memory(): Promise<number> {
      setFlagsFromString('--expose-gc')
      const collect = runInNewContext('gc') as (options: object) => void
      for (let round = 0; round < 3; round++) {
        // Only this flavour makes V8 give back the pages that it has pooled.
        collect({ type: 'major', execution: 'sync', flavor: 'last-resort' })
        await sleep(400)
      }
      return process.memoryUsage.rss()
    },
  }
}

export function apply(ctx: Dsh): void {
  ctx.provide('benchProbe', probe(ctx))
}
