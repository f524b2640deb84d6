import { type Api, type Entry, keys, namedEvent, newId, pieces, type Reply, textOf, usage } from './api';

function entriesOf({ role, content }): Entry[] {
  return (typeof content === 'string' ? [{ type: 'text', text: content }] : content).map((block) => {
    if (block.type === 'tool_use') return { call: { id: block.id, name: block.name, input: block.input } };
    if (block.type === 'tool_result') return { result: textOf(block.content), id: block.tool_use_id };
    if (block.type === 'thinking') return { signature: block.signature };
    return role === 'user' ? { question: block.text } : { said: block.text };
  });
}

/** The conversations that the service holds, by their last reply. The SDKs' tool runners use them by default. */
const threads = new Map<string, object>();

function withThread(body) {
  if (body.thread?.type !== 'continue') return body;
  const earlier = threads.get(body.thread.previous_message_id);
  if (!earlier) throw new Error(`There is no thread at '${body.thread.previous_message_id}'.`);
  if (body.system || body.tools) throw new Error('A thread keeps the system prompt and the tools that it began with.');
  return { ...body, system: earlier.system, tools: earlier.tools, messages: [...earlier.messages, ...body.messages] };
}

function whole({ thought, text, calls }: Reply, body) {
  const id = newId('msg');
  const content = [
    thought && { type: 'thinking', thinking: thought.text, signature: thought.signature },
    text && { type: 'text', text },
    ...calls.map((call) => ({ type: 'tool_use', ...call })),
  ].filter(Boolean);
  const asked = withThread(body);
  if (body.thread) threads.set(id, { ...asked, messages: [...asked.messages, { role: 'assistant', content }] });
  return {
    id,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content,
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens },
  };
}

/** The block as it starts, and then its deltas. */
const streamed = {
  thinking: ({ thinking, signature }) => [
    { type: 'thinking', thinking: '', signature: '' },
    { type: 'thinking_delta', thinking },
    { type: 'signature_delta', signature },
  ],
  text: (block) => [{ type: 'text', text: '' }, ...pieces(block.text).map((text) => ({ type: 'text_delta', text }))],
  tool_use: (block) => [
    { ...block, input: {} },
    ...pieces(JSON.stringify(block.input)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
  ],
};

export const messages: Api = {
  name: 'Messages',
  path: /^\/v1\/messages(\?beta=true)?$/,
  isAuthorized: ({ headers }) =>
    (headers['x-api-key'] ?? headers.authorization?.replace('Bearer ', '')) === keys.ANTHROPIC_API_KEY,
  read(body) {
    const { system, tools = [], messages, stream, output_config: output } = withThread(body);
    return {
      system: textOf(system),
      tools: tools.map(({ name }) => name),
      entries: messages.flatMap(entriesOf),
      streams: stream === true,
      wantsJson: output?.format?.type === 'json_schema',
    };
  },
  whole,
  streamType: 'text/event-stream',
  stream(reply, body) {
    const { content, stop_reason, ...message } = whole(reply, body);
    const soFar = { ...message.usage, output_tokens: 1 };
    return [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null, usage: soFar } },
      ...content.flatMap((block, index) => {
        const [content_block, ...deltas] = streamed[block.type](block);
        return [
          { type: 'content_block_start', index, content_block },
          ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
          { type: 'content_block_stop', index },
        ];
      }),
      {
        type: 'message_delta',
        delta: { stop_reason, stop_sequence: null },
        usage: { output_tokens: usage.outputTokens },
      },
      { type: 'message_stop' },
    ].map(namedEvent);
  },
  error(status, message) {
    const type = { 401: 'authentication_error', 429: 'rate_limit_error', 500: 'api_error' }[status];
    return { body: { type: 'error', error: { type: type ?? 'invalid_request_error', message } } };
  },
};
