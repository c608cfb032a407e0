// Settings between the keyboard and DSH's form. DSH stores any value, so the core checks them first.

import { useCallback, useMemo, useState, useSyncExternalStore } from 'react'
import type { SettingError } from '../../host/generated/SettingError.ts'
import type { SettingInfo } from '../../host/generated/SettingInfo.ts'
import { post, reasonOf } from '../api.ts'
import type { Form, FormEdit, FormSnapshot, Values } from '../dsh.ts'
import { useTranslate } from '../locales/index.ts'
import { usePages } from '../store/usePages.ts'
import { useSettled } from '../store/useSettled.ts'

interface SettingsDraft {
  snapshot: FormSnapshot
  catalog: SettingInfo[] | undefined
  values: Values
  errors: SettingError[]
  phase: 'clean' | 'edited' | 'refused' | 'saving' | 'saved'
  failure: string | undefined
  /** `undefined` restores the default. */
  edit(key: string, value: unknown): void
  discard(): void
  save(): Promise<void>
}

const NUMERIC_KEYS = ['contextWindow', 'hit', 'miss', 'output']

export function useDraft(form: Form): SettingsDraft {
  const t = useTranslate()
  const snapshot = useSyncExternalStore(
    useCallback((listener) => form.subscribe(listener), [form]),
    () => form.getSnapshot(),
  )
  const [edits, setEdits] = useState<Values>({})
  const [phase, setPhase] = useState<SettingsDraft['phase']>('clean')
  const [failure, setFailure] = useState<string>()
  const values = useMemo(() => ({ ...snapshot.value, ...edits }), [snapshot.value, edits])
  const settled = useSettled(values)
  const {
    pages: [verdict],
    error,
  } = usePages(() => post('settings', { settings: settled }), [settled])
  // The fields stay when a later check cannot reach the host.
  const [catalog, setCatalog] = useState<SettingInfo[]>()
  if (verdict && !catalog) setCatalog(verdict.catalog)

  const reset = (next: Values, nextPhase: SettingsDraft['phase']): void => {
    setEdits(next)
    setPhase(nextPhase)
    setFailure(undefined)
  }
  const save = async (): Promise<void> => {
    reset(edits, 'saving')
    try {
      const { errors, catalog: known } = await post('settings', { settings: values })
      if (errors.length > 0) return setPhase('refused')
      const numeric = [
        ...NUMERIC_KEYS,
        ...known.filter(({ kind }) => kind === 'ratio' || kind === 'integer').map(({ key }) => key),
      ]
      const changes = Object.entries(withNumbers(edits, numeric))
      await form.mutate(
        changes.map(([key, value]): FormEdit =>
          value === null ? { op: 'unset', path: [key] } : { op: 'set', path: [key], value },
        ),
      )
      // Not every release says whether it accepted a write.
      const stored = form.getSnapshot().user ?? {}
      if (changes.some(([key, value]) => JSON.stringify(stored[key] ?? null) !== JSON.stringify(value)))
        throw new Error(t('settings.notAccepted'))
      // Whatever was typed during the save is still to be saved.
      setEdits((latest) => (latest === edits ? {} : latest))
      setPhase((latest) => (latest === 'saving' ? 'saved' : latest))
    } catch (cause) {
      setPhase('edited')
      setFailure(reasonOf(cause))
    }
  }
  return {
    snapshot,
    catalog,
    values,
    errors: verdict?.errors ?? [],
    phase,
    failure: failure ?? error,
    edit: (key, value) => reset({ ...edits, [key]: value ?? null }, 'edited'),
    discard: () => reset({}, 'clean'),
    save,
  }
}

/** Plain numbers are stored as numbers. `80%` and `150k` stay as they were typed, and the core reads them. */
function withNumbers(values: Values, numericKeys: string[]): Values {
  return JSON.parse(JSON.stringify(values), (key, value: unknown) => {
    return numericKeys.includes(key) && typeof value === 'string' && /^\s*\d*\.?\d+\s*$/.test(value)
      ? Number(value)
      : value
  }) as Values
}
