import type { Json, JsonObject } from '../../../base/json';
import type { Delta, RawBlock, RawReply } from '../../../core/ports/model';

/** A reply's text, with every tag and space left in it. */
export class VerbatimText {
  private whole = '';

  constructor(private readonly onDelta: (delta: Delta) => void) {}

  add(text: string): void {
    this.whole += text;
    if (text) this.onDelta({ kind: 'text', text });
  }

  finish(stopReason: string): Pick<RawReply, 'blocks' | 'stopReason'> {
    return { blocks: this.whole ? [{ text: this.whole }] : [], stopReason };
  }
}

/** Calls that our own loop never asks for: those of custom tools, and the `function_call` that came before tools. */
export class OtherCalls {
  private readonly custom: { id: Json; type: 'custom'; custom: { name: string; input: string } }[] = [];
  private legacy: { name: string; arguments: string } | undefined;

  addCustom({ id }: JsonObject, { name, input }: JsonObject): void {
    if (id && id !== this.custom.at(-1)?.id) this.custom.push({ id, type: 'custom', custom: { name: '', input: '' } });
    const call = this.custom.at(-1)?.custom;
    if (!call) return;
    call.name ||= String(name ?? '');
    call.input += input ?? '';
  }

  addLegacy({ name, arguments: json }: JsonObject): void {
    this.legacy ??= { name: String(name ?? ''), arguments: '' };
    this.legacy.arguments += json ?? '';
  }

  blocks(): RawBlock[] {
    const all: JsonObject[] = [...this.custom, ...(this.legacy ? [{ function_call: this.legacy }] : [])];
    return all.map((block) => ({ opaque: { api: 'chat', block } }));
  }
}
