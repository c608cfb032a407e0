// What `/compact` bills when an early turn is excluded.
import {
  type Conversation,
  Host,
  type Message,
  type ModelRequest,
  type Session,
  countTokens,
  hold,
  notes,
  replay,
  textOf,
  tideline,
} from '../../tests/support/index.ts'
import { conversations } from './conversations.ts'
import { count, percent, printHeading, printTable, sum, verdict } from './figures.ts'

const EXCLUDED = 2
const MODES = ['unmarked', 'strict', 'instruct'] as const

/** The summary requests of one compaction. */
type Compaction = [ModelRequest, ...ModelRequest[]]

const uncached = (compaction: Compaction): number => sum(compaction.map(({ tokens, hit }) => tokens - hit))
const tokensOf = (messages: Message[]): number => sum(messages.map((message) => countTokens(textOf(message))))

async function run(chat: Session, line: string): Promise<void> {
  const { kind, text } = await chat.command(line)
  if (kind !== 'success') throw new Error(`${line} failed: ${text}`)
}

/** Compacts a fork in each mode. No summary is answered before all are asked for, so all meet the same cache. */
async function compactForks(chat: Session): Promise<Record<(typeof MODES)[number], Compaction>> {
  const { summaries } = chat.host.provider
  const started = []
  for (const mode of MODES) {
    const fork = await chat.fork()
    if (mode !== 'unmarked') {
      await chat.host.updateSettings({ exclusion: mode })
      await run(fork, `/exclude ${EXCLUDED}`)
    }
    const summary = hold(notes())
    summaries.queue(summary)
    const done = run(fork, '/compact')
    const asked = await Promise.race([summary.arrived, done])
    if (!asked) throw new Error(`the ${mode} compaction asked for no summary`)
    started.push({ mode, fork, summary, done })
  }
  for (const { summary } of started) summary.release()
  await Promise.all(started.map(({ done }) => done))
  const entries = started.map(({ mode, fork }) => [
    mode,
    summaries.requests.filter(({ sessionId }) => sessionId === fork.id),
  ])
  return Object.fromEntries(entries)
}

/** What follows the excluded turn in an unmarked summary request. Nothing, if the retained tail starts there. */
function remainderOf({ messages }: ModelRequest, prompts: string[]): Message[] {
  let at = 0
  for (const prompt of prompts.slice(0, EXCLUDED + 1)) {
    at = messages.findIndex(({ role, text }, index) => index >= at && role === 'user' && text.includes(prompt.trim()))
    if (at < 0) return []
  }
  return messages.slice(at)
}

async function measure(conversation: Conversation, settings: object): Promise<string[]> {
  const prompts = conversation.flatMap((entry) => ('prompt' in entry ? entry.prompt : []))
  if (prompts.length <= EXCLUDED) return [`no turn follows turn ${EXCLUDED}`]
  await using host = await Host.start({ plugins: [tideline()], settings })
  const { unmarked, strict, instruct } = await compactForks((await replay(host, conversation)).session)

  const remainder = tokensOf(remainderOf(unmarked[0], prompts))
  const share = uncached(strict) / remainder
  const usual = new Set(unmarked[0].messages.map(textOf))
  const extra = instruct[0].messages.filter((message) => !usual.has(textOf(message)))
  const note = instruct[0].tokens - unmarked[0].tokens
  const added = uncached(instruct) - uncached(unmarked)
  return [
    count(uncached(unmarked)),
    count(remainder),
    count(uncached(strict)),
    ...(remainder ? [percent(share), verdict('≤ 25%', share <= 0.25)] : ['', 'no remainder is summarized']),
    count(added),
    verdict(`only its note, ${count(note)}`, extra.length === 1 && added <= note),
  ]
}

const played = conversations({ generated: { turns: 24 } })

printHeading(
  'Exclusion',
  `The conversation is played in a 1M window and forked. One fork is compacted as it is, and two after \`/exclude ${EXCLUDED}\`. ` +
    'Figures are uncached input tokens of the summary requests. The remainder is what follows that turn in the unmarked request: ' +
    'leaving the turn out and resending the rest would bill all of it.',
)
const rows = []
for (const [name, conversation] of played) {
  rows.push(
    [name, 'default', ...(await measure(conversation, {}))],
    [name, '`fold: false`', ...(await measure(conversation, { fold: false }))],
  )
}
printTable([
  [
    'Conversation',
    'Settings',
    'Unmarked',
    'Remainder',
    '`strict`',
    'Of the remainder',
    'Target',
    '`instruct` adds',
    'Target',
  ],
  ...rows,
])
