// The turn list and the context view, on a conversation with folds and a checkpoint.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import {
  assertAccessible,
  becomes,
  button,
  closePanel,
  openPanel,
  openTab,
  showSession,
  submit,
  view,
} from '../support/browser.ts'
import { bash, generate, notes, replay } from '../support/index.ts'
import { nextRequest, stage } from './stage.ts'

const MARKUP = '<img src=x onerror="document.title=1"> **bold**'
const LOG = Array.from({ length: 700 }, (_, line) => `[build] compiled module ${line} of the harbour`).join('\n')

test('the panel', async (t) => {
  const { host, page } = await stage(t, { window: 60_000, maxTokens: 4000, settings: { observeCache: true } })
  const { session: chat } = await replay(host, [
    { prompt: MARKUP, steps: [{ text: `It says ${MARKUP}` }] },
    ...generate({ turns: 6 }),
    { prompt: 'Build the harbour', steps: [bash('make', LOG), { text: 'Built.' }] },
  ])
  await showSession(page, chat)
  const panel = await openPanel(page)
  const turn = (number) => panel.locator(`[data-turn="${number}"]`)
  const listed = () => panel.locator('[data-turn]').evaluateAll((rows) => rows.map((row) => Number(row.dataset.turn)))
  const section = (name) => panel.getByRole('region', { name, exact: true })

  await t.test('shows each original beside what the model sees, as text', async () => {
    await becomes(listed, [1, 2, 3, 4, 5, 6, 7, 8])
    await button(turn(1), /<img/).click()
    await turn(1).getByText(`It says ${MARKUP}`).first().waitFor()
    assert.equal(await panel.locator('img, strong').count(), 0)
    await button(turn(1), /<img/).click()

    await button(turn(8), /Build the harbour/).click()
    assert.equal(
      await turn(8)
        .getByRole('group', { name: /^What the model sees/ })
        .textContent(),
      host.provider.steps.last.results.at(-1).text,
    )
    await button(turn(8), 'Full text').click()
    await becomes(
      () =>
        turn(8)
          .getByRole('group', { name: /^Original/ })
          .filter({ hasText: 'compiled module 0 ' })
          .textContent(),
      LOG,
    )
    await assertAccessible(page)
    await button(turn(8), /Build the harbour/).click()
  })

  await t.test('filters, and searches what the model no longer sees', async () => {
    await chat.command('/exclude 3')
    await panel.getByLabel('Filter').selectOption('Excluded')
    await becomes(listed, [3])
    await panel.getByRole('searchbox').fill('/(/')
    await panel.getByRole('alert').waitFor()
    await panel.getByRole('searchbox').fill('"module 350 of"')
    await panel.getByText('1 message matches').waitFor()
    await assertAccessible(page)
    await button(panel, 'Show turn').click()
    await turn(8).getByText('Previewed').waitFor()
    await chat.command('/include 3')
    await closePanel(page)
  })

  await t.test('works by keyboard alone, and gives the focus back', async () => {
    const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent)
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key)
    }
    await view(page, 'header').press('Enter')
    await turn(8).waitFor()
    await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab')
    assert.equal(await focused(), 'Select turn 8')
    await press('Home', 'ArrowDown', 'Tab')
    assert.equal(await focused(), 'Exclude turn 2')
    await press('Space')
    await turn(2).getByText('Excluded').waitFor()
    await press('Space')
    await turn(2).getByText('Excluded').waitFor({ state: 'detached' })
    await press('Escape')
    await panel.waitFor({ state: 'detached' })
    assert.equal(await focused(), 'Turns and context')
  })

  await t.test('shows what fills the window, the bill and each compaction', async () => {
    await chat.command('/compact')
    await button(view(page, 'toolbar'), /^Context/).click()
    for (const part of ['System prompt', 'Tool definitions', 'Checkpoint'])
      await section('What fills the window').getByText(part).waitFor()
    const { hit, miss } = host.provider.bill
    const shown = /Cache hit rate(\d+)%.*Cost\$0\.\d+/.exec(await panel.locator('dl').textContent())
    assert.ok(Math.abs(shown[1] - (100 * hit) / (hit + miss)) <= 1)
    const chart = panel.getByRole('img', { name: `Requests: ${host.provider.steps.requests.length}.` })
    await chart.getByTitle(/^Fold/).first().waitFor()
    await chart
      .getByTitle(/^Summary/)
      .last()
      .waitFor()
    assert.match(
      await section('Compactions').getByRole('listitem').first().textContent(),
      /^Summary.*→.*On request.*Request \d+: .* hit/,
    )
    await assertAccessible(page)
  })

  await t.test('pins and unpins a rule, and switches folding', async () => {
    await section('Pins').getByRole('textbox').fill('Moor only at the north quay.')
    await page.keyboard.press('Enter')
    await button(panel, 'Remove pin 1').waitFor()
    assert.match(await nextRequest(chat), /Moor only at the north quay\./)
    await button(panel, 'Remove pin 1').click()
    await button(panel, 'Remove pin 1').waitFor({ state: 'detached' })
    assert.doesNotMatch((await chat.command('/pin')).text, /north quay/)
    await panel.getByRole('switch', { checked: true }).click()
    await panel.getByRole('switch', { checked: false }).waitFor()
    await chat.command('/fold on')
    await panel.getByRole('switch', { checked: true }).waitFor()
  })

  await t.test('corrects, redoes and downloads the checkpoint', async () => {
    const checkpoint = section('Checkpoint')
    const shows = (text) => checkpoint.getByRole('group').filter({ hasText: text }).waitFor()
    await button(checkpoint, 'Correct').click()
    await checkpoint.getByRole('textbox').fill('The harbour opens on Friday.')
    await assertAccessible(page)
    await button(checkpoint, 'Save notes').click()
    await shows('opens on Friday')
    assert.match(await nextRequest(chat), /The harbour opens on Friday\./)

    host.provider.summaries.queue(notes('The dredging is finished.'))
    await button(checkpoint, 'Redo').click()
    await checkpoint.getByRole('textbox').fill('the dredging')
    await button(checkpoint, 'Write the notes again').click()
    await shows('dredging is finished')
    assert.match(host.provider.summaries.last.text, /the dredging/)

    const [download] = await Promise.all([
      page.waitForEvent('download'),
      button(checkpoint, 'Download Markdown').click(),
    ])
    const markdown = readFileSync(await download.path(), 'utf8')
    assert.match(download.suggestedFilename(), /^checkpoint-\d+\.md$/)
    assert.match(markdown, /The dredging is finished\./)
    assert.ok((await nextRequest(chat)).includes(markdown))
    await closePanel(page)
  })

  await t.test('speaks Chinese, and fits a narrow window', async () => {
    const phone = await openTab(page.context().browser(), host, { locale: 'zh-CN' })
    await showSession(phone, chat)
    await phone.setViewportSize({ width: 400, height: 760 })
    const overflowing = () =>
      phone.locator('[data-tideline] :is(button, input, select, dd, h2)').evaluateAll((parts) => {
        return parts
          .filter((part) => !part.closest('[data-tideline=reply]') && part.getBoundingClientRect().right > innerWidth)
          .map((part) => part.outerHTML)
      })
    await button(phone, '压缩总结').waitFor()
    await button(phone, '提示增强').waitFor()
    await (await openPanel(phone)).getByText('已总结').last().waitFor()
    await phone.getByRole('tab', { name: '上下文' }).click()
    await phone.getByText('缓存命中率').waitFor()
    await becomes(overflowing, [])
    await assertAccessible(phone)
    await phone.close()
  })

  await t.test('a failing view leaves the chat working, and can be retried', async () => {
    await page.route('**/dsh-tideline.operate', (route) => {
      return route.request().postDataJSON().operation.kind === 'gauge'
        ? route.fulfill({ json: { kind: 'gauge', gauge: {} } })
        : route.fallback()
    })
    await chat.command('/fold off')
    const retry = button(page, /could not draw this/)
    await retry.waitFor()
    host.provider.steps.queue('Still here.')
    await submit(page, 'Are you there?')
    await page.getByText('Still here.').waitFor()
    await page.unrouteAll({ behavior: 'wait' })
    await retry.click()
    await button(view(page, 'toolbar'), /^Context/).waitFor()
  })

  await t.test('its routes need DSH’s cookie, and name what is wrong with a request', async () => {
    for (const name of ['operate', 'abandon', 'watch', 'settings', 'unmarked']) {
      const url = new URL(`/api/dsh-tideline.${name}`, host.url)
      const response = await fetch(url, {
        method: 'POST',
        headers: { origin: url.origin, 'content-type': 'application/json' },
        body: '{}',
      })
      assert.equal(response.status, 401, name)
    }
    const sessionId = chat.id
    for (const [body, status, reason] of [
      [{}, 400, /sessionId must be a string/],
      [{ sessionId, ticket: 7 }, 400, /ticket must be a string/],
      [{ sessionId: 'session-none' }, 404, /no such conversation/],
      [{ sessionId, operation: { kind: 'pin', text: 'x'.repeat(1 << 20) } }, 413, /at most/],
      [{ sessionId, operation: { kind: 'dance' } }, 200, /dance/],
      [{ sessionId, operation: { kind: 'steps', turn: -1, skip: 0 } }, 200, /-1/],
      [{ sessionId, operation: { kind: 'mark', turns: '99', mark: 'invalid' } }, 200, /no turn 99/],
      [{ sessionId, operation: { kind: 'search', search: { query: 'half an emoji \ud83c' } } }, 200, /"findings"/],
    ]) {
      const response = await host.post('/api/dsh-tideline.operate', body)
      assert.equal(response.status, status)
      assert.match(await response.text(), reason)
    }
    assert.equal((await chat.command('/context-status')).kind, 'success')
  })
})
