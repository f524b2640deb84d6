import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Command } from '../../../conversation/commands';
import { retryOf } from '../../../conversation/retry';
import type { EventTree } from '../../../core/log/event-tree';
import type { Turn } from '../../../core/log/turns';
import type { Answer } from '../../../core/loop/gate';
import { saveAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { ShownBranch } from '../focus';
import type { Services } from '../services';

/** Runs the conversation of one walkthrough step, on a practice copy, with the same commands that the user has. */
export class LessonRunner {
  /** The lesson's own branch. The focus can move at any moment, even to a stop of the learner's own agent. */
  branch: string | undefined;

  /** The step's `title` is also the title of its conversation, by which a later run finds it. */
  constructor(
    readonly services: Services,
    readonly agent: AgentHandle,
    private readonly title: string,
    private readonly isLessonQuestion: (question: string) => boolean,
  ) {}

  /** Returns the conversation from an earlier run of this step, if `question` was its last question. */
  async resume(question: string): Promise<ShownBranch | undefined> {
    const branches = (await this.earlierConversation())?.branches;
    this.branch = branches?.find((branch) => branch === this.services.focus.branch) ?? branches?.at(-1);
    const shown = this.branch ? await this.shown() : undefined;
    return shown?.turns.at(-1)?.event.text === question ? shown : undefined;
  }

  /** Begins afresh, and runs to the last answer or to an approval, whatever breakpoints are set. */
  async askAll(first: string, ...others: string[]): Promise<ShownBranch> {
    let shown = await this.continuePastBreakpoints(await this.begin(first));
    for (const text of others)
      shown = await this.continuePastBreakpoints(await this.run({ kind: 'ask', branch: this.branch, text }));
    return shown;
  }

  /** Begins afresh, held before the first model call. */
  askAndHold(text: string): Promise<ShownBranch> {
    return this.begin(text, true);
  }

  async retry(): Promise<ShownBranch> {
    const { log, branch } = await this.shown();
    return this.continuePastBreakpoints(await this.run(retryOf(log.tree, branch)));
  }

  async answer(answer: Answer): Promise<ShownBranch> {
    const { stop } = await this.shown();
    if (!stop) throw exampleChangedError();
    return this.run({ kind: 'answer', stop: stop.hold.id, answer });
  }

  select({ branch }: ShownBranch, key: string | undefined): void {
    if (!key) throw exampleChangedError();
    this.services.focus.move(this.agent, { branch, key });
  }

  /** Throws unless the conversation went as the step's text says. */
  async expect(goal: Goal): Promise<void> {
    if (!goal((await this.shown()).turns, this.services.focus.key)) throw exampleChangedError();
  }

  /** A lesson runs the file as the learner sees it. */
  async save(): Promise<void> {
    await saveAgentFile(this.agent);
    this.agent.invalidate();
  }

  private async begin(text: string, stepping = false): Promise<ShownBranch> {
    const earlier = await this.earlierConversation();
    const shown = await this.run({ kind: 'ask', text }, stepping);
    if (earlier) await this.deleteOrKeep(earlier);
    await this.agent.controller.rename(shown.log.tree.id, this.title);
    return shown;
  }

  /** Deletes an earlier run's conversation. One with a question of the learner's own is renamed to that instead. */
  private deleteOrKeep(tree: EventTree): Promise<void> {
    const own = tree.branches
      .flatMap((branch) => tree.path(branch))
      .flatMap((event) => (event.type === 'question' && !this.isLessonQuestion(event.text) ? [event.text] : []));
    return own[0] ? this.agent.controller.rename(tree.id, own[0]) : this.agent.controller.delete(tree.id);
  }

  private async earlierConversation(): Promise<EventTree | undefined> {
    return (await this.agent.controller.list()).find(({ log }) => log?.tree.title === this.title)?.log?.tree;
  }

  private async continuePastBreakpoints(from: ShownBranch): Promise<ShownBranch> {
    let shown = from;
    while (shown.stop && shown.stop.hold.stop.at !== 'approval') shown = await this.answer({ action: 'continue' });
    return shown;
  }

  private async run(command: Command, stepping = false): Promise<ShownBranch> {
    this.branch = await this.agent.controller.run(command, {
      ...this.agent.runOptions(),
      // Always the script, whichever model has been chosen, so that a lesson costs nothing.
      model: { provider: 'script' },
      stepping,
      onBranch: (branch) => this.services.focus.move(this.agent, { branch }),
    });
    return this.shown();
  }

  private shown(): Promise<ShownBranch> {
    const { actions, focus } = this.services;
    if (focus.agent !== this.agent || focus.branch !== this.branch) focus.move(this.agent, { branch: this.branch });
    return actions.requireBranch();
  }
}

export function exampleChangedError(): UserError {
  return new UserError(
    t`The example has been changed, so this step did not go as described. Restore it from the walkthrough's first step.`,
  );
}

/** Whether the branch shows what a step is about, whichever controls the learner used. */
export type Goal = (turns: Turn[], selected: string | undefined) => boolean;
