import { frame, streamChunks } from '../../support/openai-replies';
import { type Api, type Entry, keys, newId, textOf, usage } from './api';

const counts = { prompt: usage.inputTokens, completion: usage.outputTokens };
const envelope = ({ model }) => ({ id: newId('chatcmpl'), created: 1_800_000_000, model });
const isSystem = ({ role }) => role === 'system' || role === 'developer';

function entriesOf({ role, content, tool_calls: calls, tool_call_id: id }): Entry[] {
  const text = textOf(content);
  if (role === 'user') return [{ question: text }];
  if (role === 'tool') return [{ result: text, id }];
  return [
    ...(text ? [{ said: text }] : []),
    ...(calls ?? []).map(({ id, function: { name, arguments: json } }) => ({
      call: { id, name, input: JSON.parse(json) },
    })),
  ];
}

export const chat: Api = {
  name: 'Chat completions',
  path: /^\/v1\/chat\/completions$/,
  isAuthorized: ({ headers }) => headers.authorization === `Bearer ${keys.OPENAI_API_KEY}`,
  read: ({ messages, tools = [], stream, response_format: format }) => ({
    system: textOf(messages.find(isSystem)?.content),
    tools: tools.map((tool) => tool.function.name),
    entries: messages.filter((message) => !isSystem(message)).flatMap(entriesOf),
    streams: stream === true,
    wantsJson: format?.type === 'json_schema',
  }),
  whole({ text = null, calls }, body) {
    const toolCalls = calls.map(({ id, name, input }) => ({
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: toolCalls }) };
    return {
      ...envelope(body),
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }],
      usage: {
        prompt_tokens: counts.prompt,
        completion_tokens: counts.completion,
        total_tokens: counts.prompt + counts.completion,
      },
    };
  },
  streamType: 'text/event-stream',
  stream({ text, calls }, body) {
    const chunks = streamChunks({ text, calls, usage: counts }, () => newId('call'));
    if (!body.stream_options?.include_usage) chunks.pop();
    const shared = { ...envelope(body), object: 'chat.completion.chunk' };
    return [...chunks.map((chunk) => frame({ ...shared, ...chunk })), 'data: [DONE]\n\n'];
  },
  error: (status, message) => ({
    body: { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', code: null } },
  }),
};
