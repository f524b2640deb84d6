import { isObject, type Json, type JsonObject, parseJson } from '../../../base/json';

export interface ToolCall {
  id: string;
  name: string;
  json: string;
  /** Gemini's signature of the thought that led to the call. */
  extra?: Json;
}

/** Puts tool calls together from their deltas, whichever of index, id and name a server leaves out or repeats. */
export class ToolCallAssembler {
  readonly all: ToolCall[] = [];
  private readonly latestAt = new Map<number, ToolCall>();
  private latest: ToolCall | undefined;

  constructor(private readonly onName: (name: string) => void) {}

  /** In a response that was not streamed, each delta is a `whole` call. */
  add(delta: JsonObject, whole: boolean): void {
    const { name, arguments: input } = isObject(delta.function) ? delta.function : ({} as JsonObject);
    const index = typeof delta.index === 'number' ? delta.index : undefined;
    const piece: ToolCall = {
      id: typeof delta.id === 'string' ? delta.id : '',
      name: typeof name === 'string' ? name : '',
      json: typeof input === 'string' ? input : input == null ? '' : JSON.stringify(input),
    };
    if (!piece.id && !piece.name && !piece.json && !delta.extra_content) return;

    const call = (whole ? undefined : this.continuedBy(piece, index)) ?? this.start();
    if (piece.name && !call.name) this.onName(piece.name);
    call.id ||= piece.id;
    call.name ||= piece.name;
    call.json += piece.json;
    call.extra ??= delta.extra_content;
    this.latest = call;
    if (index !== undefined) this.latestAt.set(index, call);
  }

  private continuedBy(piece: ToolCall, index: number | undefined): ToolCall | undefined {
    const open = index === undefined ? this.latest : this.latestAt.get(index);
    if (!open) return undefined;
    if (piece.id && open.id && piece.id !== open.id) {
      const earlier = this.all.findLast(({ id }) => id === piece.id);
      // A call cannot start without a name, so a fresh id on a nameless piece is noise.
      if (!piece.name) return earlier ?? open;
      return earlier && !startsAnother(piece, earlier) ? earlier : undefined;
    }
    return startsAnother(piece, open) ? undefined : open;
  }

  private start(): ToolCall {
    const call: ToolCall = { id: '', name: '', json: '' };
    this.all.push(call);
    return call;
  }
}

function startsAnother(piece: ToolCall, open: ToolCall): boolean {
  if (!piece.name || !open.name) return false;
  if (piece.name !== open.name) return true;
  // A server that repeats the name also repeats it on an empty last delta, which must not become a second call.
  return piece.json.trim() !== '' && isComplete(open.json);
}

function isComplete(json: string): boolean {
  return /(\}|null)\s*$/.test(json.slice(-20)) && parseJson(json) !== undefined;
}
