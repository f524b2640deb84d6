import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import { succeeded } from '../../../core/log/calls';
import type { Setup } from '../../../core/log/setup';
import { callsIn, type Turn } from '../../../core/log/turns';
import { endingText } from '../../../views/endings';
import type { Mismatch } from '../case';
import { fits } from '../masks';
import { type RecordedCall, type Recording, type RequestSettings, recordedCalls, recordingOf } from './recording';

interface Change {
  /** A whole sentence. */
  what: string;
  before: unknown;
  after: unknown;
  key?: string;
}

/** How what the model would be sent now differs from what it was sent, or undefined when it does not. */
export function differenceFrom(recorded: Recording, turns: Turn[], setup: Setup): Mismatch | undefined {
  const now = recordingOf(turns, setup);
  const changes = [...settingsChanges(recorded, now), ...turnChanges(recorded, now, turns)];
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

function settingsChanges(before: RequestSettings, after: RequestSettings): Change[] {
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

export function asksTheSame(recorded: Recording, turns: Turn[]): boolean {
  return sameJson(
    asked(recorded),
    turns.map(({ event }) => event.text.normalize()),
  );
}

function asked({ turns }: Recording): string[] {
  return turns.map(({ ask }) => ask.normalize());
}

function turnChanges(before: Recording, after: Recording, turns: Turn[]): Change[] {
  if (!asksTheSame(before, turns)) {
    return [{ what: t`The questions have changed.`, before: asked(before).join('\n'), after: asked(after).join('\n') }];
  }
  const lengths = (recording: Recording): number[] => recording.turns.map(({ replies }) => replies.length);
  if (!sameJson(lengths(before), lengths(after))) {
    const endings = turns.flatMap(({ ending }) => endingText(ending) ?? []);
    const what = t`The turns no longer take the same number of replies.`;
    return [{ what, before: lengths(before).join(', '), after: [lengths(after).join(', '), ...endings].join('\n') }];
  }
  const [old, steps] = [recordedCalls(before), callsIn(turns)];
  return recordedCalls(after).flatMap((call, index): Change[] => {
    const was = old[index];
    if (was && statusOf(was) === statusOf(call) && fits(call.result ?? '', was.result ?? '')) return [];
    const text = (each?: RecordedCall): string => `${each?.outcome ?? ''}\n${each?.result ?? ''}`;
    const what = t`The result of ${call.tool} has changed. It now returns: ${summarize(call.result ?? '', 300)}`;
    return [{ what, before: text(was), after: text(call), key: steps[index]?.key }];
  });
}

function statusOf({ outcome }: RecordedCall): boolean | undefined {
  return outcome && succeeded(outcome);
}
