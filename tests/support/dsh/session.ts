// One conversation in a running DSH.
import { crc32, deflateSync } from 'node:zlib'
import type { Answer } from '../provider/types.ts'
import type { CommandResult, Content, Dsh, LogEvent, TurnEnd } from './control-plugin.ts'
import type { Host } from './host.ts'

export const PROVIDER = 'deepseek-official'

export interface SendOptions {
  /** PNG files, such as `png()` makes. */
  images?: Buffer[]
  /** Join the running turn at its next step, in place of waiting for its end. */
  steer?: boolean
}

/** A valid square PNG of one grey `shade`, 0 to 255. */
export function png(shade = 128, side = 64): Buffer {
  const uint32 = (value: number): Buffer => Buffer.from(value.toString(16).padStart(8, '0'), 'hex')
  const chunk = (type: string, ...data: Buffer[]): Buffer => {
    const body = Buffer.concat([Buffer.from(type), ...data])
    return Buffer.concat([uint32(body.length - type.length), body, uint32(crc32(body))])
  }
  const scanline = Buffer.concat([Buffer.of(0), Buffer.alloc(side, shade)])
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', uint32(side), uint32(side), Buffer.of(8, 0, 0, 0, 0)),
    chunk('IDAT', deflateSync(Buffer.alloc(side * scanline.length, scanline))),
    chunk('IEND'),
  ])
}

/** It stays valid across `host.restart()`, once `resume()` has opened it again. */
export class Session {
  readonly host: Host
  readonly id: string

  constructor(host: Host, id: string) {
    this.host = host
    this.id = id
  }

  /** One turn in which the model gives `steps`, then its fallback. Throws unless the turn completes. */
  async turn(text: string, ...steps: Answer[]): Promise<void> {
    const end = await this.tryTurn(text, ...steps)
    if (end.kind !== 'completed')
      throw new Error(`the turn did not complete: ${JSON.stringify(end)}\n${this.host.stderr}`)
  }

  /** Like `turn`, but returns how it ended. Steps that the turn did not reach are dropped. */
  async tryTurn(text: string, ...steps: Answer[]): Promise<TurnEnd> {
    const script = this.host.provider.steps
    script.queue(...steps)
    await this.send(text)
    const end = await this.idle()
    script.queued = script.queued.filter((answer) => !steps.includes(answer))
    return end
  }

  /** Sends a prompt without waiting for the turn. */
  async send(text: string, { images = [], steer = false }: SendOptions = {}): Promise<void> {
    const attached = images.map((image): Content => ({
      type: 'image',
      mediaType: 'image/png',
      data: image.toString('base64'),
    }))
    await this.host.control.call('send', this.id, [{ type: 'text', text }, ...attached], steer ? 'steer' : 'queue')
  }

  /** Waits until the agent rests, and returns how its last turn ended. */
  async idle(): Promise<TurnEnd> {
    const end = await this.host.control.call('idle', this.id)
    this.host.throwScriptErrors()
    return end
  }

  cancel(): Promise<void> {
    return this.host.control.call('cancel', this.id)
  }

  /** Runs a slash command. Throws if DSH does not know it. */
  command(line: string): Promise<CommandResult> {
    return this.host.control.call('command', this.id, line)
  }

  async selectModel(model: string, reasoningEffort?: string): Promise<void> {
    await this.host.control.call('selectModel', this.id, {
      provider: this.host.providerOf(model),
      model,
      reasoningEffort,
    })
  }

  /** The log, or its events of one type. */
  async events(type?: string): Promise<LogEvent[]> {
    const events = await this.host.control.call('events', this.id)
    return type ? events.filter((event) => event.type === type) : events
  }

  /** The events that the model sees, in the order that it sees them. */
  surface(): Promise<LogEvent[]> {
    return this.host.control.call('surface', this.id)
  }

  async fork(): Promise<Session> {
    return new Session(this.host, await this.host.control.call('fork', this.id))
  }

  async resume(): Promise<this> {
    await this.host.control.call('resume', this.id)
    return this
  }

  /** Like `host.evaluate`, with this session's agent as the second argument. */
  async evaluate<Args extends unknown[], Result>(
    run: (ctx: Dsh, agent: Dsh, ...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>> {
    const source = `(ctx, id, ...args) => (${run})(ctx, ctx.agents.get(id), ...args)`
    return (await this.host.control.call('evaluate', source, [this.id, ...args])) as Awaited<Result>
  }
}
