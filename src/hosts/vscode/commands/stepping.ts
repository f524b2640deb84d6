import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { withoutLinks } from '../../../base/plain-text';
import type { Call } from '../../../core/log/calls';
import { type Answer, answersAt } from '../../../core/loop/gate';
import type { Actions } from '../actions';
import type { ChatPanel } from '../chat/chat-panel';
import type { ShownBranch } from '../focus';
import type { Services } from '../services';
import { showInputBox } from '../ui/prompts';
import type { Commands } from './register';
import { focusRow, isMessageItem, type Target } from './targets';

/** A one-line editor for a call's arguments, checked as they are typed. `event` is the call's stop or step. */
export function askArguments(actions: Actions, event: string, call: Call): Thenable<string | undefined> {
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

export function registerStepping({ actions, focus }: Services, chat: ChatPanel): Commands {
  /** The pending stop; undefined when the one that a row showed has been answered already. */
  const stopFor = async (target: Target): Promise<ShownBranch['stop']> => {
    focusRow(target, focus);
    const { stop } = await actions.requireBranch();
    const shownStop = isMessageItem(target) ? target.node.stop : undefined;
    return shownStop && shownStop !== stop?.hold.id ? undefined : stop;
  };
  const answerWith =
    (answer: Answer, method: 'answer' | 'answerByClick' = 'answer') =>
    async (target: Target) => {
      const stop = await stopFor(target);
      if (!stop) return undefined;
      const isEdited = actions.editedStop === stop.hold.id && answer.action !== 'deny';
      if (answersAt(stop.hold.stop).includes(answer.action) && !isEdited)
        return actions.report(actions[method](stop.hold.id, answer));
      // This answer does not fit the stop (Continue at an approval), or an edit is open, so the stop is shown instead.
      return chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key });
    };
  return {
    step: answerWith({ action: 'step' }),
    continue: answerWith({ action: 'continue' }),
    approve: answerWith({ action: 'approve' }),
    clickApprove: answerWith({ action: 'approve' }, 'answerByClick'),
    clickDeny: answerWith({ action: 'deny' }, 'answerByClick'),
    approveForConversation: answerWith({ action: 'approve', forConversation: true }),
    deny: answerWith({ action: 'deny' }),
    async denyWithReason(target: Target) {
      const stop = await stopFor(target);
      const reason =
        stop &&
        (await showInputBox({
          title: t`Deny this call`,
          prompt: t`The reason, which the model is told`,
        }));
      return stop && reason !== undefined
        ? actions.report(actions.answer(stop.hold.id, { action: 'deny', reason }))
        : undefined;
    },
    async editArguments(target: Target) {
      const hold = (await stopFor(target))?.hold;
      if (!hold || hold.stop.at === 'model')
        throw new UserError(t`No call is held. Turn on step mode, or set a breakpoint on a tool.`);
      const json = await askArguments(actions, hold.id, hold.stop.call);
      return json === undefined ? undefined : actions.report(actions.editInput(hold.id, json));
    },
    async editResult(target: Target) {
      const stop = await stopFor(target);
      // A result can have several lines, which an input box cannot.
      if (stop) chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key, edit: true });
    },
    async stop(target: Target) {
      if (isMessageItem(target) && target.node.stop) focusRow(target, focus);
      await actions.stop();
    },
    async playModel(target: Target) {
      focusRow(target, focus);
      const stop = (await focus.shownBranch())?.stop;
      if (stop?.hold.stop.at !== 'model') {
        throw new UserError(
          t`The loop is not held before a model call. Turn on step mode, then ask a question or step to the next model call.`,
        );
      }
      chat.show({ takeFocus: true }, { type: 'reveal', key: stop.key, edit: true });
    },
    pause() {
      const { controller } = actions.requireAgent();
      controller.pause(controller.runningProgram()?.branch ?? focus.branch);
    },
    startStepMode: () => focus.setStepMode(true),
    endStepMode: () => focus.setStepMode(false),
    previousStep: () => actions.walk(-1),
    nextStep: () => actions.walk(1),
  };
}
