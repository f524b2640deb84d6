import { expect, test } from 'vitest';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, formats, project } from './support';

const whoAmI = { name: 'me', description: 'Says who.', sql: 'SELECT $customer AS id' };

test.each(formats)('%s: the agent carries its limits, for each invocation', async (format) => {
  const tools = [{ name: 'one', sql: 'SELECT 1' }];
  const exported = await project(
    open(writeAgent(scratchFolder(), { limits: { modelCalls: 3, turnTokens: 500 }, tools })),
    format,
  );
  const costly = { ...calls(['one']), usage: { inputTokens: 600, outputTokens: 1 } };
  const { requests, stdout } = await exported.embed([...Array(6).fill(calls(['one'])), costly, done], {
    python: 'agent = create_agent()\nfor _ in range(3): print(agent("Hola").stop_reason)',
    ts: `const agent = createAgent();
      for (const _ of [1, 2, 3]) console.log((await agent.invoke('Hola')).stopReason);`,
  });
  expect(stdout.toLowerCase().replaceAll('_', '').split(/\s+/, 3)).toEqual([
    'limitturns',
    'limitturns',
    'limittotaltokens',
  ]);
  expect(requests).toHaveLength(7);
});

test.each(formats)(
  '%s: an application must give the context, and only a terminal gets the test user',
  async (format) => {
    const file = writeAgent(scratchFolder(), { context: { customer: 75, shop: 'north' }, tools: [whoAmI] });
    const exported = await project(open(file), format);
    const replies = [calls(['me']), done];
    const { stdout, results } = await exported.embed(replies, {
      python: `for given in ([], [{"shop": "south"}]):
    try: create_agent(*given)
    except ValueError as error: print(error)
create_agent({"customer": 9007199254740993, "shop": "south"})("Hola")`,
      ts: `for (const given of [undefined, { shop: 'south' }])
        try { createAgent(given); } catch (error) { console.log(error.message); }
      await createAgent({ customer: 9007199254740993n, shop: 'south' }).invoke('Hola');`,
    });
    expect(stdout).toMatch(/^The context lacks customer, shop\..*\s+The context lacks customer\./);
    expect(results).toEqual(['success: [{"id":9007199254740993}]']);
    expect((await exported.run(replies)).results).toEqual(['success: [{"id":75}]']);
    const misspelt = await exported.run([], ['--set', 'custmer=1']);
    expect([misspelt.status, misspelt.stderr]).toEqual([
      2,
      expect.stringContaining('no context value named "custmer"'),
    ]);
  },
);

test.each(formats)('%s: an agent with no tools answers, and its code is clean', async (format) => {
  const exported = await project(open(writeAgent(scratchFolder(), { tools: [] })), format);
  expect((await exported.run([done])).stdout.trim()).toBe('Hecho.');
  await expectClean(exported);
});

test.each([
  ['strands-python', { provider: 'local' }],
  ['strands-python', { provider: 'vscode' }],
  ['strands-ts', { provider: 'script' }],
  ['strands-ts', { provider: 'anthropic', id: 'claude-haiku-5-5' }],
])('%s calls no model in place of %o until one is named', async (format, model) => {
  const exported = await project(open(writeAgent(scratchFolder(), { model, tools: [whoAmI] })), format);
  const { status, stderr, requests } = await exported.run([]);
  expect([status, stderr, requests]).toEqual([1, expect.stringContaining('Set AGENT_BEDROCK_MODEL'), []]);
  const named = await exported.run([done], [], { AGENT_BEDROCK_MODEL: 'us.amazon.nova-lite-v1:0' });
  expect([named.status, named.requests[0].modelId]).toEqual([0, 'us.amazon.nova-lite-v1:0']);
  await expectClean(exported, { types: model.provider === 'local' });
});
