// The bar above the input: usage, Compress Summary and Prompt Enhance.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { assertAccessible, becomes, button, composer, draft, draftBecomes, submit, view } from '../support/browser.ts'
import { VERSIONS, hold, notes, until } from '../support/index.ts'
import { converse, longReply, nextRequest, stage } from './stage.ts'

const REFUSAL = { error: { status: 400, message: 'The model is resting' } }

/** Unlike `held.arrived`, this fails if the request never comes. */
function arrival(held) {
  return until(() => Promise.race([held.arrived, undefined]))
}

for (const version of VERSIONS) {
  test(`the toolbar on DSH ${version}`, async (t) => {
    const { host, page } = await stage(t, { version, files: { 'tides.md': 'High at six.' } })
    const { steps, summaries, others } = host.provider
    const toolbar = view(page, 'toolbar')
    const gauge = button(toolbar, /^Context/)
    const percent = async () => Number(/(\d+)%/.exec(await gauge.getAttribute('aria-label'))[1])
    const enhance = () => button(toolbar, 'Prompt Enhance').click()

    await t.test('enhances the first prompt of a blank session', async () => {
      await enhance()
      await toolbar.getByText('Type a draft first.').waitFor()
      others.queue('List the tides for today.')
      await draft(page, 'tides?')
      await enhance()
      await draftBecomes(page, 'List the tides for today.')
      assert.equal(steps.requests.length, 0)
    })

    const chat = await converse(host, page)

    await t.test('follows the conversation, and marks the real trigger', async () => {
      const before = await percent()
      await chat.turn('Survey the gorse beach', longReply('GORSE').repeat(2))
      await until(async () => (await percent()) >= before + 2)
      assert.ok(Math.abs((await percent()) - steps.last.tokens / 1000) < 5)
      await host.updateSettings({ auto: false, thresholdTokens: steps.last.tokens + 4000 })
      await toolbar.getByText('Time to compact').waitFor()
      await assertAccessible(page)
      await host.updateSettings({ thresholdTokens: 70_000 })
      await button(toolbar, /Summarizes at 70k/).waitFor()
      await toolbar.getByText('Time to compact').waitFor({ state: 'detached' })
    })

    await t.test('cancels a compaction, and changes nothing', async () => {
      const summary = hold(notes())
      summaries.queue(summary)
      await button(toolbar, 'Compress Summary').click()
      const request = await arrival(summary)
      await toolbar.getByText('Compacting…').waitFor()
      await button(toolbar, 'Cancel compaction').click()
      await toolbar.getByText('Cancelled. Nothing was changed.').waitFor()
      await until(() => request.aborted)
      summary.release()
      assert.match(await nextRequest(chat), /On day 100 .*ALDER-WORD/s)
    })

    await t.test('compacts, and reports the sizes in place', async () => {
      const [before, sentBefore] = [await percent(), steps.last.tokens]
      await button(toolbar, 'Compress Summary').click()
      await toolbar.getByText(/^[\d.]+k → [\d.]+k tokens$/).waitFor()
      await until(async () => (await percent()) < before)
      await assertAccessible(page)
      assert.match(await nextRequest(chat), /The conversation mentioned ALDER-WORD/)
      assert.ok(steps.last.tokens < sentBefore - 4000)
    })

    await t.test('rewrites the draft with undo, and sends nothing', async () => {
      await chat.command('/exclude 7')
      await chat.turn('Survey the holly beach', 'The answer is HOLLY-WORD.')
      const sent = steps.requests.length
      others.queue('Explain the survey of the holly beach.')
      await draft(page, 'explain that')
      await enhance()
      await draftBecomes(page, 'Explain the survey of the holly beach.')
      assert.match(others.last.text, /HOLLY-WORD.*explain that$/s)
      assert.doesNotMatch(others.last.text, /gorse/i)
      await button(toolbar, 'Undo').click()
      await draftBecomes(page, 'explain that')
      await button(toolbar, 'Redo').click()
      await draftBecomes(page, 'Explain the survey of the holly beach.')
      assert.equal(steps.requests.length, sent)

      steps.queue('It was calm.')
      await composer(page).press('Enter')
      await page.getByText('It was calm.').waitFor()
      assert.match(steps.last.text, /Explain the survey of the holly beach/)
      assert.doesNotMatch(steps.last.text, /explain that|Rewrite the draft/)
      await button(toolbar, 'Undo').waitFor({ state: 'detached' })
    })

    await t.test('leaves alone what was typed meanwhile', async () => {
      const rewrite = hold('A clearer draft.')
      others.queue(rewrite)
      await draft(page, 'first words')
      await enhance()
      await arrival(rewrite)
      await toolbar.getByText('Enhancing the draft…').waitFor()
      await draft(page, 'second thoughts')
      rewrite.release()
      await button(toolbar, 'Use the rewrite').waitFor()
      await draftBecomes(page, 'second thoughts')
      await button(toolbar, 'Use the rewrite').click()
      await draftBecomes(page, 'A clearer draft.')
      await button(toolbar, 'Undo').click()
      await draftBecomes(page, 'second thoughts')
    })

    await t.test('Undo leads to the user’s own words after a second rewrite', async () => {
      others.queue('A first rewrite.', 'A second rewrite.')
      await draft(page, 'rough words')
      for (const rewrite of ['A first rewrite.', 'A second rewrite.']) {
        await enhance()
        await draftBecomes(page, rewrite)
      }
      await button(toolbar, 'Undo').click()
      await draftBecomes(page, 'rough words')
    })

    await t.test('keeps the draft when enhancement fails or is cancelled', async () => {
      const rewrite = hold('Too late.')
      others.queue(REFUSAL, rewrite)
      await draft(page, 'my own words')
      await enhance()
      await toolbar.getByText(/The model is resting/).waitFor()
      await assertAccessible(page)
      await enhance()
      await arrival(rewrite)
      await button(toolbar, 'Cancel enhancement').click()
      await toolbar.getByText('Your draft is unchanged').waitFor()
      rewrite.release()
      await draftBecomes(page, 'my own words')
    })

    await t.test('/enhance-prompt fills the composer, and gives the text back if it fails', async () => {
      const sent = steps.requests.length
      others.queue('Chart the spring tides.', REFUSAL)
      await submit(page, '/enhance-prompt chart them')
      await draftBecomes(page, 'Chart the spring tides.')
      await button(toolbar, 'Undo').click()
      await draftBecomes(page, 'chart them')
      await submit(page, '/enhance-prompt plot them')
      await toolbar.getByText(/The model is resting/).waitFor()
      await draftBecomes(page, 'plot them')
      assert.equal(steps.requests.length, sent)
      assert.doesNotMatch(await nextRequest(chat), /spring tides|chart them|plot them/)
    })

    await t.test('keeps a mention through the rewrite', async () => {
      await draft(page, '')
      await composer(page).pressSequentially('fix @tides')
      await page.getByRole('option', { name: /tides\.md/ }).click()
      others.queue('Correct the times in @tides.md please.')
      await enhance()
      await button(toolbar, 'Undo').waitFor()
      // 0.1.5 takes a draft only as text.
      if (version === '0.2') await becomes(() => composer(page).locator('[contenteditable=false]').count(), 1)
      steps.queue('Corrected.')
      await composer(page).press('Enter')
      await page.getByText('Corrected.').waitFor()
      assert.match(steps.last.text, /Correct the times in @tides\.md please\./)
    })

    await t.test('says why a compaction has no notes', async () => {
      await converse(host, page)
      summaries.fallback = REFUSAL
      await button(toolbar, 'Compress Summary').click()
      await toolbar.getByText(/tokens · no new notes: .*The model is resting/).waitFor()
    })

    await t.test('leaving the page ends its call to the model', async () => {
      const rewrite = hold('Nobody is there.')
      others.queue(rewrite)
      await draft(page, 'last words')
      await enhance()
      const request = await arrival(rewrite)
      await page.goto('about:blank')
      await until(() => request.aborted)
    })
  })
}
