// The compaction that the user asks for, wherever it is started or reported.

import type { ReactNode } from 'react'
import type { Receipt } from '../../host/generated/Receipt.ts'
import { tokens, turnRuns } from '../format.ts'
import { type Translate, useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { Button, Note } from './controls.tsx'

export function describeSizes(t: Translate, { before, after }: Receipt<string>): string {
  return t('receipt.sizes', { before: tokens(before), after: tokens(after) })
}

export function describeTurns(t: Translate, turns: number[]): string {
  return t('turnList', { turns: turnRuns(turns), count: turns.length })
}

/** Which marks took effect and which did not, and why there are no new notes. */
export function describeEffects(t: Translate, { excluded, pinned, skipped, failure }: Receipt<string>): string[] {
  const groups = [
    ['receipt.excluded', excluded],
    ['receipt.pinned', pinned],
    ...(['marksOff', 'running'] as const).map(
      (reason) =>
        [`receipt.${reason}`, skipped.filter((mark) => mark.reason === reason).map((mark) => mark.turn)] as const,
    ),
  ] as const
  const marks = groups
    .filter(([, turns]) => turns.length > 0)
    .map(([key, turns]) => t(key, { turns: describeTurns(t, turns) }))
  return failure === null ? marks : [...marks, t('receipt.failure', { reason: failure })]
}

export function describeReceipt(t: Translate, receipt: Receipt<string>): string {
  return [describeSizes(t, receipt), ...describeEffects(t, receipt)].join(' · ')
}

export function CompactionStatus(): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const job = useCell(conversation.compaction)
  const gauge = useCell(conversation.gauge).value
  if (job.phase === 'running' || (job.phase === 'idle' && gauge?.activity.isCompacting))
    return <Note tone="info">{t('compact.running')}</Note>
  if (job.phase === 'cancelled') return <Note>{t('compact.cancelled')}</Note>
  if (job.phase === 'idle') return null
  const { outcome } = job
  if (outcome.kind === 'compacted')
    return (
      <Note tone={outcome.receipt.failure === null ? 'success' : 'warning'}>{describeReceipt(t, outcome.receipt)}</Note>
    )
  if (outcome.kind === 'error') return <Note tone="danger">{t('failure', { reason: outcome.text })}</Note>
  // Another engine reports in words alone. Ours does only when there is nothing to gain.
  return <Note>{outcome.kind === 'text' && gauge?.engine === false ? outcome.text : t('compact.nothing')}</Note>
}

/** Starts a compaction, and cancels the one that it started. */
export function CompactButton({ variant, children }: { variant?: 'primary'; children: ReactNode }): ReactNode {
  const t = useTranslate()
  const { compaction, gauge } = useConversation()
  const isRunning = useCell(compaction).phase === 'running'
  const isBusyElsewhere = useCell(gauge).value?.activity.isCompacting
  if (isRunning)
    return (
      <Button variant={variant} icon="close" aria-label={t('compact.cancel')} onClick={() => void compaction.cancel()}>
        {t('cancel')}
      </Button>
    )
  return (
    <Button
      variant={variant}
      icon="compress"
      title={t('compact.hint')}
      disabled={isBusyElsewhere}
      onClick={() => void compaction.run({ kind: 'compact', focus: '', instant: false })}
    >
      {children}
    </Button>
  )
}
