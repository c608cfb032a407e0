import type { CSSProperties, ReactNode } from 'react'
import type { Fill as Part } from '../../host/generated/Fill.ts'
import type { FillKind } from '../../host/generated/FillKind.ts'
import { percent, tokens } from '../format.ts'
import { useTranslate } from '../locales/index.ts'
import css from './context.module.css'

/** From DSH's palette: grey for what DSH adds, green for what Tideline writes, amber and blue for the conversation. */
const COLOURS: Record<FillKind, string> = {
  systemPrompt: 'neutral-bluish-600',
  tools: 'neutral-bluish-400',
  hostContext: 'neutral-bluish-300',
  checkpoint: 'green-500',
  digests: 'green-400',
  workingSet: 'green-400',
  pins: 'red-400',
  user: 'amber-600',
  replies: 'amber-400',
  reasoning: 'deepseek-300',
  results: 'deepseek-500',
}

export function Fill({ parts }: { parts: Part[] }): ReactNode {
  const t = useTranslate()
  const total = parts.reduce((sum, part) => sum + part.tokens, 0)
  if (total === 0) return <p className={css.hint}>{t('nothingSent')}</p>
  const entries = parts.map(({ kind, tool, tokens: size }) => ({
    name: tool === null ? t(`fill.${kind}`) : t('fill.resultsOf', { tool }),
    size,
    style: { background: `var(--dsw-static-${COLOURS[kind]})` } satisfies CSSProperties,
  }))
  return (
    <>
      <div className={css.stack} aria-hidden>
        {entries.map(({ name, size, style }) => <span key={name} title={name} style={{ ...style, flexGrow: size }} />)}
      </div>
      <ul className={css.legend}>
        {entries.map(({ name, size, style }) => (
          <li key={name}>
            <i style={style} />
            <span title={name}>{name}</span>
            <b>{tokens(size)}</b>
            <small>{percent(size / total)}</small>
          </li>
        ))}
      </ul>
    </>
  )
}
