import { expect, onTestFinished, test, vi } from 'vitest';
import { openGym, openWith } from '../support/agent';
import { askR002, lookUp, replaceIn, textR002 } from '../support/gym';
import { startOpenAiServer } from '../support/openai-server';

async function openAiServer() {
  const server = await startOpenAiServer();
  onTestFinished(() => server.close());
  return server;
}

test('a conversation changes provider in the middle, with its whole history', async () => {
  const { server, ask } = await openGym();
  const other = await openAiServer();
  vi.stubEnv('OPENAI_BASE_URL', other.url);
  server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' }, { text: 'De nada.' });
  other.reply({ calls: [lookUp('R003')] }, { text: 'Doce.' });
  const { branch } = await ask(askR002);
  expect((await ask('¿Y la R003?', branch, { model: { provider: 'openai', id: 'any' } })).answer).toBe('Doce.');
  expect(other.requests[0].body.messages[3]).toMatchObject({ role: 'tool', content: textR002 });
  expect([
    (await ask('Gracias', branch, { model: { provider: 'bedrock' } })).answer,
    server.requests[2].input.messages.length,
    other.refusals,
  ]).toEqual(['De nada.', 9, []]);
});

test.for(['cut', 'end', 'stall'])(
  'an OpenAI stream that is broken (%s) is no reply, and its call runs once, from the retry',
  async (fault) => {
    const other = await openAiServer();
    const tools = [{ name: 'add', sql: "INSERT INTO notes (body) VALUES ('x')", approval: 'never' }];
    const { ask, rows } = await openWith({
      model: { provider: 'openai', id: 'any', idleSeconds: fault === 'stall' ? 2 : 60 },
      tools,
    });
    vi.stubEnv('OPENAI_BASE_URL', other.url);
    const calls = [{ name: 'add', input: {} }];
    other.reply({ text: 'Half', calls, fault }, { calls }, { text: 'Done.' });
    const { branch, answer, messages } = await ask('Add');
    expect([answer, messages.length, await rows(branch, 'notes')]).toEqual(['Done.', 4, ['1|x']]);
  },
);

test("an agent file's own address gets nothing, least of all the user's key", async () => {
  const [mine, theirs] = [await openAiServer(), await openAiServer()];
  const { ask } = await openWith({ model: { provider: 'openai', id: 'any', baseUrl: theirs.url } });
  vi.stubEnv('OPENAI_BASE_URL', mine.url);
  vi.stubEnv('OPENAI_API_KEY', 'dummy-key');
  const { status, error } = await ask('Secret');
  expect([status, error.message, theirs.requests, mine.requests]).toEqual([
    'failed',
    expect.stringContaining(theirs.url),
    [],
    [],
  ]);
});

test("another server does not get OpenAI's prices", async () => {
  const other = await openAiServer();
  const { ask } = await openWith({ model: { provider: 'openai', id: 'gpt-5' } });
  vi.stubEnv('OPENAI_BASE_URL', other.url);
  other.reply({ text: 'Hello.' });
  expect(await ask('Hello')).toMatchObject({
    answer: 'Hello.',
    usage: { inputTokens: expect.toSatisfy((tokens) => tokens > 0) },
    cost: null,
  });
});

test('a budget holds when no usage is reported', async () => {
  const agent = await openGym();
  replaceIn(agent.file, 'tools:', 'limits: { turnTokens: 50 }\ntools:');
  expect((await agent.ask(askR002, undefined, { model: { provider: 'script' } })).status).toBe('limit');
});

test('outside the editor, the vscode provider says where it works', async () => {
  const { ask } = await openWith({ model: { provider: 'vscode' } });
  expect((await ask('Hello')).error.message).toContain('only in VS Code');
});
