import { argumentsText, parseExactJson } from '../../../base/json';
import type { Delta, RawBlock, RawReply } from '../../../core/ports/model';
import { ReplyTextParser } from '../../shared/model-text';

/** Gathers a reply as it streams, so that one which is cut short still has everything that was generated. */
export class ReplyBuilder {
  private reasoning = '';
  /** The library knows a call only by its exact syntax, and lets one with a space out of place through as text. */
  private readonly text: ReplyTextParser;
  private readonly calls: { id: string; name: string; json: string }[] = [];
  private finishedCalls = 0;

  constructor(
    toolNames: readonly string[],
    private readonly onDelta: (delta: Delta) => void,
  ) {
    this.text = new ReplyTextParser(toolNames, onDelta);
  }

  addText(chunk: string): void {
    this.text.add(chunk);
  }

  addReasoning(text: string): void {
    this.reasoning += text;
    if (this.reasoning.trim()) this.onDelta({ kind: 'reasoning', text });
  }

  addArguments(name: string, chunk: string): void {
    this.openCall(name).json += chunk;
  }

  finishCall(name: string, input: unknown): void {
    const call = this.openCall(name);
    // The text as it streamed has the digits that the library's parsing may have rounded.
    const exact = parseExactJson(call.json);
    call.json = exact === undefined ? argumentsText(input) : JSON.stringify(exact);
    this.finishedCalls++;
  }

  finish(stopReason: string): Pick<RawReply, 'blocks' | 'stopReason'> {
    const written = this.text.finish(stopReason);
    const text = this.reasoning.trim();
    const blocks: RawBlock[] = [
      ...(text ? [{ reasoningContent: { reasoningText: { text } } }] : []),
      ...written.blocks.map((block) => ('text' in block ? { text: block.text.trimEnd() } : block)),
      ...this.calls.map((toolCall) => ({ toolCall })),
    ];
    return { blocks, stopReason: written.stopReason };
  }

  private openCall(name: string): { json: string } {
    const open = this.calls[this.finishedCalls];
    if (open) return open;
    const call = { id: '', name, json: '' };
    this.calls.push(call);
    this.onDelta({ kind: 'call', name });
    return call;
  }
}
