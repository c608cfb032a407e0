// Statistics, and the Markdown that the benchmarks print.

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0)
export const mean = (values: number[]): number => sum(values) / values.length
export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN

export const count = (value: number): string => Math.round(value).toLocaleString('en')
export const times = (ratio: number): string => `${ratio.toFixed(2)}x`
export const percent = (share: number): string => `${Math.round(share * 100)}%`
export const ms = (value: number): string => `${value.toFixed(value < 10 ? 2 : 0)} ms`
export const megabytes = (bytes: number): string => `${count(bytes / 1e6)} MB`

/** A target, and whether it is met. */
export const verdict = (target: string, isMet: boolean): string => `${target}: ${isMet ? 'met' : '**missed**'}`

export function printHeading(title: string, method: string): void {
  console.log(`## ${title}\n\n${method}`)
}

/** The first row is the header. */
export function printTable([header = [], ...rows]: (string | number)[][]): void {
  const line = (cells: (string | number)[]): string =>
    `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`
  console.log(['', line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n'))
}
