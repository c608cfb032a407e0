// Figures as text.

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' })
const DOLLARS = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 3 })

/** `412k`, in every language, as context windows are usually named. */
export function tokens(count: number): string {
  return COMPACT.format(count).replace('K', 'k')
}

export function percent(share: number): string {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(share * 100)}%`
}

export function dollars(amount: number): string {
  return DOLLARS.format(amount)
}

/** `1, 3-5`, which is also how the core reads a list of turns. */
export function turnRuns(turns: Iterable<number>): string {
  const runs: [number, number][] = []
  for (const turn of [...turns].toSorted((a, b) => a - b)) {
    const run = runs.at(-1)
    if (run?.[1] === turn - 1) run[1] = turn
    else runs.push([turn, turn])
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(', ')
}
