import { type ReactNode, useState } from 'react'
import { useTranslate } from '../locales/index.ts'
import { IconButton } from '../ui/controls.tsx'
import { Panel } from './Panel.tsx'

export function HeaderButton(): ReactNode {
  const t = useTranslate()
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <IconButton
        icon="turns"
        label={t('panel')}
        data-tideline="header"
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      />
      {isOpen && <Panel initialTab="turns" onClose={() => setOpen(false)} />}
    </>
  )
}
