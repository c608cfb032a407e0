// The dialog that holds the turn list and the context view.

import { type KeyboardEvent, type MouseEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react'
import { createPortal } from 'react-dom'
import { ContextView } from '../context/ContextView.tsx'
import { useTranslate } from '../locales/index.ts'
import { TurnsView } from '../turns/TurnsView.tsx'
import { Boundary } from '../ui/Boundary.tsx'
import { IconButton } from '../ui/controls.tsx'
import css from './Panel.module.css'

const TABS = ['turns', 'context'] as const
type Tab = (typeof TABS)[number]

export function Panel({ initialTab, onClose }: { initialTab: Tab; onClose(): void }): ReactNode {
  const t = useTranslate()
  const id = useId()
  const dialog = useRef<HTMLDialogElement>(null)
  const [tab, setTab] = useState(initialTab)
  // A view stays once it has been seen, and with it a selection or a half-written correction.
  const [seen, setSeen] = useState([initialTab])
  const select = (next: Tab): void => {
    setTab(next)
    setSeen((earlier) => (earlier.includes(next) ? earlier : [...earlier, next]))
    document.getElementById(`${id}-${next}`)?.focus()
  }
  // The browser traps the focus, closes on Escape and gives the focus back.
  useLayoutEffect(() => {
    dialog.current?.showModal()
    dialog.current?.querySelector<HTMLElement>('[aria-selected=true]')?.focus()
  }, [])

  const onArrow = ({ key }: KeyboardEvent): void => {
    if (key === 'ArrowLeft' || key === 'ArrowRight') select(tab === 'turns' ? 'context' : 'turns')
  }
  const onBackdrop = (event: MouseEvent): void => {
    if (event.target !== dialog.current) return
    event.preventDefault()
    dialog.current.close()
  }
  return createPortal(
    // Keys stop here: to DSH, Escape may mean "stop the running turn".
    <dialog
      ref={dialog}
      className={css.dialog}
      aria-label={t('panel')}
      data-tideline="panel"
      onClose={onClose}
      onMouseDown={onBackdrop}
      onKeyDown={(event) => event.stopPropagation()}
    >
      <div className={css.header}>
        <div className={css.tabs} role="tablist" aria-label={t('panel')} onKeyDown={onArrow}>
          {TABS.map((name) => (
            <button
              key={name}
              id={`${id}-${name}`}
              type="button"
              role="tab"
              aria-selected={name === tab}
              aria-controls={`${id}-${name}-view`}
              tabIndex={name === tab ? 0 : -1}
              onClick={() => select(name)}
            >
              {t(`panel.${name}`)}
            </button>
          ))}
        </div>
        <IconButton icon="close" label={t('close')} onClick={() => dialog.current?.close()} />
      </div>
      <div className={css.views}>
        {TABS.map((name) => (
          <div
            key={name}
            id={`${id}-${name}-view`}
            className={css.view}
            role="tabpanel"
            aria-labelledby={`${id}-${name}`}
            data-shown={name === tab}
          >
            <Boundary>{seen.includes(name) && (name === 'turns' ? <TurnsView /> : <ContextView />)}</Boundary>
          </div>
        ))}
      </div>
    </dialog>,
    document.body,
  )
}
