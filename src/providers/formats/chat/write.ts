import { type JsonObject, objectIn, own } from '../../../base/json';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import { countsOf } from '../shared/openai';
import { blocksFor, jsonBytes, newId, nowInSeconds } from '../shared/reply-parts';
import { dataEvent, isStreamed } from '../shared/server-events';
import type { WireCall } from '../wire-format';
import { readSettings } from './request';

const finishReasons: Record<string, string> = {
  end_turn: 'stop',
  stop_sequence: 'stop',
  pause_turn: 'stop',
  malformed_tool_use: 'stop',
  malformed_model_output: 'stop',
  tool_use: 'tool_calls',
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  content_filtered: 'content_filter',
  guardrail_intervened: 'content_filter',
};

export function writeReply(call: WireCall, reply: RawReply): Uint8Array {
  const head = { id: newId('chatcmpl-'), created: nowInSeconds(), model: readSettings(call).id ?? '' };
  const blocks = blocksFor('chat', reply);
  const said = saidIn(blocks);
  const calls = callsIn(blocks);
  const reason = own(finishReasons, reply.stopReason) ?? reply.stopReason;
  const finish_reason = reason === 'stop' && calls.length > 0 ? 'tool_calls' : reason;
  const usage = usageOf(reply);
  if (!isStreamed(call)) {
    const message = {
      role: 'assistant',
      content: calls.length > 0 ? null : '',
      refusal: null,
      ...said,
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    const choices = [{ index: 0, message, logprobs: null, finish_reason }];
    return jsonBytes({ ...head, object: 'chat.completion', choices, usage });
  }
  const deltas: JsonObject[] = [
    { role: 'assistant' },
    ...Object.entries(said).map(([field, value]) => ({ [field]: value })),
    ...calls.map((each, index) => ({ tool_calls: [{ index, ...each }] })),
  ];
  const chunks: JsonObject[] = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, logprobs: null, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, logprobs: null, finish_reason }] },
    ...(objectIn(call.body.stream_options).include_usage ? [{ choices: [], usage }] : []),
  ];
  const events = chunks.map((chunk) => dataEvent({ ...head, object: 'chat.completion.chunk', ...chunk }));
  return Buffer.from(`${events.join('')}data: [DONE]\n\n`);
}

/** The message's fields other than its list of calls. */
function saidIn(blocks: RawBlock[]): JsonObject {
  const thought = thoughtsIn(blocks)
    .map(({ reasoningText }) => reasoningText.text)
    .join('');
  const content = blocks.map((block) => ('text' in block ? block.text : '')).join('');
  const legacyCall = blocks.flatMap((block) => ('opaque' in block && block.opaque.block.function_call) || [])[0];
  return {
    ...(thought && { reasoning_content: thought }),
    ...(content && { content }),
    ...(legacyCall ? { function_call: legacyCall } : {}),
  };
}

function callsIn(blocks: RawBlock[]): JsonObject[] {
  const extras = thoughtsIn(blocks).flatMap(({ replay }) => [replay?.extra_content ?? []].flat());
  const functionCalls = blocks
    .flatMap((block) => ('toolCall' in block ? [block.toolCall] : []))
    .map(({ id, name, json }, at) => ({
      id,
      type: 'function',
      function: { name, arguments: json },
      ...(extras[at] ? { extra_content: extras[at] } : {}),
    }));
  const customCalls = blocks.flatMap((block) =>
    'opaque' in block && block.opaque.block.custom ? [block.opaque.block] : [],
  );
  return [...functionCalls, ...customCalls];
}

function thoughtsIn(blocks: RawBlock[]) {
  return blocks.flatMap((block) =>
    'reasoningContent' in block && 'reasoningText' in block.reasoningContent ? [block.reasoningContent] : [],
  );
}

function usageOf({ usage }: RawReply): JsonObject {
  const { input, output, inputDetails } = countsOf(usage);
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: inputDetails,
  };
}
