// The settings card, built from the core's catalog.

import { type FormEvent, type ReactNode, useState } from 'react'
import type { SettingInfo } from '../../host/generated/SettingInfo.ts'
import { post } from '../api.ts'
import type { Form } from '../dsh.ts'
import { useTranslate } from '../locales/index.ts'
import { usePages } from '../store/usePages.ts'
import { Icon } from '../ui/Icon.tsx'
import { Button, Failure, Note, Pending } from '../ui/controls.tsx'
import { Field } from './Field.tsx'
import { Policies } from './Policies.tsx'
import { useDraft } from './useDraft.ts'
import css from './settings.module.css'

export function Settings({ form }: { form: Form }): ReactNode {
  const t = useTranslate()
  const { snapshot, catalog, values, errors, phase, failure, edit, discard, save } = useDraft(form)
  const [showsAll, setShowsAll] = useState(false)
  const [isAsking, setAsking] = useState(false)
  const hasHiddenError = errors.some((error) => !catalog?.some(({ key, common }) => common && key === error.key))
  if (hasHiddenError && !showsAll) setShowsAll(true)
  if (snapshot.status === 'unavailable') return <Note>{t('settings.unavailable')}</Note>
  if (!catalog || snapshot.status === 'loading') return <Pending error={failure} />

  const field = (info: SettingInfo): ReactNode => {
    const { key, kind } = info
    const onChange = (value: unknown): void =>
      key === 'unmarkedPolicy' && value === 'invalid' ? setAsking(true) : edit(key, value)
    if (kind === 'policies')
      return <Policies key={key} catalog={catalog} value={values[key]} errors={errors} onChange={onChange} />
    const onAnswer = (isConfirmed: boolean): void => {
      setAsking(false)
      if (isConfirmed) edit(key, 'invalid')
      document.querySelector<HTMLElement>(`[data-tideline=settings] [name=${key}]`)?.focus()
    }
    return (
      <Field
        key={key}
        info={info}
        value={values[key]}
        error={errors.find((error) => error.key === key)}
        onChange={onChange}
      >
        {key === 'unmarkedPolicy' && isAsking && <UnmarkedWarning onAnswer={onAnswer} />}
      </Field>
    )
  }
  const onSubmit = (event: FormEvent): void => {
    event.preventDefault()
    void save()
  }
  const isEdited = phase === 'edited' || phase === 'refused'
  return (
    <form className={css.form} aria-label={t('settings')} data-tideline="settings" noValidate onSubmit={onSubmit}>
      {!snapshot.writable && <Note>{t('settings.readOnly')}</Note>}
      <fieldset disabled={!snapshot.writable}>
        {catalog.filter((info) => info.common).map(field)}
        <details open={showsAll} onToggle={(event) => setShowsAll(event.currentTarget.open)}>
          <summary className={css.more}>
            <Icon name="chevron" size={12} />
            {t('settings.advanced')}
          </summary>
          {catalog.filter((info) => !info.common).map(field)}
        </details>
      </fieldset>
      <div className={css.footer} data-pending={phase !== 'clean'}>
        <Button type="submit" variant="primary" disabled={!isEdited}>
          {t('settings.save')}
        </Button>
        {isEdited && <Button onClick={discard}>{t('settings.discard')}</Button>}
        <div role="status">
          {phase === 'saved' && <Note tone="success">{t('settings.saved')}</Note>}
          {phase === 'refused' && <Note tone="danger">{t('settings.notSaved')}</Note>}
        </div>
        <Failure reason={failure} />
      </div>
    </form>
  )
}

function UnmarkedWarning({ onAnswer }: { onAnswer(isConfirmed: boolean): void }): ReactNode {
  const t = useTranslate()
  const {
    pages: [answer],
    error,
  } = usePages(() => post('unmarked', {}), [])
  if (!answer)
    return (
      <div className={css.warning}>
        <Pending error={error} />
      </div>
    )
  const { counts } = answer
  const turns = t('unmarked.turns', { count: counts.reduce((sum, count) => sum + count, 0) })
  return (
    <div className={css.warning} role="alert">
      <Note tone="warning">
        {counts.length === 0 ? t('unmarked.noneOpen') : t('unmarked.warning', { turns, count: counts.length })}{' '}
        {t('unmarked.consequence')}
      </Note>
      <div>
        <Button variant="outline" onClick={() => onAnswer(true)}>
          {t('unmarked.confirm')}
        </Button>
        <Button onClick={() => onAnswer(false)}>{t('cancel')}</Button>
      </div>
    </div>
  )
}

/** For releases that list every plugin's settings as cards on one page. */
export function CollapsedSettings({ form }: { form: Form }): ReactNode {
  const t = useTranslate()
  return (
    <li className={css.card}>
      <details>
        <summary>
          <span className={css.about}>
            <b>Tideline</b>
            <span>{t('settings.about')}</span>
          </span>
          <Icon name="chevron" />
        </summary>
        <Settings form={form} />
      </details>
    </li>
  )
}
