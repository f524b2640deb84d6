import { t } from '../../base/l10n';
import { summarize } from '../../base/text';
import type { RunOptions } from '../../conversation/commands';
import type { Controller } from '../../conversation/controller';
import { startOn } from '../../conversation/opening';
import type { Agent } from '../../core/agent';
import { toolUsesOf } from '../../core/log/messages';
import { findTool } from '../../core/log/setup';
import { isServer } from '../../core/ports/database-source';
import type { History } from './read-history';

interface Imported {
  branch: string;
  /** What the user must know about how it differs from a conversation that ran here. */
  notes: string[];
}

/** Logs a history as a new conversation, on the data as it is now. No model is called and no tool runs. */
export async function importHistory(controller: Controller, history: History, options?: RunOptions): Promise<Imported> {
  const agent = await controller.agent(options);
  const snapshot = await controller.takeSnapshot(agent, { signal: options?.signal });
  const question = history.events.find((event) => event.type === 'question')?.text ?? '';
  const branch = await controller.add(() => [
    startOn(snapshot, agent),
    { type: 'setup', setup: agent.setup },
    ...history.events,
    { type: 'title', title: t`Imported: ${summarize(question, 200)}` },
  ]);
  return { branch, notes: [...notesOnLosses(history), ...notesOn(history, agent)] };
}

function notesOnLosses({ leftOut, skipped, earlier }: History): string[] {
  return [
    leftOut.length > 0 && t`Only text is kept, so a note stands in for each of these: ${leftOut.join(', ')}.`,
    skipped.length > 0 && t`These were left out: ${summarize(skipped.join(', '), 400)}.`,
    earlier > 0 && t`The text holds ${earlier + 1} lists of messages, and the last was imported.`,
  ].filter((note) => note !== false);
}

function notesOn({ events, system }: History, { setup, database, program }: Agent): string[] {
  if (program)
    return [t`The program did not hold this conversation, so you can read it, but not rerun or continue it.`];
  const called = events.flatMap((event) => (event.type === 'reply' ? toolUsesOf(event.content) : []));
  const unknown = [...new Set(called.map(({ name }) => name))].filter((name) => !findTool(setup, name));
  const notes = [
    events.some((event) => event.type === 'result') &&
      t`The imported results passed no check and changed no row here. Rerun a step to run its tool.`,
    database && !isServer(database) && t`At every imported step, the data is that of ${database.name} as it is now.`,
    unknown.length > 0 &&
      t`The agent lacks these tools, so a rerun refuses them: ${summarize(unknown.join(', '), 200)}.`,
    system &&
      system !== setup.system?.trim() &&
      t`The history's system prompt differs from the agent file's, and was left out.`,
    events.at(-1)?.type !== 'ending' && t`The last turn is unfinished. Continue it, or ask a new question.`,
  ];
  return notes.filter((note): note is string => Boolean(note));
}
