import { type FormEvent, type ReactNode, useRef, useState } from 'react'
import type { PinRow } from '../../host/generated/PinRow.ts'
import { useTranslate } from '../locales/index.ts'
import { useConversation } from '../store/conversation.ts'
import { Button, Failure, IconButton, Input, Tag } from '../ui/controls.tsx'
import css from './context.module.css'

export function Pins({ pins }: { pins: PinRow[] }): ReactNode {
  const t = useTranslate()
  const conversation = useConversation()
  const form = useRef<HTMLFormElement>(null)
  const [text, setText] = useState('')
  const [refusal, setRefusal] = useState<string>()
  // Pins go by their place in the list, so a second click must wait for the list to change.
  const [isRemoving, setRemoving] = useState(false)
  const add = async (event: FormEvent): Promise<void> => {
    event.preventDefault()
    const reason = await conversation.change({ kind: 'pin', text })
    setRefusal(reason)
    if (reason === undefined) setText((typed) => (typed === text ? '' : typed))
  }
  const remove = async (number: number): Promise<void> => {
    setRemoving(true)
    setRefusal(await conversation.change({ kind: 'unpin', number }))
    setRemoving(false)
    form.current?.querySelector('input')?.focus()
  }
  return (
    <>
      {pins.length > 0 && (
        <ul className={css.list}>
          {pins.map((pin, index) => (
            <li key={`${pin.turn} ${pin.text}`} className={css.line}>
              {pin.turn !== null && <Tag tone="info">{t('turn', { turn: pin.turn })}</Tag>}
              <p className={css.pin}>{pin.text}</p>
              <IconButton
                icon="close"
                label={t('pins.remove', { number: index + 1 })}
                disabled={isRemoving}
                onClick={() => void remove(index + 1)}
              />
            </li>
          ))}
        </ul>
      )}
      <form ref={form} className={css.line} onSubmit={add}>
        <Input
          aria-label={t('pins.new')}
          placeholder={t('pins.new')}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Button type="submit" variant="outline" icon="pin" disabled={text.trim() === ''}>
          {t('mark.pinned.action')}
        </Button>
      </form>
      <Failure reason={refusal} />
    </>
  )
}
