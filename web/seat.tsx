// What a view needs around it in one of DSH's slots.

import { type ComponentType, type ReactNode, useEffect, useMemo } from 'react'
import type { Context, Form, LocaleProps, Seat, SessionProps } from './dsh.ts'
import { TranslateContext, translator } from './locales/index.ts'
import { ConversationContext, conversationOf, refreshAll } from './store/conversation.ts'
import { Boundary } from './ui/Boundary.tsx'

export const PACKAGE = 'dsh-tideline'

export function seat<Props extends LocaleProps>(ctx: Context, place: Seat, View: ComponentType<Props>): void {
  function Seated(props: Props): ReactNode {
    return (
      <TranslateContext.Provider value={translator(props.t)}>
        <Boundary>
          <View {...props} />
        </Boundary>
      </TranslateContext.Provider>
    )
  }
  ctx.slots.inject(place.name, () => ctx.slots.register({ ...place, locale: PACKAGE }, Seated))
}

export function seatSettings(ctx: Context, place: Seat, form: Form, View: ComponentType<{ form: Form }>): void {
  ctx.effect(() => form.subscribe(refreshAll))
  seat(ctx, place, () => <View form={form} />)
}

export function inConversation<Props extends SessionProps>(View: ComponentType<Props>): ComponentType<Props> {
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
