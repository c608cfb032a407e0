// The size of each request, with every fold and summary marked.

import { type PointerEvent, type ReactNode, useState } from 'react'
import type { Point } from '../../host/generated/Point.ts'
import type { Report } from '../../host/generated/Report.ts'
import { tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import { describeSizes } from '../ui/compaction.tsx'
import css from './Chart.module.css'
import shared from './context.module.css'

export function Chart({ report: { timeline, compactions, requests, gauge } }: { report: Report }): ReactNode {
  const t = useTranslate()
  const [hovered, setHovered] = useState<Point>()
  if (requests === 0) return <p className={shared.hint}>{t('nothingSent')}</p>

  // The line ends at the next request, so that a compaction shows as soon as it is done.
  const points: Point[] = [...timeline, { request: requests + 1, tokens: gauge.used, usage: null }]
  const peak = Math.max(...timeline.map((point) => point.tokens))
  const top = roundUp(Math.max(peak, gauge.used, ...compactions.map((row) => row.receipt.before)))
  const showsTrigger = gauge.engine && gauge.trigger <= top
  const x = (request: number): number => (100 * (request - 1)) / requests
  const y = (size: number): number => 100 - (100 * size) / top
  const line = points.map((point) => `${x(point.request)},${y(point.tokens)}`).join(' ')
  const onPointerMove = ({ currentTarget, clientX }: PointerEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect()
    const distance = (point: Point): number => Math.abs(x(point.request) - (100 * (clientX - left)) / width)
    setHovered(timeline.reduce((best, point) => (distance(point) < distance(best) ? point : best)))
  }
  return (
    <>
      <div
        className={css.plot}
        role="img"
        aria-label={t('chart.summary', { requests, peak: tokens(peak), compactions: compactions.length })}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setHovered(undefined)}
      >
        {[0, top / 2, top].map((size) => (
          <div key={size} className={css.grid} style={{ top: `${y(size)}%` }}>
            <span>{tokens(size)}</span>
          </div>
        ))}
        {showsTrigger && <div className={css.trigger} style={{ top: `${y(gauge.trigger)}%` }} />}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">
          <polygon points={`0,100 ${line} 100,100`} />
          <polyline points={line} />
        </svg>
        {hovered && <div className={css.cursor} style={{ left: `${x(hovered.request)}%` }} />}
        {compactions.map(({ handle, afterRequest, receipt }) => (
          <i
            key={handle}
            className={css.marker}
            data-fold={receipt.method === 'fold'}
            title={`${t(`method.${receipt.method}`)} · ${describeSizes(t, receipt)}`}
            style={{ left: `${x(Math.max(1, afterRequest))}%`, top: `${y(receipt.before)}%` }}
          />
        ))}
      </div>
      <div className={css.key} aria-hidden>
        <span>
          <i className={css.marker} data-fold="true" />
          {t('method.fold')}
        </span>
        <span>
          <i className={css.marker} data-fold="false" />
          {t('method.summary')}
        </span>
        {showsTrigger && (
          <span>
            <i className={css.dash} />
            {t('usage.trigger', { trigger: tokens(gauge.trigger) })}
          </span>
        )}
        <span className={css.reading}>
          {hovered
            ? t('chart.point', { request: hovered.request, size: tokens(hovered.tokens) })
            : t('figure.cost.detail', { count: requests })}
        </span>
      </div>
    </>
  )
}

/** The next size whose half is a round number too. */
function roundUp(size: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(size, 10)))
  return unit * ([1.2, 1.6, 2, 3, 4, 5, 6, 8].find((multiple) => multiple * unit >= size) ?? 10)
}
