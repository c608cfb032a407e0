// DSH as someone with a small local model would set it up.

/** Patch rows that leave the tools for files and the shell. All of DSH's tools would fill most of a 12k window. */
export const FEW_TOOLS = [
  'tool-goal',
  'tool-subagent',
  'tool-subagent-control',
  'tool-subagent-fork',
  'tool-subagent-list-agents',
  'tool-web',
  'tool-workflow',
].map((id) => ({ id, disabled: true }))
