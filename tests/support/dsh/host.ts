// A real DSH in a scratch folder, talking to a scripted provider.
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { PI_AI_HEADER, Provider } from '../provider/provider.ts'
import { until } from '../until.ts'
import { Channel } from './channel.ts'
import { advanceClock } from './clock.ts'
import type { Dsh, HostEnd, TestEnd } from './control-plugin.ts'
import { DshProcess, type Exit, type Profile, type Version } from './executable.ts'
import { createProfile, managePlugins } from './install.ts'
import { PROVIDER, Session } from './session.ts'
import { type Preset, prepareWeb, writePatch } from './web-profile.ts'

const SETTINGS_ROW = 'tideline'
const BOOT_TIMEOUT_MS = 120_000
const QUICK_RETRIES = { mode: 'normal', backoff: { initialDelayMs: 10, maxDelayMs: 50 } }

export const APIS = ['anthropic-messages', 'openai-completions'] as const
/** A protocol of DSH's row `llm-pi-ai`. */
export type Api = (typeof APIS)[number]

export interface Model {
  /** Default: `deepseek-flash`. */
  id?: string
  /** The window that DSH is told. Default: 1,000,000. */
  window?: number
  /** The output reserve that DSH is told. Default: 25.6% of the window, as for DeepSeek's models. */
  maxTokens?: number
  /** The window that the provider enforces. Default: `window`. */
  realWindow?: number
  /** The highest `max_tokens` that the provider accepts. Default: any. */
  maxOutput?: number
  /** Reach it through a custom route of `llm-pi-ai`. Default: through DSH's adapter for DeepSeek. */
  api?: Api
  /** With `anthropic-messages`: the provider signs thinking, and refuses it once anything before it has changed. */
  bindsThinking?: boolean
}

type DeclaredModel = Model & Required<Pick<Model, 'id' | 'window' | 'maxTokens' | 'realWindow' | 'maxOutput'>>

const providerName = (api: Api | undefined): string => (api ? `custom-${api}` : PROVIDER)

/** The fields of `Model` describe the model that sessions start with. */
export interface HostOptions extends Model {
  /** Default: `0.2`. */
  version?: Version
  /** Default: `sdk`. */
  profile?: Profile
  /** What to hand `dsh plugin add`, in order, when the profile is created. */
  plugins?: string[]
  /** Tideline's settings, written to the profile as a user would. */
  settings?: object
  /** More patch rows. */
  patch?: object[]
  /** Further models, to switch to or to summarize with. */
  models?: (Model & { id: string })[]
  /** More fields for each route of `llm-pi-ai`, such as another `baseURL`. */
  piAiRoute?: object
  /** Tools to declare beside `emit`, for calls with scripted results. */
  tools?: string[]
  /** Files to put in the workspace, by relative path. */
  files?: Record<string, string | Buffer>
  /** A DSH_HOME to use and to keep. */
  home?: string
  env?: NodeJS.ProcessEnv
  countTokens?: (text: string) => number
}

/** The context that node:test hands a test. */
export interface TestScope {
  after(cleanUp: () => Promise<void>): void
}

/** Starts DSH, and removes every trace of it when `test` ends. */
export async function startHost(test: TestScope, options: HostOptions = {}): Promise<Host> {
  const host = await Host.start(options)
  test.after(() => host.close())
  return host
}

export class Host {
  readonly provider: Provider
  readonly version: Version
  readonly profile: Profile
  readonly home: string
  /** The sessions' working directory. */
  readonly workspace: string

  #options: HostOptions
  readonly #scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tideline-test-')))
  readonly #runs: DshProcess[] = []
  #control: Channel<HostEnd> | undefined
  readonly #controlServer = createServer((socket) => {
    const handlers: TestEnd = {
      scriptedResult: (callId) => {
        const { result, error = false } = this.provider.scriptedCalls.get(callId) ?? {}
        return result === undefined ? undefined : { text: result, error }
      },
    }
    this.#control = new Channel(socket, handlers)
  })

  private constructor(options: HostOptions) {
    this.#options = options
    this.provider = new Provider(options.countTokens)
    this.version = options.version ?? '0.2'
    this.profile = options.profile ?? 'sdk'
    this.home = options.home ?? join(this.#scratch, 'home')
    this.workspace = join(options.home ?? this.#scratch, 'workspace')
  }

  /** For scripts, with `await using`. Tests call `startHost`. A headless host runs only during `runHeadless`. */
  static async start(options: HostOptions = {}): Promise<Host> {
    const host = new Host(options)
    try {
      for (const folder of [host.home, host.workspace]) mkdirSync(folder, { recursive: true })
      await host.provider.listen()
      await once(host.#controlServer.listen(0, '127.0.0.1'), 'listening')
      if (!existsSync(host.#profileFolder))
        await createProfile(host.version, host.profile, host.home, options.plugins ?? [])
      await host.restart(options)
      return host
    } catch (error) {
      await host.close()
      throw error
    }
  }

  get control(): Channel<HostEnd> {
    if (!this.#control) throw new Error('DSH is not running')
    return this.#control
  }

  /** What DSH has written to stderr, restarts included. */
  get stderr(): string {
    return this.#runs.map((run) => run.stderr).join('')
  }

  get pid(): number | undefined {
    return this.#runs.at(-1)?.pid
  }

  /** The web app's address, with the token that signs a browser in. */
  get url(): string {
    const url = this.#announcedUrl
    if (!url) throw new Error('only the web profile has an address')
    return url
  }

  /** A new session. Presets exist only in the web profile. */
  async session(preset?: Preset | (string & {})): Promise<Session> {
    if (preset && this.profile !== 'web') throw new Error(`the ${this.profile} profile has no presets`)
    return new Session(this, await this.control.call('create', this.workspace, { preset }))
  }

  resume(id: string): Promise<Session> {
    return new Session(this, id).resume()
  }

  /** Runs `dsh --profile headless ...args` to its end. */
  async runHeadless(...args: string[]): Promise<Exit> {
    const exit = await (await this.#spawn(args)).exited
    this.throwScriptErrors()
    return exit
  }

  /** Changes Tideline's settings in the running host, as its settings card does. */
  updateSettings(values: object): Promise<void> {
    return this.control.call('updateSettings', SETTINGS_ROW, values)
  }

  /** Posts JSON to a route of the web app, signed in. */
  async post(path: string, body: unknown = {}): Promise<Response> {
    const signIn = await fetch(this.url, { redirect: 'manual' })
    const cookie = signIn.headers
      .getSetCookie()
      .map((header) => header.split(';')[0])
      .join('; ')
    const headers = { cookie, origin: new URL(this.url).origin, 'content-type': 'application/json' }
    return fetch(new URL(path, this.url), { method: 'POST', headers, body: JSON.stringify(body) })
  }

  /** Runs an arrow function inside DSH. It sees no variable of the test; arguments and result travel as JSON. */
  async evaluate<Args extends unknown[], Result>(
    run: (ctx: Dsh, ...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>> {
    return (await this.control.call('evaluate', String(run), args)) as Awaited<Result>
  }

  /** Lets `ms` pass inside DSH, until it restarts. Call it with 0 before DSH sets a timer that is to follow it. */
  advanceClock(ms: number): Promise<void> {
    return this.evaluate(advanceClock, ms)
  }

  /** DSH's name for the provider that serves `model`. */
  providerOf(model: string): string {
    return providerName(this.#models.find(({ id }) => id === model)?.api)
  }

  /** Stops DSH and runs `dsh plugin ...args`, such as `remove dsh-tideline`. Follow it with `restart`. */
  async plugin(...args: string[]): Promise<Exit> {
    await this.stop()
    return managePlugins(this.version, this.profile, this.home, args)
  }

  /** Stops DSH if it runs, and starts it on the same home. The provider keeps its script, cache and bill. */
  async restart(
    changes: Omit<HostOptions, 'version' | 'profile' | 'home' | 'plugins' | 'countTokens'> = {},
  ): Promise<void> {
    await this.stop()
    this.#options = { ...this.#options, ...changes }
    for (const { id, realWindow, maxOutput, bindsThinking } of this.#models)
      this.provider.limits[id] = { window: realWindow, maxOutput, bindsThinking }
    // DSH refuses a live change to a row that --patch overrides, so settings go into the profile.
    if (changes.settings)
      writePatch(join(this.#profileFolder, 'cordis.patch.yml'), [{ id: SETTINGS_ROW, config: changes.settings }])
    for (const [name, content] of Object.entries(changes.files ?? {})) {
      mkdirSync(dirname(join(this.workspace, name)), { recursive: true })
      writeFileSync(join(this.workspace, name), content)
    }
    if (this.profile === 'headless') return

    const run = await this.#spawn(this.profile === 'web' ? ['--no-open', '--port', '0'] : [])
    try {
      await until(
        () => !run.running || (this.#control && (this.profile !== 'web' || this.#announcedUrl)),
        BOOT_TIMEOUT_MS,
      )
      await this.control.call('ready')
    } catch (cause) {
      await run.kill()
      throw new Error(`DSH did not start:\n${run.stdout}${run.stderr}`, { cause })
    }
  }

  async stop(): Promise<void> {
    await this.#runs.at(-1)?.stop()
  }

  /** Ends DSH with SIGKILL, as a crash would. */
  async kill(): Promise<void> {
    await this.#runs.at(-1)?.kill()
  }

  async close(): Promise<void> {
    try {
      await this.stop()
    } finally {
      this.provider.close()
      this.#controlServer.close()
      rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 3 })
    }
    this.throwScriptErrors()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** Fails the test with what an answer function threw. */
  throwScriptErrors(): void {
    const errors = this.provider.errors.splice(0)
    if (errors.length) throw errors[0]
  }

  get #profileFolder(): string {
    return join(this.home, 'profiles', this.profile)
  }

  get #announcedUrl(): string | undefined {
    const { stdout = '', stderr = '' } = this.#runs.at(-1) ?? {}
    return /dsh web: (http\S+token=\S+)\s/.exec(stdout + stderr)?.[1]
  }

  get #models(): DeclaredModel[] {
    return [this.#options, ...(this.#options.models ?? [])].map((model) => {
      const {
        id = 'deepseek-flash',
        window = 1_000_000,
        maxTokens = Math.floor(window * 0.256),
        realWindow = window,
        maxOutput = Infinity,
      } = model
      return { id, window, maxTokens, realWindow, maxOutput, api: model.api, bindsThinking: model.bindsThinking }
    })
  }

  get #piAiRows(): object[] {
    const routes = APIS.flatMap((api) => {
      const models = this.#models
        .filter((model) => model.api === api)
        .map(({ id, window, maxTokens, bindsThinking }) => ({
          id,
          contextWindow: window,
          maxTokens,
          ...(bindsThinking && { reasoningEfforts: { high: 'high' }, compat: { forceAdaptiveThinking: true } }),
        }))
      const route = {
        api,
        models,
        baseURL: this.provider.url,
        apiKeyEnv: 'PI_AI_ROUTE_KEY',
        headers: { [PI_AI_HEADER]: '1' },
        retryPolicy: QUICK_RETRIES,
        ...this.#options.piAiRoute,
      }
      return models.length ? [[providerName(api), route] as const] : []
    })
    return routes.length ? [{ id: 'llm-pi-ai', config: { providers: Object.fromEntries(routes) } }] : []
  }

  async #spawn(args: string[]): Promise<DshProcess> {
    const { patch = [], tools = [], env } = this.#options
    // Each model has the abilities of DSH's own default model.
    const toolUpdate = this.version === '0.2' ? 'addition-only' : undefined
    const abilities = { inputModalities: ['text', 'image'], systemPromptUpdate: 'in-history', toolUpdate }
    const models = this.#models
      .filter(({ api }) => !api)
      .map(({ id, window, maxTokens }) => ({
        id,
        contextWindow: window,
        maxTokens,
        ...abilities,
      }))
    const first = this.#models[0]!
    const route = { provider: providerName(first.api), model: first.id }
    const control = { port: (this.#controlServer.address() as AddressInfo).port, route, tools: ['emit', ...tools] }
    const patchFile = writePatch(join(this.#scratch, 'test.patch.yml'), [
      ...(models.length ? [{ id: 'llm-deepseek', config: { models, retryPolicy: QUICK_RETRIES } }] : []),
      ...this.#piAiRows,
      { id: 'agent-default-model', config: route },
      // The 0.1.5 executable lacks a package that this row imports.
      ...(this.version === '0.1.5' ? [{ id: 'session-title-llm', disabled: true }] : []),
      { insert: [{ id: 'test-control', name: join(import.meta.dirname, 'control-plugin.ts'), config: control }] },
      ...(this.profile === 'web' ? await prepareWeb(this.version, this.home, this.workspace) : []),
      ...patch,
    ])
    this.#control = undefined
    const run = new DshProcess(this.version, ['--profile', this.profile, '--patch', patchFile, ...args], {
      home: this.home,
      cwd: this.workspace,
      env: {
        // Keeps the developer's skills and instructions out, and DSH's temporary files in.
        HOME: this.#scratch,
        TMPDIR: this.#scratch,
        // Nobody is there to approve a command, and not every machine has a sandbox.
        DSH_PERMISSION_MODE: 'danger-full-access',
        DEEPSEEK_API_KEY: 'scripted',
        PI_AI_ROUTE_KEY: 'scripted',
        DEEPSEEK_BASE_URL: this.provider.url,
        DEEPSEEK_SEARCH_BASE_URL: this.provider.url,
        ...env,
      },
    })
    this.#runs.push(run)
    return run
  }
}
