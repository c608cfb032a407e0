import { useRef, useState } from 'react'
import type { TurnRow } from '../../host/generated/TurnRow.ts'

export interface Selection {
  /** Only turns that the filter shows, so that nothing unseen is marked. */
  turns: number[]
  isAll: boolean
  has(turn: number): boolean
  /** With `extend`, every turn back to the one toggled last. */
  toggle(turn: number, extend: boolean): void
  toggleAll(): void
}

export function useSelection(rows: TurnRow[]): Selection {
  const [chosen, setChosen] = useState<ReadonlySet<number>>(new Set())
  const anchor = useRef<number | undefined>(undefined)
  const markable = rows.filter((row) => !row.isRunning).map((row) => row.number)
  const turns = markable.filter((turn) => chosen.has(turn))
  const isAll = turns.length > 0 && turns.length === markable.length
  return {
    turns,
    isAll,
    has: (turn) => chosen.has(turn),
    toggle(turn, extend) {
      const from = extend ? (anchor.current ?? turn) : turn
      const isInRange = (other: number): boolean => other >= Math.min(from, turn) && other <= Math.max(from, turn)
      anchor.current = turn
      setChosen(new Set(markable.filter((other) => (isInRange(other) ? !chosen.has(turn) : chosen.has(other)))))
    },
    toggleAll: () => setChosen(new Set(isAll ? [] : markable)),
  }
}
