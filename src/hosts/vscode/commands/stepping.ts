import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import type { Call } from '../../../core/log/calls';
import { callsIn } from '../../../core/log/turns';
import { type Answer, answersAt } from '../../../core/loop/gate';
import { stalenessOf } from '../../../views/staleness';
import type { Shown } from '../focus';
import { chooseModel } from '../models/model-picker';
import { showInputBox } from '../ui/prompts';
import type { Workbench } from '../workbench';
import { reported } from './conversations';
import type { Commands } from './register';
import { agentOf, isMessageItem, nodeOf, type Target } from './targets';

/** A one-line editor for a call's arguments, checked as they are typed. `event` is the call's stop or step. */
function askArguments({ actions }: Workbench, event: string, call: Call): Thenable<string | undefined> {
  return showInputBox({
    title: t`Arguments for ${call.name}`,
    value: call.broken?.json ?? JSON.stringify(call.input),
    validateInput: (json) =>
      actions.validInput(event, json).then(
        () => undefined,
        (error: unknown) => withoutLinks(messageOf(error)),
      ),
  });
}

export function steppingCommands(workbench: Workbench): Commands {
  const { actions, chat, focus } = workbench;
  /** The pending stop; undefined when the one that a row showed has been answered already. */
  const stopFor = async (target: Target): Promise<Shown['stop']> => {
    if (isMessageItem(target)) await nodeOf(target, workbench);
    const { stop } = await actions.shown();
    const shownStop = isMessageItem(target) ? target.node.stop : undefined;
    return shownStop && shownStop !== stop?.hold.id ? undefined : stop;
  };
  const answering =
    (answer: Answer, way: 'answer' | 'answerByClick' = 'answer') =>
    async (target: Target) => {
      const stop = await stopFor(target);
      if (!stop) return undefined;
      const isEdited = actions.editedStop === stop.hold.id && answer.action !== 'deny';
      if (answersAt(stop.hold.stop).includes(answer.action) && !isEdited)
        return reported(actions[way](stop.hold.id, answer), workbench);
      // Such as Continue at an approval: what it needs is a decision, or the end of an edit, so the user is taken to it.
      return chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key });
    };
  return {
    step: answering({ action: 'step' }),
    continue: answering({ action: 'continue' }),
    approve: answering({ action: 'approve' }),
    clickApprove: answering({ action: 'approve' }, 'answerByClick'),
    clickDeny: answering({ action: 'deny' }, 'answerByClick'),
    approveForConversation: answering({ action: 'approve', forConversation: true }),
    deny: answering({ action: 'deny' }),
    async denyWithReason(target: Target) {
      const stop = await stopFor(target);
      const reason =
        stop &&
        (await showInputBox({
          title: t`Deny this call`,
          prompt: t`The reason, which the model is told`,
        }));
      return stop && reason !== undefined
        ? reported(actions.answer(stop.hold.id, { action: 'deny', reason }), workbench)
        : undefined;
    },
    async editArguments(target: Target) {
      const hold = (await stopFor(target))?.hold;
      if (!hold || hold.stop.at === 'model')
        throw new UserError(t`No call is held. Turn on step mode, or set a breakpoint on a tool.`);
      const json = await askArguments(workbench, hold.id, hold.stop.call);
      return json === undefined ? undefined : reported(actions.editInput(hold.id, json), workbench);
    },
    async editResult(target: Target) {
      const stop = await stopFor(target);
      // A result can have several lines, which an input box cannot.
      if (stop) chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key, edit: true });
    },
    async stop(target: Target) {
      if (isMessageItem(target) && target.node.stop) await nodeOf(target, workbench);
      await actions.stop();
    },
    pause: () => actions.agent().controller.pause(focus.branch),
    startStepMode: () => focus.setStepMode(true),
    endStepMode: () => focus.setStepMode(false),
    previousStep: () => actions.walk(-1),
    nextStep: () => actions.walk(1),
  };
}

export function rerunCommands(workbench: Workbench): Commands {
  const { actions, chat, focus } = workbench;
  const rerun = (step: string, edits?: { json: string }): Promise<unknown> => {
    chat.show({ takeFocus: false });
    return reported(actions.rerun(step, edits), workbench);
  };
  const stepOf = async (target: Target | string): Promise<string> => {
    const step = typeof target === 'string' ? target : (await nodeOf(target, workbench)).node.step;
    if (!step) throw new UserError(t`Select a question, a model reply or a finished call in the Messages tree first.`);
    return step;
  };
  return {
    rerun: async (target: Target | string) => rerun(await stepOf(target)),
    async rerunWithModel(target: Target) {
      const step = await stepOf(target);
      return (await chooseModel(actions.agent())) ? rerun(step) : undefined;
    },
    async editAndRerun(target: Target) {
      const step = await stepOf(target);
      const { turns } = await actions.shown();
      const call = callsIn(turns).find((story) => story.step === step)?.call;
      if (turns.some((turn) => turn.key === step))
        return chat.show({ takeFocus: true }, { type: 'reveal', key: step, edit: true });
      if (!call) throw new UserError(t`Only a question or a call can be edited. Select one of those.`);
      const json = await askArguments(workbench, step, call);
      return json === undefined ? undefined : rerun(step, { json });
    },
    async rerunChanged(target: Target) {
      if (isMessageItem(target)) await nodeOf(target, workbench);
      const { agent, turns } = await actions.shown();
      const stale = stalenessOf(turns, (await agent.controller.agent()).setup);
      if (!stale) throw new UserError(t`No tool that this branch called has changed since.`);
      return rerun(stale.step);
    },
    async rerunLastQuestion(target: Target) {
      const agent = agentOf(target, workbench);
      focus.turnTo(agent);
      if (!(await focus.shown())) {
        const [latest] = await agent.controller.list();
        focus.move(agent, { branch: latest?.log?.tree.latest?.branch });
      }
      return rerun((await actions.shown()).turns.at(-1)?.key ?? '');
    },
  };
}
