// The checkpoint in view: to read, correct, have written again, or download.

import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react'
import type { CheckpointView } from '../../host/generated/CheckpointView.ts'
import type { Operation } from '../../host/generated/Operation.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { CompactionStatus } from '../ui/compaction.tsx'
import { Button, Input, TextArea, Verbatim } from '../ui/controls.tsx'
import css from './context.module.css'

export function Checkpoint({ checkpoint }: { checkpoint: CheckpointView | null }): ReactNode {
  const t = useTranslate()
  const { compaction } = useConversation()
  const isRunning = useCell(compaction).phase === 'running'
  const [mode, setMode] = useState<'correct' | 'redo'>()
  const [notes, setNotes] = useState('')
  const [focus, setFocus] = useState('')
  const actions = useRef<HTMLDivElement>(null)
  if (!checkpoint) return <p className={css.hint}>{t('checkpoint.none')}</p>

  const close = (): void => {
    actions.current?.querySelector<HTMLElement>('[aria-expanded=true]')?.focus()
    setMode(undefined)
  }
  const submit = async (): Promise<void> => {
    const operation: Operation = mode === 'correct' ? { kind: 'correct', notes } : { kind: 'redo', focus }
    const end = await compaction.run(operation)
    if (end.phase === 'done' && end.outcome.kind === 'compacted') close()
  }
  const toggle = (next: typeof mode): void => {
    if (next === 'correct' && mode !== next) setNotes(checkpoint.notes ?? '')
    compaction.dismiss()
    setMode(mode === next ? undefined : next)
  }
  // Escape would close the dialog, and the correction would be gone.
  const holdEscape = (event: KeyboardEvent): void => void (event.key === 'Escape' && event.preventDefault())
  return (
    <>
      {mode === 'correct' ? (
        <TextArea
          autoFocus
          aria-label={t('checkpoint.notes')}
          value={notes}
          onChange={(event) => setNotes(event.target.value)}
          onKeyDown={holdEscape}
        />
      ) : (
        <Verbatim label={t('checkpoint')} tall>
          {checkpoint.text}
        </Verbatim>
      )}
      {mode === 'correct' && <p className={css.hint}>{t('checkpoint.correct.hint')}</p>}
      {mode === 'redo' && (
        <Input
          autoFocus
          aria-label={t('checkpoint.focus')}
          placeholder={t('checkpoint.focus')}
          value={focus}
          onChange={(event) => setFocus(event.target.value)}
        />
      )}
      <div ref={actions} className={css.actions}>
        <Button
          variant="outline"
          icon="edit"
          aria-expanded={mode === 'correct'}
          disabled={isRunning}
          onClick={() => toggle('correct')}
        >
          {t('checkpoint.correct')}
        </Button>
        <Button
          variant="outline"
          icon="redo"
          aria-expanded={mode === 'redo'}
          disabled={isRunning}
          onClick={() => toggle('redo')}
        >
          {t('checkpoint.redo')}
        </Button>
        <Button
          variant="outline"
          icon="download"
          onClick={() => download(`checkpoint-${checkpoint.handle}.md`, checkpoint.text)}
        >
          {t('checkpoint.download')}
        </Button>
        {mode && (
          <span className={css.confirm}>
            <Button onClick={() => (isRunning ? void compaction.cancel() : close())}>{t('cancel')}</Button>
            <Button
              variant="primary"
              disabled={isRunning || (mode === 'correct' && notes.trim() === '')}
              onClick={submit}
            >
              {t(`checkpoint.${mode}.submit`)}
            </Button>
          </span>
        )}
      </div>
      <div role="status">
        <CompactionStatus />
      </div>
    </>
  )
}

function download(name: string, markdown: string): void {
  const href = URL.createObjectURL(new Blob([markdown], { type: 'text/markdown;charset=utf-8' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  URL.revokeObjectURL(href)
}
