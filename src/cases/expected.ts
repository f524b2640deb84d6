import { callsIn, repliesIn, type TurnStory } from '../conversation/views/story';
import { cellText } from '../core/cells';
import { isObject, type Json } from '../core/json';
import { textOf } from '../core/messages';
import type { ExpectedCall } from './case';
import { clockTest, type Recording, recordedCalls } from './recording';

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

/** A slip that the model went on to correct is not something to demand of it. */
export function expectedCalls(turns: TurnStory[]): ExpectedCall[] {
  const taken = callsIn(turns).filter(({ record }) => record && record.outcome !== 'cancelled');
  const meant = taken.filter(({ record }) => record?.outcome !== 'unknown_tool' && record?.outcome !== 'invalid_input');
  return (meant.length > 0 ? meant : taken).map(({ call, record }) => {
    const input = Object.entries(isObject(call.input) ? call.input : {}).filter(([, value]) => !isProse(value));
    return {
      tool: call.name,
      ...(input.length > 0 && { input: Object.fromEntries(input) }),
      ...(!record?.supplied && { outcome: record?.outcome }),
    };
  });
}

function wordsOf(text: string): string {
  return ` ${(text.match(/[\p{L}\p{N}]+/gu) ?? []).join(' ')} `;
}

/** A few values that the last turn's rows held, its answer repeats, and `steady` does not mask. */
export function expectedPhrases(turns: TurnStory[], steady: Recording): string[] {
  const last = turns.slice(-1);
  const answer = textOf(repliesIn(last).at(-1)?.event.content ?? []);
  const told = wordsOf(
    recordedCalls(steady)
      .map(({ result }) => result)
      .join(' '),
  );
  const [said, asked, isFromClock] = [wordsOf(answer), wordsOf(last[0]?.event.text ?? ''), clockTest(turns)];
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
