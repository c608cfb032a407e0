// How soon the turn list of a very long conversation opens, beside DSH's own page load.

import type { Page } from 'playwright-core'
import { closePanel, openApp, openTab, showSession, view } from '../../tests/support/browser.ts'
import { Host, type LogEvent, type Session, bash, tideline } from '../../tests/support/index.ts'
import { count, median, ms, printHeading, printTable, times, verdict } from './figures.ts'

const TURNS = 1000
const STEPS = 10
const RUNS = 5

/** Plays two turns, and appends copies of the second, which holds none of the context that DSH sends once. */
async function longConversation(host: Host): Promise<Session> {
  const chat = await host.session()
  for (const turn of [1, 2]) {
    const calls = Array.from({ length: STEPS - 1 }, (_, step) =>
      bash(`npm test -- part-${turn}-${step}`, 'ok - a test passed\n'.repeat(20)),
    )
    await chat.turn('Run the tests of the next module, and tell me what fails.', ...calls, 'Every test passed.')
  }
  const log = await chat.events()
  const second = log.slice(log.findLastIndex((event) => event.type === 'turn/start'))
  const pattern = second.filter((event) => /^(turn|step|tool)\/|^(user|assistant)\/message$/.test(event.type))
  await chat.evaluate(
    async (ctx, { session }, events: LogEvent[], turns: number) => {
      for (let turn = 3; turn <= turns; turn++) {
        const seqs = new Map<number, number>()
        for (const { type, seq, data, surfaceOp, sourceEventSeqs } of events) {
          const copy: unknown = JSON.parse(JSON.stringify(data), (key, value: unknown) => {
            return key === 'turn' ? turn : /^(id|callId|toolCallId|rpcId)$/.test(key) ? `${value}-${turn}` : value
          })
          const sources = sourceEventSeqs && {
            sourceEventSeqs: sourceEventSeqs.map((source: number) => seqs.get(source)),
          }
          seqs.set(seq, session.append(type, copy, ...(surfaceOp ? [{ surfaceOp, ...sources }] : [])).seq)
        }
      }
      await ctx.get('sessions').flush(session)
    },
    pattern,
    TURNS,
  )
  await host.restart()
  await chat.resume()
  await chat.command('/compact --instant')
  return chat
}

/** Milliseconds from the click until rows are painted, and until they have also been read afresh from the host. */
function timeOpening(page: Page): Promise<{ drawn: number; fresh: number }> {
  return page.evaluate(async () => {
    const painted = (): Promise<unknown> => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))
    const answered = new Promise((done) => {
      new PerformanceObserver((list, observer) => {
        // The turn list is the only large answer.
        if (
          list
            .getEntries()
            .some(
              (entry) =>
                entry.name.endsWith('.operate') && (entry as PerformanceResourceTiming).decodedBodySize > 100_000,
            )
        )
          done(observer.disconnect())
      }).observe({ type: 'resource' })
    })
    const start = performance.now()
    document.querySelector<HTMLElement>('[data-tideline=header]')?.click()
    do await painted()
    while (!document.querySelector('dialog [data-turn]'))
    const drawn = performance.now() - start
    await answered
    await painted()
    return { drawn, fresh: performance.now() - start }
  })
}

async function mostRowsWhileScrolling(page: Page): Promise<number> {
  const panel = view(page, 'panel')
  let most = 0
  for (let turn = TURNS; turn > 0; turn -= TURNS / 20) {
    await panel
      .getByRole('list')
      .evaluate((list, share) => void list.parentElement?.scrollTo(0, share * list.clientHeight), (turn - 1) / TURNS)
    await panel.locator(`[data-turn="${turn}"]`).waitFor()
    most = Math.max(most, await panel.locator('[data-turn]').count())
  }
  return most
}

await using host = await Host.start({ profile: 'web', plugins: [tideline()] })
await using cleanUps = new AsyncDisposableStack()
// The first load passes DSH's notice and warms its server, and is not counted.
const first = await openApp({ after: (cleanUp) => cleanUps.defer(cleanUp) }, host)
const browser = first.context().browser()!
await first.close()

const loads: number[] = []
for (let run = 0; run < RUNS; run++) {
  const tab = await openTab(browser, host)
  loads.push(await tab.evaluate(() => performance.now()))
  await tab.close()
}

const chat = await longConversation(host)
const page = await openTab(browser, host)
await showSession(page, chat)
await view(page, 'reply')
  .getByRole('button', { name: `Pin turn ${TURNS}` })
  .waitFor()
const openings: { drawn: number; fresh: number }[] = []
for (let run = 0; run < RUNS; run++) {
  if (run > 0) await closePanel(page)
  openings.push(await timeOpening(page))
}
const rows = await mostRowsWhileScrolling(page)

const [load, drawn, fresh] = [
  median(loads),
  median(openings.map((run) => run.drawn)),
  median(openings.map((run) => run.fresh)),
]
printHeading(
  'The web panel',
  `The turn list of ${count(TURNS)} turns and ${count(TURNS * STEPS)} steps, in Chromium. Medians of ${RUNS}. ` +
    'DSH’s page load is to a blank session, in a new browser profile. The list draws the rows that the page already holds, then reads them again.',
)
printTable([
  ['Measure', 'Figure', 'Of the page load', 'Target'],
  ['DSH’s page load', ms(load), '', ''],
  ['Click to rows drawn', ms(drawn), times(drawn / load), ''],
  ['Click to rows read again', ms(fresh), times(fresh / load), verdict('under a third', fresh < load / 3)],
  ['Most rows drawn while scrolling', `${rows} of ${count(TURNS)}`, '', verdict('not every row', rows < TURNS)],
])
