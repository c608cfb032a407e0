// What the plugin's tests have in common.
import assert from 'node:assert/strict'
import { bash, call, startHost, tideline } from '../support/index.ts'

export const SMALL = { window: 65_536, maxTokens: 8192 }
export const TINY = { window: 32_768, maxTokens: 4096 }
/** A sentence of the scripted summarizer's notes. */
export const NOTES = /Input is validated at the boundary/

/** DSH with the packed plugin, and a new session in it. */
export async function start(t, options = {}) {
  const host = await startHost(t, { plugins: [tideline()], ...options })
  return { host, chat: await host.session(), ...host.provider, provider: host.provider }
}

/** Source code of about `tokens` tokens, in which every line carries `tag`. */
export function source(tag, tokens) {
  const lines = Array.from(
    { length: Math.ceil(tokens / 14) },
    (_, n) => `export const ${tag}_${n} = compute(${n * 7}, limit) + 1;`,
  )
  return lines.join('\n')
}

/** A step that reads a file of about `tokens` tokens. Reads are never previewed, so they fill the window. */
export function read(tag, tokens = 3000) {
  return call('read', { file_path: `src/${tag}.ts` }, source(tag, tokens))
}

export function reads(tag, count, tokens) {
  return Array.from({ length: count }, (_, n) => read(`${tag}${n}`, tokens))
}

/** Steps that fill the window with reasoning. Unlike what was read, it may be folded before the agent has answered. */
export function thoughts(tag, count, tokens = 2000) {
  return Array.from({ length: count }, (_, n) => ({
    reasoning: source(`${tag}${n}`, tokens),
    ...bash(`true ${n}`, 'ok'),
  }))
}

/** Three turns that leave plenty to compact. */
export async function work(chat, tokens = 3000) {
  for (const name of ['alpha', 'beta', 'gamma'])
    await chat.turn(`Look at ${name}`, ...reads(name, 2, tokens), `Seen ${name}.`)
}

/** The texts of our messages of one kind in a request. */
export function ours(request, kind) {
  return request.messages.map((message) => message.text).filter((text) => text.startsWith(`<tideline-${kind}>`))
}

export function checkpointOf(request) {
  const [checkpoint, ...others] = ours(request, 'checkpoint')
  assert.ok(checkpoint !== undefined && others.length === 0, 'the request holds exactly one checkpoint')
  return checkpoint
}

/** Part 1 to 5 of a checkpoint. */
export function part(checkpoint, number) {
  return checkpoint.split(/^# [1-5]\. /m)[number]
}

export async function succeeds(chat, line) {
  const result = await chat.command(line)
  assert.equal(result.kind, 'success', result.text)
  return result.text
}

export async function fails(chat, line) {
  const result = await chat.command(line)
  assert.equal(result.kind, 'error', result.text)
  return result.text
}

/** Compacts, takes one more turn, and returns that turn's request. */
export async function compacted(chat, line = '/compact') {
  await succeeds(chat, line)
  await chat.turn('Go on')
  return chat.host.provider.steps.last
}

/** The receipts in the log. */
export async function receipts(chat) {
  return (await chat.events('user/message')).flatMap((event) => event.data.source.tideline?.receipt ?? [])
}

/** Waits until no summary is being written in the background. */
export async function summaryEnded(chat) {
  while (/being written/.test(await succeeds(chat, '/context-status')))
    await new Promise((resolve) => setTimeout(resolve, 20))
}

/** Steps during which a background summary always has time to finish, as it would beside a real model. */
export function unhurried(chat, steps) {
  return steps.map((step) => async () => {
    await summaryEnded(chat)
    return step
  })
}

/** Has the model call one of our tools, and returns the result that it is shown. */
export async function lookUp(chat, name, args) {
  await chat.turn('Look it up', call(name, args))
  return chat.host.provider.steps.last.results.at(-1)
}
