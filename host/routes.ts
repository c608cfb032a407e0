// The web interface's routes. DSH authenticates them, and the core checks what they carry.

import { randomUUID } from 'node:crypto'
import type { Operation } from './generated/Operation.ts'
import type { Outcome } from './generated/Outcome.ts'
import { operate } from './operate.ts'
import type { Plugin } from './plugin.ts'

const MOST_BODY_BYTES = 1 << 20

type Body = Record<string, unknown>

class Refusal extends Error {
  readonly status: number

  constructor(status: number, message: string) {
    super(message)
    this.status = status
  }
}

export function offerRoutes(plugin: Plugin): void {
  const handlers: Record<string, (body: Body, signal: AbortSignal) => Promise<unknown>> = {
    /** `{sessionId, operation, ticket?}`. The ticket lets a later request abandon this one. */
    async operate({ sessionId, operation = null, ticket }, signal): Promise<Outcome> {
      const request = { kind: 'operate', ticket: typeof ticket === 'string' ? ticket : randomUUID(), operation: operation as Operation } as const
      return operate(plugin, await conversationOf(plugin, sessionId), request, signal)
    },
    /** `{sessionId, ticket}` */
    async abandon({ sessionId, ticket }) {
      await (await conversationOf(plugin, sessionId)).send({ kind: 'abandon', ticket: String(ticket) })
      return {}
    },
    /** `{settings}`: every setting that exists, and which of the given ones are refused. */
    async settings({ settings = null }) {
      return { catalog: plugin.core.manifest.settings, errors: plugin.check(settings) }
    },
  }
  plugin.ctx.inject(['connection'], ({ connection }) => {
    for (const [name, handle] of Object.entries(handlers)) {
      const fetch = async (request: Request): Promise<Response> => {
        try {
          return Response.json(await handle(await bodyOf(request), request.signal))
        } catch (error) {
          const outcome: Outcome = { kind: 'error', text: error instanceof Error ? error.message : String(error) }
          return Response.json(outcome, { status: error instanceof Refusal ? error.status : 500 })
        }
      }
      connection.fetch.register({ path: `/api/dsh-tideline.${name}`, methods: ['POST'], requestBody: 'buffered', fetch })
    }
  })
}

async function bodyOf(request: Request): Promise<Body> {
  const bytes = Buffer.from(await request.arrayBuffer())
  if (bytes.length > MOST_BODY_BYTES) throw new Refusal(413, `A request may have at most ${MOST_BODY_BYTES} bytes.`)
  try {
    return { ...(JSON.parse(bytes.toString()) as Body) }
  } catch {
    throw new Refusal(400, 'The request is not JSON.')
  }
}

async function conversationOf(plugin: Plugin, sessionId: unknown): Promise<ReturnType<Plugin['conversationOf']>> {
  if (typeof sessionId !== 'string') throw new Refusal(400, 'sessionId must be a string.')
  // A conversation that is only being looked at has no agent yet.
  if (!plugin.ctx.agents.get(sessionId)) await plugin.ctx.get('sessionController')?.resolveAgent(sessionId).catch(() => {})
  const agent = plugin.ctx.agents.get(sessionId)
  if (!agent) throw new Refusal(404, 'There is no such conversation.')
  return plugin.conversationOf(agent)
}
