/** The replies that the stand-in server can be given, and their two wire forms. */
import { EventStreamCodec } from '@smithy/eventstream-codec';

export interface Call {
  name: string;
  input?: unknown;
  /** The arguments exactly as the model writes them, which need not be valid. */
  json?: string;
  id?: string;
}

/** One event, such as `{ messageStop: { stopReason: 'end_turn' } }`. Bytes are base64. */
export type StreamEvent = Record<string, object>;

/**
 * - `cut`: the connection drops.
 * - `end`: the response ends in good order, between two events.
 * - `truncate`: the response ends in the middle of an event.
 * - `stall`: nothing more is sent until `server.release()`.
 * - `{ exception }`: an exception follows HTTP 200, such as `throttlingException`.
 */
export type Fault = 'cut' | 'end' | 'truncate' | 'stall' | { exception: string; message?: string };

export interface ModelReply {
  /** A string streams word by word, a list piece by piece. */
  text?: string | string[];
  reasoning?: { text: string; signature?: string } | { redacted: string };
  calls?: Call[];
  /** By default `tool_use` if there are calls, else `end_turn`. */
  stopReason?: string;
  usage?: { inputTokens: number; outputTokens: number; cacheReadInputTokens?: number; cacheWriteInputTokens?: number };
  /** Streamed in place of all the above. */
  events?: StreamEvent[];
  fault?: Fault;
  /** Before the headers, or after this many events. By default, after the first delta. */
  faultAt?: 'headers' | number;
  /** A pause before each event. */
  gapMs?: number;
}

export interface ErrorReply {
  error: { status: number; name: string; message: string };
}

export interface RawResponse {
  raw: { status: number; headers: Record<string, string>; body: Uint8Array | string };
}

export type Reply = ModelReply | ErrorReply | RawResponse;

const codec = new EventStreamCodec(
  (bytes: Uint8Array) => Buffer.from(bytes).toString(),
  (text: string) => Buffer.from(text),
);

export function streamEvents(reply: ModelReply, newId: () => string): StreamEvent[] {
  if (reply.events) return reply.events;
  const { text = [], reasoning, calls = [] } = reply;
  const blocks: { start?: object; deltas: object[] }[] = [];
  if (reasoning) {
    const pieces =
      'redacted' in reasoning
        ? [{ redactedContent: reasoning.redacted }]
        : [{ text: reasoning.text }, ...(reasoning.signature ? [{ signature: reasoning.signature }] : [])];
    blocks.push({ deltas: pieces.map((reasoningContent) => ({ reasoningContent })) });
  }
  const words = typeof text === 'string' ? text.split(/(?<=\S)(?=\s)/) : text;
  if (words.length > 0) blocks.push({ deltas: words.map((word) => ({ text: word })) });
  for (const call of calls) {
    // As Claude does: an empty piece, then the JSON cut with no regard for its structure.
    const pieces = ['', ...(jsonOf(call).match(/.{1,12}/gsu) ?? [])];
    blocks.push({
      start: { toolUse: { toolUseId: call.id ?? newId(), name: call.name } },
      deltas: pieces.map((input) => ({ toolUse: { input } })),
    });
  }
  return [
    { messageStart: { role: 'assistant' } },
    ...blocks.flatMap(({ start, deltas }, contentBlockIndex): StreamEvent[] => [
      ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
      ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
      { contentBlockStop: { contentBlockIndex } },
    ]),
    { messageStop: { stopReason: stopReasonOf(reply) } },
    { metadata: metadataOf(reply) },
  ];
}

export function converseBody(reply: ModelReply, newId: () => string): object {
  const { text, reasoning, calls = [] } = reply;
  const content: object[] = [];
  if (reasoning) {
    const redacted = 'redacted' in reasoning;
    content.push({
      reasoningContent: redacted ? { redactedContent: reasoning.redacted } : { reasoningText: reasoning },
    });
  }
  if (text !== undefined) content.push({ text: [text].flat().join('') });
  for (const call of calls) {
    content.push({
      toolUse: { toolUseId: call.id ?? newId(), name: call.name, input: JSON.parse(jsonOf(call) || '{}') },
    });
  }
  return { output: { message: { role: 'assistant', content } }, stopReason: stopReasonOf(reply), ...metadataOf(reply) };
}

export function eventFrame(event: StreamEvent): Uint8Array {
  return Buffer.concat(Object.entries(event).map(([type, body]) => frame('event', type, body)));
}

export function exceptionFrame(type: string, message: string): Uint8Array {
  return frame('exception', type.charAt(0).toLowerCase() + type.slice(1), { message });
}

function frame(kind: 'event' | 'exception', type: string, body: object): Uint8Array {
  return codec.encode({
    headers: {
      ':message-type': { type: 'string', value: kind },
      [`:${kind}-type`]: { type: 'string', value: type },
      ':content-type': { type: 'string', value: 'application/json' },
    },
    body: Buffer.from(JSON.stringify(body)),
  });
}

function jsonOf({ input, json }: Call): string {
  return json ?? (input === undefined ? '' : JSON.stringify(input));
}

function stopReasonOf({ stopReason, calls }: ModelReply): string {
  return stopReason ?? (calls?.length ? 'tool_use' : 'end_turn');
}

function metadataOf({ usage = { inputTokens: 10, outputTokens: 5 } }: ModelReply): object {
  return { usage: { ...usage, totalTokens: usage.inputTokens + usage.outputTokens }, metrics: { latencyMs: 1 } };
}
