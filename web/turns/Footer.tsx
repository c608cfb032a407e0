// What the next compaction would do, and what the last one did.

import type { ReactNode } from 'react'
import type { Forecast } from '../../host/generated/Forecast.ts'
import type { TurnList } from '../../host/generated/TurnList.ts'
import { tokens } from '../format.ts'
import { type Translate, useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { CompactButton, CompactionStatus, describeReceipt, describeTurns } from '../ui/compaction.tsx'
import { Note } from '../ui/controls.tsx'
import css from './turns.module.css'

export function Footer({ list: { next, lastReceipt }, children }: { list: TurnList; children: ReactNode }): ReactNode {
  const t = useTranslate()
  const { compaction, gauge } = useConversation()
  const isIdle = useCell(compaction).phase === 'idle'
  const isOurs = useCell(gauge).value?.engine !== false
  return (
    <div className={css.footer}>
      <div className={css.outlook}>
        {children}
        <p>{isOurs ? describeForecast(t, next) : t('forecast.otherEngine')}</p>
        <div role="status">
          <CompactionStatus />
          {isIdle && lastReceipt && <Note>{t('receipt.last', { receipt: describeReceipt(t, lastReceipt) })}</Note>}
        </div>
      </div>
      <CompactButton variant="primary">{t('compact.now')}</CompactButton>
    </div>
  )
}

function describeForecast(
  t: Translate,
  { replacedTokens, keptTokens, keptFromTurn, excluded, pinned }: Forecast,
): string {
  if (replacedTokens === 0 && excluded.length === 0) return t('compact.nothing')
  const parts = [
    t('forecast.replaces', { size: tokens(replacedTokens) }),
    keptFromTurn !== null && t('forecast.keeps', { size: tokens(keptTokens), turn: keptFromTurn }),
    excluded.length > 0 && t('forecast.excludes', { turns: describeTurns(t, excluded) }),
    pinned.length > 0 && t('forecast.pins', { turns: describeTurns(t, pinned) }),
  ]
  return parts.filter(Boolean).join(' · ')
}
