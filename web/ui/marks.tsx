// A turn's state and marks, drawn alike under a reply and in the list.

import type { ReactNode } from 'react'
import type { Mark } from '../../host/generated/Mark.ts'
import type { TurnRow } from '../../host/generated/TurnRow.ts'
import type { TurnState } from '../../host/generated/TurnState.ts'
import { useTranslate } from '../locales/index.ts'
import { IconButton, Tag } from './controls.tsx'
import css from './marks.module.css'

export const MARK_ICONS = { invalid: 'exclude', pinned: 'pin', valid: 'keep' } as const
const MARK_TONES = { invalid: 'danger', pinned: 'info', valid: 'success' } as const

export function MarkToggle({
  row,
  mark,
  tabIndex,
  onMark,
}: {
  row: TurnRow
  mark: Mark
  tabIndex?: number
  onMark(mark: Mark | null): void
}): ReactNode {
  const t = useTranslate()
  const isOn = row.mark === mark
  return (
    <IconButton
      className={css.toggle}
      data-mark={mark}
      icon={MARK_ICONS[mark]}
      label={t(`mark.${mark}.turn`, { turn: row.number })}
      title={t(isOn ? 'mark.clear' : `mark.${mark}.hint`)}
      aria-pressed={isOn}
      tabIndex={tabIndex}
      disabled={row.isRunning}
      onClick={() => onMark(isOn ? null : mark)}
    />
  )
}

export function MarkTag({ mark }: { mark: Mark | null }): ReactNode {
  const t = useTranslate()
  return (
    mark && (
      <Tag tone={MARK_TONES[mark]} title={t(`mark.${mark}.hint`)}>
        {t(`mark.${mark}`)}
      </Tag>
    )
  )
}

export function StateTag({ state }: { state: TurnState }): ReactNode {
  const t = useTranslate()
  return <Tag title={t(`state.${state}.hint`)}>{t(`state.${state}`)}</Tag>
}
