// Installs as a user does: outside the checkout, into a new DSH_HOME, with nothing cached.
import assert from 'node:assert/strict'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { generate } from './conversation/generate.ts'
import { replay } from './conversation/replay.ts'
import { DshProcess, type Version } from './dsh/executable.ts'
import { Host, type TestScope } from './dsh/host.ts'

const WINDOW = 32_768

export const PATH_WITHOUT_RUST = process.env
  .PATH!.split(delimiter)
  .filter((folder) => !existsSync(join(folder, 'cargo')))
  .join(delimiter)

export class FreshHome {
  /** For the test's own files. */
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'tideline-test-')))
  readonly home = join(this.folder, 'DSH 主目录')
  readonly profile = join(this.home, 'profiles/sdk')
  readonly #version: Version

  constructor(test: TestScope, version: Version) {
    this.#version = version
    mkdirSync(this.home)
    test.after(async () => rmSync(this.folder, { recursive: true, force: true }))
  }

  /** Starts `dsh plugin --profile sdk ...args`. */
  plugin(args: string[], env: NodeJS.ProcessEnv): DshProcess {
    const options = {
      home: this.home,
      cwd: this.folder,
      env: { pnpm_config_store_dir: join(this.folder, 'store'), ...env },
    }
    return new DshProcess(this.#version, ['plugin', '--profile', 'sdk', ...args], options)
  }

  start(): Promise<Host> {
    return Host.start({
      version: this.#version,
      home: this.home,
      window: WINDOW,
      maxTokens: 4096,
      env: { PATH: PATH_WITHOUT_RUST },
    })
  }

  /** Plays a conversation about twice the window's size, which Tideline must keep inside it. */
  async assertCompacts(): Promise<void> {
    await using host = await this.start()
    const { failedTurns, overflows, turns, requestsKept } = await replay(host, generate({ turns: 6 }))
    assert.deepEqual({ failedTurns, overflows, requestsKept }, { failedTurns: [], overflows: 0, requestsKept: turns })
    assert.ok(/<tideline-(digest|checkpoint)>/.test(host.provider.steps.last.text), 'another engine compacted')
  }
}
