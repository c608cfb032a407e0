// One turn's messages, each original beside what the model sees of it.

import { type ReactNode, useState } from 'react'
import type { MessageRow } from '../../host/generated/MessageRow.ts'
import type { Recalled } from '../../host/generated/Recalled.ts'
import type { TurnRow } from '../../host/generated/TurnRow.ts'
import type { TurnSteps } from '../../host/generated/TurnSteps.ts'
import { read } from '../api.ts'
import { tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { usePages } from '../store/usePages.ts'
import { Button, Failure, Pending, Verbatim } from '../ui/controls.tsx'
import { StateTag } from '../ui/marks.tsx'
import css from './steps.module.css'

export function Steps({ row }: { row: TurnRow }): ReactNode {
  const t = useTranslate()
  const { id, turns } = useConversation()
  const lastCompaction = JSON.stringify(useCell(turns).value?.lastReceipt)
  const { pages, error, more } = usePages<TurnSteps>(
    async (earlier) => {
      const skip = earlier.flatMap((page) => page.messages).length
      return (await read(id, { kind: 'steps', turn: row.number, skip }, 'steps')).steps
    },
    [id, row.number, row.state, row.tokens, lastCompaction],
  )
  const total = pages.at(-1)?.total
  if (total === undefined) return <Pending error={error} />
  const messages = pages.flatMap((page) => page.messages)
  return (
    <div className={css.steps}>
      <div className={css.columns} aria-hidden>
        <span>{t('steps.original')}</span>
        <span>{t('steps.seen')}</span>
      </div>
      {messages.map((message) => (
        <Message key={message.handle} message={message} />
      ))}
      {messages.length < total && (
        <Button variant="outline" onClick={more}>
          {t('steps.more', { count: total - messages.length })}
        </Button>
      )}
      <Failure reason={error} />
    </div>
  )
}

function Message({ message }: { message: MessageRow }): ReactNode {
  const t = useTranslate()
  const { handle, role, call, original, isLonger, state, seen } = message
  const [isWhole, setWhole] = useState(false)
  return (
    <div className={css.message}>
      <div className={css.heading}>
        <b>{t(`role.${role}`)}</b>
        <span className={css.call} title={call ?? undefined}>
          {call}
        </span>
        {state !== 'inView' && <StateTag state={state} />}
        <span>
          #{handle} · {t('size', { size: tokens(message.tokens) })}
        </span>
        {isLonger && (
          <Button variant="outline" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
            {t('steps.whole')}
          </Button>
        )}
      </div>
      <div className={css.pair}>
        {isWhole ? (
          <Original handle={handle} />
        ) : (
          <Verbatim label={`${t('steps.original')} #${handle}`}>{original || t('turns.noText')}</Verbatim>
        )}
        {seen === null ? (
          <p>{t(state === 'inView' ? 'steps.same' : state === 'removed' ? 'state.removed.hint' : 'steps.absent')}</p>
        ) : (
          <Verbatim label={`${t('steps.seen')} #${handle}`}>{seen}</Verbatim>
        )}
      </div>
    </div>
  )
}

/** All of a message, a page at a time. */
export function Original({ handle }: { handle: number }): ReactNode {
  const t = useTranslate()
  const { id } = useConversation()
  const { pages, error, more } = usePages<Recalled>(
    async (earlier) => {
      const recall = { id: `#${handle}`, offset: earlier.at(-1)?.nextOffset ?? 0 }
      return (await read(id, { kind: 'original', recall }, 'original')).page
    },
    [id, handle],
  )
  if (pages.length === 0) return <Pending error={error} />
  return (
    <div className={css.original}>
      <Verbatim label={`${t('steps.original')} #${handle}`} tall>
        {pages.map((page) => page.text).join('')}
      </Verbatim>
      {pages.at(-1)?.nextOffset !== null && (
        <Button variant="outline" onClick={more}>
          {t('steps.nextPage')}
        </Button>
      )}
      <Failure reason={error} />
    </div>
  )
}
