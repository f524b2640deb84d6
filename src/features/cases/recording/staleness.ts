import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { succeeded } from '../../../core/log/calls';
import type { Setup } from '../../../core/log/setup';
import { callsIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { endingText } from '../../../views/endings';
import type { Failure, Mismatch } from '../case';
import { fits } from '../masks';
import { findBrokenTool, firstOtherWrite, isOnlyReordered } from './broken-tools';
import {
  type RecordedCall,
  type RecordedConversation,
  type Recording,
  type RequestSettings,
  recordedCalls,
  recordingOf,
} from './recording';

export interface Change {
  /** A whole sentence. */
  what: string;
  before: unknown;
  after: unknown;
  key?: string;
}

/** A replay beside its recording. */
export interface Comparison {
  /** How what the model would be sent now differs from what it was sent. */
  difference?: Mismatch;
  /** False when the recorded calls answer other questions, or were not all made. */
  isComparable: boolean;
  broken?: Failure;
  /** The first call whose writes differ from the recording's. */
  otherWrite?: ToolStep;
}

/** `isSameStart` is as for `findBrokenTool`. */
export function compareTurns(recorded: Recording, turns: Turn[], setup: Setup, isSameStart: boolean): Comparison {
  const now = recordingOf(turns, setup);
  const questions = questionChanges(asked(recorded), asked(now));
  const isComparable = questions.length === 0;
  const inTurns = isComparable ? turnChanges(recorded, now, turns) : questions;
  return {
    difference: mismatchOf([...settingsChanges(recorded, now), ...inTurns]),
    isComparable,
    broken: isComparable ? findBrokenTool(recorded, turns, isSameStart) : undefined,
    otherWrite: firstOtherWrite(recorded, turns),
  };
}

export function otherQuestions(before: string[], after: string[]): Mismatch | undefined {
  return mismatchOf(questionChanges(before, after));
}

/** A program repeats its prompt in every request, and a change to it is told once. */
export function mismatchOf(found: Change[]): Mismatch | undefined {
  const changes = [...new Map(found.map((change) => [JSON.stringify(change), change])).values()];
  if (changes.length === 0) return undefined;
  const side = (pick: (change: Change) => unknown): string =>
    changes.map((change) => `# ${change.what}\n${shown(pick(change))}\n`).join('\n');
  return {
    message: [...new Set(changes.map(({ what }) => what))].join(' '),
    expected: side(({ before }) => before),
    actual: side(({ after }) => after),
    key: changes[0]?.key,
  };
}

function shown(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');
}

function isChange({ before, after }: Change): boolean {
  return !sameJson(before, after);
}

export function settingsChanges(before: RequestSettings, after: RequestSettings): Change[] {
  const names = ({ tools }: RequestSettings): string => tools.map(({ name }) => name).join('\n');
  const changes: Change[] = [
    { what: t`The prompt has changed.`, before: before.system, after: after.system },
    { what: t`The list of tools has changed.`, before: names(before), after: names(after) },
    { what: t`toolChoice has changed.`, before: before.toolChoice, after: after.toolChoice },
    { what: t`conversationManager has changed.`, before: before.conversationManager, after: after.conversationManager },
  ];
  for (const { name, description, input } of after.tools) {
    const old = before.tools.find((tool) => tool.name === name);
    if (!old) continue;
    changes.push(
      { what: t`The description of ${name} has changed.`, before: old.description, after: description },
      { what: t`The input schema of ${name} has changed.`, before: old.input, after: input },
    );
  }
  return changes.filter(isChange);
}

function asked({ turns }: Recording): string[] {
  return turns.map(({ ask }) => ask);
}

function questionChanges(...lists: [before: string[], after: string[]]): Change[] {
  const [before = [], after = []] = lists.map((list) => list.map((text) => text.normalize()));
  if (sameJson(before, after)) return [];
  return [{ what: t`The questions have changed.`, before: before.join('\n'), after: after.join('\n') }];
}

function turnChanges(before: Recording, after: Recording, turns: Turn[]): Change[] {
  const [lengths, old, steps] = [turnLengthChanges(before, after, turns), recordedCalls(before), callsIn(turns)];
  if (lengths.length > 0) return lengths;
  return recordedCalls(after).flatMap((call, index) => resultChanges(old[index], call, steps[index]));
}

export function turnLengthChanges(before: RecordedConversation, after: RecordedConversation, turns: Turn[]): Change[] {
  const lengths = (each: RecordedConversation): number[] => each.turns.map(({ replies }) => replies.length);
  if (sameJson(lengths(before), lengths(after))) return [];
  const endings = turns.flatMap(({ ending }) => endingText(ending) ?? []);
  const what = t`The turns no longer take the same number of replies.`;
  return [{ what, before: lengths(before).join(', '), after: [lengths(after).join(', '), ...endings].join('\n') }];
}

export function resultChanges(was: RecordedCall | undefined, call: RecordedCall, step: ToolStep | undefined): Change[] {
  const isAsItWas = was && (fits(call.result ?? '', was.result ?? '') || isOnlyReordered(was, step));
  if (isAsItWas && statusOf(was) === statusOf(call)) return [];
  const text = (each?: RecordedCall): string => `${each?.outcome ?? ''}\n${each?.result ?? ''}`;
  const what = t`The result of ${call.tool} has changed. It now returns: ${summarize(call.result ?? '', 300)}`;
  return [{ what, before: text(was), after: text(call), key: step?.key }];
}

function statusOf({ outcome }: RecordedCall): boolean | undefined {
  return outcome && succeeded(outcome);
}
