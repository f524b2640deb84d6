import { type Api, type Entry, namedEvent, newId, pieces, type Reply, textOf, usage } from './api';
import { chat } from './chat';

/** What a later request can name: each output item, and each response with all that led to it. */
const stored = new Map<string, object[]>();
const isSystem = ({ role }) => role === 'system' || role === 'developer';

function recall(id: string) {
  const items = stored.get(id);
  if (!items) throw new Error(`Item with id '${id}' not found.`);
  return items;
}

function inputOf({ input, previous_response_id: previous }) {
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
  return [
    ...(previous ? recall(previous) : []),
    ...items.flatMap((item) => (item.type === 'item_reference' ? recall(item.id) : item)),
  ];
}

function entryOf(item): Entry {
  const { type, role, call_id: id } = item;
  if (type === 'function_call') return { call: { id, name: item.name, input: JSON.parse(item.arguments) } };
  if (type === 'function_call_output') return { result: textOf(item.output), id };
  if (type === 'reasoning') return { signature: item.encrypted_content ?? recall(item.id)[0].encrypted_content };
  return role === 'user' ? { question: textOf(item.content) } : { said: textOf(item.content) };
}

function whole({ thought, text, calls }: Reply, body) {
  const status = 'completed';
  const output = [
    thought && {
      type: 'reasoning',
      id: newId('rs'),
      summary: [{ type: 'summary_text', text: thought.text }],
      encrypted_content: thought.signature,
    },
    text && {
      type: 'message',
      id: newId('msg'),
      role: 'assistant',
      status,
      content: [{ type: 'output_text', text, annotations: [] }],
    },
    ...calls.map(({ id, name, input }) => ({
      type: 'function_call',
      id: newId('fc'),
      call_id: id,
      name,
      arguments: JSON.stringify(input),
      status,
    })),
  ].filter(Boolean);
  const id = newId('resp');
  if (body.store !== false) {
    stored.set(id, [...inputOf(body), ...output]);
    for (const item of output) stored.set(item.id, [item]);
  }
  return {
    id,
    object: 'response',
    created_at: 1_800_000_000,
    model: body.model,
    status,
    output,
    parallel_tool_calls: true,
    tool_choice: 'auto',
    tools: body.tools ?? [],
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
  };
}

function* itemEvents(item, output_index: number) {
  const at = { item_id: item.id, output_index };
  const empty = { message: { content: [] }, function_call: { arguments: '' }, reasoning: { summary: [] } }[item.type];
  yield { type: 'response.output_item.added', output_index, item: { ...item, ...empty } };
  if (item.type === 'function_call') {
    for (const delta of pieces(item.arguments)) yield { type: 'response.function_call_arguments.delta', ...at, delta };
    yield { type: 'response.function_call_arguments.done', ...at, name: item.name, arguments: item.arguments };
  }
  for (const [content_index, part] of (item.content ?? []).entries()) {
    const inPart = { ...at, content_index };
    yield { type: 'response.content_part.added', ...inPart, part: { ...part, text: '' } };
    for (const delta of pieces(part.text)) yield { type: 'response.output_text.delta', ...inPart, delta, logprobs: [] };
    yield { type: 'response.output_text.done', ...inPart, text: part.text, logprobs: [] };
    yield { type: 'response.content_part.done', ...inPart, part };
  }
  yield { type: 'response.output_item.done', output_index, item };
}

export const responses: Api = {
  name: 'Responses',
  path: /^\/v1\/responses$/,
  isAuthorized: chat.isAuthorized,
  read(body) {
    const items = inputOf(body);
    return {
      system: body.instructions ?? textOf(items.find(isSystem)?.content),
      tools: (body.tools ?? []).map(({ name }) => name),
      entries: items.filter((item) => !isSystem(item)).map(entryOf),
      streams: body.stream === true,
      wantsJson: body.text?.format?.type === 'json_schema',
    };
  },
  whole,
  streamType: 'text/event-stream',
  stream(reply, body) {
    const response = whole(reply, body);
    return [
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
      ...response.output.flatMap((item, index) => [...itemEvents(item, index)]),
      { type: 'response.completed', response },
    ].map((event, sequence_number) => namedEvent({ ...event, sequence_number }));
  },
  error: chat.error,
};
