import { wholeWordPattern } from '../../../../base/secrets';
import { numberOf } from '../../../../core/log/event-tree';
import type { EventOf, LogEvent } from '../../../../core/log/events';
import { fold } from '../../../../core/log/fold';
import { isSpoken, newQuestionsIn, replyAround, typedQuestions } from '../../../../core/log/program-runs';
import { type ModelStep, repliesIn, type Turn } from '../../../../core/log/turns';

type Question = EventOf<'question'>;

/** For each question that a program was given, the one with which it reached the model, if it did. */
export function openingsOf(paths: LogEvent[][], given: string[]): (Question | undefined)[] {
  const typed = typedQuestions(paths);
  const all = paths.flatMap(newQuestionsIn).sort(byNumber);
  if (given.length <= 1) return [all[0]];
  if (typed.length === given.length) return typed;
  const plain = (text: string): string => text.normalize().replace(/\s+/g, ' ').trim();
  let last = 0;
  return given.map((text) => {
    const holdsIt = (each: Question): boolean =>
      numberOf(each.id) > last && wholeWordPattern(plain(text)).test(plain(each.text));
    const found = typed.find(holdsIt) ?? all.find(holdsIt);
    last = found ? numberOf(found.id) : last;
    return found;
  });
}

/**
 * All the conversations of a run as one, with a turn for each opening, for a case to judge. The last path's last reply
 * is the answer. A turn that never reached the model is empty.
 */
export function wholeTurns(paths: LogEvent[][], openings: (Question | undefined)[]): Turn[] {
  const own = paths.flatMap((path) => fold(path).turns);
  const [first] = own.toSorted((a, b) => byNumber(a.event, b.event));
  if (!first) return [];
  const steps = repliesIn(own).filter(({ event }) => event.author !== 'program');
  const answer = steps.at(-1);
  const starts = openings.map((each) => (each ? numberOf(each.id) : Number.POSITIVE_INFINITY));
  const firstReached = Math.max(openings.findIndex(Boolean), 0);
  const turnOf = ({ key }: ModelStep): number =>
    Math.max(
      firstReached,
      starts.findLastIndex((start) => start < numberOf(key)),
    );
  steps.sort((a, b) => Number(a === answer) - Number(b === answer) || byNumber(a.event, b.event));
  const count = Math.max(firstReached, openings.findLastIndex(Boolean)) + 1;
  return openings.slice(0, count).map((opening, at) => {
    const items = steps.filter((step) => (step === answer ? count - 1 : turnOf(step)) === at);
    const { ending } = own.find((turn) => turn.items.some((item) => item === items.at(-1))) ?? {};
    return { ...(own.find(({ event }) => event === opening) ?? first), items, ending };
  });
}

/** The event whose data has all the rows of a run. */
export function endOf(paths: LogEvent[][]): LogEvent | undefined {
  return paths.at(-1)?.at(-1);
}

/** Whether two conversations went on at once, with neither inside a call of the other's. */
export function hasOverlap(paths: LogEvent[][]): boolean {
  const spans = paths.map((path) => {
    const spoken = path.filter(isSpoken).map(({ id }) => numberOf(id));
    return { path, from: spoken[0] ?? 0, to: spoken.at(-1) ?? 0 };
  });
  return spans.some((one) =>
    spans.some((other) => one.from < other.from && other.from < one.to && !replyAround(one.path, other.path)),
  );
}

function byNumber(one: LogEvent, other: LogEvent): number {
  return numberOf(one.id) - numberOf(other.id);
}
