import { type DependencyList, useEffect, useRef, useState } from 'react'
import { reasonOf } from '../api.ts'

interface Pages<Page> {
  pages: Page[]
  error?: string
  more(): void
}

/** Reads the first page whenever `inputs` change, and a further one on request. Late answers are dropped. */
export function usePages<Page>(read: (earlier: Page[]) => Promise<Page>, inputs: DependencyList): Pages<Page> {
  const [state, setState] = useState<{ pages: Page[]; error?: string }>({ pages: [] })
  const latest = useRef(0)
  const readAfter = async (earlier: Page[]): Promise<void> => {
    const request = ++latest.current
    const next = await read(earlier).then(
      (page) => ({ pages: [...earlier, page] }),
      (error: unknown) => ({ pages: earlier, error: reasonOf(error) }),
    )
    if (request === latest.current) setState(next)
  }
  // oxlint-disable-next-line react-hooks/exhaustive-deps -- the caller names what `read` depends on
  useEffect(() => void readAfter([]), inputs)
  return { ...state, more: () => void readAfter(state.pages) }
}
