// The plugin as DSH loads it. Nothing here may throw: some releases do not start if a plugin does.

import { type Core, loadCore } from './addon.ts'
import { missingExports } from './dsh/log.ts'
import { schemaFor, watchSettings } from './dsh/settings.ts'
import type { Context } from './dsh/types.ts'
import { Plugin } from './plugin.ts'
import { offerRoutes } from './routes.ts'

function load(): Core | Error {
  try {
    const missing = missingExports()
    return missing.length > 0 ? new Error(`this DSH lacks ${missing.join(', ')}`) : loadCore()
  } catch (error) {
    return error as Error
  }
}

const core = load()

export const name = 'dsh-tideline'
export const inject = ['agents', 'llm']
export const Config = schemaFor(core instanceof Error ? [] : core.manifest.settings)

export function apply(ctx: Context, config: unknown): void {
  try {
    if (core instanceof Error) throw core
    void core.addon.warmUp()
    const plugin = new Plugin(ctx, core, watchSettings(ctx, Config, config))
    plugin.start()
    offerRoutes(plugin)
  } catch (error) {
    ctx.logger.warn(`Tideline is off, and DSH's own compaction stays in charge: ${(error as Error).message}`)
  }
}
