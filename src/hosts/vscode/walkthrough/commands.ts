import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { UserError } from '../../../base/errors';
import { own } from '../../../base/json';
import { t } from '../../../base/l10n';
import { conversationOf } from '../../../core/log/event-tree';
import { saveAgentFile } from '../agent-file/agent-document';
import type { ChatPanel } from '../chat/chat-panel';
import type { Commands } from '../commands/register';
import type { Services } from '../services';
import { coalesce } from '../ui/coalesce';
import { restoreLimit } from './gym-edits';
import { WalkthroughLayout } from './layout';
import { LessonPanel } from './lesson-panel';
import { LessonRunner } from './lesson-runner';
import { type Lesson, lessons, questions } from './lessons';
import { PracticeCopies } from './practice-copies';

export function registerWalkthrough(services: Services, chat: ChatPanel): Commands {
  const { agents, context, focus } = services;
  const copies = new PracticeCopies(services);
  const panel = new LessonPanel(context, {
    onPress: (link) => press(link),
    onStepChange: () => oneAtATime(() => layout.closeDatabasePanel()),
  });
  const layout: WalkthroughLayout = new WalkthroughLayout(chat, panel);
  /** The lesson whose goal the learner has yet to reach, in the conversation that it began. */
  let awaited: { lesson: Lesson; conversation: string } | undefined;
  /** Buttons can be pressed faster than lessons run. */
  const oneAtATime = pLimit(1);

  const checkGoal = coalesce(50, async () => {
    const { lesson, conversation } = awaited ?? {};
    const shown = lesson && (await focus.shownBranch());
    if (!lesson || !shown || shown.log.tree.id !== conversation || !lesson.goal?.(shown.turns, focus.key)) return;
    if (awaited?.lesson === lesson) awaited = undefined;
    await panel.markDone(lesson.step);
  });
  const onChange = (): unknown => awaited && checkGoal();
  context.subscriptions.push(
    agents.onDidChange(onChange),
    focus.onDidMove(onChange),
    vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
      for (const tab of opened) layout.makeRoomFor(tab);
    }),
  );

  const playLesson = async (lesson: Lesson): Promise<void> => {
    const agent = await copies.open(lesson.example ?? 'gym');
    const title = (await panel.steps).find(({ id }) => id === lesson.step)?.title ?? lesson.step;
    const runner = new LessonRunner(services, agent, title, (text) => Object.values(questions).includes(text));
    focus.switchTo(agent);
    await layout.arrange(agent, lesson.emphasis ?? 'chat');
    await runner.save();
    if (lesson.step !== 'limit') await restoreLimit(runner);
    // What the learner does next in the chat, such as Retry or Continue, goes to the script too.
    if (lesson.step !== 'own' || !agent.choice) await agent.choose({ provider: 'script' });
    if ((await lesson.run(runner)) === false) return;
    awaited = lesson.goal && { lesson, conversation: conversationOf(runner.branch ?? '') };
    await (awaited ? checkGoal() : panel.markDone(lesson.step));
  };
  const runLesson = (name: unknown): Promise<void> => {
    const lesson = own(lessons, String(name));
    if (!lesson) throw new UserError(t`The walkthrough has no lesson named "${String(name)}".`);
    return oneAtATime(() => playLesson(lesson));
  };
  const press = async (link: string): Promise<void> => {
    if (link === 'restore') return restorePracticeCopies();
    if (link !== 'createAgent') return runLesson(link);
    if (await vscode.commands.executeCommand('spotter.createAgentFromDatabase')) await panel.markDone('own');
  };
  const restorePracticeCopies = async (): Promise<void> => {
    const question = t`Restore the walkthrough's examples?`;
    const detail = t`Your edits to their files are lost. Their conversations stay, and your workspace is not touched.`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, t`Restore`))) return;
    await oneAtATime(async () => {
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
