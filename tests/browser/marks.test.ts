// Marking turns: under a reply, in the list, by a command and from another tab.
import assert from 'node:assert/strict'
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
  titleOf,
  view,
} from '../support/browser.ts'
import { VERSIONS } from '../support/index.ts'
import { converse, nextRequest, stage } from './stage.ts'

const pressed = (within) =>
  within.locator('[aria-pressed=true]').evaluateAll((toggles) => toggles.map((toggle) => toggle.ariaLabel))

for (const version of VERSIONS) {
  test(`marks on DSH ${version}`, async (t) => {
    const { host, page } = await stage(t, { version })
    const chat = await converse(host, page)
    const replies = view(page, 'reply')
    const panel = view(page, 'panel')
    const everywhere = async (marks) => {
      await becomes(() => pressed(replies), marks)
      assert.deepEqual(await pressed(panel), marks)
    }

    await t.test('a mark under a reply shows in the list, and the later mark wins', async () => {
      await button(replies, 'Exclude turn 1').click()
      await becomes(() => pressed(replies), ['Exclude turn 1'])
      await button(replies, 'Pin turn 1').click()
      await becomes(() => view(page, 'badges').allInnerTexts(), ['Pinned'])
      await assertAccessible(page)
      await openPanel(page)
      await everywhere(['Pin turn 1'])
    })

    await t.test('a range is marked and cleared in the list', async () => {
      await panel.getByLabel('Select turn 2').click()
      await panel.getByLabel('Select turn 4').click({ modifiers: ['Shift'] })
      await button(panel, 'Exclude').click()
      await everywhere(['Pin turn 1', 'Exclude turn 2', 'Exclude turn 3', 'Exclude turn 4'])
      await assertAccessible(page)
      await panel.getByLabel('Select turn 2').click()
      await button(panel, 'Clear mark').click()
      await everywhere(['Pin turn 1', 'Exclude turn 2'])
      await closePanel(page)
    })

    await t.test('another tab and a typed command agree with it', async () => {
      const other = await openTab(page.context().browser(), host)
      await showSession(other, chat)
      const otherPanel = await openPanel(other)
      await button(otherPanel, 'Exclude turn 4').click()
      await becomes(() => pressed(replies), ['Pin turn 1', 'Exclude turn 2', 'Exclude turn 4'])
      await button(replies, 'Exclude turn 4').click()
      await becomes(() => pressed(otherPanel), ['Pin turn 1', 'Exclude turn 2'])
      await submit(page, '/exclude 3')
      await becomes(() => pressed(otherPanel), ['Pin turn 1', 'Exclude turn 2', 'Exclude turn 3'])
      await becomes(() => pressed(replies), ['Pin turn 1', 'Exclude turn 2', 'Exclude turn 3'])
      await other.close()
    })

    await t.test('Compact now does what the footer said, and reports the marks', async () => {
      await openPanel(page)
      await panel
        .getByText(/The next compaction replaces .* leaves out turns 2-3 · keeps turn 1 word for word/)
        .waitFor()
      await button(panel, 'Compact now').click()
      await panel.getByText(/→ .* tokens · left out turns 2-3 · kept turn 1 word for word/).waitFor()
      await closePanel(page)
      await becomes(
        async () => (await view(page, 'badges').allTextContents()).slice(0, 4),
        ['PinnedSummarized', 'ExcludedRemoved', 'ExcludedRemoved', 'Summarized'],
      )

      assert.doesNotMatch(host.provider.summaries.last.text, /birch|cedar/i)
      const request = await nextRequest(chat)
      assert.doesNotMatch(request, /birch|cedar/i)
      assert.match(request, /The answer is ALDER-WORD/)
      assert.match(request, /mentioned .*DAMSON-WORD/)
    })

    await t.test('the marks show after a restart, before the conversation goes on', async () => {
      await page.goto('about:blank')
      await host.restart()
      await page.goto(host.url)
      await page.getByText(titleOf(chat)).first().click()
      await becomes(() => pressed(replies), ['Pin turn 1', 'Exclude turn 2', 'Exclude turn 3'])
    })
  })
}
