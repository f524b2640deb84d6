import { t } from '../../../base/l10n';
import { textOf } from '../../../core/log/messages';
import { callsIn, type ModelStep, repliesIn, type Turn } from '../../../core/log/turns';
import { endingText } from '../../../views/endings';
import type { ExpectedTexts, Failure } from '../case';
import { callLines } from './call-lines';
import { mentions } from './mentions';

const stage = 'interpretation';

export function judgeEnding(turns: Turn[]): Failure | undefined {
  const last = turns.slice(-1);
  const ending = last[0]?.ending;
  if (ending?.status === 'answered') return undefined;
  return {
    stage,
    message: t`The turn ended with no full answer. ${endingText(ending) ?? ''}`,
    expected: t`(a full answer)`,
    actual: textOf(repliesIn(last).at(-1)?.event.content ?? []) || callLines(callsIn(last)),
  };
}

export function judgeAnswer(turns: Turn[], answer: ExpectedTexts = {}): Failure | undefined {
  return judgeTexts('answer', repliesIn(turns.slice(-1)).slice(-1), answer, {
    lacks: (text) => t`The answer does not contain "${text}".`,
    has: (text) => t`The answer contains "${text}", and must not.`,
  });
}

export function judgeSaid(turns: Turn[], said: ExpectedTexts = {}): Failure | undefined {
  return judgeTexts('said', repliesIn(turns), said, {
    lacks: (text) => t`No reply contains "${text}".`,
    has: (text) => t`A reply contains "${text}", and none may.`,
  });
}

function judgeTexts(
  name: string,
  replies: ModelStep[],
  { contains = [], excludes = [] }: ExpectedTexts,
  words: Record<'lacks' | 'has', (text: string) => string>,
): Failure | undefined {
  const texts = replies.map(({ event }) => textOf(event.content));
  const saying = (phrase: string): ModelStep | undefined => replies[texts.findIndex((text) => mentions(text, phrase))];
  const faults = [
    ...excludes.flatMap((text, at) => {
      const key = saying(text)?.key;
      return key ? { message: words.has(text), path: [name, 'excludes', at], key } : [];
    }),
    ...contains.flatMap((text, at) =>
      saying(text) ? [] : { message: words.lacks(text), path: [name, 'contains', at] },
    ),
  ];
  if (faults.length === 0) return undefined;
  return {
    ...faults[0],
    stage,
    message: faults.map(({ message }) => message).join(' '),
    expected: [...contains.map((text) => `contains: ${text}`), ...excludes.map((text) => `excludes: ${text}`)].join(
      '\n',
    ),
    actual: texts.filter(Boolean).join('\n\n'),
  };
}
