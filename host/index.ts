// The plugin as DSH loads it. Nothing here may throw: some releases do not start if a plugin does.

import { type Core, loadCore } from './addon.ts'
import { missingExports } from './dsh/log.ts'
import { schemaFor, watchSettings } from './dsh/settings.ts'
import type { Context } from './dsh/types.ts'
import { offerExcuse } from './offers.ts'
import { Plugin } from './plugin.ts'
import { offerRoutes } from './routes.ts'
import { WITHOUT_CORE, tell } from './tell.ts'

function load(): Core | Error {
  try {
    const missing = missingExports()
    return missing.length > 0 ? new Error(WITHOUT_CORE.lacks(missing)) : loadCore()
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
    // A failure shows again at the first count. Unhandled here, it would end DSH.
    core.addon.warmUp().catch(() => {})
    const plugin = new Plugin(ctx, core, watchSettings(ctx, Config, config))
    plugin.start()
    offerRoutes(plugin)
  } catch (error) {
    const excuse = WITHOUT_CORE.off((error as Error).message)
    tell(excuse)
    offerExcuse(ctx, excuse)
  }
}
