// Calls in both directions between a test and the plugin that controls DSH, as JSON lines.
import type { Socket } from 'node:net'

type Handlers = Record<string, (...args: never[]) => unknown>
type Frame = { id: number; method: string; args: never[] } | { id: number; value?: unknown; error?: string }

/** `Remote` is the other end's handlers. */
export class Channel<Remote extends Handlers> {
  readonly #socket: Socket
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>()
  #lastId = 0

  constructor(socket: Socket, handlers: Handlers) {
    this.#socket = socket.setNoDelay().setEncoding('utf8')
    let unfinished = ''
    socket.on('data', (chunk: string) => {
      const lines = chunk.split('\n')
      lines[0] = unfinished + lines[0]
      unfinished = lines.pop()!
      for (const line of lines) void this.#receive(JSON.parse(line), handlers)
    })
    // An error is followed by 'close', which reports it to every caller.
    socket.on('error', () => {})
    socket.on('close', () => {
      for (const call of this.#pending.values()) call.reject(new Error('DSH ended during the call'))
    })
  }

  async call<Method extends keyof Remote & string>(
    method: Method,
    ...args: Parameters<Remote[Method]>
  ): Promise<Awaited<ReturnType<Remote[Method]>>> {
    if (this.#socket.destroyed) throw new Error('DSH is not running')
    const call = Promise.withResolvers<unknown>()
    this.#pending.set(++this.#lastId, call)
    this.#send({ id: this.#lastId, method, args: args as never[] })
    return (await call.promise) as Awaited<ReturnType<Remote[Method]>>
  }

  #send(frame: Frame): void {
    this.#socket.write(`${JSON.stringify(frame)}\n`)
  }

  async #receive(frame: Frame, handlers: Handlers): Promise<void> {
    const { id } = frame
    if ('method' in frame) {
      try {
        this.#send({ id, value: await handlers[frame.method]!(...frame.args) })
      } catch (error) {
        this.#send({ id, error: (error instanceof Error && error.stack) || String(error) })
      }
      return
    }
    const call = this.#pending.get(id)
    this.#pending.delete(id)
    if (frame.error === undefined) call?.resolve(frame.value)
    else call?.reject(new Error(`in DSH: ${frame.error}`))
  }
}
