import type { Command } from '../../conversation/ports';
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
  /** The lesson's own branch. The focus can move at any moment, even to a stop of the learner's own agent. */
  branch: string | undefined;

  constructor(
    readonly workbench: Workbench,
    readonly agent: AgentHandle,
  ) {}

  /** Takes up the branch in focus, if this was its last question. */
  async showing(question: string): Promise<Shown | undefined> {
    const shown = await this.workbench.focus.shown();
    if (shown?.agent !== this.agent || shown.turns.at(-1)?.event.text !== question) return undefined;
    this.branch = shown.branch;
    return shown;
  }

  /** Asks in a new conversation, and runs to the last answer or to an approval, whatever breakpoints are set. */
  async converse(...questions: string[]): Promise<Shown> {
    this.branch = undefined;
    for (const text of questions) {
      let shown = await this.run({ kind: 'ask', branch: this.branch, text });
      while (shown.stop && shown.stop.hold.stop.at !== 'approval') shown = await this.answer({ action: 'continue' });
    }
    return this.shown();
  }

  /** Asks in a new conversation, which is held before its first model call. */
  hold(text: string): Promise<Shown> {
    return this.run({ kind: 'ask', text }, true);
  }

  async answer(answer: Answer): Promise<Shown> {
    const { stop } = await this.shown();
    if (!stop) throw this.offScript();
    return this.run({ kind: 'answer', stop: stop.hold.id, answer });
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

  private async run(command: Command, stepping = false): Promise<Shown> {
    this.branch = await this.agent.controller.run(command, {
      ...this.agent.runOptions(),
      stepping,
      onBranch: (branch) => this.workbench.focus.move(this.agent, { branch }),
    });
    return this.shown();
  }

  private shown(): Promise<Shown> {
    const { actions, focus } = this.workbench;
    if (focus.agent !== this.agent || focus.branch !== this.branch) focus.move(this.agent, { branch: this.branch });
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
