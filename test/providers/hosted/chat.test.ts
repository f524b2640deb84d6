import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { outcomes } from '../../support/agent';
import { chunk } from '../../support/openai-replies';
import { startOpenAiServer } from '../../support/openai-server';
import { agentOn, callCount, count, either } from './support';

async function chatOn(model: object, entry?: object) {
  const server = await startOpenAiServer();
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await server.close();
    expect(server.refusals).toEqual([]);
  });
  return { server, ...agentOn({ provider: 'openai', ...model }, entry) };
}

const wireCall = (index: number, json: string, more = {}) =>
  chunk({ tool_calls: [{ index, id: `c${index}`, function: { name: 'count', arguments: json }, ...more }] });

test("Gemini gets each signature back, and a placeholder on another model's call", async () => {
  const { server, ask, edit } = await chatOn({ id: 'gpt-4o' }, { tools: [count, either] });
  const extra_content = { google: { thought_signature: 'c2ln' } };
  const signed = { chunks: [wireCall(0, '{}', { extra_content }), wireCall(1, '{}'), chunk({}, 'stop')] };
  server.reply({ calls: [callCount] }, { text: 'None.' }, signed, { text: 'Still none.' }, { text: 'Bye.' });
  const { branch } = await ask('How many?');
  edit({ model: { provider: 'openai', id: 'gemini-3-pro' } });
  await ask('And now?', branch);
  const calls = server.requests[3].body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
  expect(calls.map((call) => call.extra_content?.google.thought_signature)).toEqual([
    'skip_thought_signature_validator',
    'c2ln',
    undefined,
  ]);
  edit({});
  await ask('Thanks.', branch);
  expect(JSON.stringify(server.requests[4].body)).not.toContain('extra_content');
});

test('DeepSeek gets its reasoning back in later turns too, and no other model does', async () => {
  const { server, ask, edit } = await chatOn({ id: 'deepseek-v4-flash' });
  server.reply({ reasoning: 'Hm.', calls: [callCount] }, { text: 'None.' }, { text: 'Bye.' }, { text: 'Bye.' });
  const { branch } = await ask('How many?');
  await ask('Thanks.', branch);
  const replies = server.requests[2].body.messages.filter(({ role }) => role === 'assistant');
  expect(replies.map((reply) => reply.reasoning_content)).toEqual(['Hm.', '']);
  edit({ model: { provider: 'openai', id: 'gpt-4o' } });
  expect((await ask('Again.', branch)).status).toBe('answered');
});

describe('a local server', () => {
  const local = { id: 'smollm3' };

  test('is told not to think unless asked, and is not told again once it refuses the words', async () => {
    const { server, ask, edit, notes } = await chatOn(local);
    const error = { status: 400, message: "property 'chat_template_kwargs' is unsupported" };
    server.reply({ text: 'A.' }, { error }, { text: 'B.' });
    edit({ model: { provider: 'openai', ...local, reasoningEffort: 'low' } });
    await ask('Hi.');
    edit({});
    const { branch, answer } = await ask('Hi.');
    expect(
      server.requests.map(({ body }) => [body.reasoning_effort, body.chat_template_kwargs?.enable_thinking]),
    ).toEqual([
      ['low', true],
      ['none', false],
      [undefined, undefined],
    ]);
    expect([answer, await notes(branch)]).toEqual(['B.', []]);
  });

  test('that leaves a thought and a call in the text has the call run, and is shown it again', async () => {
    const { server, ask } = await chatOn(local);
    const call = '<tool_call>\n{"name": "count", "arguments": {}}\n</tool_call>';
    server.reply({ text: call }, { text: '<think>Perhaps 12.</think>None.' });
    const report = await ask('How many?');
    expect([report.answer, outcomes(report)]).toEqual(['None.', ['ok']]);
    expect(report.messages[3].content[0]).toEqual({ reasoningContent: { reasoningText: { text: 'Perhaps 12.' } } });
    expect(server.requests[1].body.messages[2]).toMatchObject({ content: call, tool_calls: [{ type: 'function' }] });
    expect(server.requests[1].body.messages[3].content).toMatch(/^Result of count: /);
  });

  test('whose call cannot be read is asked again', async () => {
    const { server, ask } = await chatOn(local);
    server.reply({ text: '<tool_call>\n<function=count>\n</function>\n</tool_call>' }, { text: 'None.' });
    const { answer, messages } = await ask('How many?');
    expect([answer, messages.length]).toEqual(['None.', 2]);
  });

  test('can send "null" for no arguments, and no usage, which is null', async () => {
    const { server, ask } = await chatOn(local);
    server.reply({ chunks: [wireCall(0, 'null'), chunk({}, 'tool_calls')] }, { text: 'None.' });
    const report = await ask('How many?');
    expect(outcomes(report)).toEqual(['ok']);
    expect(report).toMatchObject({ usage: { inputTokens: null, outputTokens: null }, cachedTokens: null, cost: null });
  });

  test('that has cut the question off is not sent the same again', async () => {
    const { server, ask } = await chatOn(local);
    server.reply({ calls: [callCount] }, { error: { status: 500, message: 'no user query found in messages' } });
    expect((await ask('How many?')).error.message).toMatch(/context of smollm3 is too small.*OLLAMA_CONTEXT_LENGTH/);
    expect(server.requests).toHaveLength(2);
  });

  test('is offered with its chat models, and is sent no key for the list', async () => {
    const { server, modelOptions } = await chatOn(local);
    server.models = ['nomic-embed-text', 'qwen3'];
    vi.stubEnv('SPOTTER_LOCAL_SERVERS', `${server.url},${server.url}/nothing`);
    const running = (await modelOptions({ provider: 'script' })).filter(({ isRunning }) => isRunning);
    expect(running.map(({ choice }) => choice)).toEqual([{ provider: 'openai', id: 'qwen3', baseUrl: server.url }]);
    expect(server.listings.map(({ authorization }) => authorization)).toEqual([undefined]);
  });
});
