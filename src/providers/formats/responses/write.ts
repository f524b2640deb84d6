import { type JsonObject, own } from '../../../base/json';
import type { RawBlock, RawReply } from '../../../core/ports/model';
import { objectsIn, stringIn } from '../shared/fields';
import { countsOf } from '../shared/openai';
import { blocksFor, newId, nowInSeconds } from '../shared/reply-parts';
import { namedEvent } from '../shared/server-events';
import { functionsIn } from './request';

const incompleteReasons: Record<string, string> = {
  max_tokens: 'max_output_tokens',
  model_context_window_exceeded: 'max_output_tokens',
  content_filtered: 'content_filter',
  guardrail_intervened: 'content_filter',
};

/** The settings that a response repeats, with their defaults. */
const repeated: JsonObject = {
  model: '',
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  previous_response_id: null,
  reasoning: { effort: null, summary: null },
  store: true,
  temperature: 1,
  text: { format: { type: 'text' } },
  tool_choice: 'auto',
  tools: [],
  top_p: 1,
  truncation: 'disabled',
};

export type WrittenResponse = JsonObject & { id: string; status: string; output: JsonObject[] };

export function responseOf(body: JsonObject, reply: RawReply): WrittenResponse {
  const reason = own(incompleteReasons, reply.stopReason);
  const { input, output, inputDetails } = countsOf(reply.usage);
  return {
    ...Object.fromEntries(Object.entries(repeated).map(([name, value]) => [name, body[name] ?? value])),
    id: newId('resp_'),
    object: 'response',
    created_at: nowInSeconds(),
    status: reason ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: reason ? { reason } : null,
    output: blocksFor('responses', reply).flatMap((block) => itemsOf(block, body)),
    usage: {
      input_tokens: input,
      input_tokens_details: inputDetails,
      output_tokens: output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: input + output,
    },
  };
}

export function streamOf(response: WrittenResponse): Uint8Array {
  const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  const events: JsonObject[] = [
    { type: 'response.created', response: begun },
    { type: 'response.in_progress', response: begun },
    ...response.output.flatMap((item, output_index) => itemEvents(item).map((event) => ({ ...event, output_index }))),
    { type: `response.${response.status}`, response },
  ];
  return Buffer.from(events.map((event, sequence_number) => namedEvent({ ...event, sequence_number })).join(''));
}

function itemsOf(block: RawBlock, body: JsonObject): JsonObject[] {
  if ('opaque' in block) return [block.opaque.block];
  if ('text' in block) {
    const { text, phase } = block;
    const content = [{ type: 'output_text', text, annotations: [], logprobs: [] }];
    return [
      { type: 'message', id: newId('msg_'), status: 'completed', role: 'assistant', content, ...(phase && { phase }) },
    ];
  }
  if ('toolCall' in block) {
    const { id, name, json } = block.toolCall;
    const namespace = functionsIn(body).find(({ tool }) => tool.name === name)?.namespace;
    const call = { call_id: id, name, ...(namespace && { namespace }), arguments: json };
    return [{ type: 'function_call', id: newId('fc_'), status: 'completed', ...call }];
  }
  if ('redactedContent' in block.reasoningContent) return [];
  const { reasoningText, replay } = block.reasoningContent;
  if (replay?.type === 'reasoning') return [replay];
  const summary = reasoningText.text ? [{ type: 'summary_text', text: reasoningText.text }] : [];
  return [{ type: 'reasoning', id: newId('rs_'), summary }];
}

function itemEvents(item: JsonObject): JsonObject[] {
  const { empty, events } = contentEvents(item);
  return [
    { type: 'response.output_item.added', item: { ...item, ...empty } },
    ...events.map((event) => ({ ...event, item_id: stringIn(item.id) })),
    { type: 'response.output_item.done', item },
  ];
}

/** The fields that an item starts with, and the events that fill them. */
function contentEvents(item: JsonObject): { empty: JsonObject; events: JsonObject[] } {
  switch (item.type) {
    case 'message':
      return { empty: { status: 'in_progress', content: [] }, events: objectsIn(item.content).flatMap(textEvents) };
    case 'reasoning':
      return { empty: { summary: [] }, events: objectsIn(item.summary).flatMap(summaryEvents) };
    case 'function_call': {
      const json = stringIn(item.arguments);
      const events: JsonObject[] = [
        { type: 'response.function_call_arguments.delta', delta: json },
        { type: 'response.function_call_arguments.done', name: stringIn(item.name), arguments: json },
      ];
      return { empty: { status: 'in_progress', arguments: '' }, events };
    }
    default:
      return { empty: {}, events: [] };
  }
}

function textEvents(part: JsonObject, content_index: number): JsonObject[] {
  const text = stringIn(part.text);
  return [
    { type: 'response.content_part.added', content_index, part: { ...part, text: '' } },
    { type: 'response.output_text.delta', content_index, delta: text, logprobs: [] },
    { type: 'response.output_text.done', content_index, text, logprobs: [] },
    { type: 'response.content_part.done', content_index, part },
  ];
}

function summaryEvents(part: JsonObject, summary_index: number): JsonObject[] {
  const text = stringIn(part.text);
  return [
    { type: 'response.reasoning_summary_part.added', summary_index, part: { ...part, text: '' } },
    { type: 'response.reasoning_summary_text.delta', summary_index, delta: text },
    { type: 'response.reasoning_summary_text.done', summary_index, text },
    { type: 'response.reasoning_summary_part.done', summary_index, part },
  ];
}
