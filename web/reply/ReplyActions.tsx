// Under each reply: the marks of its turn, and how the model sees it.

import { type ReactNode, useState } from 'react'
import type { Mark } from '../../host/generated/Mark.ts'
import type { SessionProps } from '../dsh.ts'
import { useCell } from '../store/cell.ts'
import { useConversation } from '../store/conversation.ts'
import { Failure } from '../ui/controls.tsx'
import { MarkTag, MarkToggle, StateTag } from '../ui/marks.tsx'
import css from './ReplyActions.module.css'

export function ReplyActions({ messageId }: SessionProps & { messageId: string }): ReactNode {
  const conversation = useConversation()
  const row = useCell(conversation.turns).value?.rows.findLast((turn) => turn.replyId === messageId)
  const [refusal, setRefusal] = useState<string>()
  if (!row) return null
  const onMark = async (mark: Mark | null): Promise<void> => setRefusal(await conversation.mark([row.number], mark))
  return (
    <>
      <span className={css.toggles} data-tideline="reply">
        <MarkToggle row={row} mark="invalid" onMark={onMark} />
        <MarkToggle row={row} mark="pinned" onMark={onMark} />
      </span>
      {(row.mark || row.state !== 'inView' || refusal) && (
        <div className={css.badges} data-tideline="badges">
          <MarkTag mark={row.mark} />
          {row.state !== 'inView' && <StateTag state={row.state} />}
          <Failure reason={refusal} />
        </div>
      )}
    </>
  )
}
