import { t } from '../../../base/l10n';
import type { Commands } from '../commands/register';
import { agentOf, pickAgent, type Target } from '../commands/targets';
import type { Services } from '../services';
import { showInputBox } from '../ui/prompts';
import type { ChatPanel } from './chat-panel';

export function registerChat(services: Services, chat: ChatPanel): Commands {
  const { actions, focus } = services;
  return {
    async openChat(target: Target, branch?: unknown) {
      const agent = await pickAgent(target, services);
      if (!agent) return;
      if (typeof branch === 'string') focus.move(agent, { branch });
      else focus.switchTo(agent);
      chat.show({ takeFocus: true });
    },
    newConversation(target: Target) {
      focus.move(target ? agentOf(target, services) : actions.requireAgent(), {});
      chat.show({ takeFocus: true });
    },
    async ask(question?: string) {
      const text = question ?? (await showInputBox({ title: t`Ask ${actions.requireAgent().name}` }));
      if (!text) return undefined;
      chat.show({ takeFocus: false });
      return actions.report(actions.ask(text));
    },
    retry: () => actions.report(actions.retry()),
  };
}
