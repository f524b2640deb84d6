import { type CallStory, callsIn, repliesIn, type TurnStory } from '../../conversation/views/story';
import { type Outcome, succeeded } from '../../core/calls';
import { cellText } from '../../core/cells';
import { isObject, type Json } from '../../core/json';
import { t } from '../../core/l10n';
import { textOf } from '../../core/messages';
import type { ExpectedCall } from '../case';
import type { ClockTest } from '../clock';
import { type Recording, recordedCalls } from '../recording/recording';

const maxPhrases = 3;
const maxPhraseLength = 40;

/** A sentence that the model composed, and would put another way next time. */
export function isProse(value: unknown): value is string {
  return typeof value === 'string' && value.length > maxPhraseLength && /\s/.test(value);
}

export function proseIn(turns: TurnStory[]): Set<Json> {
  return new Set(
    callsIn(turns).flatMap(({ call }) => (isObject(call.input) ? Object.values(call.input).filter(isProse) : [])),
  );
}

/** An import tells only whether a result was an error. `replays` tell the outcome, if they agree with that. */
function outcomeAt({ record }: CallStory, index: number, replays: TurnStory[][]): Outcome | undefined {
  if (!record || record.supplied) return undefined;
  if (!record.imported) return record.outcome;
  const [first, ...rest] = replays.map((run) => callsIn(run)[index]?.record?.outcome);
  const isSure = first && rest.every((other) => other === first) && succeeded(first) === succeeded(record.outcome);
  return isSure ? first : undefined;
}

/** A slip that the model went on to correct is not something to demand of it. */
export function expectedCalls(turns: TurnStory[], replays: TurnStory[][]): { calls: ExpectedCall[]; notes: string[] } {
  const taken = callsIn(turns)
    .map((story, index) => ({ ...story, outcome: outcomeAt(story, index, replays) }))
    .filter(({ record }) => record && record.outcome !== 'cancelled');
  const meant = taken.filter(({ outcome }) => outcome !== 'unknown_tool' && outcome !== 'invalid_input');
  const kept = meant.length > 0 ? meant : taken;
  const calls = kept.map(({ call, outcome }) => {
    const input = Object.entries(isObject(call.input) ? call.input : {}).filter(([, value]) => !isProse(value));
    return {
      tool: call.name,
      ...(input.length > 0 && { input: Object.fromEntries(input) }),
      ...(outcome && { outcome }),
    };
  });
  const unknown = kept.filter(({ record, outcome }) => record?.imported && !succeeded(record.outcome) && !outcome);
  const notes = [...new Set(unknown.map(({ call }) => call.name))].map(
    (name) =>
      t`The imported call to ${name} ended in an error of an unknown kind, so the case expects it to work. If it should not, add its outcome.`,
  );
  return { calls, notes };
}

function wordsOf(text: string): string {
  return ` ${(text.match(/[\p{L}\p{N}]+/gu) ?? []).join(' ')} `;
}

/** A few values that the last turn's rows held, its answer repeats, and `steady` does not mask. */
export function expectedPhrases(turns: TurnStory[], steady: Recording, isFromClock: ClockTest): string[] {
  const last = turns.slice(-1);
  const answer = textOf(repliesIn(last).at(-1)?.event.content ?? []);
  const told = wordsOf(
    recordedCalls(steady)
      .map(({ result }) => result)
      .join(' '),
  );
  const [said, asked] = [wordsOf(answer), wordsOf(last[0]?.event.text ?? '')];
  const values = callsIn(last)
    .toReversed()
    .flatMap(({ record }) => record?.rows?.rows.flat().map(cellText) ?? []);
  const isTelling = (value: string): boolean => {
    if (value.length > maxPhraseLength || value === 'null' || !answer.includes(value) || isFromClock(value))
      return false;
    const words = wordsOf(value);
    return words.trim() !== '' && said.includes(words) && told.includes(words) && !asked.includes(words);
  };
  return [...new Set(values)].filter(isTelling).slice(0, maxPhrases);
}
