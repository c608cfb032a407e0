// Marks, pins and call receipts, in a DSH storage domain.

import { readFile, readdir } from 'node:fs/promises'
import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import type { Context, Session, Table } from './dsh/types.ts'
import type { Record as StoredRecord } from './generated/Record.ts'

const DOMAIN = 'tideline'
const TABLE = 'conversations'
const OPTIMIZER = ['cco_annotations', 'annotations']

export class Store {
  /** Files that DSH skipped because it could not read them. */
  unreadable: string[] = []
  #table: Promise<Table | undefined> = Promise.resolve(undefined)
  #annotations: Promise<string[]> | undefined

  constructor(ctx: Context) {
    ctx.inject(['storageDomain'], (scope) => {
      // The core judges each record, so DSH never moves one aside or refuses the domain.
      const tables = { [TABLE]: { valueSchema: { parse: (value: unknown) => value } } }
      const domain = scope.storageDomain.open({ name: DOMAIN, version: 1, layout: 'per-record', tables })
      this.#table = domain.then(
        (opened) => this.#checked(opened.table(TABLE)),
        (error: unknown) => void ctx.logger.warn(`Tideline cannot open its storage: ${String(error)}`),
      )
      scope.effect(() => () => domain.then((opened) => opened.close()).catch(() => {}))
    })
  }

  async #checked(table: Table): Promise<Table> {
    const loaded = new Set([...table.entries()].map(([key]) => key))
    this.unreadable = (await documents(DOMAIN, TABLE)).filter((path) => !loaded.has(basename(path, '.json')))
    return table
  }

  /** The records of this session and of any that shares its first message. */
  async relatives({ id, header }: Session, root: string | null): Promise<unknown[]> {
    const entries = [...((await this.#table)?.entries() ?? [])]
    const isRelated = ([key, value]: [string, unknown]): boolean => {
      const record = (value ?? {}) as Partial<StoredRecord>
      const isKin = record.session === id || record.session === header.parentSession || (root !== null && record.root === root)
      return (isKin && record.session !== undefined) || key.startsWith(`${id}_`)
    }
    return entries.filter(isRelated).map(([, value]) => value)
  }

  async put(record: StoredRecord): Promise<void> {
    const table = await this.#table
    if (!table) throw new Error('this profile has no storage')
    await table.put(record.key, record)
  }

  /** Read from disk, since opening the other plugin's domain would lock that plugin out. */
  async annotations(sessionId: string): Promise<Record<string, unknown>> {
    this.#annotations ??= documents(...OPTIMIZER)
    const own = (await this.#annotations).filter((path) => basename(path).startsWith(`${sessionId}_`))
    const entries: [string, unknown][] = []
    for (const path of own) {
      const document: unknown = await readFile(path, 'utf8').then(JSON.parse).catch(() => null)
      entries.push([basename(path, '.json'), document])
    }
    return Object.fromEntries(entries)
  }
}

async function documents(...table: string[]): Promise<string[]> {
  const folder = join(process.env.DSH_HOME ?? join(homedir(), '.dsh'), 'storages', ...table)
  const names = await readdir(folder).catch(() => [])
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name))
}
