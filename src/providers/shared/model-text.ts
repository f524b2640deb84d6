import type { Delta, RawBlock, RawReply } from '../../core/ports/model';
import { callTags, newWrittenId, parseWrittenCalls } from './written-calls';

const thought = { open: '<think>', close: '</think>' };
/** Opens a tool result. A model that writes one has invented it, or copied the last. */
const resultTag = '<tool_response>';
/** A template can open the thought itself, and the reply then only closes it, on a line of its own. */
const thoughtWithoutOpening = /^(?![\s\S]*(?:<think>|```))([\s\S]*?\n)<\/think>\s*\n/;

/** Splits an open model's streamed text into reasoning, text and calls by the tags of its chat template. */
export class ReplyTextParser {
  private whole = '';
  private unshown = '';
  private shown = '';
  private phase: 'start' | 'reasoning' | 'text' | 'held' = 'start';

  constructor(
    private readonly toolNames: readonly string[],
    private readonly onDelta: (delta: Delta) => void,
  ) {}

  add(chunk: string): void {
    this.whole += chunk;
    if (this.phase === 'held') return;
    this.unshown += chunk;
    this.stream();
  }

  /** The blocks, and the stop reason corrected for any calls that were found in the text. */
  finish(stopReason: string): Pick<RawReply, 'blocks' | 'stopReason'> {
    const { reasoning, rest } = splitThought(this.whole, stopReason !== 'end_turn');
    if (rest.startsWith(resultTag) && rest.includes('</tool_response>'))
      return { blocks: [], stopReason: 'malformed_model_output' };
    const { text, calls, isUnreadable } = parseWrittenCalls(rest, this.toolNames);
    if (text.length > this.shown.length && text.startsWith(this.shown)) {
      this.onDelta({ kind: 'text', text: text.slice(this.shown.length) });
    }
    const blocks: RawBlock[] = [
      ...(reasoning ? [{ reasoningContent: { reasoningText: { text: reasoning } } }] : []),
      ...(text ? [{ text }] : []),
      ...calls.map((call) => ({ toolCall: { id: newWrittenId(), ...call } })),
    ];
    if (stopReason !== 'end_turn') return { blocks, stopReason };
    return { blocks, stopReason: isUnreadable ? 'malformed_tool_use' : calls.length > 0 ? 'tool_use' : stopReason };
  }

  /** Emits the text that cannot be part of a tag. Once a call may have begun, the rest is held until `finish`. */
  private stream(): void {
    if (this.phase === 'start') {
      this.unshown = this.unshown.trimStart();
      if (thought.open.startsWith(this.unshown)) return;
      this.phase = this.unshown.startsWith(thought.open) ? 'reasoning' : this.unshown.startsWith('{') ? 'held' : 'text';
      if (this.phase === 'reasoning') this.unshown = this.unshown.slice(thought.open.length);
    }
    const kind = this.phase;
    if (kind === 'held') return;
    const { at, isWhole } = firstTag(this.unshown, kind === 'reasoning' ? [thought.close] : [resultTag, ...callTags]);
    const text = this.unshown.slice(0, at);
    this.unshown = this.unshown.slice(at);
    if (kind === 'text') this.shown += text;
    if (text) this.onDelta({ kind, text });
    if (!isWhole) return;
    this.phase = kind === 'text' ? 'held' : 'start';
    this.unshown = this.unshown.slice(thought.close.length);
    this.stream();
  }
}

/** Where the first of these tags begins, or may begin once more text has come. */
function firstTag(text: string, tags: readonly string[]): { at: number; isWhole: boolean } {
  for (const { index: at } of text.matchAll(/[<[]/g)) {
    const tag = tags.find((each) => each.startsWith(text.slice(at, at + each.length)));
    if (tag) return { at, isWhole: text.length - at >= tag.length };
  }
  return { at: text.length, isWhole: false };
}

/** A thought comes first. One that never closes is a thought only if the reply was cut: otherwise it is a mention. */
function splitThought(whole: string, wasCut: boolean): { reasoning: string; rest: string } {
  const text = whole.trimStart();
  if (text.startsWith(thought.open)) {
    const end = text.indexOf(thought.close);
    if (end < 0 && !wasCut) return { reasoning: '', rest: text };
    const reasoning = text.slice(thought.open.length, end < 0 ? undefined : end).trim();
    return { reasoning, rest: end < 0 ? '' : text.slice(end + thought.close.length).trimStart() };
  }
  const [closed = '', reasoning = ''] = thoughtWithoutOpening.exec(text) ?? [];
  return { reasoning: reasoning.trim(), rest: text.slice(closed.length) };
}
