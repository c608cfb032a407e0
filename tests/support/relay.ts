// A gateway on loopback between DSH and the scripted provider. It sees whole bodies, and so what DSH uploads too.
import { once } from 'node:events'
import { type IncomingMessage, type ServerResponse, createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import type { Host, TestScope } from './dsh/host.ts'

export class Relay {
  /** Every body that arrived, refused ones included. */
  readonly bodies: Buffer[] = []
  /** The sizes of the bodies that were refused. */
  readonly refused: number[] = []
  /** A body of more bytes than this is answered with a bare 413. */
  limit = Infinity

  readonly #upstream: string
  readonly #server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    this.#pass(incoming, response).catch(() => response.destroy())
  })

  private constructor(upstream: string) {
    this.#upstream = upstream
  }

  /** Restarts `host` behind a new relay, which closes when `test` ends. */
  static async before(test: TestScope, host: Host): Promise<Relay> {
    const relay = new Relay(host.provider.url)
    const server = relay.#server
    await once(server.listen(0, '127.0.0.1'), 'listening')
    test.after(async () => server.close().closeAllConnections())
    await host.restart({ env: { DEEPSEEK_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } })
    return relay
  }

  get bytes(): number {
    return this.bodies.reduce((sum, body) => sum + body.length, 0)
  }

  /** Whether any body held `text`, which must need no escaping in JSON. */
  carried(text: string): boolean {
    return this.bodies.some((body) => body.includes(text))
  }

  async #pass(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming)
    this.bodies.push(body)
    if (body.length > this.limit) {
      this.refused.push(body.length)
      return void response.writeHead(413).end()
    }
    const { url, method, headers } = incoming
    const onward = request(`${this.#upstream}${url}`, { method, headers, agent: false }).end(body)
    onward.on('error', () => response.destroy())
    response.on('close', () => onward.destroy())
    const [answer] = (await once(onward, 'response')) as [IncomingMessage]
    answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode ?? 502, answer.headers))
  }
}
