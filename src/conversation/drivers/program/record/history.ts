import { equalJson } from '../../../../base/json';
import type { Attachment, Message, ReplyBlock, ToolResult } from '../../../../core/log/messages';
import { textOf, toolUsesOf } from '../../../../core/log/messages';

export interface QuestionPart {
  kind: 'question';
  text: string;
  attached: Attachment[];
  /** The first text of the reply that it follows. */
  after?: string;
}

export interface ReplyPart {
  kind: 'reply';
  content: ReplyBlock[];
  /** In the order of its calls. */
  results: Results;
}

export type Part = QuestionPart | ReplyPart;
/** One that came as the user's words has `after`, as a question does. */
export type SentResult = ToolResult & Pick<QuestionPart, 'after'>;
export type Results = (SentResult | undefined)[];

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
      parts.push({ kind: 'question', text, attached, after: reply?.content.find((block) => 'text' in block)?.text });
  }
  // A turn needs a question, even if the prompt was all that the program sent.
  return parts[0]?.kind === 'question' ? parts : [{ kind: 'question', text: '', attached: [] }, ...parts];
}

/** Some services give every call the same id, or none. */
function placeResult({ content, results }: ReplyPart, result: ToolResult): void {
  const at = toolUsesOf(content).findIndex(({ toolUseId }, at) => toolUseId === result.toolUseId && !results[at]);
  if (at >= 0) results[at] = result;
}

/** How many parts two lists begin with in common. */
export function sharedLength(one: Part[], other: Part[]): number {
  const at = one.findIndex((part, index) => !isSamePart(part, other[index]));
  return at < 0 ? one.length : at;
}

export function isSamePart(one: Part | undefined, other: Part | undefined): boolean {
  if (one?.kind === 'question' && other?.kind === 'question') return one.text === other.text;
  if (one?.kind !== 'reply' || other?.kind !== 'reply') return false;
  const callsIn = ({ content }: ReplyPart): unknown[] => toolUsesOf(content).map(({ name, input }) => [name, input]);
  if (toolUsesOf(one.content).length > 0) return haveSameIds(one, other) || equalJson(callsIn(one), callsIn(other));
  // Frameworks join and trim a reply's text in their own ways.
  const wordsIn = ({ content }: ReplyPart): string => textOf(content).replace(/\s+/g, '');
  return toolUsesOf(other.content).length === 0 && wordsIn(one) === wordsIn(other);
}

export function haveSameIds(one: ReplyPart, other: ReplyPart): boolean {
  const idsIn = ({ content }: ReplyPart): string[] => toolUsesOf(content).map(({ toolUseId }) => toolUseId);
  return equalJson(idsIn(one), idsIn(other));
}
