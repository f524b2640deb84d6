import { UserError } from '../../../../base/errors';
import { t } from '../../../../base/l10n';
import { numberOf } from '../../../../core/log/event-tree';
import type { EventOf, LogEvent } from '../../../../core/log/events';
import { typedQuestions } from '../../../../core/log/program-runs';

/** The program's input, with new words for the lines that made this question. It may have added words of its own. */
export function withNewWords(
  lines: string[],
  step: EventOf<'question'>,
  recorded: LogEvent[][],
  words: string,
): string[] {
  const spans = lines.flatMap((line, at) => (line.trim() ? spanFrom(lines, at, plain(step.text)) : []));
  const longest = Math.max(0, ...spans.map(({ size }) => size));
  const best = spans.filter(({ size }) => size > 0 && size === longest);
  const repeats = typedQuestions(recorded).filter(
    ({ id, text }) => text === step.text && numberOf(id) < numberOf(step.id),
  );
  const span = best[repeats.length] ?? best[0];
  if (!span) throw programsOwnQuestion();
  return lines.toSpliced(span.at, span.count, words);
}

export function programsOwnQuestion(): UserError {
  return new UserError(
    t`The program wrote this question itself, so it cannot be given new words. Edit its code, then rerun.`,
  );
}

/** Whether a question has these words, whatever the program did to their case and spacing. */
export function hasWords(question: string, words: string): boolean {
  return plain(question).includes(plain(words));
}

/** The most lines from this one on that a question holds. */
function spanFrom(lines: string[], at: number, question: string): { at: number; count: number; size: number } {
  const span = { at, count: 0, size: 0 };
  for (let end = at + 1; end <= lines.length; end++) {
    const text = plain(lines.slice(at, end).join(' '));
    if (!question.includes(text)) break;
    if (text.length > span.size) Object.assign(span, { count: end - at, size: text.length });
  }
  return span;
}

function plain(text: string): string {
  return text.trim().replace(/\s+/g, ' ').toLowerCase();
}
