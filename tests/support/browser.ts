// DSH's web app in Chromium. Kept out of index.ts, because loading Playwright slows every test file.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import axe from 'axe-core'
import { type Browser, type BrowserContextOptions, type Locator, type Page, chromium } from 'playwright-core'
import type { Host, TestScope } from './dsh/host.ts'
import type { Session } from './dsh/session.ts'
import { until } from './until.ts'

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'Google Chrome']
const MACOS_CHROME = '/Applications/Google Chrome.app/Contents/MacOS'

/** Only a failing test waits this long. */
const PATIENCE_MS = Number(process.env.BROWSER_PATIENCE_MS ?? 90_000)

const greeted = new WeakSet<Host>()

function findChromium(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), MACOS_CHROME]
  const path =
    process.env.CHROMIUM ??
    folders.flatMap((folder) => BROWSER_NAMES.map((name) => join(folder, name))).find(existsSync)
  if (!path) throw new Error('The browser tests need Chromium or Chrome. Install one, or set CHROMIUM to its path.')
  return path
}

/** Opens the app on a blank session in the host's workspace, past the first-run notice. The default locale is en-US. */
export async function openApp(test: TestScope, host: Host, options: BrowserContextOptions = {}): Promise<Page> {
  await host.evaluate(async (ctx, path) => void (await ctx.get('workspaceRegistry').create(path)), host.workspace)
  const browser = await chromium.launch({ executablePath: findChromium() })
  test.after(() => browser.close())
  return openTab(browser, host, options)
}

/** Opens the app once more. The tab shares no storage with any other, as if it were on another device. */
export async function openTab(browser: Browser, host: Host, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ locale: 'en-US', reducedMotion: 'reduce', ...options })
  page.setDefaultTimeout(PATIENCE_MS)
  // With only a loopback interface Chromium reports that it is offline, and the app never connects.
  await page.addInitScript('Object.defineProperty(navigator, "onLine", { get: () => true })')
  await page.goto(host.url)
  const notice = page.getByRole('button', { name: /^(Continue|继续)$/ })
  // DSH remembers that the notice was read.
  if (!greeted.has(host)) await notice.click()
  greeted.add(host)
  await notice.waitFor({ state: 'hidden' })
  await composer(page).waitFor()
  return page
}

/** The title that `showSession` gives. */
export function titleOf(session: Session): string {
  return `Chat ${session.id.slice(-6)}`
}

/** Switches the app to a session that the test has already talked in. */
export async function showSession(page: Page, session: Session): Promise<void> {
  const title = titleOf(session)
  await session.host.evaluate(
    async (ctx, sessionId, title) => void (await ctx.get('sessionController').rename({ sessionId, title })),
    session.id,
    title,
  )
  await page.getByText(title).first().click()
  // The title now stands in the header as well as in the sidebar.
  await page.getByText(title).nth(1).waitFor()
}

export function composer(page: Page): Locator {
  return page.locator('[contenteditable=true]')
}

/** Replaces the composer's text. */
export async function draft(page: Page, text: string): Promise<void> {
  await until(async () => {
    await composer(page).click()
    if ((await draftOf(page)) !== '') {
      await page.keyboard.press('ControlOrMeta+a')
      await page.keyboard.press('Backspace')
      await draftOf(page)
    }
    await page.keyboard.insertText(text)
    // The editor takes back input that arrives before it has learnt of the selection.
    return (await draftOf(page)) === text
  }, PATIENCE_MS)
}

/** The composer's text, once the editor has caught up with the keyboard. */
function draftOf(page: Page): Promise<string> {
  return composer(page).evaluate(async (editor: HTMLElement) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))
    return editor.innerText.trim()
  })
}

export function draftBecomes(page: Page, text: string): Promise<void> {
  return becomes(() => draftOf(page), text)
}

/** Types `text` into the composer and presses Enter. */
export async function submit(page: Page, text: string): Promise<void> {
  await draft(page, text)
  await page.keyboard.press('Enter')
}

/** Waits until `read` gives `expected`, and fails with the difference if it never does. */
export async function becomes<T>(read: () => Promise<T>, expected: T): Promise<void> {
  await until(async () => isDeepStrictEqual(await read(), expected), PATIENCE_MS).catch(async () =>
    assert.deepEqual(await read(), expected),
  )
}

/** One of Tideline's views. */
export function view(page: Page, name: 'toolbar' | 'header' | 'reply' | 'badges' | 'panel' | 'settings'): Locator {
  return page.locator(`[data-tideline=${name}]`)
}

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole('button', { name, exact: true })
}

export async function openPanel(page: Page): Promise<Locator> {
  await view(page, 'header').click()
  await view(page, 'panel').waitFor()
  return view(page, 'panel')
}

export async function closePanel(page: Page): Promise<void> {
  await button(view(page, 'panel'), /^(Close|关闭)$/).click()
  await view(page, 'panel').waitFor({ state: 'detached' })
}

/** Runs axe-core on Tideline's views, in the light theme and in the dark. */
export async function assertAccessible(page: Page): Promise<void> {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source)
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme })
    await page.waitForFunction(
      (isDark) => document.body.hasAttribute('data-ds-dark-theme') === isDark,
      colorScheme === 'dark',
    )
    const violations = await page.evaluate(async () => {
      const results = await (window as unknown as { axe: typeof axe }).axe.run(
        document.querySelector('dialog[data-tideline]') ?? '[data-tideline]',
      )
      return results.violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html.slice(0, 200)}\n${node.failureSummary}`),
      )
    })
    assert.deepEqual(violations, [], `in the ${colorScheme} theme:\n${violations.slice(0, 5).join('\n')}`)
  }
}
