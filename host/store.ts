// Marks, pins and call receipts, in a DSH storage domain.

import { readFile, readdir } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Context, Session, Table } from './dsh/types.ts'
import type { HostMessage } from './generated/HostMessage.ts'
import type { Record as StoredRecord } from './generated/Record.ts'

const DOMAIN = 'tideline'
const TABLE = 'conversations'
const VERSION = 1
const OPTIMIZER = ['cco_annotations', 'annotations']

export class Store {
  /** What the user must know, by path: a file that cannot be read, or storage that did not open. */
  readonly troubles = new Map<string, HostMessage>()
  readonly #home: string
  #table: Promise<Table | undefined> = Promise.resolve(undefined)
  #annotations: Promise<string[]> | undefined

  /** Storage may come up after a conversation has, which must then read its records again in `onOpen`. */
  constructor(ctx: Context, home: string, onOpen: () => void) {
    this.#home = home
    ctx.inject(['storageDomain'], (scope) => {
      // The core judges each record, so DSH never moves one aside or refuses the domain.
      const tables = { [TABLE]: { valueSchema: { parse: (value: unknown) => value } } }
      const domain = scope.storageDomain.open({ name: DOMAIN, version: VERSION, layout: 'per-record', tables })
      this.#table = domain.then(
        (opened) => opened.table(TABLE),
        (error: unknown) => void this.troubles.set(DOMAIN, { kind: 'storageClosed', cause: String(error) }),
      )
      onOpen()
      scope.effect(() => () => domain.then((opened) => opened.close()).catch(() => {}))
    })
  }

  /** The records of this session and of any that shares its first message. */
  async relatives({ id, header }: Session, root: string | null): Promise<unknown[]> {
    const isRelated = (key: string, value: unknown): boolean => {
      const record = (value ?? {}) as Partial<StoredRecord>
      const isKin =
        record.session === id || record.session === header.parentSession || (root !== null && record.root === root)
      return (isKin && record.session !== undefined) || key.startsWith(`${id}_`)
    }
    const records = new Map((await this.#table)?.entries())
    // DSH reads the files once, at its start, and skips those that it cannot parse. Another DSH may have written since.
    for (const path of await documents(this.#home, DOMAIN, TABLE)) {
      const key = basename(path, '.json')
      if (records.has(key) && !isRelated(key, records.get(key))) continue
      const { version, record } = ((await parse(path)) ?? {}) as { version?: unknown; record?: unknown }
      records.delete(key)
      if (version === VERSION && record !== undefined) records.set(key, record)
      else this.troubles.set(path, { kind: 'fileUnreadable', path })
    }
    // The file's name counts, so that a damaged record can be named, and none is written over another.
    return [...records].flatMap(([key, value]) => (isRelated(key, value) ? [{ ...(value as object), key }] : []))
  }

  async put(record: StoredRecord): Promise<void> {
    const table = await this.#table
    if (!table) throw new Error('there is no storage')
    await table.put(record.key, record)
  }

  /** Read from disk, since opening the other plugin's domain would lock that plugin out. */
  async annotations(sessionId: string): Promise<Record<string, unknown>> {
    this.#annotations ??= documents(this.#home, ...OPTIMIZER)
    const own = (await this.#annotations).filter((path) => basename(path).startsWith(`${sessionId}_`))
    const entries: [string, unknown][] = []
    for (const path of own) entries.push([basename(path, '.json'), await parse(path)])
    return Object.fromEntries(entries)
  }
}

async function documents(home: string, ...table: string[]): Promise<string[]> {
  const folder = join(home, 'storages', ...table)
  const names = await readdir(folder).catch(() => [])
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name))
}

function parse(path: string): Promise<unknown> {
  return readFile(path, 'utf8')
    .then(JSON.parse)
    .catch(() => null)
}
