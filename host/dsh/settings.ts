// Live settings: volatile config fields where DSH has them, a settings section where it does not.

import schemastery from '@deepseek-ai/schemastery'
import type { SettingInfo } from '../generated/SettingInfo.ts'
import type { Context } from './types.ts'

const ROW = 'tideline'

/** Every field takes any value. The core checks them, so a typo can never stop DSH from starting. */
export function schemaFor(settings: SettingInfo[]): unknown {
  const field = (): ReturnType<typeof schemastery.any> => schemastery.any().volatile?.() ?? schemastery.any()
  return schemastery.object(Object.fromEntries(settings.map(({ key }) => [key, field()])))
}

/** Returns a function that reads the current settings. */
export function watchSettings(ctx: Context, schema: unknown, config: unknown): () => Record<string, unknown> {
  let source = (): unknown => config
  ctx.inject(['settings'], (scope) => {
    scope.settings.installSection?.(scope, ROW, schema, config, { setSource: (next) => (source = next), onChange() {} })
  })
  return () => Object.fromEntries(Object.entries(source() ?? {}).map(([key, value]) => [key, current(value)]))
}

function current(value: unknown): unknown {
  const read = (value as { get?: unknown } | null | undefined)?.get
  return typeof read === 'function' ? read.call(value) : value
}
