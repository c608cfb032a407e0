// What a search of the whole history finds, excluded turns too.

import { type ReactNode, useState } from 'react'
import type { Finding } from '../../host/generated/Finding.ts'
import { read } from '../api.ts'
import { useTranslate } from '../locales/index.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { usePages } from '../store/usePages.ts'
import { Button, Pending, Verbatim } from '../ui/controls.tsx'
import { MarkTag } from '../ui/marks.tsx'
import { Original } from './Steps.tsx'
import css from './steps.module.css'

const MOST_HITS = 30

export function Hits({ query, onShowTurn }: { query: string; onShowTurn(turn: number): void }): ReactNode {
  const t = useTranslate()
  const { id } = useConversation()
  const {
    pages: [findings],
    error,
  } = usePages(
    async () => (await read(id, { kind: 'search', search: { query, limit: MOST_HITS } }, 'findings')).findings,
    [id, query],
  )
  if (!findings) return <Pending error={error} />
  const { hits, total } = findings
  return (
    <div className={css.hits}>
      <p role="status">
        {t(total === 0 ? 'search.none' : total > hits.length ? 'search.best' : 'search.count', {
          count: total,
          shown: hits.length,
        })}
      </p>
      {hits.map((hit) => (
        <Hit key={hit.handle} hit={hit} query={query} onShowTurn={onShowTurn} />
      ))}
    </div>
  )
}

function Hit({
  hit: { handle, turn, lines, context },
  query,
  onShowTurn,
}: {
  hit: Finding
  query: string
  onShowTurn(turn: number): void
}): ReactNode {
  const t = useTranslate()
  const row = useCell(useConversation().turns).value?.rows.find(({ number }) => number === turn)
  const [isWhole, setWhole] = useState(false)
  return (
    <div className={css.message} data-hit={handle}>
      <div className={css.heading}>
        <b>{t('turn', { turn })}</b>
        <MarkTag mark={row?.mark ?? null} />
        <span className={css.call}>{row?.opening}</span>
        <span>#{handle}</span>
        <Button variant="outline" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {t('steps.whole')}
        </Button>
        {row && (
          <Button variant="outline" onClick={() => onShowTurn(turn)}>
            {t('search.show')}
          </Button>
        )}
      </div>
      {isWhole ? (
        <Original handle={handle} />
      ) : (
        <Verbatim label={`#${handle}`}>
          {highlighted(
            [...lines, ...context]
              .sort(([a], [b]) => a - b)
              .map(([, line]) => line)
              .join('\n'),
            query,
          )}
        </Verbatim>
      )}
    </div>
  )
}

function highlighted(text: string, query: string): ReactNode {
  const words = query.match(/[\p{L}\p{N}_-]+/gu)
  if (!words) return text
  return text
    .split(new RegExp(`(${words.join('|')})`, 'iu'))
    .map((part, index) => (index % 2 === 1 ? <mark key={index}>{part}</mark> : part))
}
