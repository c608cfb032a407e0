// What tools, commands and operations need of the plugin.

import type { Core } from './addon.ts'
import type { Conversation } from './conversation.ts'
import type { Takeover } from './dsh/takeover.ts'
import type { Agent, Context } from './dsh/types.ts'
import type { HostMessage } from './generated/HostMessage.ts'

export interface Services {
  readonly ctx: Context
  readonly core: Core
  readonly takeover: Takeover
  conversationOf(agent: Agent): Conversation
  conflict(message: HostMessage): void
}
