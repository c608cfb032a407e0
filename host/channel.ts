// The line to one conversation's core: it feeds the log's new events, and passes inputs one at a time.

import type { Core, NativeEngine } from './addon.ts'
import { serialize, textOf } from './dsh/log.ts'
import type { Session } from './dsh/types.ts'
import type { Envelope } from './generated/Envelope.ts'
import type { Location } from './generated/Location.ts'
import type { Output } from './generated/Output.ts'

/** Serializing this much holds the event loop for a few milliseconds. */
const BATCH_CHARS = 1 << 19

export class Channel {
  /** The turn that is open, as of the last event fed. */
  turn: number | null = null
  readonly #session: Session
  readonly #engine: NativeEngine
  readonly #wanted: ReadonlySet<string>
  #fed = 0

  /** `log` is the session's file, if it has one. */
  constructor({ addon, manifest, home }: Core, session: Session, log: string | undefined) {
    this.#session = session
    this.#engine = new addon.Engine(JSON.stringify(session.header), JSON.stringify({ home, log } satisfies Location))
    this.#wanted = new Set(manifest.eventTypes)
  }

  /** `uncut` holds the texts of the input's uncut results. */
  async send(message: Omit<Envelope, 'now'>, uncut: Buffer[] = []): Promise<Output> {
    let batch = this.#batch()
    while (batch.text !== undefined || this.#fed < this.#session.seq) {
      await this.#engine.send(batch.events, undefined, batch.text === undefined ? [] : [Buffer.from(batch.text)])
      batch = this.#batch()
    }
    const envelope = JSON.stringify({ now: Date.now(), ...message })
    return JSON.parse(await this.#engine.send(batch.events, envelope, uncut)) as Output
  }

  /** The next events, up to and including one whose text is long enough to travel apart. */
  #batch(): { events: string; text?: string } {
    let events = ''
    while (this.#fed < this.#session.seq && events.length < BATCH_CHARS) {
      const event = this.#session.eventAt(this.#fed++)
      if (!event || !this.#wanted.has(event.type)) continue
      if (event.type === 'turn/start') this.turn = event.data.turn as number
      if (event.type === 'turn/end') this.turn = null
      const text = event.type === 'tool/result' ? textOf(event.data.message?.content ?? []) : ''
      if (text.length > BATCH_CHARS) return { events: events + serialize(event, { withText: false }), text }
      events += `${serialize(event)}\n`
    }
    return { events }
  }

  close(): Promise<unknown> {
    return this.#engine.close()
  }
}
