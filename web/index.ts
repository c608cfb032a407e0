// The web interface as DSH loads it: each view takes its seat in a slot.

import type { Context } from './dsh.ts'
import { dictionaries } from './locales/index.ts'
import { HeaderButton } from './panel/HeaderButton.tsx'
import { ReplyActions } from './reply/ReplyActions.tsx'
import { PACKAGE, inConversation, seat, seatSettings } from './seat.tsx'
import { CollapsedSettings, Settings } from './settings/Settings.tsx'
import { conversationOf } from './store/conversation.ts'
import { Toolbar } from './toolbar/Toolbar.tsx'

const ROW = 'tideline'

export const inject = ['slots', 'locale']

export function apply(ctx: Context): void {
  ctx.effect(() => ctx.locale.register(PACKAGE, dictionaries))
  ctx.effect(addStyles)
  seat(ctx, { name: 'conversation.input.dock', id: PACKAGE, order: 100 }, inConversation(Toolbar))
  seat(ctx, { name: 'conversation.chat.assistant-actions', id: PACKAGE, order: 50 }, inConversation(ReplyActions))
  seat(ctx, { name: 'conversation.session.header.utilities', id: PACKAGE, order: -10 }, inConversation(HeaderButton))
  ctx.on('command/executed', (sessionId, command, result) => {
    if (command === 'enhance-prompt') conversationOf(sessionId).enhancer.onCommand(result)
  })
  // A release has one of these two services.
  ctx.inject(['configForms'], (scope) =>
    seatSettings(scope, { name: 'plugins.bundle.config', key: PACKAGE }, scope.configForms.get(ROW), Settings),
  )
  ctx.inject(['settingsScope'], (scope) => {
    seatSettings(
      scope,
      { name: 'settings.plugin.item', key: ROW },
      scope.settingsScope.bind({ namespace: ROW }),
      CollapsedSettings,
    )
  })
}

function addStyles(): () => void {
  const style = Object.assign(document.createElement('style'), { textContent: STYLES })
  style.dataset.plugin = PACKAGE
  document.head.append(style)
  return () => style.remove()
}
