/** Writes to DSH's error output, as DSH does with its own warnings. Its logger drops them, since nothing exports it. */
export function tell(text: string): void {
  console.warn(text)
}
