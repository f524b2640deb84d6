import { textOf, toolUsesOf } from '../../../../core/log/messages';
import { haveSameIds, isSamePart, type Part, type ReplyPart, type Results } from './history';

/*
 * A program sends its whole history each time, and may trim or rewrite it. What is new in a request is found from the
 * last reply that the program was given, and not by comparing whole histories.
 */

/** What a request adds to a conversation: the results of the last reply's calls, and whatever follows them. */
export interface Addition {
  results: Results;
  parts: Part[];
}

/** `score` ranks the histories that a request could go on from. */
export type Fit = Addition & { score: number };

/** How a request goes on from a history that ends in a reply. */
export function additionTo(history: Part[], parts: Part[]): Fit | undefined {
  const last = history.at(-1);
  if (last?.kind !== 'reply') return undefined;
  return afterSameReply(history, last, parts) ?? afterRewrittenReply(history, last, parts);
}

function afterSameReply(history: Part[], last: ReplyPart, parts: Part[]): Fit | undefined {
  const fits = parts.flatMap((part, at) => {
    if (part.kind !== 'reply' || !isSamePart(part, last)) return [];
    // A sub-agent can be given its caller's history, with the open call in it.
    if (part.results.length > 0 && !part.results.some(Boolean)) return [];
    let shared = 1;
    while (isSamePart(parts[at - shared], history.at(-1 - shared))) shared++;
    return { at, shared, results: part.results, score: 2 * shared + Number(haveSameIds(part, last)) };
  });
  const best = fits.sort((a, b) => a.score - b.score).at(-1);
  if (!best) return undefined;
  const { at, shared, results, score } = best;
  const rest = parts.slice(at + 1);
  // A program that took back the last words of its previous request puts such a note after these results too.
  const isNote = results.length > 0 && rest.length === 1 && shared === 1 && hasLostEnd(history.at(-2), parts[at - 1]);
  return { results, parts: isNote ? [] : rest, score };
}

function hasLostEnd(sent: Part | undefined, kept: Part | undefined): boolean {
  if (sent?.kind !== 'question' || !kept) return false;
  return kept.kind === 'reply' || (kept.text !== '' && sent.text.startsWith(kept.text));
}

/** A program may strip a reply, wrap it, or write its calls out as text. It is then known by its place and its words. */
function afterRewrittenReply(history: Part[], last: ReplyPart, parts: Part[]): Fit | undefined {
  const at = parts.findLastIndex(({ kind }) => kind === 'reply');
  const reply = parts[at];
  if (reply?.kind !== 'reply' || reply.results.length > 0) return undefined;
  const [sent, kept] = [lastQuestionIn(history), lastQuestionIn(parts.slice(0, at))];
  const text = textOf(reply.content);
  if (!sent.includes(kept) || (sent && !kept) || !resemble(text, writtenOut(last))) return undefined;

  const rest = parts.slice(at + 1);
  const [next] = rest;
  const calls = toolUsesOf(last.content);
  if (calls.length === 0 || next?.kind !== 'question' || !calls.every(({ name }) => text.includes(name)))
    return { results: calls.map(() => undefined), parts: rest, score: 1 };
  // Nothing divides the text among several calls, so each has all of it.
  const results = calls.map(({ toolUseId }) => ({
    toolUseId,
    status: 'success' as const,
    content: [{ text: next.text }],
    after: next.after,
  }));
  return { results, parts: [], score: 1 };
}

function lastQuestionIn(parts: Part[]): string {
  return parts.findLast((part) => part.kind === 'question')?.text ?? '';
}

function writtenOut({ content }: ReplyPart): string {
  const calls = toolUsesOf(content).map(({ toolUseId, name, input }) => JSON.stringify([toolUseId, name, input]));
  return [textOf(content), ...calls].join(' ');
}

/** Whether three quarters of the words of one are in the other, whichever has fewer. */
function resemble(one: string, other: string): boolean {
  const [ones, others] = [wordsIn(one), wordsIn(other)];
  const shared = [...ones].filter((word) => others.has(word)).length;
  return shared > 0 && shared >= 0.75 * Math.min(ones.size, others.size);
}

/** Text that has been put in JSON has escapes, which would break its words. */
function wordsIn(text: string): Set<string> {
  const plain = text.replace(/\\u([\da-f]{4})|\\[nrt]/gi, (_, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : ' ',
  );
  return new Set(plain.match(/[\p{L}\p{N}]+/gu));
}
