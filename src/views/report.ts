import type { Json } from '../base/json';
import type { Outcome } from '../core/log/calls';
import type { Status } from '../core/log/endings';
import type { EventTree } from '../core/log/event-tree';
import type { Reply, Stop } from '../core/log/events';
import { stateOf, turnsOf } from '../core/log/fold';
import { type Message, textOf } from '../core/log/messages';
import { branchesBeside } from '../core/log/program-runs';
import { messagesOf } from '../core/log/state';
import { repliesIn, stopIn, type Turn } from '../core/log/turns';
import { modelLabel } from '../core/model-names';
import { endingText } from './endings';
import { traceAhead } from './provenance/provenance';
import { type ReportedProvenance, reportedProvenance } from './provenance/report';
import { type ReportedSpending, reportedSpending, spendingInTurns } from './spending';

type ReportedStep =
  | { id: string; kind: 'model'; author?: Reply['author'] }
  | { id: string; kind: 'tool'; name: string; input: Json; outcome: Outcome };

/** The JSON that `run`, `rerun` and `show` print. Programs depend on it: keys may be added, and none may change. */
export interface Report extends ReportedSpending {
  branch: string;
  status: Status;
  stopReason: string | null;
  answer: string | null;
  messages: Message[];
  steps: ReportedStep[];
  error: { message: string } | null;
  model: string | null;
  questions: { id: string; text: string }[];
  /** Where the gate holds the turn, whose status is then `cancelled`. */
  held: Stop['at'] | null;
  /** For each answer of the branch. */
  provenance: ReportedProvenance[];
  /** For a program: its exit status, and a branch for each of its conversations, in the order in which they ended. */
  exitCode?: number | null;
  branches?: string[];
}

/** `reportOf` for the editor, whose thread a long branch must not hold. */
export async function reportWithPauses(tree: EventTree, branch: string): Promise<Report> {
  await traceAhead(turnsOf(tree, branch));
  return reportOf(tree, branch);
}

export function reportOf(tree: EventTree, branch: string): Report {
  const state = stateOf(tree, branch);
  const turns = turnsOf(tree, branch);
  const replies = repliesIn(turns);
  const lastReplies = repliesIn(turns.slice(-1));
  const lastAccepted = lastReplies.findLast(({ event }) => !event.discarded);
  const ending = state.turn?.ending;
  return {
    branch,
    status: ending?.status ?? 'cancelled',
    // A model call that broke off has no stop reason.
    stopReason: ending?.partial === undefined ? (lastReplies.at(-1)?.event.stopReason ?? null) : null,
    answer: textOf(lastAccepted?.event.content ?? []) || null,
    messages: messagesOf(state),
    steps: replies.flatMap(({ event, calls }): ReportedStep[] => [
      { id: event.id, kind: 'model', ...(event.author && { author: event.author }) },
      ...calls.flatMap(({ step, record }): ReportedStep[] =>
        step && record
          ? [{ id: step, kind: 'tool', name: record.name, input: record.input, outcome: record.outcome }]
          : [],
      ),
    ]),
    ...reportedSpending(spendingInTurns(turns)),
    error: ending?.status === 'answered' ? null : { message: endingText(ending) ?? unfinishedText(turns) },
    held: state.held?.event.stop.at ?? null,
    model: state.setup ? modelLabel(state.setup.model) : null,
    questions: turns.map(({ event }) => ({ id: event.id, text: event.text })),
    provenance: reportedProvenance(turns),
    ...(tree.launches.length > 0 && {
      exitCode: state.last?.type === 'exit' ? (state.last.status ?? null) : null,
      branches: branchesBeside(tree, branch),
    }),
  };
}

function unfinishedText(turns: Turn[]): string {
  return `The turn ${stopIn(turns) ? 'is held at a stop' : 'has not finished'}. "spotter run --continue" goes on with it.`;
}
