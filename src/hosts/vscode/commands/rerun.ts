import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { callsIn } from '../../../core/log/turns';
import { stalenessOf } from '../../../views/staleness';
import type { ChatPanel } from '../chat/chat-panel';
import type { MessageRows } from '../messages/rows';
import { chooseModel } from '../models/model-picker';
import type { Services } from '../services';
import type { Commands } from './register';
import { askArguments } from './stepping';
import { agentOf, focusRow, isMessageItem, type Target } from './targets';

export function registerRerun(services: Services, { chat, rows }: { chat: ChatPanel; rows: MessageRows }): Commands {
  const { actions, focus } = services;
  const rerun = (step: string, edits?: { json: string }): Promise<unknown> => {
    chat.show({ takeFocus: false });
    return actions.report(actions.rerun(step, edits));
  };
  const stepOf = async (target: Target | string): Promise<string> => {
    focusRow(target, focus);
    const step =
      typeof target === 'string' ? target : (isMessageItem(target) ? target : await rows.itemAt(focus.key)).node.step;
    if (!step) throw new UserError(t`Select a question, a model reply or a finished call in the Messages tree first.`);
    return step;
  };
  return {
    rerun: async (target: Target | string) => rerun(await stepOf(target)),
    async rerunWithModel(target: Target) {
      const step = await stepOf(target);
      return (await chooseModel(actions.requireAgent())) ? rerun(step) : undefined;
    },
    async editAndRerun(target: Target) {
      const step = await stepOf(target);
      const { turns } = await actions.requireBranch();
      const call = callsIn(turns).find((each) => each.step === step)?.call;
      if (turns.some((turn) => turn.key === step))
        return chat.show({ takeFocus: true }, { type: 'reveal', key: step, edit: true });
      if (!call) throw new UserError(t`Only a question or a call can be edited. Select one of those.`);
      const json = await askArguments(actions, step, call);
      return json === undefined ? undefined : rerun(step, { json });
    },
    async rerunChanged(target: Target) {
      focusRow(target, focus);
      const { agent, turns } = await actions.requireBranch();
      const stale = stalenessOf(turns, (await agent.controller.agent()).setup);
      if (!stale) throw new UserError(t`No tool that this branch called has changed since.`);
      return rerun(stale.step);
    },
    async rerunLastQuestion(target: Target) {
      const agent = agentOf(target, services);
      focus.switchTo(agent);
      if (!(await focus.shownBranch())) {
        const [latest] = await agent.controller.list();
        focus.move(agent, { branch: latest?.log?.tree.latest?.branch });
      }
      return rerun((await actions.requireBranch()).turns.at(-1)?.key ?? '');
    },
  };
}
