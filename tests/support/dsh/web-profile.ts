// The web profile: a preset of the user's own, and repairs without which neither executable serves a working app.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DshProcess, type Version, executable } from './executable.ts'
import { cached, copyFolder } from './install.ts'

/** `custom` is a preset as a user would write it. */
export const PRESETS = ['standard', 'ptc', 'minimal', 'cordis', 'custom'] as const
export type Preset = (typeof PRESETS)[number]

const row = (id: string, config?: object): object => ({ id, name: `@deepseek-ai/dsh-${id}`, config })

const CUSTOM_PRESET = [
  row('persona', { prefix: 'You are a careful code reviewer.' }),
  row('tool-bash'),
  row('tool-fs'),
  {
    id: 'compaction',
    name: 'cordis:group',
    group: true,
    isolate: { compaction: true },
    config: [row('compaction-basic'), row('command-compact')],
  },
]

// 0.2 cannot resolve its directory picker from dsh-web-app. A row's `disabled` expression is the earliest code that a patch can run.
const REDIRECT_PICKER = `(globalThis.pickerHook ??= process.getBuiltinModule('node:module').registerHooks({
  resolve(specifier, context, next) {
    if (specifier !== '@deepseek-ai/dsh-host-directory-picker') return next(specifier, context)
    const parentURL = context.parentURL.replace(/dsh-web-app\\/.*/, 'dsh-host-directory-picker-browse/lib/index.js')
    return next(specifier, { ...context, parentURL })
  },
}), false)`

/** Writes `rows` as a patch file. JSON is YAML; `{ js }` becomes a `!!js` expression. */
export function writePatch(path: string, rows: object[]): string {
  writeFileSync(path, JSON.stringify(rows).replace(/\{"js":("(?:[^"\\]|\\.)*")\}/g, ' !!js $1'))
  return path
}

/** 0.1.5 cannot list its presets or find its client scripts inside the executable, so it gets copies on disk. */
function unpackedFiles(version: Version): Promise<string> {
  return cached([executable(version), 'web files'], async (folder) => {
    const plugin = { id: 'unpack', name: join(import.meta.dirname, 'unpack-plugin.ts'), config: { folder } }
    const patch = writePatch(join(folder, 'unpack.yml'), [{ insert: [plugin] }])
    await new DshProcess(version, ['--profile', 'sdk', '--patch', patch], {
      home: join(folder, 'home'),
      cwd: folder,
    }).succeeded()
  })
}

/** Prepares `home` for the web app and returns the patch rows that it needs. */
export async function prepareWeb(version: Version, home: string, documentsDirectory: string): Promise<object[]> {
  if (version === '0.2') {
    return [
      { id: 'workspace-controller', config: { documentsDirectory }, disabled: { js: REDIRECT_PICKER } },
      {
        insert: [
          {
            id: 'preset-custom',
            name: '@deepseek-ai/dsh-agent-preset',
            config: { id: 'custom', plugins: CUSTOM_PRESET },
          },
        ],
      },
    ]
  }
  const files = await unpackedFiles(version)
  copyFolder(join(files, 'clients'), join(home, 'profiles/web/node_modules/@deepseek-ai'))
  const custom = join(home, '.agent-presets/custom')
  mkdirSync(custom, { recursive: true })
  writeFileSync(join(custom, 'preset.yml'), 'name: Custom\n')
  writePatch(join(custom, 'agent.cordis.yml'), CUSTOM_PRESET)
  const presets = join(home, 'shipped-presets')
  copyFolder(join(files, 'presets'), presets)
  return [
    {
      id: 'agent-presets',
      config: { default: 'standard', includeShippedRoot: false, roots: [{ path: presets, trust: 'system' }] },
    },
  ]
}
