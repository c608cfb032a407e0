// The web interface's routes. DSH authenticates them, and the core checks what they carry.

import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { Context } from './dsh/types.ts'
import type { HostMessage } from './generated/HostMessage.ts'
import type { Operation } from './generated/Operation.ts'
import type { Outcome } from './generated/Outcome.ts'
import { operate } from './operate.ts'
import type { Plugin } from './plugin.ts'

const MOST_BODY_BYTES = 1 << 20
const MOST_ID_CHARS = 256
/** Shorter than the idle timeout of common proxies. */
const WATCH_MS = 25_000
const READS: unknown[] = ['gauge', 'report', 'turns', 'steps', 'search', 'original'] satisfies Operation['kind'][]
const NOTABLE_EVENT = /^(turn|command|compaction)\//

type Body = Record<string, unknown>

class Refusal extends Error {
  readonly status: number

  readonly reason: HostMessage

  constructor(status: number, reason: HostMessage) {
    super(reason.kind)
    this.reason = reason
    this.status = status
  }
}

/** Tells every open page that a conversation has changed. Marks are not in the log, so no projection of DSH's can. */
class Changes {
  readonly #initial = randomUUID()
  readonly #revisions = new Map<string, string>()
  readonly #emitter = new EventEmitter().setMaxListeners(0)

  constructor(ctx: Context) {
    ctx.on('session/event', (session, event) => {
      if (NOTABLE_EVENT.test(event.type)) this.announce(session.id)
    })
  }

  announce(sessionId: string): void {
    this.#revisions.set(sessionId, randomUUID())
    this.#emitter.emit(`change:${sessionId}`)
  }

  /** The current revision, as soon as it is not the one `seen`, or after a while. */
  async next(sessionId: string, seen: unknown, signal: AbortSignal): Promise<string> {
    const current = (): string => this.#revisions.get(sessionId) ?? this.#initial
    if (seen === current()) {
      const limit = new AbortController()
      const timer = setTimeout(() => limit.abort(), WATCH_MS).unref()
      await once(this.#emitter, `change:${sessionId}`, { signal: AbortSignal.any([signal, limit.signal]) }).catch(
        () => {},
      )
      clearTimeout(timer)
    }
    return current()
  }
}

export function offerRoutes(plugin: Plugin): void {
  plugin.ctx.inject(['connection'], (ctx) => {
    for (const [name, handle] of Object.entries(handlers(plugin, new Changes(ctx)))) {
      const fetch = async (request: Request): Promise<Response> => {
        try {
          return Response.json(await handle(await bodyOf(request), request.signal))
        } catch (error) {
          const cause = error instanceof Error ? error.message : String(error)
          const outcome: Outcome = {
            kind: 'error',
            text: error instanceof Refusal ? plugin.core.describe(error.reason) : cause,
          }
          return Response.json(outcome, { status: error instanceof Refusal ? error.status : 500 })
        }
      }
      ctx.connection.fetch.register({
        path: `/api/dsh-tideline.${name}`,
        methods: ['POST'],
        requestBody: 'buffered',
        fetch,
      })
    }
  })
}

function handlers(
  plugin: Plugin,
  changes: Changes,
): Record<string, (body: Body, signal: AbortSignal) => Promise<unknown>> {
  return {
    /** `{sessionId, operation, ticket?}`. The ticket lets a later request abandon this one. */
    async operate(body, signal): Promise<Outcome> {
      const [sessionId, ticket] = [
        idIn(body, 'sessionId'),
        body.ticket === undefined ? randomUUID() : idIn(body, 'ticket'),
      ]
      const operation = (body.operation ?? null) as Operation
      const conversation = await conversationOf(plugin, sessionId)
      if (conversation.waiting.has(ticket)) throw new Refusal(409, { kind: 'ticketInUse' })
      const outcome = operate(plugin, conversation, { kind: 'operate', ticket, operation }, signal)
      return READS.includes(operation?.kind) ? outcome : outcome.finally(() => changes.announce(sessionId))
    },
    /** `{sessionId, ticket}` */
    async abandon(body) {
      const ticket = idIn(body, 'ticket')
      await (await conversationOf(plugin, idIn(body, 'sessionId'))).send({ kind: 'abandon', ticket })
      return {}
    },
    /** `{sessionId, revision?}`: answers when the conversation has changed since that revision. */
    async watch(body, signal) {
      return { revision: await changes.next(idIn(body, 'sessionId'), body.revision, signal) }
    },
    /** `{settings}`: every setting that exists, and which of the given ones are refused. */
    async settings({ settings = null }) {
      return { catalog: plugin.core.manifest.settings, errors: plugin.check(settings) }
    },
    /** `{}`: for each open conversation with turns, how many of them `unmarkedPolicy: invalid` would exclude. */
    async unmarked(_body, signal) {
      const agents = plugin.ctx.agents.list().filter((agent) => agent.session.header.origin !== 'subagent')
      const outcomes = await Promise.all(
        agents.map((agent) => {
          return operate(
            plugin,
            plugin.conversationOf(agent),
            { kind: 'operate', ticket: randomUUID(), operation: { kind: 'turns' } },
            signal,
          )
        }),
      )
      return {
        counts: outcomes.flatMap((outcome) =>
          outcome.kind === 'turns' && outcome.list.rows.length > 0 ? [outcome.list.unmarked] : [],
        ),
      }
    },
  }
}

async function bodyOf(request: Request): Promise<Body> {
  const bytes = Buffer.from(await request.arrayBuffer())
  if (bytes.length > MOST_BODY_BYTES) throw new Refusal(413, { kind: 'requestTooLarge', most: MOST_BODY_BYTES })
  try {
    return { ...(JSON.parse(new TextDecoder().decode(bytes)) as Body) }
  } catch {
    throw new Refusal(400, { kind: 'requestNotJson' })
  }
}

function idIn(body: Body, key: string): string {
  const id = body[key]
  if (typeof id !== 'string' || id === '' || id.length > MOST_ID_CHARS)
    throw new Refusal(400, { kind: 'badId', key, most: MOST_ID_CHARS })
  return id
}

async function conversationOf(plugin: Plugin, sessionId: string): Promise<ReturnType<Plugin['conversationOf']>> {
  // A conversation that is only being looked at has no agent yet.
  if (!plugin.ctx.agents.get(sessionId))
    await plugin.ctx
      .get('sessionController')
      ?.resolveAgent(sessionId)
      .catch(() => {})
  const agent = plugin.ctx.agents.get(sessionId)
  if (!agent) throw new Refusal(404, { kind: 'noSuchConversation' })
  return plugin.conversationOf(agent)
}
