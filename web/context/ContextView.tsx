// What fills the window, how it got there, and what it has cost.

import { type ReactNode, useEffect, useId, useState } from 'react'
import type { Report } from '../../host/generated/Report.ts'
import { dollars, percent, tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { Failure, Pending, Switch } from '../ui/controls.tsx'
import { Chart } from './Chart.tsx'
import { Checkpoint } from './Checkpoint.tsx'
import { Fill } from './Fill.tsx'
import { Pins } from './Pins.tsx'
import { Receipts } from './Receipts.tsx'
import css from './context.module.css'

export function ContextView(): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const { value: report, error } = useCell(conversation.report)
  useEffect(() => void conversation.report.refresh(), [conversation])
  if (!report) return <Pending error={error} />
  return (
    <div className={css.view}>
      <Failure reason={error} />
      <Figures report={report} />
      <Section title={t('fill')}>
        <Fill parts={report.fill} />
      </Section>
      <Section title={t('chart')}>
        <Chart report={report} />
      </Section>
      <Section title={t('receipts')}>
        <Receipts rows={report.compactions} />
      </Section>
      <Section title={t('pins')}>
        <Pins pins={report.pins} />
      </Section>
      <Section title={t('folding')}>
        <Folding isOn={report.fold} />
      </Section>
      <Section title={t('checkpoint')}>
        <Checkpoint checkpoint={report.checkpoint} />
      </Section>
    </div>
  )
}

function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const id = useId()
  return (
    <section className={css.section} aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {children}
    </section>
  )
}

function Figures({ report: { gauge, bill, requests } }: { report: Report }): ReactNode {
  const t = useTranslate()
  const shown = (value: number | null, format: (value: number) => string): string =>
    value === null ? '–' : format(value)
  const figures = [
    [
      t('figure.used'),
      percent(gauge.used / gauge.window),
      t('figure.used.detail', { used: tokens(gauge.used), window: tokens(gauge.window) }),
    ],
    [
      t('figure.hitRate'),
      shown(bill.hitRate, percent),
      t('figure.hitRate.detail', { hit: tokens(bill.usage.hit), miss: tokens(bill.usage.miss) }),
    ],
    [
      t('figure.cost'),
      shown(bill.dollars, dollars),
      bill.dollars === null && requests > 0 ? t('figure.cost.unknown') : t('figure.cost.detail', { count: requests }),
    ],
    [
      t('figure.saving'),
      shown(bill.saving, percent),
      bill.stockDollars === null
        ? t('figure.saving.unpriced')
        : t('figure.saving.detail', { stock: dollars(bill.stockDollars) }),
    ],
  ]
  return (
    <dl className={css.figures}>
      {figures.map(([name, value, detail]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd className={css.figure}>{value}</dd>
          <dd>{detail}</dd>
        </div>
      ))}
    </dl>
  )
}

function Folding({ isOn }: { isOn: boolean }): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const [refusal, setRefusal] = useState<string>()
  const toggle = async (on: boolean): Promise<void> => {
    const reason = await conversation.change({ kind: 'fold', on })
    setRefusal(reason ?? (on && !conversation.report.get().value?.fold ? t('folding.disabled') : undefined))
  }
  return (
    <>
      <div className={css.line}>
        <p className={css.hint}>{t('folding.hint')}</p>
        <Switch aria-label={t('folding.switch')} checked={isOn} onToggle={toggle} />
      </div>
      <Failure reason={refusal} />
    </>
  )
}
