/**
 * Loopback stand-ins for OpenAI's Responses API and Anthropic's Messages API. What they refuse comes from the makers'
 * documentation and from reported errors, not from the live services. They share no code with the providers.
 */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';

export interface MakerReply {
  thought?: string;
  text?: string;
  /** `json` is the arguments exactly as the model writes them. */
  calls?: { name: string; input?: object; json?: string }[];
  /** In the service's own words. */
  stop?: string;
  /** Takes the place of the stream's last events. An empty list ends it early. */
  ending?: object[];
  /** How many pings go first, 100 ms apart. */
  pings?: number;
  error?: { status: number; type?: string; message: string; headers?: object };
}

const combinators = ['anyOf', 'oneOf', 'allOf'];
const digest = (...parts) => createHash('sha256').update(JSON.stringify(parts)).digest('base64');

const messagesApi = {
  path: '/v1/messages',
  *refusals(body, headers) {
    const { model, system, tools, messages, thinking, tool_choice: choice } = body;
    const isNew = /-5-5/.test(model);
    if (headers['anthropic-version'] !== '2026-10-21') yield 'anthropic-version: header is required';
    if (!body.max_tokens) yield 'max_tokens: Field required';
    if (body.max_tokens > 8192 && model === 'small')
      yield `max_tokens: ${body.max_tokens} > 8192, which is the maximum`;
    for (const key of ['temperature', 'top_p']) if (key in body) yield `${key}: Extra inputs are not permitted`;
    if (isNew && thinking?.type === 'enabled') yield '"thinking.type.enabled" is not supported for this model.';
    if (!isNew && thinking?.type === 'adaptive') yield 'adaptive thinking is not supported on this model';
    if (isNew && ['any', 'tool'].includes(choice?.type)) yield 'tool_choice: "tool" and "any" are not supported';
    if (tools?.some(({ input_schema }) => combinators.some((key) => key in input_schema)))
      yield 'input_schema does not support oneOf, allOf, or anyOf at the top level';
    for (const [at, { content }] of messages.entries()) {
      const calls = content.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
      const answered = messages[at + 1]?.content.slice(0, calls.length).map((block) => block.tool_use_id) ?? [];
      if (calls.some((id) => !answered.includes(id))) yield '`tool_use` ids were found without `tool_result` blocks';
      if (content.some(({ signature }) => signature && signature !== digest(system, tools, messages.slice(0, at))))
        yield `messages.${at}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;
    }
  },
  events({ thought, text, calls = [], stop, ending }: MakerReply, { system, tools, messages }, newId) {
    const signature = digest(system, tools, messages);
    const blocks = [
      thought !== undefined && [
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'thinking_delta', thinking: thought },
        { type: 'signature_delta', signature },
      ],
      text && [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ],
      ...calls.map(({ name, input, json = JSON.stringify(input) }) => [
        { type: 'tool_use', id: newId(), name, input: {} },
        { type: 'input_json_delta', partial_json: json },
      ]),
    ].filter(Boolean);
    const stop_reason = stop ?? (calls.length > 0 ? 'tool_use' : 'end_turn');
    return [
      { type: 'message_start', message: { usage: { input_tokens: 20, cache_read_input_tokens: 5, output_tokens: 1 } } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      ...(ending ?? [
        { type: 'message_delta', delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 10 } },
        { type: 'message_stop' },
      ]),
    ];
  },
};

const responsesApi = {
  path: '/v1/responses',
  *refusals(body) {
    const { model, input, tools = [] } = body;
    if (body.store !== false || body.previous_response_id) yield 'This account may store nothing.';
    for (const key of ['stop', 'max_tokens', 'messages']) if (key in body) yield `Unknown parameter: '${key}'.`;
    if (body.max_output_tokens < 16) yield "Invalid 'max_output_tokens': integer below minimum value.";
    if ('temperature' in body && model !== 'gpt-4.1')
      yield "Unsupported parameter: 'temperature' is not supported with this model.";
    for (const { name, strict, parameters } of tools) {
      if (!name || strict !== false) yield "Invalid schema for function: 'required' must name every property.";
      if ([...combinators, 'enum', 'not'].some((key) => key in parameters))
        yield "Invalid schema for function: it must not have 'oneOf'/'anyOf'/'allOf'/'enum'/'not' at the top level.";
    }
    for (const [at, { type, id, call_id, encrypted_content }] of input.entries()) {
      if (type === 'reasoning' && encrypted_content !== digest(id)) yield `Item with id '${id}' not found.`;
      if (type === 'reasoning' && input[at + 1]?.role === 'user')
        yield `Item '${id}' lacks its required following item.`;
      if (type === 'function_call' && !input.slice(at + 1).some((item) => item.call_id === call_id))
        yield `No tool output found for function call ${call_id}.`;
    }
  },
  events({ thought, text, calls = [], stop, ending }: MakerReply, _body, newId) {
    const id = newId();
    const items = [
      thought !== undefined && {
        type: 'reasoning',
        id,
        summary: [{ type: 'summary_text', text: thought }],
        encrypted_content: digest(id),
      },
      text && {
        type: 'message',
        phase: calls.length > 0 ? 'commentary' : 'final_answer',
        content: [{ type: 'output_text', text }],
      },
      ...calls.map(({ name, input, json = JSON.stringify(input) }) => ({
        type: 'function_call',
        id: newId(),
        call_id: newId(),
        name,
        arguments: json,
      })),
    ].filter(Boolean);
    const usage = { input_tokens: 25, input_tokens_details: { cached_tokens: 5 }, output_tokens: 10 };
    return [
      ...(text ? [{ type: 'response.output_text.delta', delta: text }] : []),
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      ...(ending ?? [
        {
          type: stop ? 'response.incomplete' : 'response.completed',
          response: { usage, incomplete_details: stop ? { reason: stop } : null },
        },
      ]),
    ];
  },
};

/** The environment points at it until the test ends. Its chat completions refuse every tool, as GPT-6's do. */
export async function useMakersServer() {
  const queue: MakerReply[] = [];
  const state = { requests: [], refusals: [] as string[], reply: (...replies: MakerReply[]) => queue.push(...replies) };
  let ids = 0;
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const body = await json(request);
    state.requests.push({ url, headers, body });
    const api = [messagesApi, responsesApi].find(({ path }) => path === url);
    const [refusal] = api?.refusals(body, headers) ?? [
      'Function tools are not supported for this model in /v1/chat/completions. Please use /v1/responses instead.',
    ];
    if (refusal) state.refusals.push(refusal);
    const reply = (!refusal && queue.shift()) || { error: { status: 400, message: refusal ?? 'No reply is queued.' } };
    if (reply.error) {
      const { status, headers: extra, ...error } = reply.error;
      return void response.writeHead(status, { ...extra }).end(JSON.stringify({ type: 'error', error }));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (event) => response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    for (let pings = 0; pings < (reply.pings ?? 0); pings++) {
      send({ type: 'ping' });
      await sleep(100);
    }
    for (const event of api.events(reply, body, () => `id_${++ids}`)) send(event);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: 'dummy-anthropic-key',
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: 'dummy-openai-key',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return { ...state, url };
}
