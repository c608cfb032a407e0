// Runs once inside DSH 0.1.5, to copy its presets and client scripts out of the executable.
import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const name = 'unpack'

// The executable's virtual file system does not support cpSync.
function copy(from: string, to: string): void {
  if (statSync(from).isDirectory()) {
    for (const entry of readdirSync(from)) copy(join(from, entry), join(to, entry))
    return
  }
  mkdirSync(dirname(to), { recursive: true })
  writeFileSync(to, readFileSync(from))
}

interface Manifest {
  exports: Record<string, string>
  dsh?: { client?: object; moduleFallback?: { targets: Record<string, string> } }
}

const manifestOf = (folder: string): Manifest => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))

export function apply(_ctx: unknown, { folder }: { folder: string }): void {
  // DSH writes a stub here for each of its packages, which points into the executable.
  const stubs = join(folder, 'home/profiles/node_modules/@deepseek-ai')
  for (const name of readdirSync(stubs)) {
    const stub = manifestOf(join(stubs, name))
    const entry = stub.dsh?.moduleFallback?.targets['.']
    if (!entry) continue
    const real = fileURLToPath(entry).replace(/\/lib\/.*/, '')
    if (name === 'dsh-agent-presets') copy(join(real, 'presets'), join(folder, 'presets'))
    if (!existsSync(join(real, 'lib/client.js'))) continue

    const target = join(folder, 'clients', name)
    copy(join(stubs, name), target)
    copy(join(real, 'lib/client.js'), join(target, 'client.js'))
    const repaired = {
      ...stub,
      exports: { ...stub.exports, './client': './client.js' },
      dsh: { client: manifestOf(real).dsh?.client },
    }
    writeFileSync(join(target, 'package.json'), JSON.stringify(repaired))
  }
  process.exit(0)
}
