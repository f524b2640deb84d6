import { callsOf, type Reply } from '../../core/log/events';
import { textOf } from '../../core/log/messages';
import { discardText, isFinishedReply } from '../../views/endings';
import { argumentsText, callText } from '../compare/step-text';

/** What a reply decided. `detail` is the arguments of its calls, its words, or why the loop could not use it. */
interface Choice {
  kind: 'call' | 'answer' | 'unusable';
  tools: string[];
  detail: string;
}

export interface Share {
  count: number;
  of: number;
  /** The 95% Wilson interval of the share that very many replies would give. */
  interval: [number, number];
}

/** The replies that chose the same tools, or none. There is one share for each side. */
export interface ChoiceGroup extends Omit<Choice, 'detail'> {
  shares: Share[];
  /** The conversation went this way. */
  taken: boolean;
  variants: { detail: string; shares: Share[]; taken: boolean }[];
}

const z = 1.959964;

export function shareOf(count: number, of: number): Share {
  if (of === 0) return { count, of, interval: [0, 1] };
  const centre = (count + z ** 2 / 2) / (of + z ** 2);
  const margin = (z * Math.sqrt((count * (of - count)) / of + z ** 2 / 4)) / (of + z ** 2);
  return { count, of, interval: [count === 0 ? 0 : centre - margin, count === of ? 1 : centre + margin] };
}

function choiceOf(reply: Reply): Choice {
  const calls = callsOf(reply);
  const text = textOf(reply.content).trim();
  const isFinished = isFinishedReply(reply);
  if (reply.discarded || !isFinished || (calls.length === 0 && !text)) {
    return {
      kind: 'unusable',
      tools: [],
      detail: reply.discarded ? discardText(reply.discarded) : isFinished ? 'empty' : reply.stopReason,
    };
  }
  if (calls.length === 0) return { kind: 'answer', tools: [], detail: text };
  const detail = calls.map(calls.length === 1 ? argumentsText : callText).join('\n');
  return { kind: 'call', tools: calls.map(({ name }) => name), detail };
}

/** The commonest first. What the conversation did is listed even if no sample repeats it, except for its very words. */
export function groupChoices(sides: Reply[][], taken: Reply | undefined): ChoiceGroup[] {
  const choices = sides.map((replies) => replies.map(choiceOf));
  const own = taken && choiceOf(taken);
  const nameOf = ({ kind, tools }: Choice): string => JSON.stringify([kind, tools]);
  const counted = (test: (choice: Choice) => boolean): { shares: Share[]; taken: boolean } => ({
    shares: choices.map((list) => shareOf(list.filter(test).length, list.length)),
    taken: own !== undefined && test(own),
  });
  const all = [...choices.flat(), ...(own ? [own] : [])];
  const groups = [...new Map(all.map((choice) => [nameOf(choice), choice]))].map(([name, { kind, tools }]) => {
    const isMember = (choice: Choice): boolean => nameOf(choice) === name;
    const variants = [...new Set(all.filter(isMember).map(({ detail }) => detail))]
      .map((detail) => ({ detail, ...counted((choice) => isMember(choice) && choice.detail === detail) }))
      .filter((variant) => kind !== 'answer' || totalOf(variant) > 0);
    return { kind, tools, ...counted(isMember), variants: variants.sort(commonestFirst) };
  });
  return groups.sort(commonestFirst);
}

/** Whether two shares differ by more than chance readily explains: their intervals do not meet. */
export function differClearly([one, other]: Share[]): boolean {
  return !!one && !!other && (one.interval[1] < other.interval[0] || other.interval[1] < one.interval[0]);
}

function totalOf({ shares }: { shares: Share[] }): number {
  return shares.reduce((sum, { count }) => sum + count, 0);
}

function commonestFirst(one: { shares: Share[] }, other: { shares: Share[] }): number {
  return totalOf(other) - totalOf(one);
}
