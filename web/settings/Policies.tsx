// The editor of `modelPolicies`.

import { type ReactNode, useState } from 'react'
import type { SettingError } from '../../host/generated/SettingError.ts'
import type { SettingInfo } from '../../host/generated/SettingInfo.ts'
import type { Values } from '../dsh.ts'
import { useTranslate } from '../locales/index.ts'
import { Button, Input, Select } from '../ui/controls.tsx'
import { Field, Refusal, labelOf } from './Field.tsx'
import css from './settings.module.css'

const PRICES = ['hit', 'miss', 'output'] as const
/** What only an entry has. The core checks these, so they need no range here. */
const OWN_FIELDS = ['provider', 'model', 'contextWindow'].map((key): SettingInfo => {
  return { key, kind: 'text', default: null, min: null, max: null, choices: [], common: false, perModel: true }
})

interface Props<Value> {
  catalog: SettingInfo[]
  value: Value
  errors: SettingError[]
  onChange(value: Value | undefined): void
}

export function Policies({ catalog, value, errors, onChange }: Props<unknown>): ReactNode {
  const t = useTranslate()
  const entries: unknown[] = Array.isArray(value) ? value : []
  const update = (next: unknown[]): void => onChange(next.length > 0 ? next : undefined)
  const listError = errors.find(({ key }) => key === 'modelPolicies')
  return (
    <div className={css.field} data-kind="policies" role="group" aria-label={t('setting.modelPolicies')}>
      <div className={css.about}>
        <b title="modelPolicies">{t('setting.modelPolicies')}</b>
        <p>{t('setting.modelPolicies.hint')}</p>
      </div>
      <Button variant="outline" icon="plus" onClick={() => update([...entries, {}])}>
        {t('policies.add')}
      </Button>
      <div className={css.below} role="alert">
        {listError && <Refusal error={listError} />}
      </div>
      {entries.map((entry, index) => {
        const path = `modelPolicies[${index}]`
        return (
          // The count is in the key, so that no entry inherits the fields of one that was removed.
          <Entry
            key={`${index} of ${entries.length}`}
            number={index + 1}
            catalog={catalog}
            value={mapping(entry)}
            errors={errors
              .filter(({ key }) => key.startsWith(path))
              .map((error) => ({ ...error, key: error.key.slice(path.length + 1) }))}
            onChange={(next) => update(next ? entries.with(index, next) : entries.toSpliced(index, 1))}
          />
        )
      })}
    </div>
  )
}

function Entry({ number, catalog, value, errors, onChange }: Props<Values> & { number: number }): ReactNode {
  const t = useTranslate()
  const [added, setAdded] = useState(Object.keys(value))
  const optional = catalog.filter((info) => info.perModel)
  const fields = [...OWN_FIELDS, ...optional.filter(({ key }) => added.includes(key) || key in value)]
  const prices = mapping(value.prices)
  const set = (key: string, given: unknown): void => onChange(withKey(value, key, given) ?? {})
  const otherErrors = errors.filter(({ key }) => !fields.some((info) => info.key === key))
  const choices = optional
    .filter((info) => !fields.includes(info))
    .map(({ key }): [string, string] => [key, labelOf(t, key)])
  return (
    <div className={css.entry} role="group" aria-label={t('policies.entry', { number })}>
      {fields.map((info) => (
        <Field
          key={info.key}
          info={info}
          value={value[info.key]}
          error={errors.find(({ key }) => key === info.key)}
          onChange={(given) => set(info.key, given)}
        />
      ))}
      <div className={css.field}>
        <div className={css.about}>
          <b title="prices">{t('setting.prices')}</b>
          <p>{t('setting.prices.hint')}</p>
        </div>
        <div className={css.prices}>
          {PRICES.map((name) => (
            <label key={name}>
              {t(`policies.${name}`)}
              <Input
                inputMode="decimal"
                aria-invalid={errors.some(({ key }) => key === 'prices')}
                value={String(prices[name] ?? '')}
                onChange={({ target }) => set('prices', withKey(prices, name, target.value || undefined))}
              />
            </label>
          ))}
        </div>
        <div className={css.below} role="alert">
          {otherErrors.map((error) => (
            <Refusal key={error.key} error={error} />
          ))}
        </div>
      </div>
      <div className={css.entryActions}>
        <Select
          aria-label={t('policies.override')}
          options={[['', t('policies.override')], ...choices]}
          value=""
          onChange={({ target }) => setAdded([...added, target.value])}
        />
        <Button variant="outline" onClick={() => onChange(undefined)}>
          {t('policies.remove')}
        </Button>
      </div>
    </div>
  )
}

function mapping(value: unknown): Values {
  return typeof value === 'object' && value !== null ? (value as Values) : {}
}

/** `undefined` removes the key, and is returned when no key is left. */
function withKey(values: Values, key: string, value: unknown): Values | undefined {
  const entries = Object.entries({ ...values, [key]: value }).filter(([, given]) => given !== undefined)
  return entries.length > 0 ? Object.fromEntries(entries) : undefined
}
