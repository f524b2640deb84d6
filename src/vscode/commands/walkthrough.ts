import * as vscode from 'vscode';
import { UserError } from '../../core/errors';
import { own } from '../../core/json';
import { t } from '../../core/l10n';
import { saveAgentFile } from '../agent-document';
import { coalesce } from '../coalesce';
import { Desk, showWalkthrough } from '../walkthrough/desk';
import { restoreLimit } from '../walkthrough/gym-edits';
import { type Lesson, lessons } from '../walkthrough/lessons';
import { PracticeCopies } from '../walkthrough/practice-copies';
import { Tutor } from '../walkthrough/tutor';
import type { Workbench } from '../workbench';
import type { Commands } from './register';

function complete({ step }: Lesson): Thenable<unknown> {
  return vscode.commands.executeCommand('setContext', `spotter.learned.${step}`, true);
}

export function walkthroughCommands(workbench: Workbench): Commands {
  const { agents, context, focus } = workbench;
  const copies = new PracticeCopies(workbench);
  const desk = new Desk(workbench);
  /** The lesson whose goal the learner has yet to reach, in the conversation that it began. */
  let awaited: { lesson: Lesson; branch: string | undefined } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  const checkGoal = coalesce(50, async () => {
    const { lesson, branch } = awaited ?? {};
    const shown = lesson && (await focus.shown());
    if (!lesson || !shown || shown.branch !== branch || !lesson.goal?.(shown.turns, focus.key)) return;
    await complete(lesson);
  });
  const onChange = (): unknown => awaited && checkGoal();
  context.subscriptions.push(agents.onDidChange(onChange), focus.onDidMove(onChange));

  const teach = async (lesson: Lesson): Promise<void> => {
    const agent = await copies.open(lesson.example ?? 'gym');
    const tutor = new Tutor(workbench, agent);
    focus.turnTo(agent);
    await desk.arrange(agent, lesson.step, lesson.emphasis ?? 'chat');
    await tutor.save();
    await restoreLimit(tutor);
    await lesson.run(tutor);
    awaited = lesson.goal && { lesson, branch: tutor.branch };
    await (awaited ? checkGoal() : complete(lesson));
  };
  /** Buttons can be pressed faster than lessons run. */
  const inTurn = (work: () => Promise<void>): Promise<void> => {
    const done = queue.then(work);
    queue = done.catch(() => undefined);
    return done;
  };

  return {
    openWalkthrough: () => showWalkthrough(context),
    runLesson(name: unknown) {
      const lesson = own(lessons, String(name));
      if (!lesson) throw new UserError(t`The walkthrough has no lesson named "${String(name)}".`);
      return inTurn(() => teach(lesson));
    },
    async restorePracticeCopies() {
      const question = t`Restore the walkthrough's examples?`;
      const detail = t`Your edits to their files are lost. Their conversations stay, and your workspace is not touched.`;
      if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, t`Restore`))) return;
      await inTurn(async () => {
        for (const example of copies.made) {
          // An editor with unsaved edits would go on showing them.
          await saveAgentFile(await copies.open(example));
          await copies.write(example);
        }
      });
    },
  };
}
