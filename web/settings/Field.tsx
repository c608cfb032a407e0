// One setting: its name, what it does, its control, and why a value was refused.

import { type ChangeEvent, type ReactNode, useId } from 'react'
import type { SettingError } from '../../host/generated/SettingError.ts'
import type { SettingInfo } from '../../host/generated/SettingInfo.ts'
import { type Translate, isKey, useTranslate } from '../locales/index.ts'
import { Button, Input, Note, Select, Switch, TextArea } from '../ui/controls.tsx'
import css from './settings.module.css'

interface Props {
  info: SettingInfo
  value: unknown
  error: SettingError | undefined
  /** `undefined` unsets it. */
  onChange(value: unknown): void
  children?: ReactNode
}

/** The core's catalog may be newer than the dictionaries. */
export function wording(t: Translate, key: string, otherwise = ''): string {
  return isKey(key) ? t(key) : otherwise
}

export function labelOf(t: Translate, key: string): string {
  return wording(t, `setting.${key}`, key)
}

function textOf(value: unknown, kind: SettingInfo['kind']): string {
  if (kind === 'list' && Array.isArray(value)) return value.join('\n')
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

export function Field({ info, value, error, onChange, children }: Props): ReactNode {
  const t = useTranslate()
  const id = useId()
  const { key, kind, choices } = info
  const isSet = value !== undefined && value !== null
  const text = isSet ? textOf(value, kind) : ''
  const shared = { id, name: key, 'aria-describedby': `${id}-hint ${id}-error`, 'aria-invalid': error !== undefined }
  const onType = ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement>): void =>
    onChange(target.value || undefined)
  const isLong = key === 'instructions' || kind === 'list'

  let control = <Input {...shared} value={text} placeholder={String(info.default ?? '')} onChange={onType} />
  if (isLong) control = <TextArea {...shared} value={text} onChange={onType} />
  // A settings file may spell a switch as `on` or `yes`.
  if (kind === 'boolean')
    control = (
      <Switch {...shared} checked={/^(true|yes|on)$/i.test(text.trim() || String(info.default))} onToggle={onChange} />
    )
  if (kind === 'choice') {
    const chosen = text || String(info.default)
    const options = [...new Set([...choices, chosen])].map((choice): [string, string] => [
      choice,
      wording(t, `setting.${key}.${choice}`, choice),
    ])
    control = <Select {...shared} options={options} value={chosen} onChange={onType} />
  }
  return (
    <div className={css.field} data-kind={isLong ? 'long' : kind}>
      <div className={css.about}>
        <label htmlFor={id} title={key}>
          {labelOf(t, key)}
        </label>
        <p id={`${id}-hint`}>{wording(t, `setting.${key}.hint`)}</p>
      </div>
      <div className={css.control}>
        {isSet && info.default !== null && (
          <Button aria-label={t('settings.resetField', { name: labelOf(t, key) })} onClick={() => onChange(undefined)}>
            {t('settings.reset')}
          </Button>
        )}
        {control}
      </div>
      <div id={`${id}-error`} className={css.below} role="alert">
        {error && <Refusal error={error} info={info} />}
      </div>
      {children}
    </div>
  )
}

/** The core says in English what it accepts. Other languages say it from the catalog's range and the field's own rule. */
export function Refusal({ error, info }: { error: SettingError; info?: SettingInfo }): ReactNode {
  const t = useTranslate()
  const range =
    info?.max != null && t(`settings.range.${info.kind}`, { min: info.min ?? 0, max: info.max.toLocaleString('en') })
  const rule = wording(t, `setting.${error.key.split('.').at(-1)}.rule`)
  const rules = [range, rule].filter(Boolean).join(t('settings.and')) || error.allowed
  return (
    <Note tone="danger">
      {t(error.value === 'missing' ? 'settings.missing' : 'settings.refused', {
        value: error.value,
        allowed: error.allowed,
        rules,
      })}
    </Note>
  )
}
