// The benchmark's end of probe-plugin.ts.
import { join } from 'node:path'
import type { Host } from '../../tests/support/index.ts'
import type { Probe } from './probe-plugin.ts'

/** The patch row that loads the probe. */
export const PROBE = { insert: [{ id: 'bench-probe', name: join(import.meta.dirname, 'probe-plugin.ts') }] }

export function probe<Name extends keyof Probe>(
  host: Host,
  name: Name,
  ...args: Parameters<Probe[Name]>
): Promise<Awaited<ReturnType<Probe[Name]>>> {
  return host.evaluate((ctx, method, values) => ctx.get('benchProbe')[method](...values), name, args)
}
