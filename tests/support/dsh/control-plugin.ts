// Runs inside DSH, loaded with --patch. It does what the test asks and supplies scripted tool results.
import { randomUUID } from 'node:crypto'
import { connect } from 'node:net'
import { Channel } from './channel.ts'

/** An object of DSH's. The executables ship no types. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Dsh = any

export interface LogEvent {
  type: string
  seq: number
  time: number
  data: Dsh
  surfaceOp?: Dsh
  sourceEventSeqs?: Dsh
}

export interface TurnEnd {
  /** `completed`, `error`, `aborted`, `max-tokens` and so on. */
  kind: string
  error?: { code?: string; message?: string }
}

export interface CommandResult {
  kind: 'success' | 'error'
  text?: string
  sourceEventSeq?: number
}

export interface Route {
  provider: string
  model: string
  reasoningEffort?: string
}

export type Content = { type: 'text'; text: string } | { type: 'image'; mediaType: string; data: string }

export type TestEnd = { scriptedResult(callId: string): { text: string; error: boolean } | undefined }
export type HostEnd = ReturnType<typeof operations>

interface Config {
  port: number
  route: Route
  tools: string[]
}

/** What the web app and the SDK each do in their own way. */
interface Front {
  create(cwd: string, preset?: string): Promise<string>
  resume(id: string): Promise<void>
  fork(id: string): Promise<string>
  send(id: string, content: Content[], mode: 'queue' | 'steer'): Promise<void>
  selectModel(id: string, route: Route): Promise<void>
}

/** DSH reads these fields of a search's value after the tool has run. */
const SEARCH_VALUES: Record<string, object> = { grep: { matches: [] }, glob: { paths: [] } }

export const name = 'test-control'
export const inject = ['tools', 'agents', 'loader']

function agentOf(ctx: Dsh, id: string): Dsh {
  const agent = ctx.agents.get(id)
  if (!agent) throw new Error(`the session ${id} is not open`)
  return agent
}

function webFront(ctx: Dsh, controller: Dsh): Front {
  return {
    async create(cwd, agentPreset) {
      // The sidebar lists sessions by workspace.
      const workspace = await ctx.get('workspaceRegistry').create(cwd)
      return (await controller.create({ workspaceId: workspace.id, agentPreset })).sessionId
    },
    async resume(id) {
      const { error } = await controller.resolveAgent(id)
      if (error) throw error
    },
    fork: async (sessionId) => (await controller.fork({ sessionId })).sessionId,
    send: (sessionId, content, mode) =>
      controller.prompt({ sessionId, requestId: randomUUID(), mode, content }, new AbortController().signal),
    selectModel: (sessionId, route) => controller.selectModel({ sessionId, ...route }),
  }
}

function sdkFront(ctx: Dsh, agentOptions: Route): Front {
  const load = (name: string): Promise<Dsh> => ctx.loader.import(`@deepseek-ai/${name}`)
  const selections = new Map<string, { current?: Route }>()
  const open = async (options: object): Promise<string> => {
    const sessionId = `session-${randomUUID()}`
    await ctx.agents.create({ sessionId, agentOptions, ...options })
    return sessionId
  }
  return {
    create: (cwd) => open({ meta: { cwd } }),
    async resume(id) {
      if (!ctx.agents.get(id)) await ctx.agents.resume({ resumeSessionId: id, agentOptions })
    },
    async fork(id) {
      const { session } = agentOf(ctx, id)
      const events = session.snapshotEvents()
      const { buildForkSeed } = await load('dsh-session')
      const meta = { cwd: session.header.cwd, parentSession: id, isSeeded: true }
      return open({
        meta,
        seed: buildForkSeed?.(events, events.length - 1) ?? events,
        inheritedEventCount: events.length,
      })
    },
    async send(id, parts, mode) {
      const { createUserMessage } = await load('dsh-llm')
      const content = await ctx.get('attachments').admitPromptContent(parts)
      agentOf(ctx, id)[mode === 'steer' ? 'steer' : 'followup'](
        createUserMessage({ content, source: { kind: 'user' } }),
      )
    },
    async selectModel(id, route) {
      if (!selections.has(id)) {
        const { installModelSelection } = await load('dsh-agent')
        selections.set(id, {})
        installModelSelection(agentOf(ctx, id).ctx, selections.get(id))
      }
      selections.get(id)!.current = route
    },
  }
}

function operations(ctx: Dsh, { route, tools }: Config) {
  let chosen: Front | undefined
  const front = (): Front =>
    (chosen ??= ctx.get('sessionController') ? webFront(ctx, ctx.get('sessionController')) : sdkFront(ctx, route))
  const events = (id: string): LogEvent[] => agentOf(ctx, id).session.snapshotEvents()

  const declareTools = (names: string[]): void => {
    for (const tool of names.filter((name) => !ctx.tools.get(name))) {
      ctx.tools.register({
        name: tool,
        description: 'Returns the text that the script holds for this call.',
        parameters: { type: 'object', properties: {}, additionalProperties: true },
        output: { schema: { type: 'string' }, render: (_args: unknown, text: string) => [{ type: 'text', text }] },
        execute: () => Promise.reject(new Error(`the script has no result for this call of ${tool}`)),
      })
    }
  }
  declareTools(tools)

  return {
    ready: async (): Promise<void> => void (await ctx.loader.await()),
    declareTools,
    create: (cwd: string, { preset }: { preset?: string }) => front().create(cwd, preset),
    resume: (id: string) => front().resume(id),
    fork: (id: string) => front().fork(id),
    send: (id: string, content: Content[], mode: 'queue' | 'steer') => front().send(id, content, mode),
    selectModel: (id: string, selected: Route) => front().selectModel(id, selected),
    cancel: (id: string): void => void agentOf(ctx, id).cancel({ kind: 'user' }, { keepInbox: true }),
    events,
    surface: (id: string): LogEvent[] => {
      const { session } = agentOf(ctx, id)
      return [...session.surface.nodes].map((seq) => session.eventAt(seq))
    },
    async idle(id: string): Promise<TurnEnd> {
      await agentOf(ctx, id).whenIdle()
      return events(id).findLast((event) => event.type === 'turn/end')?.data.reason ?? { kind: 'none' }
    },
    async command(id: string, line: string): Promise<CommandResult> {
      const outcome = await ctx.get('commands').execute(agentOf(ctx, id), line, [], new AbortController().signal)
      if (!outcome) throw new Error(`unknown command: ${line}`)
      return outcome.result
    },
    updateSettings: async (row: string, values: object): Promise<void> =>
      void (await ctx.get('settings').update(row, values)),
    evaluate: (source: string, args: unknown[]): unknown => new Function(`return ${source}`)()(ctx, ...args),
  }
}

export function apply(ctx: Dsh, config: Config): void {
  const socket = connect(config.port, '127.0.0.1')
  // The test is gone, however it ended, so DSH must not stay behind.
  const shutDown = (): void => void process.kill(process.pid, 'SIGTERM')
  socket.on('close', shutDown)
  ctx.effect(() => () => void socket.off('close', shutDown).destroy())

  const test = new Channel<TestEnd>(socket, operations(ctx, config))
  ctx.on('tools/execute', async (exec: Dsh, run: () => unknown) => {
    const scripted = await test.call('scriptedResult', exec.callId)
    if (!scripted) return run()
    const content = [{ type: 'text', text: scripted.text }]
    if (scripted.error) return { isError: true, error: { message: scripted.text }, content }
    // Unmarked, the value would have to match the real tool's output schema.
    return ctx.tools.markCanonical(exec, { isError: false, value: SEARCH_VALUES[exec.name] ?? scripted.text, content })
  })
}
