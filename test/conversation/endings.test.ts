import { describe, expect, test } from 'vitest';
import { retryOf } from '../../src/conversation/retry';
import { openWith, outcomes, resultTexts } from '../support/agent';

const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n';
const tools = [
  { name: 'add', sql: "INSERT INTO notes (body) VALUES ('x')", approval: 'never' },
  { name: 'asks', sql: "INSERT INTO notes (body) VALUES ('y')" },
  { name: 'read', sql: 'SELECT count(*) AS n FROM notes', result: '{n}' },
  { name: 'endless', sql: endless },
];
const add = { name: 'add' };
const error = (status: number, name: string, message = name) => ({ error: { status, name, message } });
const times = (amount: number, reply: object) => Array(amount).fill(reply);

async function expectNextQuestionWorks({ server, ask }, branch: string, notes: number) {
  server.reply({ calls: [{ name: 'read' }] }, { text: 'Fine.' });
  const next = await ask('And now?', branch);
  expect([next.status, next.answer, resultTexts(next).at(-1)]).toEqual(['answered', 'Fine.', String(notes)]);
}

describe('after every kind of ending, the next question works', () => {
  test.for([
    [
      'max_tokens in text',
      [{ text: 'Half a', stopReason: 'max_tokens' }],
      'cut_off',
      /limit of 50 tokens\. Raise model.maxTokens/,
    ],
    [
      'max_tokens after a whole call',
      [{ calls: [add, { name: 'add', json: '{"a' }], stopReason: 'max_tokens' }],
      'cut_off',
      /None of its tool calls was run/,
    ],
    ['max_tokens with no content', [{ stopReason: 'max_tokens' }], 'cut_off', /maxTokens/],
    ['a full window', [{ calls: [add], stopReason: 'model_context_window_exceeded' }], 'cut_off', /context window/],
    ['a guardrail', [{ text: 'Sorry.', calls: [add], stopReason: 'guardrail_intervened' }], 'blocked', /guardrail/],
    ['a content filter', [{ stopReason: 'content_filtered' }], 'blocked', /content filter/],
    [
      'malformed calls',
      times(3, { calls: [add], stopReason: 'malformed_tool_use' }),
      'failed',
      /3 replies in a row.*malformed/,
    ],
    ['malformed output', times(3, { text: '?', stopReason: 'malformed_model_output' }), 'failed', /malformed/],
    ['tool_use with no call', times(3, { text: 'Calling', stopReason: 'tool_use' }), 'failed', /named none/],
    ['an unknown stop reason', [{ calls: [add], stopReason: 'brand_new' }], 'failed', /brand_new/],
    ['a blank answer', [{ text: [' \n'] }], 'failed', /no answer/],
    ['the limit of model calls', times(4, { calls: [{ name: 'read' }] }), 'limit', /4 model calls.*limits.modelCalls/],
    ['denied access', [error(403, 'AccessDeniedException')], 'failed', /InvokeModelWithResponseStream/],
    [
      'an expired token',
      [error(403, 'ExpiredTokenException', 'The security token included in the request is expired')],
      'failed',
      /expired/,
    ],
    ['throttling that lasts', times(5, error(429, 'ThrottlingException')), 'failed', /limiting calls/],
    [
      'a question too long for the window',
      [error(400, 'ValidationException', 'Input is too long for requested model.')],
      'failed',
      /too long/,
    ],
  ])('%s', async ([, replies, status, message]) => {
    const model = { provider: 'bedrock', id: 'us.anthropic.claude-haiku-4-5-20251001-v1:0', maxTokens: 50 };
    const agent = await openWith({ model, tools, limits: { modelCalls: 4 } });
    agent.server.reply(...replies);
    const report = await agent.ask('First');
    expect(report).toMatchObject({ status, error: { message: expect.stringMatching(message) } });
    expect(agent.server.pending).toBe(0);
    expect(report.steps.filter((step) => step.name === 'add')).toEqual([]);
    await expectNextQuestionWorks(agent, report.branch, 0);
  });

  test('Stop in a stream', async () => {
    const agent = await openWith({ tools });
    agent.server.reply({ calls: [add] }, { text: 'Once upon', calls: [add], fault: 'stall' });
    let branch = '';
    const running = agent.ask('First', undefined, { onBranch: (id) => (branch = id) });
    await expect.poll(() => agent.controller.live(branch)?.text, { timeout: 20_000 }).toBe('Once');
    await agent.controller.stop(branch);
    expect(await running).toMatchObject({ status: 'cancelled', stopReason: null, answer: null });
    expect((await agent.state(branch)).turn.ending.partial).toBe('Once');
    await expectNextQuestionWorks(agent, branch, 1);
  });

  test('Stop in an endless query, which keeps the earlier write and skips the later one', async () => {
    const agent = await openWith({ tools, limits: { toolSeconds: 3600 } });
    const database = agent.controller.data;
    const run = database.run.bind(database);
    database.run = (state, job, limits) =>
      run(state, job, {
        ...limits,
        onBegin: () => job.statements[0] === endless && setTimeout(() => agent.controller.stopAll(), 50),
      });
    agent.server.reply({ calls: [add, { name: 'endless' }, add] });
    const report = await agent.ask('First');
    expect([report.status, outcomes(report)]).toEqual(['cancelled', ['ok', 'cancelled']]);
    expect(resultTexts(report)[2]).toBe('This call was not run: the turn was stopped first.');
    await expectNextQuestionWorks(agent, report.branch, 1);
  });

  test('Stop at an approval', async () => {
    const agent = await openWith({ tools });
    agent.server.reply({ calls: [{ name: 'asks' }, add] });
    const { branch } = await agent.ask('First');
    await agent.controller.stop(branch);
    const report = await agent.report(branch);
    expect([report.status, outcomes(report)]).toEqual(['cancelled', ['cancelled']]);
    await expectNextQuestionWorks(agent, branch, 0);
  });

  test('Stop before the conversation exists', async () => {
    const agent = await openWith({ tools });
    await agent.controller.agent();
    agent.reallyWait();
    const running = agent.ask('First');
    await agent.controller.stop(undefined);
    const report = await running;
    expect([report.status, agent.server.requests]).toEqual(['cancelled', []]);
    await expectNextQuestionWorks(agent, report.branch, 0);
  });

  test('a new question at an approval', async () => {
    const agent = await openWith({ tools });
    agent.server.reply({ calls: [{ name: 'asks' }] });
    await expectNextQuestionWorks(agent, (await agent.ask('First')).branch, 0);
  });
});

describe('retries', () => {
  test('wait longer each time, and never take a broken stream for a reply', async () => {
    const { server, ask, waits, rows, controller } = await openWith({ tools });
    server.reply(
      error(429, 'ThrottlingException'),
      { calls: [add], fault: 'end', faultAt: 4 },
      { calls: [add] },
      error(503, 'ServiceUnavailableException'),
      { text: 'Done.' },
    );
    const { status, branch } = await ask('Go');
    expect([status, waits, await rows(branch, 'notes')]).toEqual(['answered', [1000, 2000, 1000], ['1|x']]);
    const retries = (await controller.open(branch)).tree.path(branch).filter(({ type }) => type === 'retry');
    expect(retries.map(({ attempt, waitMs }) => [attempt, waitMs])).toEqual([
      [1, 1000],
      [2, 2000],
      [1, 1000],
    ]);
  });

  test('an overflow leaves out the oldest turns, and the log keeps them', async () => {
    const { server, ask } = await openWith({ tools });
    server.reply(
      { calls: [add] },
      { text: 'A' },
      { text: 'B' },
      error(400, 'ValidationException', 'prompt is too long'),
      { text: 'C' },
    );
    const { branch } = await ask('1');
    await ask('2', branch);
    const report = await ask('3', branch);
    expect(server.requests.at(-1).input.messages.map(({ content }) => content[0].text)).toEqual(['2', 'B', '3']);
    expect([report.status, report.messages.length]).toEqual(['answered', 8]);
  });

  test('a reply that filled the window shortens the next request', async () => {
    const { server, ask } = await openWith({ tools });
    server.reply({ text: 'Long', stopReason: 'model_context_window_exceeded' }, { text: 'B' });
    await ask('2', (await ask('1')).branch);
    expect(server.requests[1].input.messages).toEqual([{ role: 'user', content: [{ text: '2' }] }]);
  });

  test('Retry goes on after a failure or a limit, and branches after an answer', async () => {
    const { server, ask, run, controller, rows } = await openWith({ tools, limits: { modelCalls: 2 } });
    const retry = async (branch: string) => run(retryOf((await controller.open(branch)).tree, branch));
    server.reply(
      { calls: [add] },
      error(403, 'AccessDeniedException'),
      { calls: [add] },
      { calls: [add] },
      { text: 'A' },
      { text: 'B' },
    );
    const { branch } = await ask('1');
    expect(await retry(branch)).toMatchObject({ branch, status: 'limit' });
    expect(await retry(branch)).toMatchObject({ branch, answer: 'A' });
    const again = await retry(branch);
    expect([again.answer, again.messages.length, await rows(again.branch, 'notes')]).toEqual(['B', 2, []]);
    expect(await rows(branch, 'notes')).toHaveLength(3);
  });
});
