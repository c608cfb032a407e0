/** Writes to DSH's error output, as DSH does with its own warnings. Its logger drops them, since nothing exports it. */
export function tell(text: string): void {
  console.warn(text)
}

/** The core words every other message. These are needed when it has not loaded. */
export const WITHOUT_CORE = {
  off: (cause: string): string => `Tideline is off, and DSH's own compaction stays in charge: ${cause}`,
  lacks: (names: string[]): string => `this DSH lacks ${names.join(', ')}`,
  notLoaded: (platform: string, cause: string): string => `its native addon for ${platform} did not load (${cause})`,
  cutShort: 'the file is cut short; install the plugin again',
  otherVersion: (found: string, wanted: string): string => `it is version ${found}, not ${wanted}`,
  statusHint: 'Show why Tideline is off',
}
