// What DSH knows about an agent's model and its background work.

import type { Route } from '../generated/Route.ts'
import type { Running } from '../generated/Running.ts'
import type { Agent, CallConfig, Context, ModelInfo } from './types.ts'

/** pi-ai lowers the output cap to keep this free, by its own estimate. Older releases estimate less. */
const PI_AI_MARGIN = { free: 4096, charsPerToken: 3.5 }

/** The model that the user has chosen, which may not be the one that answered last. */
export function chosenConfig(ctx: Context, agent: Agent, lastSent: CallConfig | undefined): CallConfig {
  const selection = ctx.get('sessionProjections')?.stateOf(agent.session, 'modelSelection')
  const { pending } = (selection ?? {}) as { pending?: CallConfig | null }
  if (!pending && lastSent) return lastSent
  const {
    provider = '',
    model = '',
    reasoningEffort,
  } = pending ?? agent.session.requestHeader()?.config ?? agent.options
  return { provider, model, reasoningEffort, maxTokens: agent.options.maxTokens }
}

export async function describe(
  ctx: Context,
  { provider, model, reasoningEffort, maxTokens }: CallConfig,
): Promise<Route> {
  // A route that does not resolve fails its own request, with DSH's own message.
  const info = await ctx.llm.resolveModelInfo(provider, model).catch((): ModelInfo => ({}))
  return {
    model: { provider, model },
    effort: reasoningEffort ?? info.reasoning?.defaultEffort,
    efforts: info.reasoning?.efforts.map((effort) => effort.id) ?? [],
    maxTokens: maxTokens ?? info.defaultMaxTokens,
    window: info.context?.contextWindow,
    adapterMargin: isPiAi(ctx, provider) ? PI_AI_MARGIN : undefined,
  }
}

function isPiAi(ctx: Context, provider: string): boolean {
  const routes = ctx.llm.listConfigurableProviders?.() ?? []
  return routes.some((route) => route.provider === provider && route.settingsNs.includes('pi-ai'))
}

export function running(ctx: Context, agent: Agent): Running[] {
  const registry = ctx.get('jobs')
  // The registry takes the caller as an id where jobs have an `events` stream, and as an agent before that.
  const jobs = registry?.list('events' in registry ? agent.session.id : agent) ?? []
  const children = ctx.agents.list().filter(({ session: { header }, status }) => {
    return header.origin === 'subagent' && header.parentSession === agent.session.id && status === 'running'
  })
  return [
    ...jobs.filter((job) => job.status === 'running').map(({ id, kind, label }) => ({ id, kind, label })),
    ...children.map((child) => ({ id: child.session.id, kind: 'subagent', label: '' })),
  ]
}
