// Prompt enhancement, between the store and DSH's composer. Nothing here submits the draft.

import { type ReactNode, useEffect } from 'react'
import type { SessionProps } from '../dsh.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { COMMAND, type Composer } from '../store/enhancer.ts'
import { Button, IconButton, Note } from '../ui/controls.tsx'

export function useComposer({ useInput, inputActions }: SessionProps): Composer {
  const { enhancer, turns } = useConversation()
  const composer: Composer = {
    draft: { text: useInput((input) => input.draft), references: useInput((input) => input.occurrences) ?? [] },
    isLocked: useInput((input) => input.phase === 'adjudicating' || input.phase === 'submitting'),
    write: (draft) => inputActions.setDraft(inputActions.persistDraft ? draft : draft.text),
  }
  const turnCount = useCell(turns).value?.rows.length
  useCell(enhancer.exchange)
  useEffect(() => enhancer.onComposer(composer, turnCount))
  return composer
}

export function EnhanceButton({ composer }: { composer: Composer }): ReactNode {
  const t = useTranslate()
  const { enhancer } = useConversation()
  if (useCell(enhancer.job).phase === 'running') {
    return (
      <Button icon="close" aria-label={t('enhance.cancel')} onClick={() => void enhancer.job.cancel()}>
        {t('cancel')}
      </Button>
    )
  }
  return (
    <Button
      icon="sparkle"
      title={t('enhance.hint')}
      disabled={composer.isLocked}
      onClick={() => void enhancer.enhance(composer.draft)}
    >
      {t('enhance')}
    </Button>
  )
}

export function EnhanceStatus({ composer: { draft, isLocked, write } }: { composer: Composer }): ReactNode {
  const t = useTranslate()
  const { enhancer } = useConversation()
  const exchange = useCell(enhancer.exchange)
  const setback = useCell(enhancer.setback)
  const job = useCell(enhancer.job)
  if (job.phase === 'running' || (isLocked && COMMAND.test(draft.text)))
    return <Note tone="info">{t('enhance.running')}</Note>
  if (setback) {
    return (
      <>
        <Note tone={setback.kind === 'failed' ? 'danger' : 'neutral'}>{t(`enhance.${setback.kind}`, setback)}</Note>
        <IconButton icon="close" label={t('dismiss')} onClick={() => enhancer.setback.set(undefined)} />
      </>
    )
  }
  if (!exchange || exchange.phase === 'arrived') return null
  const { phase, other } = exchange
  const swap = (): void => {
    write(other)
    enhancer.exchange.set({ phase: phase === 'applied' ? 'undone' : 'applied', other: draft })
  }
  return (
    <>
      <Note tone={phase === 'applied' ? 'success' : 'neutral'}>{t(`enhance.${phase}`)}</Note>
      <Button variant="outline" title={other.text} disabled={isLocked} onClick={swap}>
        {t(`enhance.${phase}.action`)}
      </Button>
      <IconButton icon="close" label={t('dismiss')} onClick={() => enhancer.exchange.set(undefined)} />
    </>
  )
}
