// Values that several views share.

import { useSyncExternalStore } from 'react'
import { reasonOf } from '../api.ts'

export class Cell<T> {
  #value: T
  protected readonly listeners = new Set<() => void>()

  constructor(value: T) {
    this.#value = value
  }

  readonly get = (): T => this.#value

  set(value: T): void {
    this.#value = value
    for (const listener of this.listeners) listener()
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener)
    this.onSubscribe()
    return () => void this.listeners.delete(listener)
  }

  protected onSubscribe(): void {}
}

export function useCell<T>(cell: Cell<T>): T {
  return useSyncExternalStore(cell.subscribe, cell.get)
}

export interface Loaded<T> {
  /** The last one read, which outlasts a failure. */
  value?: T
  error?: string
}

/** A value that the host holds. It is read only while a view shows it, and one read at a time. */
export class Remote<T> extends Cell<Loaded<T>> {
  readonly #read: () => Promise<T>
  #isStale = true
  #reading: Promise<void> | undefined

  constructor(read: () => Promise<T>) {
    super({})
    this.#read = read
  }

  /** Resolves when the views show what the host holds now. */
  refresh(): Promise<void> {
    this.#isStale = true
    if (this.listeners.size === 0) return Promise.resolve()
    return (this.#reading ??= this.#catchUp())
  }

  /** Also drops the value, which may be what a view failed on. */
  reload(): void {
    this.set({})
    void this.refresh()
  }

  protected override onSubscribe(): void {
    if (this.#isStale) void this.refresh()
  }

  async #catchUp(): Promise<void> {
    while (this.#isStale) {
      this.#isStale = false
      this.set(
        await this.#read().then(
          (value) => ({ value }),
          (error: unknown) => ({ value: this.get().value, error: reasonOf(error) }),
        ),
      )
    }
    this.#reading = undefined
  }
}
