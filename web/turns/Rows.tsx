// The rows of the turn list. Only those near the viewport are drawn.

import { defaultRangeExtractor, useVirtualizer } from '@tanstack/react-virtual'
import { type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import type { Mark } from '../../host/generated/Mark.ts'
import type { TurnRow } from '../../host/generated/TurnRow.ts'
import { tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import { Icon } from '../ui/Icon.tsx'
import { Tag } from '../ui/controls.tsx'
import { MarkTag, MarkToggle, StateTag } from '../ui/marks.tsx'
import { Steps } from './Steps.tsx'
import type { Selection } from './useSelection.ts'
import css from './turns.module.css'

const ROW_PIXELS = 41
const PAGE_ROWS = 10

interface Props {
  rows: TurnRow[]
  /** The turn to open on. Without one, the list opens at its end, as the chat does. */
  target: number | undefined
  selection: Selection
  onMark(turn: number, mark: Mark | null): void
}

export function Rows({ rows, target, selection, onMark }: Props): ReactNode {
  const t = useTranslate()
  const scroller = useRef<HTMLDivElement>(null)
  const [expanded, setExpanded] = useState<number[]>(target === undefined ? [] : [target])
  // One row is in the tab order, and stays drawn. The arrow keys move it.
  const [currentTurn, setCurrentTurn] = useState(target)
  const found = rows.findIndex((row) => row.number === currentTurn)
  const current = found < 0 ? rows.length - 1 : found
  const wantsFocus = useRef(target !== undefined)
  // oxlint-disable-next-line react/incompatible-library -- this concerns React Compiler, which the build does not use
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]?.number ?? index,
    estimateSize: () => ROW_PIXELS,
    initialOffset: current * ROW_PIXELS,
    overscan: 6,
    rangeExtractor: (range) => [...new Set([...defaultRangeExtractor(range), current])].toSorted((a, b) => a - b),
  })
  const [firstShown] = useState({ index: current, align: target === undefined ? 'end' : 'start' } as const)
  useLayoutEffect(() => list.scrollToIndex(firstShown.index, { align: firstShown.align }), [list, firstShown])
  useLayoutEffect(() => {
    const opener =
      wantsFocus.current && scroller.current?.querySelector<HTMLElement>(`[data-index="${current}"] [aria-expanded]`)
    if (!opener) return
    wantsFocus.current = false
    opener.focus()
  })

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -PAGE_ROWS, PageDown: PAGE_ROWS, Home: -Infinity, End: Infinity }[
      event.key
    ]
    if (step === undefined) return
    event.preventDefault()
    const next = Math.max(0, Math.min(rows.length - 1, current + step))
    wantsFocus.current = next !== current
    setCurrentTurn(rows[next]?.number)
  }
  return (
    <div ref={scroller} className={css.scroller}>
      <ul className={css.rows} style={{ height: list.getTotalSize() }} aria-label={t('panel.turns')}>
        {list.getVirtualItems().map(({ key, index, start }) => {
          const row = rows[index]
          if (!row) return null
          const { number } = row
          const isExpanded = expanded.includes(number)
          const tabIndex = index === current ? 0 : -1
          return (
            <li
              key={key}
              ref={list.measureElement}
              data-index={index}
              data-turn={number}
              style={{ top: start }}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
            >
              <div
                className={css.row}
                data-mark={row.mark}
                data-selected={selection.has(number)}
                onKeyDown={onKeyDown}
                onFocus={() => setCurrentTurn(number)}
              >
                <input
                  className={css.check}
                  type="checkbox"
                  tabIndex={tabIndex}
                  aria-label={t('select.turn', { turn: number })}
                  disabled={row.isRunning}
                  checked={selection.has(number)}
                  onChange={({ nativeEvent }) => selection.toggle(number, (nativeEvent as MouseEvent).shiftKey)}
                />
                <button
                  type="button"
                  className={css.opener}
                  tabIndex={tabIndex}
                  aria-expanded={isExpanded}
                  onClick={() =>
                    setExpanded(isExpanded ? expanded.filter((turn) => turn !== number) : [...expanded, number])
                  }
                >
                  <Icon name="chevron" size={12} />
                  <span className={css.number}>{number}</span>
                  <span className={css.opening} title={row.opening}>
                    {row.opening || t('turns.noText')}
                  </span>
                </button>
                <span className={css.facts}>
                  <MarkTag mark={row.mark} />
                  <span className={css.size}>
                    {t('turns.steps', { count: row.steps })} · {tokens(row.tokens)} tok
                  </span>
                  <span className={css.state}>
                    {row.isRunning ? (
                      <Tag tone="info">{t('turns.running')}</Tag>
                    ) : row.state === 'inView' ? (
                      t('state.inView')
                    ) : (
                      <StateTag state={row.state} />
                    )}
                  </span>
                </span>
                <span className={css.marks}>
                  {(['invalid', 'pinned'] as const).map((mark) => (
                    <MarkToggle
                      key={mark}
                      row={row}
                      mark={mark}
                      tabIndex={tabIndex}
                      onMark={(given) => onMark(number, given)}
                    />
                  ))}
                </span>
              </div>
              {isExpanded && <Steps row={row} />}
            </li>
          )
        })}
      </ul>
    </div>
  )
}
