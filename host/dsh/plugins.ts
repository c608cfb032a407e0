// The other plugins of this profile.

import type { Context } from './types.ts'

const PACKAGE = /^(@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/

/** The package that a user added to get this module. None for DSH's own modules, or for a path. */
export function packageOf(module = ''): string | undefined {
  return module.startsWith('@deepseek-ai/') ? undefined : PACKAGE.exec(module)?.[0]
}

/** The enabled packages that have one of these names, in any npm scope. */
export function enabledAmong(ctx: Context, names: string[]): string[] {
  const rows = [...(ctx.get('loader')?.entries() ?? [])].filter((row) => !row.disabled)
  return rows
    .flatMap((row) => packageOf(row.options.name) ?? [])
    .filter((name) => names.includes(name.replace(/^@.*\//, '')))
}

export function profileName(ctx: Context): string {
  return ctx.get('profileContext')?.name ?? '<profile>'
}
