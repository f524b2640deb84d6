import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Command } from '../../../conversation/commands';
import { retryOf } from '../../../conversation/retry';
import type { EventTree } from '../../../core/log/event-tree';
import type { Turn } from '../../../core/log/turns';
import type { Answer } from '../../../core/loop/gate';
import { saveAgentFile } from '../agent-file/agent-document';
import type { AgentHandle } from '../agents/agent-handle';
import type { Shown } from '../focus';
import type { Workbench } from '../workbench';

/** What lessons are made of: the product's own actions, in one step's conversation on a practice copy. */
export class Tutor {
  /** The lesson's own branch. The focus can move at any moment, even to a stop of the learner's own agent. */
  branch: string | undefined;

  /** The conversation is known by the step's `title`. `isGiven` tells the lessons' questions from the learner's. */
  constructor(
    readonly workbench: Workbench,
    readonly agent: AgentHandle,
    private readonly title: string,
    private readonly isGiven: (question: string) => boolean,
  ) {}

  /** Takes up the conversation that an earlier press left, if this was its last question. */
  async resume(question: string): Promise<Shown | undefined> {
    const branches = (await this.earlier())?.branches;
    this.branch = branches?.find((branch) => branch === this.workbench.focus.branch) ?? branches?.at(-1);
    const shown = this.branch ? await this.shown() : undefined;
    return shown?.turns.at(-1)?.event.text === question ? shown : undefined;
  }

  /** Begins afresh, and runs to the last answer or to an approval, whatever breakpoints are set. */
  async converse(first: string, ...others: string[]): Promise<Shown> {
    let shown = await this.goOn(await this.begin(first));
    for (const text of others) shown = await this.goOn(await this.run({ kind: 'ask', branch: this.branch, text }));
    return shown;
  }

  /** Begins afresh, held before the first model call. */
  hold(text: string): Promise<Shown> {
    return this.begin(text, true);
  }

  async retry(): Promise<Shown> {
    const { log, branch } = await this.shown();
    return this.goOn(await this.run(retryOf(log.tree, branch)));
  }

  async answer(answer: Answer): Promise<Shown> {
    const { stop } = await this.shown();
    if (!stop) throw offScript();
    return this.run({ kind: 'answer', stop: stop.hold.id, answer });
  }

  select({ branch }: Shown, key: string | undefined): void {
    if (!key) throw offScript();
    this.workbench.focus.move(this.agent, { branch, key });
  }

  /** Throws unless the conversation went as the step's text says. */
  async expect(goal: Goal): Promise<void> {
    if (!goal((await this.shown()).turns, this.workbench.focus.key)) throw offScript();
  }

  /** A lesson runs the file as the learner sees it. */
  async save(): Promise<void> {
    await saveAgentFile(this.agent);
    this.agent.invalidate();
  }

  private async begin(text: string, stepping = false): Promise<Shown> {
    const earlier = await this.earlier();
    const shown = await this.run({ kind: 'ask', text }, stepping);
    if (earlier) await this.retire(earlier);
    await this.agent.controller.rename(shown.log.tree.id, this.title);
    return shown;
  }

  /** One in which the learner has asked something of their own is kept, under that question. */
  private retire(tree: EventTree): Promise<void> {
    const own = tree.branches
      .flatMap((branch) => tree.path(branch))
      .flatMap((event) => (event.type === 'question' && !this.isGiven(event.text) ? [event.text] : []));
    return own[0] ? this.agent.controller.rename(tree.id, own[0]) : this.agent.controller.delete(tree.id);
  }

  private async earlier(): Promise<EventTree | undefined> {
    return (await this.agent.controller.list()).find(({ log }) => log?.tree.title === this.title)?.log?.tree;
  }

  private async goOn(from: Shown): Promise<Shown> {
    let shown = from;
    while (shown.stop && shown.stop.hold.stop.at !== 'approval') shown = await this.answer({ action: 'continue' });
    return shown;
  }

  private async run(command: Command, stepping = false): Promise<Shown> {
    this.branch = await this.agent.controller.run(command, {
      ...this.agent.runOptions(),
      // Whatever has been chosen meanwhile: a lesson costs nothing.
      model: { provider: 'script' },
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
}

export function offScript(): UserError {
  return new UserError(
    t`The example has been changed, so this step did not go as described. Restore it from the walkthrough's first step.`,
  );
}

/** Whether the branch shows what a step is about, by whichever control it came there. */
export type Goal = (turns: Turn[], selected: string | undefined) => boolean;
