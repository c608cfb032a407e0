import { useEffect, useState } from 'react'

const SETTLE_MS = 250

/** `value`, once the user has stopped changing it. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), SETTLE_MS)
    return () => clearTimeout(timer)
  }, [value])
  return settled
}
