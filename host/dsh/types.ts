// The parts of DSH that the plugin uses. The host ships no declarations for these releases.

export interface Block {
  type: string
  text?: string
  content?: Block[]
  attachment?: unknown
  /** Our stamp. DSH logs it, and adapters send only the fields that they know. */
  tideline?: unknown
}

export interface Message {
  id: string
  role: string
  content: Block[]
  source: { kind: string; callId?: string; replayState?: { blocks?: Block[] } }
}

export type RequestMessage = Pick<Message, 'role' | 'content'> & Partial<Message>

export interface SessionEvent {
  type: string
  seq: number
  data: Record<string, unknown> & { message?: Message }
}

export interface CallConfig {
  provider: string
  model: string
  reasoningEffort?: string
  maxTokens?: number
}

export interface Session {
  id: string
  seq: number
  header: { id: string; createdAt: number; cwd?: string; parentSession?: string; origin?: string }
  surface: { nodes: readonly number[] }
  eventAt(seq: number): SessionEvent | undefined
  deriveEventMessage(event: SessionEvent): Message | null
  requestHeader(): { config: CallConfig; tools?: unknown[] } | undefined
  toolHistory?(): unknown
  append(type: string, data: unknown, options?: unknown): SessionEvent
}

export interface Agent {
  session: Session
  ctx: Context
  status: string
  options: Partial<CallConfig>
  whenIdle(): Promise<void>
  runMaintenance<T>(job: (signal: AbortSignal) => Promise<T>): Promise<T>
}

export interface HostFailure {
  message: string
  code?: string
  status?: number
}

export interface HostUsage {
  inputTokens: number
  outputTokens: number
  cacheReadTokens?: number
  cacheWriteTokens?: number
}

export interface Chunk {
  type: string
  usage?: HostUsage
  reason?: { kind: string; failure?: HostFailure }
}

export interface StreamOptions extends CallConfig {
  messages: RequestMessage[]
  tools?: unknown[]
  toolHistory?: unknown
  sessionId?: string
  purpose?: string
  signal?: AbortSignal
}

export interface ModelInfo {
  context?: { contextWindow: number }
  defaultMaxTokens?: number
  reasoning?: { efforts: { id: string }[]; defaultEffort?: string }
}

export interface ToolExecution {
  name: string
  callId: string
  arguments: unknown
  agent?: Agent
  parent?: unknown
}

export interface ToolResult {
  content: Block[]
  value?: unknown
}

export interface Invocation {
  agent: Agent
  commandId: string
  rawInput: string
  signal: AbortSignal
}

export interface CommandResult {
  kind: 'success' | 'error'
  text: string
  sourceEventSeq?: number
}

export interface Table {
  entries(): Iterable<[string, unknown]>
  put(key: string, value: unknown): Promise<void>
}

export interface Services {
  agentPresets: { serviceFor(agent: Agent, name: string): object | undefined }
  agents: { list(): Agent[]; get(id: string): Agent | undefined }
  commands: {
    find(agent: Agent, name: string): unknown
    register(command: {
      name: string
      description: string
      input?: { hint: string }
      handler(invocation: Invocation): Promise<CommandResult>
    }): unknown
  }
  compaction: object
  connection: {
    fetch: {
      register(route: {
        path: string
        methods: string[]
        requestBody: 'buffered'
        fetch(request: Request): Promise<Response>
      }): unknown
    }
  }
  fs: {
    resolve(path: string, options: { cwd?: string; signal: AbortSignal }): Promise<object>
    stat(target: object, signal: AbortSignal): Promise<{ type: string; size?: number } | undefined>
    readText(target: object, signal: AbortSignal): Promise<string>
  }
  jobs: { list(caller: unknown): { id: string; kind: string; label: string; status: string }[] }
  llm: {
    resolveModelInfo(provider: string, model: string): Promise<ModelInfo>
    listConfigurableProviders?(): { provider: string; settingsNs: string }[]
    stream(options: StreamOptions): AsyncIterable<Chunk>
  }
  loader: { entries(): Iterable<{ options: { name?: string }; disabled?: boolean }> }
  profileContext: { name?: string }
  sessionController: { resolveAgent(id: string): Promise<unknown> }
  sessionPersistence: { locate?(header: Session['header']): { path?: string } | undefined }
  sessionProjections: { stateOf(session: Session, key: string): unknown }
  sessions: { flush(session: Session): Promise<void> }
  settings: {
    installSection?(
      owner: Context,
      namespace: string,
      schema: unknown,
      entry: unknown,
      hooks: { setSource(source: () => unknown): void; onChange(): void },
    ): void
  }
  storageDomain: { open(spec: unknown): Promise<{ table(name: string): Table; close(): Promise<void> }> }
  tokenMeter: { estimateMessage(message: Message): number }
  tools: { get(name: string, agent: Agent): unknown; register(tool: unknown): unknown }
}

interface StepDecision {
  kind: string
  messages?: Message[]
}

interface PostDecision {
  kind: string
  content?: Block[]
}

type Next<T> = () => Promise<T>

export interface Events {
  'agent/created'(payload: { agent: Agent }): Promise<undefined>
  'agent/disposed'(payload: { agent: Agent }): void
  'agent/status'(payload: { agent: Agent; status: string }): void
  'agent/pre-step'(
    payload: { agent: Agent; messages: Message[]; step: number; signal: AbortSignal },
    next: Next<StepDecision>,
  ): Promise<StepDecision>
  'agent/request'(payload: { agent: Agent; signal: AbortSignal }, next: Next<CallConfig>): Promise<CallConfig>
  'agent/request-error'(
    payload: { agent: Agent; failure: HostFailure; signal: AbortSignal },
    next: Next<unknown>,
  ): Promise<unknown>
  'llm/stream'(options: StreamOptions, next: () => AsyncIterable<Chunk>): AsyncIterable<Chunk>
  'session/created'(): void
  'session/event'(session: Session, event: SessionEvent): void
  'tools/pre-execute'(execution: ToolExecution, next: Next<unknown>): Promise<unknown>
  'tools/post-execute'(execution: ToolExecution, result: ToolResult, next: Next<PostDecision>): Promise<PostDecision>
}

export interface Fiber extends PromiseLike<unknown> {
  dispose(): unknown
}

export interface Context extends Pick<Services, 'agents' | 'llm'> {
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined
  inject<Name extends keyof Services>(names: Name[], use: (ctx: Context & Pick<Services, Name>) => unknown): Fiber
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: boolean }): () => unknown
  effect(start: () => () => unknown): unknown
}
