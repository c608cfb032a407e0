// The web interface as DSH loads it: each view takes its seat in a slot.

import { type ComponentType, type ReactNode, useEffect, useMemo } from 'react'
import type { Context, Form, LocaleProps, Seat, SessionProps } from './dsh.ts'
import { TranslateContext, dictionaries, translator } from './locales/index.ts'
import { HeaderButton } from './panel/HeaderButton.tsx'
import { ReplyActions } from './reply/ReplyActions.tsx'
import { CollapsedSettings, Settings } from './settings/Settings.tsx'
import { ConversationContext, conversationOf, refreshAll } from './store/conversation.ts'
import { Toolbar } from './toolbar/Toolbar.tsx'
import { Boundary } from './ui/Boundary.tsx'

const PACKAGE = 'dsh-tideline'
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
  ctx.inject(['configForms'], (scope) => seatSettings(scope, { name: 'plugins.bundle.config', key: PACKAGE }, scope.configForms.get(ROW), Settings))
  ctx.inject(['settingsScope'], (scope) => {
    seatSettings(scope, { name: 'settings.plugin.item', key: ROW }, scope.settingsScope.bind({ namespace: ROW }), CollapsedSettings)
  })
}

function addStyles(): () => void {
  const style = Object.assign(document.createElement('style'), { textContent: STYLES })
  style.dataset.plugin = PACKAGE
  document.head.append(style)
  return () => style.remove()
}

function seat<Props extends LocaleProps>(ctx: Context, place: Seat, View: ComponentType<Props>): void {
  function Seated(props: Props): ReactNode {
    // DSH keeps its function when the language changes, so its answer is what tells.
    const translate = useMemo(() => translator(props.t), [props.t, props.t('language')])
    return (
      <TranslateContext.Provider value={translate}>
        <Boundary>
          <View {...props} />
        </Boundary>
      </TranslateContext.Provider>
    )
  }
  ctx.slots.inject(place.name, () => ctx.slots.register({ ...place, locale: PACKAGE }, Seated))
}

function seatSettings(ctx: Context, place: Seat, form: Form, View: ComponentType<{ form: Form }>): void {
  ctx.effect(() => form.subscribe(refreshAll))
  seat(ctx, place, () => <View form={form} />)
}

function inConversation<Props extends SessionProps>(View: ComponentType<Props>): ComponentType<Props> {
  return function InConversation(props: Props): ReactNode {
    const conversation = useMemo(() => conversationOf(props.sessionId), [props.sessionId])
    useEffect(() => conversation.show(), [conversation])
    return (
      <ConversationContext.Provider value={conversation}>
        <View key={conversation.id} {...props} />
      </ConversationContext.Provider>
    )
  }
}
