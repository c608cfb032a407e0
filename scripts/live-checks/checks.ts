// The conversation, and what is checked in it.
import { Host, type Session, type TurnEnd, type Usage } from '../../tests/support/index.ts'
import { MOST_CHARACTERS, MOST_OUTPUT, MOST_REQUESTS, count, oversizedWords } from './budget.ts'
import { type Call, type Gated, installGate } from './gate.ts'
import type { Options } from './options.ts'

/** Caches hold whole blocks, so a hit may end a little before the request that it repeats. */
const CACHE_SLACK = 256
const SIZE_TOLERANCE = 0.1
/** Words of one token and, with their space, four characters. */
const FILLER = ['the', 'sea', 'and', 'the', 'sky', 'are', 'one', 'for', 'you', 'now']

export interface Verdict {
  name: string
  passed: boolean
  detail: string
}

const lines = (length: number, line: (n: number) => string): string =>
  Array.from({ length }, (_, n) => line(n)).join('\n')

/** Just short enough not to be previewed. */
const chapter = (harbour: string): string =>
  lines(
    70,
    (n) =>
      `On day ${n + 1} the tide at ${harbour} rose ${(n * 7) % 50} inches, and the keeper wrote it down before supper.`,
  )

const BUILD_LOG = [
  lines(400, (n) => `test tide_${n} ... ok`),
  lines(
    12,
    (n) =>
      `error[E0308]: mismatched types in the table of ${FILLER.slice(0, n).join('_')}\n  --> src/tide_${n}.rs:41:9`,
  ),
  lines(400, (n) => `test ebb_${n} ... ok`),
  '[exit code: 101]',
].join('\n')

const input = ({ usage }: Call): number => (usage ? usage.hit + usage.miss : 0)
const calls = (host: Host): Promise<Call[]> => host.evaluate(() => (globalThis as unknown as Gated).liveGate.calls)
const answered = async (host: Host): Promise<Call[]> => (await calls(host)).filter(({ failure }) => !failure)
const status = async (chat: Session): Promise<string> => (await chat.command('/context-status')).text ?? ''
const describeEnd = ({ kind, error }: TurnEnd): string => error?.message ?? `the turn ended with "${kind}"`
const describeUsage = ({ hit, miss, output }: Usage): string =>
  `${count(hit)} cached, ${count(miss)} uncached, ${count(output)} output`

async function say(chat: Session, prompt: string): Promise<void> {
  const end = await chat.tryTurn(prompt)
  if (end.kind !== 'completed') throw new Error(`The conversation stopped: ${describeEnd(end)}`)
}

/** Whether each of `sequence` found the one before it in the cache. */
function cacheHits(name: string, sequence: Call[]): Verdict {
  const pairs = sequence.slice(1).map((call, at) => ({ hit: call.usage?.hit ?? 0, earlier: input(sequence[at]!) }))
  return {
    name,
    passed: pairs.every(({ hit, earlier }) => hit > 0 && hit >= earlier - CACHE_SLACK),
    detail: pairs.map(({ hit, earlier }) => `${count(hit)} cached after a request of ${count(earlier)}`).join('; '),
  }
}

function previewKeepsCache(sequence: Call[]): Verdict {
  const name = 'a preview keeps the cache'
  const first = sequence.findIndex(({ hasPreview }) => hasPreview)
  if (first < 1) return { name, passed: false, detail: 'no request held a preview. Did the model call build_log?' }
  return cacheHits(name, sequence.slice(first - 1, first + 2))
}

async function usageAgrees(chat: Session): Promise<Verdict> {
  const [text, all] = [await status(chat), await calls(chat.host)]
  const total = (key: keyof Usage): number => all.reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0)
  const reported = describeUsage({ hit: total('hit'), miss: total('miss'), output: total('output') })
  const shown = /^Cost: .*?([\d,]+ cached, [\d,]+ uncached, [\d,]+ output)/m.exec(text)?.[1]
  const last = all.at(-1)!
  const size = input(last) + (last.usage?.output ?? 0)
  const context = Number(/^Context: ([\d,]+)/m.exec(text)?.[1]?.replaceAll(',', ''))
  return {
    name: 'reported usage agrees with /context-status',
    passed: shown === reported && Math.abs(context - size) <= size * SIZE_TOLERANCE,
    detail: `reported ${reported}, ending at ${count(size)}; shown ${shown ?? 'no totals'}, ending at ${count(context)}`,
  }
}

async function notesAreAccepted(chat: Session): Promise<Verdict> {
  const { text = '' } = await chat.command('/compact')
  const messages = await chat.events('user/message')
  const passed = messages.some(({ data }) => data.source.tideline?.receipt?.method === 'summary')
  return { name: '/compact yields accepted notes', passed, detail: text }
}

async function overflowIsSurvived(host: Host, window: number): Promise<Verdict> {
  const name = 'an oversized request is refused, and Tideline recovers'
  const before = (await calls(host)).length
  await host.evaluate(
    (_ctx, most) => void ((globalThis as unknown as Gated).liveGate.oversizedAbove = most),
    window * 4,
  )
  const filler = lines(Math.ceil(oversizedWords(window) / (FILLER.length * 100)), () =>
    Array(100).fill(FILLER.join(' ')).join(' '),
  )
  const end = await (await host.session()).tryTurn(`Reply with OK and ignore the rest.\n${filler}`)
  const sent = (await calls(host)).slice(before).find(({ wasSent }) => wasSent)
  if (!sent) return { name, passed: false, detail: 'the request was never sent' }
  if (!sent.failure)
    return { name, passed: false, detail: `it was accepted as ${count(input(sent))} tokens. Is --window right?` }
  const passed = end.kind === 'completed'
  return {
    name,
    passed,
    detail: `${passed ? 'a request that fits' : 'no request that fits'} followed: ${sent.failure.message}`,
  }
}

function startHost({ model, api, baseUrl, key, window }: Options, tarball: string): Promise<Host> {
  return Host.start({
    plugins: [tarball],
    id: model,
    api,
    // Told the true window, Tideline would never let the oversized request out.
    window: window * 2,
    maxTokens: MOST_OUTPUT,
    piAiRoute: { baseURL: baseUrl, headers: {} },
    env: api ? { PI_AI_ROUTE_KEY: key } : { DEEPSEEK_API_KEY: key, DEEPSEEK_BASE_URL: baseUrl },
    patch: ['session-log-deepseek', 'plugin-package-inventory-deepseek'].map((id) => ({ id, disabled: true })),
  })
}

/** Yields each verdict as it is reached. */
export async function* runChecks(options: Options, tarball: string): AsyncGenerator<Verdict> {
  await using host = await startHost(options, tarball)
  await host.evaluate(installGate, {
    mostRequests: MOST_REQUESTS,
    mostCharacters: MOST_CHARACTERS,
    pauseMs: options.pauseMs,
    tools: { next_chapter: [chapter('Northport'), chapter('Southport')], build_log: [BUILD_LOG] },
  })
  const chat = await host.session()
  await say(chat, 'We are going to look at some tide records. For now, reply with OK.')
  await say(chat, 'Call next_chapter once, then name the harbour in one word.')
  yield cacheHits('the second request hits the cache', (await answered(host)).slice(0, 2))
  await say(chat, 'Call build_log once and no other tool, then say in one word whether the build passed.')
  await say(chat, 'Call next_chapter once more, then name the harbour in one word.')
  yield previewKeepsCache(await answered(host))
  yield await usageAgrees(chat)
  yield await notesAreAccepted(chat)
  if (options.overflow) yield await overflowIsSurvived(host, options.window)
}
