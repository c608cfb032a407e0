// The bar above the input.

import { type ReactNode, useEffect, useState } from 'react'
import type { Gauge } from '../../host/generated/Gauge.ts'
import type { SessionProps } from '../dsh.ts'
import { percent, tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import { Panel } from '../panel/Panel.tsx'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { CompactButton, CompactionStatus } from '../ui/compaction.tsx'
import { Button, Failure, IconButton, Note } from '../ui/controls.tsx'
import { EnhanceButton, EnhanceStatus, useComposer } from './enhance.tsx'
import css from './Toolbar.module.css'

const WHILE_BUSY_MS = 1500

export function Toolbar(props: SessionProps): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const { value: gauge, error } = useGauge(props)
  const composer = useComposer(props)
  const { phase } = useCell(conversation.compaction)
  const [isOpen, setOpen] = useState(false)
  return (
    <div className={css.dock} role="group" aria-label={t('toolbar')} data-tideline="toolbar">
      <div className={css.messages} role="status">
        {gauge?.activity.warnings.map((reason) => (
          <Note key={reason} tone="warning">
            {t('warning', { reason })}
          </Note>
        ))}
        <div className={css.message}>
          <CompactionStatus />
          {(phase === 'done' || phase === 'cancelled') && (
            <IconButton icon="close" label={t('dismiss')} onClick={() => conversation.compaction.dismiss()} />
          )}
        </div>
        <div className={css.message}>
          <EnhanceStatus composer={composer} />
        </div>
      </div>
      <div className={css.bar}>
        <div className={css.usage}>
          {error === undefined ? (
            gauge && <Usage gauge={gauge} onOpen={() => setOpen(true)} />
          ) : (
            <Failure reason={error} />
          )}
        </div>
        <div className={css.actions}>
          <CompactButton>{t('compact')}</CompactButton>
          <EnhanceButton composer={composer} />
        </div>
      </div>
      {isOpen && <Panel initialTab="context" onClose={() => setOpen(false)} />}
    </div>
  )
}

/** Reads the gauge again whenever DSH's own figures move. */
function useGauge({ useProjection }: SessionProps): { value?: Gauge; error?: string } {
  const { gauge, report } = useConversation()
  const loaded = useCell(gauge)
  const figures = JSON.stringify([useProjection('contextPressure'), useProjection('modelSelection')])
  useEffect(() => void Promise.all([gauge.refresh(), report.refresh()]), [gauge, report, figures])

  // Notes that are written in the background leave no event when they are done.
  const isBusy = loaded.value?.activity.isSummarizing || loaded.value?.activity.isCompacting
  useEffect(() => {
    if (!isBusy) return undefined
    const timer = setInterval(() => void gauge.refresh(), WHILE_BUSY_MS)
    return () => clearInterval(timer)
  }, [gauge, isBusy])
  return loaded
}

function Usage({ gauge, onOpen }: { gauge: Gauge; onOpen(): void }): ReactNode {
  const t = useTranslate()
  const { used, window, trigger, isNear, engine, auto, activity } = gauge
  const figures = {
    percent: percent(used / window),
    used: tokens(used),
    window: tokens(window),
    trigger: tokens(trigger),
  }
  const position = (size: number): string => `${Math.min(100, (100 * size) / window)}%`
  const label = [t('usage', figures), ...(engine ? [t('usage.trigger', figures)] : [])].join(' · ')
  return (
    <>
      <Button className={css.gauge} title={label} aria-label={label} aria-haspopup="dialog" onClick={onOpen}>
        <span className={css.track} data-near={isNear}>
          <span className={css.level} style={{ width: position(used) }} />
          {engine && <span className={css.trigger} style={{ left: position(trigger) }} />}
        </span>
        <span className={css.percent}>{figures.percent}</span>{' '}
        <span className={css.sizes}>
          {figures.used} / {figures.window}
        </span>
      </Button>
      <span role="status">
        {activity.isSummarizing && !activity.isCompacting ? (
          <Note tone="info">{t('usage.preparing')}</Note>
        ) : (
          isNear && <Note tone="warning">{t(engine && auto ? 'usage.near' : 'usage.nearManual')}</Note>
        )}
      </span>
    </>
  )
}
