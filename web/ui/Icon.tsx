// Outlines on a 16-pixel grid with a one-pixel stroke, as DSH draws its own.

import type { ReactNode } from 'react'

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z'

const PATHS = {
  check: 'M3 8.5l3.25 3.25L13 4.5',
  chevron: 'M6 3.5L10.5 8L6 12.5',
  close: 'M3.5 3.5l9 9M12.5 3.5l-9 9',
  compress: 'M2.5 8h11M8 1.25V5.5M5.75 3.5L8 5.75l2.25-2.25M8 14.75V10.5M5.75 12.5L8 10.25l2.25 2.25',
  download: 'M8 2v8.25M4.75 7.25L8 10.5l3.25-3.25M2.5 13.5h11',
  edit: 'M10.5 2.5l3 3l-7.5 7.5l-3.75.75L3 10zM9 4l3 3',
  exclude: `${RING}M3.6 3.6l8.8 8.8`,
  keep: `${RING}M5.25 8.25l2 2l3.5-4`,
  pin: 'M9.75 1.75l4.5 4.5l-1.5.5l-2.25 2.5l-.25 2.75l-1 1L3 6.75l1-1l2.75-.25l2.5-2.25zM6.1 9.9L2 14',
  plus: 'M8 2.5v11M2.5 8h11',
  redo: 'M13.25 5.75A5.6 5.6 0 1 0 13.6 8.75M13.5 2.25v3.5H10',
  search: 'M7 2a5 5 0 1 0 0 10a5 5 0 0 0 0-10zM10.6 10.6L14 14',
  sparkle:
    'M6.75 3.5c.5 3 1.75 4.75 5 5.25c-3.25.5-4.5 2.25-5 5.25c-.5-3-1.75-4.75-5-5.25c3.25-.5 4.5-2.25 5-5.25zM12.25 1.5v4M10.25 3.5h4',
  spinner: 'M8 2a6 6 0 1 1-6 6',
  turns: 'M1.75 3.5h1.5M5.5 3.5h8.75M1.75 8h1.5M5.5 8h8.75M1.75 12.5h1.5M5.5 12.5h8.75',
  warning: `${RING}M8 4.75v4M8 11v.25`,
}

export type IconName = keyof typeof PATHS

export function Icon({ name, size = 14, className }: { name: IconName; size?: number; className?: string }): ReactNode {
  return (
    <svg
      className={className}
      data-icon={name}
      width={size}
      height={size}
      viewBox="0 0 16 16"
      fill="none"
      stroke="currentColor"
      strokeLinecap="round"
      strokeLinejoin="round"
      aria-hidden
    >
      <path d={PATHS[name]} />
    </svg>
  )
}
