// Reads files through DSH's own file system, which may be a sandbox or another machine.

import type { Disk } from '../generated/Disk.ts'
import type { Effect } from '../generated/Effect.ts'
import type { OnDisk } from '../generated/OnDisk.ts'
import type { Agent, Context } from './types.ts'

/** The step waits meanwhile, and a network mount may never answer. */
const PATIENCE_MS = 2000

export async function readFiles(
  ctx: Context,
  agent: Agent,
  { paths, probed, mostBytes }: Effect & { kind: 'readFiles' },
): Promise<Disk> {
  const fs = agent.ctx.get('fs') ?? ctx.get('fs')
  if (!fs) return {}
  const signal = AbortSignal.timeout(PATIENCE_MS)
  const late = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)))
  const read = async (path: string): Promise<OnDisk> => {
    const target = await fs.resolve(path, { cwd: agent.session.header.cwd, signal })
    const info = await fs.stat(target, signal)
    if (!info) return 'missing'
    if (info.type === 'directory') return 'folder'
    if (probed.includes(path)) return 'present'
    if (info.type !== 'file' || info.size === undefined || info.size > mostBytes) return 'unreadable'
    return { text: await fs.readText(target, signal) }
  }
  const entry = async (path: string): Promise<[string, OnDisk | undefined]> => [
    path,
    await Promise.race([read(path).catch(() => undefined), late]),
  ]
  const entries = await Promise.all([...paths, ...probed].map(entry))
  return Object.fromEntries(
    entries.flatMap(([path, found]) => (found || paths.includes(path) ? [[path, found ?? 'unreadable']] : [])),
  )
}
