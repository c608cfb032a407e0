// The turn list, with its search, filter and footer.

import { type ReactNode, useEffect, useMemo, useState } from 'react'
import type { Mark } from '../../host/generated/Mark.ts'
import type { TurnRow } from '../../host/generated/TurnRow.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { useSettled } from '../store/useSettled.ts'
import { Icon } from '../ui/Icon.tsx'
import { Button, Empty, Failure, Input, Pending, Select } from '../ui/controls.tsx'
import { MARK_ICONS } from '../ui/marks.tsx'
import { Footer } from './Footer.tsx'
import { Hits } from './Hits.tsx'
import { Rows } from './Rows.tsx'
import { type Selection, useSelection } from './useSelection.ts'
import css from './turns.module.css'

const MARKS = ['invalid', 'pinned', 'valid'] as const
const STATES = ['inView', 'folded', 'summarized', 'removed'] as const

export function TurnsView(): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const { value: list, error } = useCell(conversation.turns)
  const [typed, setTyped] = useState('')
  const query = useSettled(typed.trim())
  const isSearching = typed.trim() !== '' && query !== ''
  const [filter, setFilter] = useState('all')
  const [target, setTarget] = useState<number>()
  const [refusal, setRefusal] = useState<string>()
  const rows = useMemo(() => list?.rows.filter((row) => passes(row, filter)) ?? [], [list, filter])
  const selection = useSelection(rows)
  useEffect(() => void conversation.turns.refresh(), [conversation])
  if (!list) return <Pending error={error} />

  const mark = async (turns: number[], given: Mark | null): Promise<void> =>
    setRefusal(await conversation.mark(turns, given))
  const show = (nextTyped: string, nextFilter: string, turn?: number): void => {
    setTyped(nextTyped)
    setFilter(nextFilter)
    setTarget(turn)
  }
  const filters: [string, string][] = [
    ['all', t('filter.all')],
    ...STATES.map((state): [string, string] => [state, t(`state.${state}`)]),
    ...MARKS.map((name): [string, string] => [name, t(`mark.${name}`)]),
    ['unmarked', t('filter.unmarked')],
  ]
  return (
    <>
      <div className={css.tools}>
        <div className={css.search}>
          <Icon name="search" />
          <Input
            type="search"
            aria-label={t('search')}
            placeholder={t('search')}
            value={typed}
            onChange={(event) => show(event.target.value, filter)}
          />
        </div>
        {!isSearching && (
          <Select
            aria-label={t('filter')}
            options={filters}
            value={filter}
            onChange={(event) => show(typed, event.target.value)}
          />
        )}
      </div>
      {isSearching ? (
        <Hits query={query} onShowTurn={(turn) => show('', 'all', turn)} />
      ) : (
        <>
          <SelectionBar
            count={rows.length}
            selection={selection}
            onMark={(given) => void mark(selection.turns, given)}
          />
          {rows.length === 0 ? (
            <Empty>{t(list.rows.length === 0 ? 'turns.none' : 'turns.noMatch')}</Empty>
          ) : (
            <Rows
              key={filter}
              rows={rows}
              target={target}
              selection={selection}
              onMark={(turn, given) => void mark([turn], given)}
            />
          )}
        </>
      )}
      <Footer list={list}>
        <Failure reason={refusal ?? error} />
      </Footer>
    </>
  )
}

function passes({ state, mark }: TurnRow, filter: string): boolean {
  return filter === 'all' || filter === state || filter === (mark ?? 'unmarked')
}

function SelectionBar({
  count,
  selection,
  onMark,
}: {
  count: number
  selection: Selection
  onMark(mark: Mark | null): void
}): ReactNode {
  const t = useTranslate()
  const selected = selection.turns.length
  const showPart = (box: HTMLInputElement | null): void =>
    void (box && (box.indeterminate = selected > 0 && !selection.isAll))
  return (
    <div className={css.selection}>
      <input
        ref={showPart}
        className={css.check}
        type="checkbox"
        aria-label={t('select.all')}
        checked={selection.isAll}
        onChange={selection.toggleAll}
      />
      <span role="status">{selected > 0 ? t('select.count', { count: selected }) : t('turns.count', { count })}</span>
      {selected === 0 ? (
        <span className={css.tip}>{t('select.hint')}</span>
      ) : (
        <div className={css.bulk} role="group" aria-label={t('select.actions')}>
          {MARKS.map((mark) => (
            <Button key={mark} icon={MARK_ICONS[mark]} title={t(`mark.${mark}.hint`)} onClick={() => onMark(mark)}>
              {t(`mark.${mark}.action`)}
            </Button>
          ))}
          <Button onClick={() => onMark(null)}>{t('mark.clear')}</Button>
        </div>
      )}
    </div>
  )
}
