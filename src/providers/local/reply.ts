import { randomUUID } from 'node:crypto';
import type { Delta, RawBlock } from '../../core/model';

/** Gathers a reply as it streams, so that one which is cut short still has everything that was generated. */
export class ReplyBuilder {
  private reasoning = '';
  private text = '';
  private readonly calls: { id: string; name: string; json: string }[] = [];
  private finishedCalls = 0;

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  add(kind: 'text' | 'reasoning', chunk: string): void {
    // Templates put line breaks around thoughts, which are no part of the reply.
    const text = this[kind] ? chunk : chunk.trimStart();
    if (!text) return;
    this[kind] += text;
    this.onDelta({ kind, text });
  }

  addArguments(name: string, chunk: string): void {
    this.openCall(name).json += chunk;
  }

  finishCall(name: string, input: unknown): void {
    this.openCall(name).json = JSON.stringify(input ?? {});
    this.finishedCalls++;
  }

  blocks(): RawBlock[] {
    return [
      ...(this.reasoning ? [{ reasoningContent: { reasoningText: { text: this.reasoning.trimEnd() } } }] : []),
      ...(this.text ? [{ text: this.text.trimEnd() }] : []),
      ...this.calls.map((toolCall) => ({ toolCall })),
    ];
  }

  private openCall(name: string): { json: string } {
    const open = this.calls[this.finishedCalls];
    if (open) return open;
    const call = { id: `tooluse_${randomUUID().slice(0, 8)}`, name, json: '' };
    this.calls.push(call);
    this.onDelta({ kind: 'call', name });
    return call;
  }
}
