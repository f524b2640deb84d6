import { type JsonObject, objectIn, own, parseExactJson } from '../../../base/json';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import { objectsIn, stringIn } from '../shared/fields';
import { argumentsObject, blocksFor, jsonBytes } from '../shared/reply-parts';
import { isStreamed, namedEvent } from '../shared/server-events';
import type { WireCall } from '../wire-format';

/** The others are Anthropic's words already. */
const stopReasons: Record<string, string> = {
  content_filtered: 'refusal',
  guardrail_intervened: 'refusal',
  malformed_tool_use: 'schema_enforcement_failed',
  malformed_model_output: 'end_turn',
};

/** A block as a whole message has it, and as a stream does. */
interface Written {
  whole: JsonObject;
  start: JsonObject;
  deltas: JsonObject[];
}

export function writeReply(call: WireCall, reply: RawReply, id: string): Uint8Array {
  const blocks = blocksFor('messages', reply).flatMap(written);
  const reason = own(stopReasons, reply.stopReason) ?? reply.stopReason;
  const hasCalls = blocks.some(({ whole }) => whole.type === 'tool_use');
  const stop = { stop_reason: reason === 'end_turn' && hasCalls ? 'tool_use' : reason, stop_sequence: null };
  const head = { id, type: 'message', role: 'assistant', model: stringIn(call.body.model) };
  const usage = usageOf(reply);
  if (!isStreamed(call)) return jsonBytes({ ...head, content: blocks.map(({ whole }) => whole), ...stop, usage });
  const message = {
    ...head,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    usage: { ...usage, output_tokens: 0 },
  };
  const events: JsonObject[] = [
    { type: 'message_start', message },
    ...blocks.flatMap(({ start, deltas }, index): JsonObject[] => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: stop, usage },
    { type: 'message_stop' },
  ];
  return Buffer.from(events.map(namedEvent).join(''));
}

/** A reply's blocks as they would be read from a later request. */
export function contentOf(reply: RawReply): JsonObject[] {
  const content = blocksFor('messages', reply)
    .flatMap(written)
    .map(({ whole }) => whole);
  return objectsIn(objectIn(parseExactJson(Buffer.from(jsonBytes({ content })).toString())).content);
}

function written(block: RawBlock): Written[] {
  if ('text' in block) {
    const { text } = block;
    return [
      { whole: { type: 'text', text }, start: { type: 'text', text: '' }, deltas: [{ type: 'text_delta', text }] },
    ];
  }
  if ('toolCall' in block) {
    const { id, name, json } = block.toolCall;
    return [withInput({ type: 'tool_use', id, name, input: argumentsObject(json) }, json)];
  }
  if ('opaque' in block) {
    const whole = block.opaque.block;
    if (whole.type === 'compaction')
      return [{ whole, start: { ...whole, content: null }, deltas: [{ ...whole, type: 'compaction_delta' }] }];
    return [whole.input ? withInput(whole, JSON.stringify(whole.input)) : atOnce(whole)];
  }
  const reasoning = block.reasoningContent;
  if ('redactedContent' in reasoning) return [atOnce({ type: 'redacted_thinking', data: reasoning.redactedContent })];
  const { text: thinking, signature } = reasoning.reasoningText;
  // Another API's model thought this. The program would send it back, and the service would refuse it.
  if (signature === undefined) return [];
  const deltas: JsonObject[] = [
    { type: 'thinking_delta', thinking },
    { type: 'signature_delta', signature },
  ];
  return [
    {
      whole: { type: 'thinking', thinking, signature },
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas,
    },
  ];
}

function withInput(whole: JsonObject, json: string): Written {
  return { whole, start: { ...whole, input: {} }, deltas: [{ type: 'input_json_delta', partial_json: json }] };
}

function atOnce(whole: JsonObject): Written {
  return { whole, start: whole, deltas: [] };
}

function usageOf({ usage }: RawReply): JsonObject {
  return {
    input_tokens: usage?.inputTokens ?? 0,
    output_tokens: usage?.outputTokens ?? 0,
    cache_read_input_tokens: usage?.cacheReadTokens ?? 0,
    cache_creation_input_tokens: usage?.cacheWriteTokens ?? 0,
  };
}
