// What the journeys share: DSH with the plugin, a page on it, and conversations worth compacting.
import assert from 'node:assert/strict'
import type { TestContext } from 'node:test'
import type { BrowserContextOptions, Page } from 'playwright-core'
import { openApp, showSession, view } from '../support/browser.ts'
import { type Host, type HostOptions, type Session, copyMatches, startHost, tideline } from '../support/index.ts'

/** Notes repeat every code word that the summarizer is shown. */
const CODE_WORD = /[A-Z]+-WORD/g
export const WORDS = ['ALDER', 'BIRCH', 'CEDAR', 'DAMSON', 'ELM', 'FIR']

export async function stage(
  t: TestContext,
  options: HostOptions = {},
  browser: BrowserContextOptions = {},
): Promise<{ host: Host; page: Page }> {
  const host = await startHost(t, {
    profile: 'web',
    plugins: [tideline()],
    window: 100_000,
    maxTokens: 8000,
    ...options,
  })
  host.provider.summaries.fallback = copyMatches(CODE_WORD)
  const page = await openApp(t, host, browser)
  const errors: string[] = []
  page.on('pageerror', (error) => errors.push(error.message))
  t.after(() => assert.deepEqual(errors, []))
  return { host, page }
}

/** About 1,500 tokens. */
export function longReply(word: string): string {
  const lines = Array.from({ length: 100 }, (_, day) => `On day ${day + 1} the tide rose to ${100 + day} centimetres.`)
  return `${lines.join(' ')}\n\nThe answer is ${word}-WORD.`
}

/** A new conversation on the page, with one turn for each word. */
export async function converse(host: Host, page: Page, words = WORDS): Promise<Session> {
  const chat = await host.session()
  for (const word of words) await chat.turn(`Survey the ${word.toLowerCase()} beach`, longReply(word))
  await showSession(page, chat)
  await view(page, 'reply')
    .getByRole('button', { name: String(words.length) })
    .first()
    .waitFor()
  return chat
}

/** The text of the request that the conversation sends next. */
export async function nextRequest(chat: Session): Promise<string> {
  await chat.turn('Go on', 'Going on.')
  return chat.host.provider.steps.last.text
}
