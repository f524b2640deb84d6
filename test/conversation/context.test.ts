import { describe, expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { callsIn } from '../../src/core/log/turns';
import type { Report } from '../../src/views/report';
import { contextView, modelCallsIn, modelCallsOf, spendingOf, spendingText } from '../../src/views/spending';
import { conversationNode } from '../../src/views/tree/tree';
import { haiku, openWith } from '../support/agent';
import { replaceIn } from '../support/gym';

const tools = [{ name: 'read', input: { type: 'object', properties: { a: {}, b: {} } }, sql: 'SELECT 7 AS n' }];
const read = { name: 'read' };
const texts = ({ input }) =>
  input.messages.flatMap(({ content }) => content.map((block) => block.text ?? Object.keys(block)[0]));

async function askAll({ ask }, ...questions: string[]) {
  let report: Report | undefined;
  for (const question of questions) report = await ask(question, report?.branch);
  return report;
}

describe('the conversation manager', () => {
  test('a window sends whole turns, the log keeps all, and the tree marks the rest', async () => {
    const agent = await openWith({ tools, conversationManager: { window: 2 } });
    const { server, controller, file } = agent;
    server.reply({ text: 'A' }, { calls: [read] }, { text: 'B' }, { text: 'C' }, { text: 'D' });
    const { branch, messages } = await askAll(agent, '1', '2', '3');
    expect([texts(server.requests[3]), messages.length]).toEqual([['2', 'toolUse', 'toolResult', 'B', '3'], 8]);
    const scope = { breakpoints: new Set(), isRunning: () => false };
    const turns = conversationNode('a', { id: branch, log: await controller.open(branch) }, scope).children();
    expect(turns.map(({ unseen }) => unseen)).toEqual([true, false, false]);
    replaceIn(file, 'window: 2', 'window: 9');
    await agent.ask('4', branch);
    expect(texts(server.requests[4])[0]).toBe('1');
  });

  test('a summary stands in for the older turns, builds on the last one, and is counted and shown', async () => {
    const agent = await openWith({ tools, conversationManager: { summary: 1 } });
    const { server, controller } = agent;
    const throttled = { error: { status: 429, name: 'ThrottlingException', message: 'Slow down' } };
    server.reply(
      { calls: [read] },
      { text: 'A' },
      throttled,
      { text: 'It was 7.' },
      { text: 'B' },
      { text: 'No.', stopReason: 'guardrail_intervened' },
      { text: 'C' },
    );
    const { branch, usage, answer } = await askAll(agent, '1', '2', '3');
    const summary = '[Summary of the earlier conversation]\nIt was 7.\n[End of the summary]';
    expect(server.requests.slice(3).map(texts)).toEqual([
      ['user: 1\nassistant called read with {}\nresult: [{"n":7}]\nassistant: A'],
      [summary, '2'],
      ['Summary of what came before: It was 7.\nuser: 2\nassistant: B'],
      [summary, '3'],
    ]);
    const { tree } = await controller.open(branch);
    const calls = tree.path(branch).filter(({ type }) => ['reply', 'retry', 'summary'].includes(type));
    expect(calls.map((event) => controller.requestOf(tree, event))).toEqual(server.requests.map(({ input }) => input));
    expect([answer, usage.inputTokens]).toEqual(['C', 60]);
  });

  test("a shortened history keeps only the current turn's reasoning", async () => {
    const agent = await openWith({ tools, conversationManager: { window: 2 } });
    const reasoning = { text: 'Hmm', signature: 'sig' };
    agent.server.reply({ text: 'A' }, { reasoning, text: 'B' }, { reasoning, calls: [read] }, { text: 'C' });
    await askAll(agent, '1', '2', '3');
    expect(texts(agent.server.requests[3])).toEqual(['2', 'B', '3', 'reasoningContent', 'toolUse', 'toolResult']);
  });

  test('a turn that a guardrail blocked is not sent to it again', async () => {
    const agent = await openWith({ model: { ...haiku, guardrail: { id: 'abc123', version: '1' } } });
    agent.server.reply({ text: 'A' }, { text: 'Blocked.', stopReason: 'guardrail_intervened' }, { text: 'C' });
    await askAll(agent, '1', '2', '3');
    expect(texts(agent.server.requests[2])).toEqual(['1', 'A', '3']);
  });

  test('a turn that is too long by itself is the one that goes', async () => {
    const agent = await openWith({});
    const tooLong = { error: { status: 400, name: 'ValidationException', message: 'prompt is too long' } };
    agent.server.reply({ text: 'A' }, tooLong, tooLong, { text: 'C' });
    await askAll(agent, '1', 'huge', '3');
    expect(texts(agent.server.requests[3])).toEqual(['1', 'A', '3']);
  });

  test("a summary is free of the answers' limits, and goes when the setting grows", async () => {
    const agent = await openWith({
      model: { ...haiku, maxTokens: 20, stopSequences: ['END'] },
      conversationManager: { summary: 1 },
    });
    agent.server.reply({ text: 'A' }, { text: 'Short.' }, { text: 'B' }, { text: 'C' });
    const { branch } = await askAll(agent, '1', '2');
    expect(agent.server.requests[1].input.inferenceConfig).toEqual({ maxTokens: 1024 });
    replaceIn(agent.file, 'summary: 1', 'summary: 9');
    await agent.ask('3', branch);
    expect(texts(agent.server.requests[3])).toEqual(['1', 'A', '2', 'B', '3']);
  });

  test('another model is sent again what did not fit the last', async () => {
    const agent = await openWith({});
    agent.server.reply(
      { text: 'A' },
      { error: { status: 400, name: 'ValidationException', message: 'prompt is too long' } },
      { text: 'B' },
      { text: 'C' },
    );
    const { branch } = await askAll(agent, '1', '2');
    await agent.ask('3', branch, { model: { provider: 'bedrock', id: 'us.amazon.nova-pro-v1:0' } });
    expect(agent.server.requests.slice(2).map(texts)).toEqual([['2'], ['1', 'A', '2', 'B', '3']]);
  });
});

test('a token budget ends the turn before the next model call, and repeats are counted', async () => {
  const { server, ask, run, controller } = await openWith({ tools, limits: { turnTokens: 100 } });
  const usage = { inputTokens: 30, outputTokens: 5, cacheReadInputTokens: 20 };
  server.reply(
    { calls: [{ ...read, json: '{"a":1,"b":2}' }, read], usage },
    { calls: [{ ...read, json: '{"b":2,"a":1}' }], usage },
    { text: 'A' },
  );
  const { branch, status, error } = await ask('Go');
  expect([status, error.message]).toEqual(['limit', expect.stringContaining('110 tokens of its budget of 100')]);
  expect(callsIn(turnsOf((await controller.open(branch)).tree, branch)).map(({ repeats }) => repeats)).toEqual([
    0, 0, 1,
  ]);
  expect((await run({ kind: 'resume', branch })).status).toBe('answered');
});

test("cost uses the user's price, counts shared steps once, and is unknown rather than guessed", async () => {
  const model = { ...haiku, price: { input: 2, output: 10, cacheRead: 0.5 }, contextTokens: 10_000 };
  const { server, ask, run, controller } = await openWith({ model, system: 'x'.repeat(500), tools });
  const usage = { inputTokens: 1000, outputTokens: 100, cacheReadInputTokens: 2000 };
  server.reply({ calls: [read], usage }, { text: 'A', usage }, { text: 'B', usage }, { text: 'C', usage });
  const { branch, steps, cost } = await ask('Go');
  await run({ kind: 'rerun', step: steps[2].id });
  const { tree } = await controller.open(branch);
  expect([cost, spendingText(spendingOf(modelCallsOf(tree)))]).toEqual([
    expect.closeTo(0.008, 9),
    '9,000 in (6,000 cached), 300 out · $0.0120',
  ]);
  const [first, second] = modelCallsIn(turnsOf(tree, branch)).map(contextView);
  expect([first.text, first.parts.results, second.parts.results > 0]).toEqual([
    '3,000 tokens, 30.0% of a window of 10,000',
    0,
    true,
  ]);
  expect(first.parts.prompt).toBeGreaterThan(first.parts.tools);
  expect((await ask('More', branch, { model: { provider: 'bedrock', id: 'acme.unheard-of-v1:0' } })).cost).toBeNull();
});
