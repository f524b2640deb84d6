import type { TurnStory } from '../../conversation/views/story';
import { UserError } from '../../core/errors';
import type { Answer } from '../../core/gate';
import { t } from '../../core/l10n';
import { saveAgentFile } from '../agent-document';
import type { AgentHandle } from '../agent-handle';
import type { Shown } from '../focus';
import type { Workbench } from '../workbench';

/** What lessons are made of: the product's own actions, on one practice copy. */
export class Tutor {
  constructor(
    readonly workbench: Workbench,
    readonly agent: AgentHandle,
  ) {}

  /** The branch in focus, if this was its last question. */
  async showing(question: string): Promise<Shown | undefined> {
    const shown = await this.workbench.focus.shown();
    return shown?.turns.at(-1)?.event.text === question ? shown : undefined;
  }

  /** Asks in a new conversation, and runs to the last answer or to an approval, whatever breakpoints are set. */
  async converse(...questions: string[]): Promise<Shown> {
    const { actions, focus } = this.workbench;
    focus.move(this.agent, {});
    for (const text of questions) {
      let shown = await this.ask(text, false);
      while (shown.stop && shown.stop.hold.stop.at !== 'approval') shown = await this.answer({ action: 'continue' });
    }
    return actions.shown();
  }

  /** Asks in a new conversation, which is held before its first model call. */
  hold(question: string): Promise<Shown> {
    this.workbench.focus.move(this.agent, {});
    return this.ask(question, true);
  }

  async answer(answer: Answer): Promise<Shown> {
    const { actions } = this.workbench;
    const { stop } = await actions.shown();
    if (!stop) throw this.offScript();
    await (await actions.start({ kind: 'answer', stop: stop.hold.id, answer }, false)).finished;
    return actions.shown();
  }

  select({ branch }: Shown, key: string | undefined): void {
    if (!key) throw this.offScript();
    this.workbench.focus.move(this.agent, { branch, key });
  }

  /** A lesson runs the file as the learner sees it. */
  async save(): Promise<void> {
    await saveAgentFile(this.agent);
    this.agent.invalidate();
  }

  private async ask(text: string, stepping: boolean): Promise<Shown> {
    const { actions, focus } = this.workbench;
    await (await actions.start({ kind: 'ask', branch: focus.branch, text }, stepping)).finished;
    return actions.shown();
  }

  private offScript(): UserError {
    return new UserError(
      t`The example has been changed, so this step did not go as described. Restore it from the walkthrough's first step.`,
    );
  }
}

/** Whether the branch shows that the learner has done what a step is about, with whichever control. */
export type Goal = (turns: TurnStory[], selected: string | undefined) => boolean;
