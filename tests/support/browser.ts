// DSH's web app in Chromium. Kept out of index.ts, because loading Playwright slows every test file.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type BrowserContextOptions, type Locator, type Page, chromium } from 'playwright-core'
import type { Host, TestScope } from './dsh/host.ts'
import type { Session } from './dsh/session.ts'

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'Google Chrome']
const MACOS_CHROME = '/Applications/Google Chrome.app/Contents/MacOS'

const greeted = new WeakSet<Host>()

function findChromium(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), MACOS_CHROME]
  const path = process.env.CHROMIUM ?? folders.flatMap((folder) => BROWSER_NAMES.map((name) => join(folder, name))).find(existsSync)
  if (!path) throw new Error('The browser tests need Chromium or Chrome. Install one, or set CHROMIUM to its path.')
  return path
}

/** Opens the app on a blank session in the host's workspace, past the first-run notice. The default locale is en-US. */
export async function openApp(test: TestScope, host: Host, options: BrowserContextOptions = {}): Promise<Page> {
  await host.evaluate(async (ctx, path) => void (await ctx.get('workspaceRegistry').create(path)), host.workspace)
  const browser = await chromium.launch({ executablePath: findChromium() })
  test.after(() => browser.close())
  const page = await browser.newPage({ locale: 'en-US', ...options })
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

/** Switches the app to a session that the test has already talked in. */
export async function showSession(page: Page, session: Session): Promise<void> {
  const title = `Chat ${session.id.slice(-6)}`
  await session.host.evaluate(async (ctx, sessionId, title) => void (await ctx.get('sessionController').rename({ sessionId, title })), session.id, title)
  await page.getByText(title).first().click()
  // The title now stands in the header as well as in the sidebar.
  await page.getByText(title).nth(1).waitFor()
}

export function composer(page: Page): Locator {
  return page.locator('[contenteditable=true]')
}

/** Types `text` into the composer and presses Enter. */
export async function submit(page: Page, text: string): Promise<void> {
  await composer(page).click()
  await page.keyboard.insertText(text)
  await page.keyboard.press('Enter')
}
