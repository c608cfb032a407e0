import type { ReactNode } from 'react'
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
  digests: 'green-500',
  workingSet: 'green-500',
  pins: 'red-400',
  user: 'amber-600',
  replies: 'amber-400',
  reasoning: 'amber-400',
  results: 'deepseek-500',
}

export function Fill({ parts }: { parts: Part[] }): ReactNode {
  const t = useTranslate()
  const total = parts.reduce((sum, part) => sum + part.tokens, 0)
  if (total === 0) return <p className={css.hint}>{t('nothingSent')}</p>
  const entries = parts.map(({ kind, tool, tokens: size }, index) => {
    // Parts that share a colour grow paler as they grow smaller.
    const larger = parts.slice(0, index).filter((other) => COLOURS[other.kind] === COLOURS[kind]).length
    return {
      name: tool === null ? t(`fill.${kind}`) : t('fill.resultsOf', { tool }),
      size,
      style: { background: `var(--dsw-static-${COLOURS[kind]})`, opacity: Math.max(0.25, 0.65 ** larger) },
    }
  })
  return (
    <>
      <div className={css.stack} aria-hidden>
        {entries.map(({ name, size, style }) => (
          <span key={name} title={name} style={{ ...style, flexGrow: size }} />
        ))}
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
