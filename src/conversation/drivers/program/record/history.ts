import { equalJson } from '../../../../base/json';
import type { Attachment, Message, ReplyBlock, ToolResult } from '../../../../core/log/messages';
import { textOf, toolUsesOf } from '../../../../core/log/messages';

/*
 * A program sends its whole history each time, and may trim or rewrite it. What is new in a request is found from the
 * last reply that the program was given, and not by comparing whole histories.
 */

export interface QuestionPart {
  kind: 'question';
  text: string;
  attached: Attachment[];
}

export interface ReplyPart {
  kind: 'reply';
  content: ReplyBlock[];
  /** In the order of its calls. */
  results: Results;
}

export type Part = QuestionPart | ReplyPart;
export type Results = (ToolResult | undefined)[];

/** What a request adds to a conversation: the results of the last reply's calls, and whatever follows them. */
export interface Addition {
  results: Results;
  parts: Part[];
}

export function partsOf(messages: Message[]): Part[] {
  const parts: Part[] = [];
  for (const { role, content } of messages) {
    if (role === 'assistant') {
      const blocks = content.filter((block): block is ReplyBlock => !('toolResult' in block || 'image' in block));
      parts.push({ kind: 'reply', content: blocks, results: toolUsesOf(blocks).map(() => undefined) });
      continue;
    }
    const reply = parts.findLast((part) => part.kind === 'reply');
    for (const block of content) if (reply && 'toolResult' in block) placeResult(reply, block.toolResult);
    const text = content.flatMap((block) => ('text' in block && block.text.trim() ? block.text : [])).join('\n\n');
    const attached = content.filter((block) => 'image' in block || 'opaque' in block);
    if (text || (attached.length > 0 && !content.some((block) => 'toolResult' in block)))
      parts.push({ kind: 'question', text, attached });
  }
  // A turn needs a question, even if the prompt was all that the program sent.
  return parts[0]?.kind === 'question' ? parts : [{ kind: 'question', text: '', attached: [] }, ...parts];
}

/** Some services give every call the same id, or none. */
function placeResult({ content, results }: ReplyPart, result: ToolResult): void {
  const at = toolUsesOf(content).findIndex(({ toolUseId }, at) => toolUseId === result.toolUseId && !results[at]);
  if (at >= 0) results[at] = result;
}

/** How a request goes on from a history that ends in a reply. `score` ranks the histories that it could go on from. */
export function additionTo(history: Part[], parts: Part[]): (Addition & { score: number }) | undefined {
  const last = history.at(-1);
  const fits = parts.flatMap((part, at) => {
    if (part.kind !== 'reply' || last?.kind !== 'reply' || !isSamePart(part, last)) return [];
    // A sub-agent can be given its caller's history, with the open call in it.
    if (part.results.length > 0 && !part.results.some(Boolean)) return [];
    let shared = 1;
    while (isSamePart(parts[at - shared], history.at(-1 - shared))) shared++;
    return { at, results: part.results, score: 2 * shared + Number(haveSameIds(part, last)) };
  });
  const best = fits.sort((a, b) => a.score - b.score).at(-1);
  return best && { results: best.results, parts: parts.slice(best.at + 1), score: best.score };
}

/** How many parts two lists begin with in common. */
export function sharedLength(one: Part[], other: Part[]): number {
  const at = one.findIndex((part, index) => !isSamePart(part, other[index]));
  return at < 0 ? one.length : at;
}

function isSamePart(one: Part | undefined, other: Part | undefined): boolean {
  if (one?.kind === 'question' && other?.kind === 'question') return one.text === other.text;
  if (one?.kind !== 'reply' || other?.kind !== 'reply') return false;
  const callsIn = ({ content }: ReplyPart): unknown[] => toolUsesOf(content).map(({ name, input }) => [name, input]);
  if (toolUsesOf(one.content).length > 0) return haveSameIds(one, other) || equalJson(callsIn(one), callsIn(other));
  // Frameworks join and trim a reply's text in their own ways.
  const wordsIn = ({ content }: ReplyPart): string => textOf(content).replace(/\s+/g, '');
  return toolUsesOf(other.content).length === 0 && wordsIn(one) === wordsIn(other);
}

function haveSameIds(one: ReplyPart, other: ReplyPart): boolean {
  const idsIn = ({ content }: ReplyPart): string[] => toolUsesOf(content).map(({ toolUseId }) => toolUseId);
  return equalJson(idsIn(one), idsIn(other));
}
