// The settings card.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { assertAccessible, button, view } from '../support/browser.ts'
import { PROVIDER, VERSIONS } from '../support/index.ts'
import { WORDS, converse, nextRequest, stage } from './stage.ts'

async function openSettings(page, version) {
  if (version === '0.1.5') await button(page, 'Settings').click()
  await button(page, 'Plugins').click()
  await page
    .getByText(/^(dsh-)?tideline$/i)
    .first()
    .click()
}

for (const version of VERSIONS) {
  test(`the settings card on DSH ${version}`, async (t) => {
    const { host, page } = await stage(t, { version })
    const chat = await converse(host, page, WORDS.slice(0, 5))
    await chat.command('/include 2')
    await openSettings(page, version)
    const card = view(page, 'settings')
    const field = (label, within = card) => within.getByLabel(label, { exact: true })
    const gauge = async () =>
      (
        await (
          await host.post('/api/dsh-tideline.operate', { sessionId: chat.id, operation: { kind: 'gauge' } })
        ).json()
      ).gauge
    const save = async () => {
      await button(card, 'Save').click()
      await card.getByText('Saved, and in force now.').waitFor()
    }
    const refusalBeside = async (input) => {
      await input.and(page.locator('[aria-invalid=true]')).waitFor()
      return input.evaluate((element) => element.ariaDescribedByElements.at(-1).textContent)
    }

    await t.test('refuses a bad value beside its field, and stores nothing', async () => {
      const before = await gauge()
      await field('Summarize at').fill('150%')
      assert.match(await refusalBeside(field('Summarize at')), /"150%" is refused\. It must be a share from 0\.01 to 1/)
      assert.equal(await field('Safety margin').isVisible(), false)
      await button(card, 'Save').click()
      await card.getByText('Not saved.').waitFor()
      assert.deepEqual(await gauge(), before)
    })

    await t.test('applies a value without a restart, and resets it', async () => {
      const { trigger } = await gauge()
      await field('Summarize at').fill('0.5')
      await field('Guidance for the notes').fill('Always name the beach.')
      await save()
      assert.equal((await gauge()).trigger, 50_000)
      await button(card, 'Reset: Summarize at').click()
      await save()
      assert.equal((await gauge()).trigger, trigger)
    })

    await t.test('edits the settings of one model', async () => {
      await card.getByText('Advanced').click()
      await button(card, 'Add a model').click()
      const entry = card.getByRole('group', { name: 'Model 1' })
      assert.match(await refusalBeside(field('Provider', entry)), /provider's id/)
      await field('Provider', entry).fill(PROVIDER)
      await field('Model', entry).fill('deepseek-flash')
      await field('Context window', entry).fill('90k')
      await entry.getByRole('combobox').selectOption('Longest summary')
      await field('Longest summary', entry).fill('3000')
      await field('Cache hit', entry).fill('1')
      await entry.getByText(/hit no more than miss/).waitFor()
      await assertAccessible(page)
      await field('Cache miss', entry).fill('2')
      await field('Output', entry).fill('4')
      await save()
      assert.equal((await gauge()).window, 90_000)
    })

    await t.test('names every setting in words', async () => {
      const labels = await card
        .locator('label[title]')
        .evaluateAll((all) => all.map((label) => [label.title, label.textContent]))
      assert.ok(labels.length > 20)
      assert.deepEqual(
        labels.filter(([key, text]) => key === text),
        [],
      )
    })

    await t.test('counts the unmarked turns before it treats them as invalid', async () => {
      await field('Unmarked turns').selectOption('invalid')
      await card.getByText('This would exclude 4 unmarked turns').waitFor()
      assert.equal(await field('Unmarked turns').inputValue(), 'valid')
      await button(card, 'Treat them as invalid').click()
      await save()
    })

    await t.test('the provider receives what was saved', async () => {
      await chat.command('/compact')
      const summary = host.provider.summaries.last
      assert.match(summary.text, /Always name the beach\./)
      assert.equal(summary.maxTokens, 3000)
      const request = await nextRequest(chat)
      assert.match(request, /BIRCH-WORD/)
      assert.doesNotMatch(request, /alder/i)
    })
  })
}
