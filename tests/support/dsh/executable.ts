// The DSH executables that scripts/setup installs, and their processes.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'

export const VERSIONS = ['0.2', '0.1.5'] as const
export type Version = (typeof VERSIONS)[number]
export type Profile = 'sdk' | 'headless' | 'web'

export const TOOLS = resolve(import.meta.dirname, '../../../.tools')
const RELEASES: Record<Version, string> = { '0.2': '0.2.1rc2', '0.1.5': '0.1.5rc1' }
const STOP_TIMEOUT_MS = 15_000

export function executable(version: Version): string {
  const platform = `${process.platform === 'darwin' ? 'macos' : process.platform}-${process.arch}`
  const path = join(
    TOOLS,
    `dsh-${RELEASES[version]}/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-${platform}`,
  )
  if (!existsSync(path)) throw new Error(`${path} is missing. Run scripts/setup.`)
  return path
}

export interface Exit {
  code: number | null
  stdout: string
  stderr: string
}

function descendants(root: number): number[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' })
  const rows = table
    .trim()
    .split('\n')
    .map((row) => row.trim().split(/\s+/).map(Number))
  const below = (parent: number): number[] =>
    rows.flatMap(([pid, ppid]) => (ppid === parent ? [pid!, ...below(pid!)] : []))
  return below(root)
}

/** One run of DSH, with its own home and no telemetry. */
export class DshProcess {
  stdout = ''
  stderr = ''
  readonly exited: Promise<Exit>
  readonly #child: ChildProcess

  constructor(
    version: Version,
    args: string[],
    { home, cwd, env }: { home: string; cwd: string; env?: NodeJS.ProcessEnv },
  ) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(DSH_|DEEPSEEK_|NODE_TEST_)/.test(name))
    this.#child = spawn(executable(version), args, {
      cwd,
      env: {
        ...Object.fromEntries(inherited),
        PATH: [join(TOOLS, 'node/node_modules/.bin'), process.env.PATH].join(delimiter),
        pnpm_config_store_dir: join(TOOLS, 'pnpm-store'),
        pnpm_config_update_notifier: 'false',
        ...env,
        DSH_HOME: home,
        DSH_TELEMETRY_DISABLED: '1',
      },
    })
    this.#child.stdout?.setEncoding('utf8').on('data', (text: string) => (this.stdout += text))
    this.#child.stderr?.setEncoding('utf8').on('data', (text: string) => (this.stderr += text))
    this.#child.on('error', (error) => (this.stderr += String(error)))
    this.exited = new Promise((done) =>
      this.#child.on('close', (code) => done({ code, stdout: this.stdout, stderr: this.stderr })),
    )
  }

  get pid(): number {
    return this.#child.pid!
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null
  }

  /** Lets DSH shut down in good order. Throws if it has to be killed. */
  async stop(): Promise<void> {
    if (!this.running) return
    this.#child.kill('SIGTERM')
    const timer = setTimeout(() => void this.kill(), STOP_TIMEOUT_MS)
    await this.exited
    clearTimeout(timer)
    if (this.#child.signalCode === 'SIGKILL')
      throw new Error(`DSH did not stop within ${STOP_TIMEOUT_MS} ms.\n${this.stderr}`)
  }

  /** SIGKILL for DSH and for the commands that it started, which it can no longer end. */
  async kill(): Promise<void> {
    for (const pid of this.running ? [this.pid, ...descendants(this.pid)] : []) {
      try {
        process.kill(pid, 'SIGKILL')
      } catch {
        // It ended by itself meanwhile.
      }
    }
    await this.exited
  }

  /** Waits for the end, and throws unless it was a success. */
  async succeeded(): Promise<Exit> {
    const exit = await this.exited
    if (exit.code !== 0)
      throw new Error(`dsh ${this.#child.spawnargs.slice(1).join(' ')} failed:\n${exit.stdout}${exit.stderr}`)
    return exit
  }
}
