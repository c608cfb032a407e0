import { type ReactNode, useState } from 'react'
import type { CompactionRow } from '../../host/generated/CompactionRow.ts'
import type { Point } from '../../host/generated/Point.ts'
import { tokens } from '../format.ts'
import { type Translate, useTranslate } from '../locales/index.ts'
import { describeEffects, describeSizes } from '../ui/compaction.tsx'
import { Button, Tag } from '../ui/controls.tsx'
import css from './context.module.css'

const FIRST_SHOWN = 4
const TONES = { fold: 'success', summary: 'warning', rescue: 'danger', correction: 'info', foreign: 'neutral' } as const

export function Receipts({ rows }: { rows: CompactionRow[] }): ReactNode {
  const t = useTranslate()
  const [showsAll, setShowsAll] = useState(false)
  if (rows.length === 0) return <p className={css.hint}>{t('receipts.none')}</p>
  const clock = new Intl.DateTimeFormat(t('language'), {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  })
  return (
    <>
      <ul className={css.list}>
        {rows
          .toReversed()
          .slice(0, showsAll ? undefined : FIRST_SHOWN)
          .map(({ handle, time, turn, receipt, readings }) => (
            <li key={handle} className={css.receipt}>
              <span>
                <Tag tone={TONES[receipt.method]}>{t(`method.${receipt.method}`)}</Tag>
              </span>
              <b>{describeSizes(t, receipt)}</b>
              <span className={css.hint}>
                {[t(`cause.${receipt.cause}`), ...describeEffects(t, receipt)].join(' · ')}
                {readings.map((point) => (
                  <div key={point.request}>{describeReading(t, point)}</div>
                ))}
              </span>
              <small>
                {t('turn', { turn })} · {clock.format(time)}
              </small>
            </li>
          ))}
      </ul>
      {rows.length > FIRST_SHOWN && (
        <Button variant="outline" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? t('receipts.fewer') : t('receipts.all', { count: rows.length })}
        </Button>
      )}
    </>
  )
}

function describeReading(t: Translate, { request, tokens: size, usage }: Point): string {
  const sent = t('chart.point', { request, size: tokens(size) })
  return usage ? `${sent} · ${t('figure.hitRate.detail', { hit: tokens(usage.hit), miss: tokens(usage.miss) })}` : sent
}
