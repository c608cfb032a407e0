// Opens DSH's web app on a long scripted conversation, with no API key: node scripts/demos/web.ts [--zh]

import { Host, generate, notes, replay, tideline } from '../../tests/support/index.ts'

const TURNS = 24
const TURNS_BEFORE_SUMMARY = 12

const WORDS = {
  en: {
    title: 'Raise the record limits',
    rule: 'Never change the signature of an exported function.',
    reply:
      'This is the demo’s scripted model, so every prompt gets this answer. Everything around it is real: try the bar above the input, or the list button in the header.',
    rewrite: (draft: string) =>
      `Task: ${draft}\n\nFirst say which files this affects. Keep the change small, run the tests, and report what changed.`,
  },
  zh: {
    title: '调整记录上限',
    rule: '不要修改任何导出函数的签名。',
    reply:
      '这是演示用的脚本模型，所以每个提问都会得到这段回答。其余部分都是真实的：试试输入框上方的工具栏，或标题栏里的列表按钮。',
    rewrite: (draft: string) =>
      `任务：${draft}\n\n请先说明会影响哪些文件。改动尽量小，完成后运行测试，并汇报改了什么。`,
  },
}

const language = process.argv.includes('--zh') ? 'zh' : 'en'
const words = WORDS[language]

const stop = Promise.withResolvers<undefined>()
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.resolve(undefined))

console.log('Starting DSH in a scratch folder…')
await using host = await Host.start({ profile: 'web', plugins: [tideline()], window: 200_000, maxTokens: 16_000 })

async function converse(): Promise<true> {
  const turns = generate({ turns: TURNS, language })
  const { session, failedTurns } = await replay(host, [
    ...turns.slice(0, TURNS_BEFORE_SUMMARY),
    ...[`/pin ${words.rule}`, '/pin --turn 10', '/exclude 11', '/compact'].map((command) => ({ command })),
    ...turns.slice(TURNS_BEFORE_SUMMARY),
  ])
  if (failedTurns.length > 0) throw new Error(`The scripted conversation failed: ${JSON.stringify(failedTurns[0])}`)
  await host.evaluate(
    async (ctx, sessionId, title) => void (await ctx.get('sessionController').rename({ sessionId, title })),
    session.id,
    words.title,
  )
  return true
}

console.log(`Playing ${TURNS} turns through it…`)
if (await Promise.race([stop.promise, converse()])) {
  const { steps, summaries, others } = host.provider
  steps.fallback = { text: words.reply, trickleMs: 30 }
  summaries.fallback = (request) => ({ text: notes()(request), trickleMs: 10 })
  others.fallback = ({ messages }) => ({ text: words.rewrite(messages.at(-1)?.text ?? ''), trickleMs: 40 })
  console.log(
    `\nOpen this address and choose “${words.title}” in the sidebar:\n\n  ${host.url}\n\nCtrl-C stops DSH and removes the scratch folder.`,
  )
  await stop.promise
}
