import { describe, expect, test, vi } from 'vitest';
import { outcomes } from '../../support/agent';
import { useMakersServer } from '../../support/makers-server';
import { agentOn, callCount, count, either } from './support';

const claude = { provider: 'anthropic', id: 'claude-haiku-5-5' };
const gpt = { provider: 'openai', id: 'gpt-6-astra', api: 'responses' };
const bodies = (server) => server.requests.map(({ body }) => body);
const thoughts = (body) => body.messages.flatMap(({ content }) => content.flatMap((block) => block.thinking ?? []));

describe.each([claude, gpt])('$provider', (model) => {
  test('takes a turn without the settings that it refuses, says so once, and the log has what was sent', async () => {
    const server = await useMakersServer();
    const { ask, notes, inspected } = agentOn({ ...model, temperature: 0.3 }, { tools: [count, either] });
    const wrong = { name: 'either', input: { a: 'x', b: 'y' } };
    server.reply({ thought: 'Hm.', text: 'Looking.', calls: [callCount, wrong] }, { text: 'None.' }, { text: 'Bye.' });
    const first = await ask('How many?');
    expect(first).toMatchObject({ answer: 'None.', usage: { inputTokens: 40, outputTokens: 20 }, cachedTokens: 10 });
    expect(outcomes(first)).toEqual(['ok', 'invalid_input']);
    await ask('Thanks.', first.branch);
    expect(server.refusals).toEqual([]);
    expect(await notes(first.branch)).toEqual(['This model does not take model.temperature.']);
    expect(await inspected(first.branch)).toEqual(bodies(server));
  });

  test('runs no call of a reply that was cut, and the next question works', async () => {
    const server = await useMakersServer();
    const { ask } = agentOn({ ...model, maxTokens: 5 });
    const stop = model === claude ? 'max_tokens' : 'max_output_tokens';
    server.reply({ calls: [{ name: 'count', json: '{"a' }], stop }, { thought: 'Hm.', stop }, { text: 'Yes.' });
    const { branch, ...cut } = await ask('How many?');
    expect([cut.status, outcomes(cut)]).toEqual(['cut_off', []]);
    await ask('Again?', branch);
    expect([(await ask('There?', branch)).answer, server.refusals]).toEqual(['Yes.', []]);
  });

  test('uses nothing of a stream that ends early or in an error, and retries', async () => {
    const server = await useMakersServer();
    const error = { type: 'error', message: 'Overloaded', error: { type: 'overloaded_error', message: 'Overloaded' } };
    server.reply({ calls: [callCount], ending: [] }, { calls: [callCount], ending: [error] }, { text: 'Fine.' });
    const { ask, notes } = agentOn(model);
    const report = await ask('How many?');
    expect([report.answer, outcomes(report)]).toEqual(['Fine.', []]);
    expect(await notes(report.branch)).toEqual([
      expect.stringContaining('broke off'),
      expect.stringContaining('Overloaded'),
    ]);
  });

  test('a think that outlasts idleSeconds is no timeout while pings come', async () => {
    const server = await useMakersServer();
    server.reply({ pings: 60, text: 'Done.' });
    expect((await agentOn({ ...model, idleSeconds: 5 }).ask('Think.')).answer).toBe('Done.');
    expect(server.requests).toHaveLength(1);
  });

  test('sends its own key and nothing else of the environment, and follows no redirect', async () => {
    const server = await useMakersServer();
    for (const name of ['OPENAI_CUSTOM_HEADERS', 'ANTHROPIC_CUSTOM_HEADERS']) vi.stubEnv(name, 'x-other: dummy-other');
    for (const name of ['OPENAI_ORG_ID', 'ANTHROPIC_AUTH_TOKEN']) vi.stubEnv(name, 'dummy-other');
    server.reply({ error: { status: 307, message: '', headers: { location: `${server.url}/elsewhere` } } });
    expect((await agentOn(model).ask('Hi.')).error.message).toContain('redirect');
    expect(JSON.stringify(server.requests.map(({ headers }) => headers)).match(/dummy-[\w-]+/g)).toEqual([
      `dummy-${model.provider}-key`,
    ]);
  });

  test("an agent file's address is sent nothing until it is accepted", async () => {
    const server = await useMakersServer();
    const report = await agentOn({ ...model, baseUrl: `${server.url}/other` }).ask('Hi.');
    expect([report.error.message, server.requests]).toEqual([expect.stringContaining('not accepted'), []]);
  });

  test.each([
    [401, 'authentication_error', 'invalid key', 'does not accept the key'],
    [404, 'not_found_error', 'model: nope', 'has no model'],
    [400, 'invalid_request_error', 'prompt is too long: 9 tokens > 8 maximum', 'too long for'],
    [400, 'invalid_request_error', 'Your credit balance is too low', 'no credit'],
  ])('HTTP %i %s is explained, and not sent again', async (status, type, message, words) => {
    const server = await useMakersServer();
    server.reply({ error: { status, type, message } });
    expect((await agentOn(model).ask('Hi.')).error.message).toContain(words);
    expect(server.requests).toHaveLength(1);
  });
});

describe("Claude's signed reasoning", () => {
  const thinking = (thought: string) => [
    { thought, calls: [callCount] },
    { thought: `${thought}!`, text: 'None.' },
  ];

  test.each([
    ['the prompt', { system: 'Be kind.' }],
    ['a description', { tools: [{ ...count, description: 'Counts.' }] }],
  ])('is dropped by a rerun after an edit to %s, and what follows is kept', async (_name, changes) => {
    const server = await useMakersServer();
    const { ask, run, edit } = agentOn(claude);
    server.reply(...thinking('a'), ...thinking('b'), { text: 'Bye.' });
    const { steps } = await ask('How many?');
    edit(changes);
    const { branch } = await run({ kind: 'rerun', step: steps[1].id });
    await ask('Thanks.', branch);
    expect(server.refusals).toEqual([]);
    expect(bodies(server).map(thoughts)).toEqual([[], ['a'], [], ['b'], ['b', 'b!']]);
  });

  test('is kept by an edit that the model cannot see', async () => {
    const server = await useMakersServer();
    const { ask, run, edit } = agentOn(claude);
    server.reply(...thinking('a'), { text: 'One.' });
    const { steps } = await ask('How many?');
    edit({ tools: [{ ...count, sql: 'SELECT 1 AS n' }] });
    await run({ kind: 'rerun', step: steps[1].id });
    expect([thoughts(bodies(server)[2]), server.refusals]).toEqual([['a'], []]);
  });

  test('is dropped when older turns leave the window, or a reminder leaves the prompt', async () => {
    const server = await useMakersServer();
    const { ask } = agentOn(claude, { conversationManager: { window: 2 }, toolChoice: 'required' });
    server.reply({ text: 'No call.' }, ...thinking('a'), ...thinking('b'), ...thinking('c'));
    const { branch } = await ask('One?');
    await ask('Two?', branch);
    expect((await ask('Three?', branch)).status).toBe('answered');
    expect(server.refusals).toEqual([]);
    expect(bodies(server).map(thoughts)).toEqual([[], [], [], ['a!'], ['a!', 'b'], [], ['c']]);
  });

  test('that is refused all the same, as for another account, is left out from then on', async () => {
    const server = await useMakersServer();
    const error = { status: 400, message: 'Invalid `signature` in `thinking` block' };
    server.reply({ thought: 'a', calls: [callCount] }, { error }, ...thinking('b'));
    expect((await agentOn(claude).ask('How many?')).answer).toBe('None.');
    expect([bodies(server).map(thoughts), server.refusals]).toEqual([[[], ['a'], [], ['b']], []]);
  });
});

test.each([
  [{ reasoningTokens: 2000 }, { thinking: { type: 'adaptive', display: 'summarized' }, max_tokens: 16_000 }],
  [{ reasoningEffort: 'low' }, { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
  [{ id: 'claude-haiku-4-5', reasoningTokens: 2000 }, { thinking: { type: 'enabled', budget_tokens: 2000 } }],
  [{ id: 'small' }, { max_tokens: 8191 }],
])('anthropic with %j is sent %j', async (settings, sent) => {
  const server = await useMakersServer();
  server.reply({ text: 'Fine.' });
  expect((await agentOn({ ...claude, ...settings }).ask('Hi.')).answer).toBe('Fine.');
  expect(bodies(server).at(-1)).toMatchObject(sent);
});

test('Responses gets its reasoning and phases back in place, also after an edit', async () => {
  const server = await useMakersServer();
  const { ask, edit } = agentOn({ ...gpt, reasoningEffort: 'high' });
  server.reply({ thought: 'Hm.', text: 'Looking.', calls: [callCount] }, { text: 'None.' }, { text: 'Bye.' });
  const { branch, messages } = await ask('How many?');
  expect(JSON.stringify(messages)).not.toMatch(/phase|encrypted/);
  edit({ system: 'Be kind.' });
  await ask('Thanks.', branch);
  const { input, ...rest } = bodies(server)[2];
  expect(rest).toMatchObject({ instructions: 'Be kind.', store: false, reasoning: { effort: 'high' } });
  expect(input.map(({ type, phase, role }) => type ?? phase ?? role).join(' ')).toBe(
    'user reasoning commentary function_call function_call_output final_answer user',
  );
  expect(server.refusals).toEqual([]);
});

test('a setting is kept for a model that takes it, and dropped after one refusal for one that does not', async () => {
  const server = await useMakersServer();
  server.reply({ text: 'A.' }, { calls: [callCount] }, { text: 'B.' });
  await agentOn({ ...gpt, id: 'gpt-4.1', temperature: 0.3 }).ask('Hi.');
  const { ask, notes, waits } = agentOn({ ...gpt, id: 'my-deployment', temperature: 0.3 });
  const { branch, answer } = await ask('Hi.');
  expect(bodies(server).map(({ temperature }) => temperature)).toEqual([0.3, 0.3, undefined, undefined]);
  expect([answer, await notes(branch), waits]).toEqual(['B.', ['This model does not take model.temperature.'], []]);
});

test('a host that refuses tools on chat completions is asked through Responses, unless the file says chat', async () => {
  const server = await useMakersServer();
  server.reply({ calls: [callCount] }, { text: 'None.' });
  expect((await agentOn({ ...gpt, api: undefined }).ask('How many?')).answer).toBe('None.');
  expect(server.requests.map(({ url }) => url)).toEqual(['/v1/chat/completions', '/v1/responses', '/v1/responses']);
  expect((await agentOn({ ...gpt, api: 'chat' }).ask('Hi.')).error.message).toContain('Set model.api to responses');
});
