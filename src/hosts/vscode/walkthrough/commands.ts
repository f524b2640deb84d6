import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { conversationOf } from '../../../core/log/event-tree';
import { saveAgentFile } from '../agent-file/agent-document';
import type { Commands } from '../commands/register';
import { coalesce } from '../ui/coalesce';
import type { Workbench } from '../workbench';
import { Desk } from './desk';
import { restoreLimit } from './gym-edits';
import { LessonPanel } from './lesson-panel';
import { type Lesson, lessons, questions } from './lessons';
import { PracticeCopies } from './practice-copies';
import { Tutor } from './tutor';

export function walkthroughCommands(workbench: Workbench): Commands {
  const { agents, chat, context, focus } = workbench;
  const copies = new PracticeCopies(workbench);
  const panel = new LessonPanel(context, {
    onPress: (link) => press(link),
    onTurn: () => inTurn(() => desk.putDatabaseAway()),
  });
  const desk: Desk = new Desk(chat, panel);
  /** The lesson whose goal the learner has yet to reach, in the conversation that it began. */
  let awaited: { lesson: Lesson; conversation: string } | undefined;
  let queue: Promise<unknown> = Promise.resolve();

  const checkGoal = coalesce(50, async () => {
    const { lesson, conversation } = awaited ?? {};
    const shown = lesson && (await focus.shown());
    if (!lesson || !shown || shown.log.tree.id !== conversation || !lesson.goal?.(shown.turns, focus.key)) return;
    if (awaited?.lesson === lesson) awaited = undefined;
    await panel.tick(lesson.step);
  });
  const onChange = (): unknown => awaited && checkGoal();
  context.subscriptions.push(
    panel,
    agents.onDidChange(onChange),
    focus.onDidMove(onChange),
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      for (const tab of opened) desk.makeRoomFor(tab);
    }),
  );

  const teach = async (lesson: Lesson): Promise<void> => {
    const agent = await copies.open(lesson.example ?? 'gym');
    const title = (await panel.steps).find(({ id }) => id === lesson.step)?.title ?? lesson.step;
    const tutor = new Tutor(workbench, agent, title, (text) => Object.values(questions).includes(text));
    focus.turnTo(agent);
    await desk.arrange(agent, lesson.emphasis ?? 'chat');
    await tutor.save();
    if (lesson.step !== 'limit') await restoreLimit(tutor);
    // What the learner does next in the chat, such as Retry or Continue, goes to the script too.
    if (lesson.step !== 'own' || !agent.choice) await agent.choose({ provider: 'script' });
    if ((await lesson.run(tutor)) === false) return;
    awaited = lesson.goal && { lesson, conversation: conversationOf(tutor.branch ?? '') };
    await (awaited ? checkGoal() : panel.tick(lesson.step));
  };
  /** Buttons can be pressed faster than lessons run. */
  const inTurn = (work: () => Promise<void>): Promise<void> => {
    const done = queue.then(work);
    queue = done.catch(() => undefined);
    return done;
  };
  const runLesson = (name: unknown): Promise<void> => {
    const lesson = own(lessons, String(name));
    if (!lesson) throw new UserError(t`The walkthrough has no lesson named "${String(name)}".`);
    return inTurn(() => teach(lesson));
  };
  const press = async (link: string): Promise<void> => {
    if (link === 'restore') return restorePracticeCopies();
    if (link !== 'createAgent') return runLesson(link);
    if (await vscode.commands.executeCommand('spotter.createAgentFromDatabase')) await panel.tick('own');
  };
  const restorePracticeCopies = async (): Promise<void> => {
    const question = t`Restore the walkthrough's examples?`;
    const detail = t`Your edits to their files are lost. Their conversations stay, and your workspace is not touched.`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, t`Restore`))) return;
    await inTurn(async () => {
      for (const example of copies.made) {
        const agent = await copies.open(example);
        // An editor with unsaved edits would go on showing them.
        await saveAgentFile(agent);
        await copies.write(example);
        await agent.choose({ provider: 'script' });
      }
    });
  };

  return {
    openWalkthrough: () => panel.show(),
    runLesson,
    restorePracticeCopies,
  };
}
