import { createContext, useContext } from 'react'
import type { LocaleProps, Params } from '../dsh.ts'
import { en } from './en.ts'
import { settingsEn } from './settings.en.ts'
import { settingsZh } from './settings.zh.ts'
import { zh } from './zh.ts'

export const dictionaries = { en: { ...en, ...settingsEn }, zh: { ...zh, ...settingsZh } }

export type Key = keyof typeof dictionaries.zh
export type Translate = (key: Key, params?: Params) => string

export function isKey(key: string): key is Key {
  return Object.hasOwn(dictionaries.zh, key)
}

/** DSH's lookup, with a singular: a `count` of 1 picks the key's `.one` form where there is one. */
export function translator(lookUp: LocaleProps['t']): Translate {
  return (key, params) => lookUp(params?.count === 1 && isKey(`${key}.one`) ? `${key}.one` : key, params)
}

export const TranslateContext = createContext<Translate>((key) => key)

export function useTranslate(): Translate {
  return useContext(TranslateContext)
}
