import { UserError } from '../../../../base/errors';
import { sameJson } from '../../../../base/json';
import { t } from '../../../../base/l10n';
import type { EventTree } from '../../../../core/log/event-tree';
import type { EventBody, EventOf, LogEvent } from '../../../../core/log/events';
import { conversationsOf, inputOf, isSpoken, launchOf } from '../../../../core/log/program-runs';
import type { Command } from '../../../commands';
import { unknownBranch, unknownStep } from '../../../lookup';
import { editedInput, requireEditable } from '../../../opening';
import { withNewWords } from './new-words';

/** Where a new run of a program leaves a recorded one. */
export interface Fork {
  /** The recorded run's conversations, and the one of them that is left. */
  recorded: LogEvent[][];
  target: LogEvent[];
  /** The target's last event that is kept. The other conversations are kept up to `until`. */
  head: LogEvent;
  until: string;
  /** The step that is taken again, or the last event of a branch that goes on. */
  step: LogEvent;
  /** That of the recorded run. */
  launch: EventOf<'launch'>;
  questions?: string[];
  /** The first thing after the fork is a question of the program's. */
  awaitsQuestion?: true;
  /** That question had these words, and has been given others. */
  replaced?: { text: string; words: string };
  /** Only for a branch that goes on. */
  branch?: string;
  opening: EventBody[];
}

export type ForkCommand =
  Extract<Command, { kind: 'rerun' | 'resume' }> | { kind: 'ask'; branch: string; text: string };

export function forkOf(command: ForkCommand, tree: EventTree): Fork {
  const step = command.kind === 'rerun' ? tree.event(command.step) : tree.head(command.branch);
  if (!step) throw command.kind === 'rerun' ? unknownStep(command.step) : unknownBranch(command.branch);
  const launch = launchOf(tree, step);
  if (!launch)
    throw new UserError(t`This conversation is not the program's, so it cannot be replayed. Start the program again.`);
  const path = tree.pathTo(step);
  const recorded = conversationsOf(tree, launch);
  const target = recorded.find(([root]) => root === path[0]) ?? path;
  const questions = launch.questions ?? inputOf(launch, recorded).flatMap(linesIn);
  const following = (event: LogEvent): string => event.id.replace(/\d+$/, (number) => `${Number(number) + 1}`);
  const forkAt = (head: LogEvent = path[0] ?? step): Fork => ({
    recorded,
    target,
    head,
    until: following(head),
    step,
    launch,
    questions,
    opening: [],
  });

  if (command.kind === 'ask')
    return {
      ...forkAt(step),
      awaitsQuestion: true,
      branch: command.branch,
      questions: [...questions, command.text],
    };
  if (command.kind === 'resume')
    return { ...forkAt(path.findLast(isSpoken)), opening: [{ type: 'rerun', step: step.id }] };

  requireEditable(command, step);
  const earlier = path.slice(0, -1);
  if (step.type === 'question') {
    const head = earlier.findLast((event) => isSpoken(event) || event.type === 'ending');
    const { question: words } = command;
    const isEdited = words !== undefined && words.trim() !== step.text.trim();
    const asked = isEdited ? withNewWords(questions, step, recorded, words) : questions;
    return {
      ...forkAt(head),
      until: step.id,
      awaitsQuestion: true,
      questions: asked,
      ...(isEdited && !sameJson(asked, questions) && { replaced: { text: step.text, words } }),
      opening: [{ type: 'rerun', step: step.id }],
    };
  }
  // The program runs all the calls of a reply, so they are all taken again.
  const reply = path.findLast((event) => event.type === 'reply');
  if (reply?.author === 'program')
    throw new UserError(t`${step.id} came with the program's own history, so it cannot be rerun. Rerun a later step.`);
  const input = command.input === undefined ? editedInput(step) : command.input;
  const edit = step.type === 'result' && input !== undefined && { input, toolUseId: step.call.toolUseId };
  return {
    ...forkAt(step.type === 'result' ? reply : earlier.findLast(isSpoken)),
    opening: [{ type: 'rerun', step: step.id, ...edit }],
  };
}

/** A program can read many lines as one question. */
function linesIn(text: string): string[] {
  return text.replace(/\r?\n$/, '').split(/\r?\n/);
}
