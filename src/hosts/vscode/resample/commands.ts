import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { repliesIn } from '../../../core/log/turns';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import type { Services } from '../services';
import { ResamplePanel } from './resample-panel';

export function registerResample(services: Services, chat: ChatPanel): Commands {
  const { actions, focus } = services;
  const panel = new ResamplePanel(services, chat);

  /** With no target: the selected step, or a selected question's first reply, else the branch's last decision. */
  const placeOf = async (target: Target | string): Promise<{ agent: AgentHandle; key?: string }> => {
    if (typeof target === 'string') return { agent: actions.requireAgent(), key: target };
    if (isMessageItem(target)) return { agent: target.agent, key: target.node.key };
    const { agent, turns, stop } = await actions.requireBranch();
    const asked = turns.filter(({ key }) => key === focus.key);
    return { agent, key: repliesIn(asked)[0]?.key ?? focus.key ?? stop?.key ?? repliesIn(turns).at(-1)?.key };
  };

  return {
    /** Opens the page, which shows what asking will cost. Given `times`, it also asks. */
    async resample(target: Target | string, times?: unknown) {
      const { agent, key } = await placeOf(target);
      if (!key) throw new UserError(t`This branch has no model step to resample yet. Ask a question first.`);
      return panel.show(agent, key, typeof times === 'number' ? times : undefined);
    },
  };
}
