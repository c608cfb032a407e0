// The harness's browser helpers, on stock DSH.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { openApp, showSession, submit } from '../support/browser.ts'
import { VERSIONS, startHost } from '../support/index.ts'

for (const version of VERSIONS) {
  test(`the web app of DSH ${version} continues a scripted session`, async (t) => {
    const host = await startHost(t, { version, profile: 'web' })
    const chat = await host.session()
    await chat.turn('When is high tide?', 'At six.')
    const page = await openApp(t, host)
    await showSession(page, chat)

    host.provider.steps.queue('At noon.')
    await submit(page, 'And low tide?')
    await page.getByText('At noon.').waitFor()
    assert.match(host.provider.steps.last.text, /At six.*And low tide/s)
  })
}
