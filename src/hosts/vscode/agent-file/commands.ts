import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { agentOf, type Target } from '../commands/targets';
import type { Services } from '../services';
import { openAgentFile } from './agent-document';
import { registerAgentLanguage } from './agent-language';

export function registerAgentFile(services: Services, chat: ChatPanel): Commands {
  services.context.subscriptions.push(registerAgentLanguage(services.agents));
  return {
    openAgentFile: (target: Target) => openAgentFile(agentOf(target, services), chat.otherColumn),
  };
}
