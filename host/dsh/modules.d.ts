// DSH provides these at run time. They must never be installed: a copy would replace the host's own.

declare module '@deepseek-ai/dsh-llm' {
  export function createUserMessage(message: {
    content: import('./types.ts').Block[]
    source: object
  }): import('./types.ts').Message
  export const isAgentLoopRequest: ((options: object) => boolean) | undefined
  export class BlockAssembler {
    usage?: import('./types.ts').HostUsage
    finish: { kind: string; failure?: import('./types.ts').HostFailure }
    push(chunk: import('./types.ts').Chunk): void
    blocks(): import('./types.ts').Block[]
  }
}

declare module '@deepseek-ai/dsh-compaction' {
  export function compactCheckpointSource(compactionId: string, commandId?: string): { kind: string }
}

declare module '@deepseek-ai/schemastery' {
  interface Schema {
    volatile?(): Schema
  }
  const schemastery: { any(): Schema; object(fields: Record<string, Schema>): Schema }
  export default schemastery
}
