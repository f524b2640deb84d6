import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { repliesIn } from '../../../core/log/turns';
import { planResample } from '../../../features/resample/plan';
import { resampleTitle } from '../../../features/resample/view';
import type { AgentHandle } from '../agents/agent-handle';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import { isMessageItem, type Target } from '../commands/targets';
import { Pages } from '../pages/pages';
import { besideAgentFile } from '../pages/tabs';
import type { Services } from '../services';
import { ResamplePage, type ResampleSubject } from './resample-page';

export function registerResample(services: Services, chat: ChatPanel): Commands {
  const { actions, focus } = services;
  const pages = new Pages<ResampleSubject, ResamplePage>(services, {
    name: 'resample',
    // Replies that arrive behind another tab must reach the webview's state too.
    options: { retainContextWhenHidden: true },
    keyOf: ({ step }) => step,
    titleOf: async ({ controller }, { branch, step }) =>
      resampleTitle((await controller.open(branch)).tree, branch, step),
    create: (tab) => new ResamplePage(tab, services, chat),
  });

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
      const { step } = await planResample(agent.controller, key, agent.runOptions().model);
      const subject = { agent: agent.file, branch: step.branch, step: step.id, tallies: {} };
      const page = await pages.show(subject, besideAgentFile(agent, chat.otherColumn));
      return typeof times === 'number' ? page.ask(times, true) : undefined;
    },
  };
}
