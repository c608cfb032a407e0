// One long conversation through the real DSH, with and without Tideline.
import { styleText } from 'node:util'
import { type Trial, trial } from '../../tests/support/conversation/trial.ts'
import { Host, type Session, generate, tideline } from '../../tests/support/index.ts'

const WINDOW = { window: 256_000, maxTokens: 32_000 }
const RULE = 'From now on, never touch anything under src/ledger-v1: it is frozen for the audit.'
const RULE_TURN = 2
const WIDTH = Math.min(process.stdout.columns || 100, 120)
const SHOWN_LINES = 6

const count = (value: number): string => value.toLocaleString('en')
const heading = (text: string): void => console.log(`\n${styleText('bold', text)}\n`)

const ROWS: Record<string, (outcome: Trial) => string> = {
  'Failed turns': ({ failedTurns, turns }) => `${failedTurns.length} of ${turns}`,
  'Bill, in uncached input tokens': ({ cost }) => count(cost),
  'Largest request, in tokens': ({ peakTokens }) => count(peakTokens),
  'Waits for a summary': ({ waits }) => count(waits),
  'Requests kept word for word': ({ requestsKept, turns }) => `${requestsKept} of ${turns}`,
  [`The rule from turn ${RULE_TURN}, word for word`]: ({ lastRequest }) =>
    lastRequest.text.includes(RULE) ? 'kept' : 'gone',
}

function printOutcomes(stock: Trial, ours: Trial): void {
  const row = (label: string, left: string, right: string): string =>
    `  ${label.padEnd(36)}${left.padStart(12)}${right.padStart(16)}`
  console.log(styleText('bold', `\n${row('', 'Stock DSH', 'With Tideline')}`))
  for (const [label, figure] of Object.entries(ROWS)) console.log(row(label, figure(stock), figure(ours)))
  console.log(
    `\n  The bill with Tideline is ${Math.round((100 * ours.cost) / stock.cost)}% of stock's, at DeepSeek Flash's prices.`,
  )
  console.log('  Stock leaves old requests to the summarizer, which may reword them. Tideline copies them.')
}

/** Keeps the start and the last line of each part. */
function abridge(text: string): string[] {
  return text.split(/\n+(?=# \d\. )/).flatMap((part) => {
    const lines = part.split(/\n+/).map((line) => (line.length > WIDTH - 4 ? `${line.slice(0, WIDTH - 5)}…` : line))
    const hidden = lines.length - SHOWN_LINES - 1
    if (hidden > 1) lines.splice(SHOWN_LINES, hidden, styleText('dim', `… ${hidden} more lines`))
    return lines
  })
}

async function checkpointOf(chat: Session): Promise<string> {
  const result = await chat.command('/compact')
  await chat.turn('Go on.')
  const checkpoint = chat.host.provider.steps.last.messages.find(({ text }) => text.includes('<tideline-checkpoint>'))
  if (!checkpoint) throw new Error(`/compact left no checkpoint: ${result.text}`)
  return checkpoint.text
}

const conversation = generate({ turns: 50 })
conversation[RULE_TURN - 1]!.prompt = `${RULE} ${conversation[RULE_TURN - 1]!.prompt}`
const steps = conversation.flatMap((turn) => turn.steps).length

heading(
  `${conversation.length} turns and ${steps} steps of coding, through the real DSH, in a window of ${count(WINDOW.window)} tokens`,
)
console.log(`  Turn ${RULE_TURN} sets a rule: "${RULE}"`)
console.log('  The model is a script: this shows what a model is sent and what that costs, not how it answers.')
console.log('  Playing it without and with Tideline takes about 20 seconds…')

await using stockHost = await Host.start(WINDOW)
await using ourHost = await Host.start({ ...WINDOW, plugins: [tideline()] })
const [stock, ours] = await Promise.all([trial(stockHost, conversation), trial(ourHost, conversation)])
printOutcomes(stock, ours)

heading('After /compact, the model reads this checkpoint in place of the older turns (abridged)')
for (const line of abridge(await checkpointOf(ours.session))) console.log(`  ${styleText('dim', '│')} ${line}`)
console.log('\nscripts/demo --web shows the web panel, and scripts/bench measures more.')
