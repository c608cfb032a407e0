// The test harness: a real DSH, driven from a test, with a scripted model provider.
//
//   test('a long log is previewed', async (t) => {
//     const host = await startHost(t, { plugins: [tideline()], window: 65_536, settings: { fold: false } })
//     const chat = await host.session()
//     await chat.turn('Build it', bash('make', longLog), 'Built.')   // the prompt, then the model's steps
//     assert.match(host.provider.steps.last.results[0].text, /#\d+/) // assert on what the model received
//   })
//
// Hosts      `HostOptions` (dsh/host.ts) picks version, profile, models, plugins and settings. Loop over VERSIONS
//            and, in the web profile, PRESETS. After `host.restart()`, reopen a session with `chat.resume()`.
// Sessions   `turn` throws unless the turn completes; `tryTurn` returns how it ended; `send` and `idle` split the two.
// Answers    A string, a `Reply` (provider/types.ts) or a function of the request. `provider.steps`, `.summaries`
//            and `.others` each have a `queue(...)`, a `fallback`, their `requests` and the `last` one.
//            `hold(answer)` waits for `release()`. Subagents draw on the same steps: tell them by `sessionId`.
// Tools      `call(name, args)` and `bash(command)` run the real tool. Given a result, they run nothing, as with
//            `emit(text)`. DSH's later stages, such as spilling a large result, still apply.
// Browser    `openApp(t, host)` from ./browser.ts gives a Playwright page on the web profile, ready for a prompt.
// Long runs  `replay(host, generate({ turns: 30 }))` or `replay(host, readRecording(path))`.
//
// To run one file: source scripts/env; TIDELINE_TARBALL=$(scripts/pack | tail -n 1) node --test FILE
export { type Shape, generate } from './conversation/generate.ts'
export { readRecording } from './conversation/recording.ts'
export { type Conversation, type Outcome, type Turn, replay } from './conversation/replay.ts'
export type { CommandResult, Dsh, LogEvent, TurnEnd } from './dsh/control-plugin.ts'
export { type Exit, type Profile, VERSIONS, type Version } from './dsh/executable.ts'
export { Host, type HostOptions, type Model, startHost } from './dsh/host.ts'
export { tideline } from './dsh/install.ts'
export { logFiles, readLog } from './dsh/logs.ts'
export { PROVIDER, Session, png } from './dsh/session.ts'
export { PRESETS, type Preset } from './dsh/web-profile.ts'
export { cost, countTokens } from './provider/meter.ts'
export { Provider } from './provider/provider.ts'
export { bash, call, copyEverything, copyMatches, emit, hold, notes } from './provider/replies.ts'
export {
  type Answer,
  type HttpError,
  type Message,
  type ModelRequest,
  type Reply,
  type Usage,
  textOf,
} from './provider/types.ts'
export { until } from './until.ts'
