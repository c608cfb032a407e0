// Our tools and commands. They are registered in each agent's own scope, where they shadow another plugin's of the
// same name instead of colliding with it, whichever of the two loads first.

import type { Agent, Block, CommandResult, Context, Fiber, Invocation, ToolExecution } from './dsh/types.ts'
import type { Offer } from './generated/Offer.ts'
import type { Reply } from './generated/Reply.ts'
import { operate } from './operate.ts'
import { WITHOUT_CORE } from './tell.ts'
import type { Services } from './services.ts'

type Content = Omit<Reply & { kind: 'content' }, 'kind'>

const OUTPUT = {
  schema: {
    type: 'object',
    properties: {
      text: { type: 'string' },
      images: { type: 'array', items: { type: 'object' } },
      stamp: { type: 'object' },
    },
    required: ['text'],
  },
  render: (_args: unknown, { text, images, stamp }: Content): Block[] => [
    { type: 'text', text, tideline: stamp },
    ...images.map((attachment) => ({ type: 'image', attachment })),
  ],
}

/**
 * Calls `offer` for each new agent, after every other plugin's listener. A name that is taken throws for whoever comes
 * second: we survive that, whereas another plugin's listener would fail the new session with it.
 */
export function onNewAgent(ctx: Context, offer: (agent: Agent) => unknown): void {
  const listen = (): (() => unknown) => ctx.on('agent/created', async ({ agent }) => void (await offer(agent)))
  let stopListening = listen()
  // DSH announces an agent's session just before the agent.
  ctx.on('session/created', () => {
    stopListening()
    stopListening = listen()
  })
}

/** Without a core, `/context-status` says why. Someone in the web app sees nothing of DSH's error output. */
export function offerExcuse(ctx: Context, text: string): void {
  const status = {
    name: 'context-status',
    description: WITHOUT_CORE.statusHint,
    handler: async () => ({ kind: 'error', text }) as const,
  }
  const offer = (agent: Agent): void => {
    const fiber = agent.ctx.inject(
      ['commands'],
      ({ commands }) => void (commands.find(agent, status.name) ?? commands.register(status)),
    )
    ctx.effect(() => () => fiber.dispose())
  }
  onNewAgent(ctx, offer)
  ctx.agents.list().forEach(offer)
}

export function offerTools(plugin: Services, agent: Agent): Fiber {
  return agent.ctx.inject(['tools'], ({ tools }) => {
    for (const tool of plugin.core.manifest.tools) {
      const execute = async (args: unknown, caller: ToolExecution): Promise<Content> => {
        const { reply } = await plugin
          .conversationOf(caller.agent ?? agent)
          .send({ kind: 'tool', name: tool.name, args: args ?? {} })
        if (reply?.kind !== 'content')
          throw new Error(
            reply?.kind === 'refusal' ? reply.failure.message : plugin.core.describe({ kind: 'argumentsTooDeep' }),
          )
        return { text: reply.text, images: reply.images, stamp: reply.stamp }
      }
      claim(plugin, { tool: tool.name }, tools.get(tool.name, agent), () =>
        tools.register({ ...tool, output: OUTPUT, execute }),
      )
    }
  })
}

export function offerCommands(plugin: Services, agent: Agent): Fiber {
  return agent.ctx.inject(['commands'], ({ commands }) => {
    for (const { name, description, hint } of plugin.core.manifest.commands) {
      const handler = async ({ agent: caller, commandId, rawInput, signal }: Invocation): Promise<CommandResult> => {
        const conversation = plugin.conversationOf(caller)
        const logged = caller.session.seq
        const outcome = await operate(
          plugin,
          conversation,
          { kind: 'command', ticket: commandId, name, text: rawInput },
          signal,
        )
        if (outcome.kind === 'error') return outcome
        // The chat shows a checkpoint in place of the command that wrote it.
        const { summarySeq = -1 } = conversation
        const isOwn = summarySeq >= logged && caller.session.eventAt(summarySeq)?.data.sourceCommandId === commandId
        return {
          kind: 'success',
          text: 'text' in outcome ? outcome.text : '',
          ...(isOwn && { sourceEventSeq: summarySeq }),
        }
      }
      const owner = name === 'compact' ? undefined : commands.find(agent, name)
      claim(plugin, { command: name }, owner, () =>
        commands.register({ name, description, ...(hint && { input: { hint } }), handler }),
      )
    }
  })
}

function claim(plugin: Services, offer: Offer, owner: unknown, register: () => unknown): void {
  try {
    register()
    if (owner) plugin.conflict({ kind: 'nameShared', offer })
  } catch (error) {
    plugin.conflict({ kind: 'nameTaken', offer, cause: String(error) })
  }
}
