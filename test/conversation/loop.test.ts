import { describe, expect, test } from 'vitest';
import { haiku, openGym, openWith, outcomes, results, resultTexts } from '../support/agent';
import { askR002, askR999, lookUp, replaceIn, textR002, textR003, textR999 } from '../support/gym';

describe('the loop', () => {
  test('answers the gym question in four messages', async () => {
    const { server, ask } = await openGym();
    server.reply(
      { calls: [{ ...lookUp('R002'), id: 'tooluse_1a' }], usage: { inputTokens: 700, outputTokens: 40 } },
      { text: 'Dura 8 semanas.', usage: { inputTokens: 800, outputTokens: 9 } },
    );
    const report = await ask(askR002);
    expect(report).toEqual({
      branch: expect.any(String),
      status: 'answered',
      provenance: [
        expect.objectContaining({ calls: [expect.objectContaining({ tool: 'consultar_rutina', fate: 'made' })] }),
      ],
      stopReason: 'end_turn',
      answer: 'Dura 8 semanas.',
      messages: [
        { role: 'user', content: [{ text: askR002 }] },
        { role: 'assistant', content: [{ toolUse: { toolUseId: 'tooluse_1a', ...lookUp('R002') } }] },
        {
          role: 'user',
          content: [{ toolResult: { toolUseId: 'tooluse_1a', status: 'success', content: [{ text: textR002 }] } }],
        },
        { role: 'assistant', content: [{ text: 'Dura 8 semanas.' }] },
      ],
      steps: [
        { id: expect.any(String), kind: 'model' },
        { id: expect.any(String), kind: 'tool', ...lookUp('R002'), outcome: 'ok' },
        { id: expect.any(String), kind: 'model' },
      ],
      usage: { inputTokens: 1500, outputTokens: 49 },
      error: null,
      held: null,
      cachedTokens: 0,
      cost: expect.closeTo((1500 * 1.1 + 49 * 5.5) / 1e6, 9),
      model: `bedrock · ${haiku.id}`,
      questions: [{ id: expect.any(String), text: askR002 }],
    });
    expect(server.requests[0].input).toMatchObject({
      modelId: haiku.id,
      inferenceConfig: { temperature: 0.3, maxTokens: 1024 },
    });
  });

  test('sends the whole history each time, and can show each request exactly as it was sent', async () => {
    const { server, ask, controller, file } = await openGym();
    server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' }, { calls: [lookUp('R999')] }, { text: 'No existe.' });
    const { branch } = await ask(askR002);
    replaceIn(file, 'breve y amable', 'muy formal');
    const report = await ask(askR999, branch);
    expect(server.requests.map(({ input }) => input.messages)).toEqual(
      [1, 3, 5, 7].map((length) => report.messages.slice(0, length)),
    );
    expect(results(report.messages)[1]).toMatchObject({ status: 'success', content: [{ text: textR999 }] });
    const { tree } = await controller.open(branch);
    const shown = report.steps
      .filter(({ kind }) => kind === 'model')
      .map(({ id }) => controller.requestOf(tree, tree.event(id)));
    expect(shown).toEqual(server.requests.map(({ input }) => input));
    expect(tree.path(branch).filter(({ type }) => type === 'setup')).toHaveLength(2);
    expect(server.connections).toBe(1);
  });

  test('runs several calls in order, each on the rows that the last one left', async () => {
    const tools = [
      { name: 'add', sql: "INSERT INTO notes (body) VALUES ('x')", approval: 'never' },
      { name: 'count', sql: 'SELECT count(*) AS n FROM notes', result: '{n}' },
    ];
    const { server, ask } = await openWith({ tools });
    server.reply({ calls: ['count', 'add', 'count', 'add', 'count'].map((name) => ({ name })) }, { text: 'Two.' });
    const report = await ask('Go');
    expect(resultTexts(report)).toEqual(['0', '1 row changed.', '1', '1 row changed.', '2']);
    expect(report.messages).toHaveLength(4);
  });

  test('runs calls that come with end_turn', async () => {
    const { server, ask } = await openGym();
    server.reply({ calls: [lookUp('R003')], stopReason: 'end_turn' }, { text: 'Doce.', stopReason: 'stop_sequence' });
    const report = await ask('R003');
    expect([report.status, report.stopReason, resultTexts(report)]).toEqual(['answered', 'stop_sequence', [textR003]]);
  });

  test('answers every bad call with text, and keeps the next request legal', async () => {
    const { server, ask } = await openGym();
    const calls = [
      { name: 'consultar rutina<|x|>', input: {}, id: 'same' },
      { name: 'consultar_rutina', json: '{"rutina_id": "R0', id: 'same' },
      { name: 'consultar_rutina', json: '["R002"]', id: 'not legal!' },
      { name: 'consultar_rutina', json: 'null', id: '__proto__' },
      { name: 'consultar_rutina', json: `${'['.repeat(5000)}${']'.repeat(5000)}` },
    ];
    server.reply({ calls }, { text: 'Perdón.' });
    const report = await ask('Hola');
    expect(report.status).toBe('answered');
    expect(outcomes(report)).toEqual(['unknown_tool', ...Array(4).fill('invalid_input')]);
    expect(results(report.messages).map(({ status }) => status)).toEqual(Array(5).fill('error'));
    expect(resultTexts(report)).toEqual([
      expect.stringContaining(
        'Did you mean "consultar_rutina"? The available tools are: consultar_rutina, buscar_rutinas',
      ),
      expect.stringMatching(
        /not valid JSON.*They were: \{"rutina_id": "R0\nCall it again with a JSON object of: rutina_id \(string, required\)/,
      ),
      expect.stringContaining('The input must be an object, but it is the list ["R002"].'),
      expect.stringContaining('rutina_id is required, but it is missing.'),
      expect.stringContaining('nest over 64 deep'),
    ]);
  });

  test('replays reasoning to its own model only', async () => {
    const { server, ask } = await openGym();
    server.reply({ reasoning: { text: 'Hmm', signature: 'sig' }, text: 'A' }, { text: 'B' }, { text: 'C' });
    const { branch } = await ask('1');
    await ask('2', branch);
    await ask('3', branch, { model: { provider: 'bedrock', id: 'us.amazon.nova-pro-v1:0' } });
    const reasoning = { reasoningContent: { reasoningText: { text: 'Hmm', signature: 'sig' } } };
    expect(server.requests.slice(1).map(({ input }) => input.messages[1].content)).toEqual([
      [reasoning, { text: 'A' }],
      [{ text: 'A' }],
    ]);
  });
});

describe('toolChoice', () => {
  const tools = [
    { name: 'first', sql: 'SELECT 1 AS one' },
    { name: 'second', sql: 'SELECT 2 AS two' },
    { name: 'off', sql: 'SELECT 3', enabled: false },
  ];
  const llama = { provider: 'bedrock', id: 'us.meta.llama4-maverick-17b-instruct-v1:0' };
  const choices = (server) => server.requests.map(({ input }) => input.toolConfig?.toolChoice ?? { auto: {} });

  test.for([
    ['required', { any: {} }],
    [{ tool: 'first' }, { tool: { name: 'first' } }],
  ])('%j is sent for the first model call of each turn only', async ([toolChoice, sent]) => {
    const { server, ask } = await openWith({ tools, toolChoice });
    server.reply({ calls: [{ name: 'first' }] }, { text: 'A' }, { calls: [{ name: 'first' }] }, { text: 'B' });
    await ask('2', (await ask('1')).branch);
    expect(choices(server)).toEqual([sent, { auto: {} }, sent, { auto: {} }]);
  });

  test('a model that cannot be forced has its answer discarded, and is reminded', async () => {
    const { server, ask } = await openWith({ tools, toolChoice: 'required', model: llama });
    server.reply({ text: 'A guess' }, { calls: [{ name: 'first' }] }, { text: 'Checked' });
    const report = await ask('1');
    expect([report.answer, report.messages.length]).toEqual(['Checked', 4]);
    expect(server.requests.map(({ input }) => input.system)).toEqual([
      undefined,
      [{ text: 'You must call a tool before you answer.' }],
      undefined,
    ]);
  });

  test('another tool never runs in place of the named one', async () => {
    const { server, ask } = await openWith({ tools, toolChoice: { tool: 'first' }, model: llama });
    server.reply(
      { calls: [{ name: 'second' }] },
      { calls: [{ name: 'second' }, { name: 'first' }] },
      { calls: [{ name: 'second' }] },
      { text: 'A' },
    );
    expect(outcomes(await ask('1'))).toEqual(['disabled', 'ok', 'ok']);
  });

  test('a model that never obeys fails the turn', async () => {
    const { server, ask } = await openWith({ tools, toolChoice: 'required', model: llama });
    server.reply({ text: 'No' }, { text: 'No' }, { text: 'No' });
    expect(await ask('1')).toMatchObject({
      status: 'failed',
      answer: null,
      error: { message: expect.stringContaining('toolChoice demands') },
    });
  });

  test('none offers no tool and runs none', async () => {
    const { server, ask } = await openWith({ tools, toolChoice: 'none' });
    server.reply({ calls: [{ name: 'first' }] }, { calls: [{ name: 'first' }] }, { text: 'A' });
    expect(outcomes(await ask('1'))).toEqual(['disabled', 'disabled']);
    expect(server.requests.map(({ input }) => input.toolConfig)).toEqual([undefined, undefined, undefined]);
  });

  test('a disabled tool is neither offered nor run', async () => {
    const { server, ask } = await openWith({ tools });
    server.reply({ calls: [{ name: 'off' }] }, { text: 'A' });
    expect(resultTexts(await ask('1'))).toEqual(['The tool off is disabled. The available tools are: first, second.']);
    expect(server.requests[0].input.toolConfig.tools).toHaveLength(2);
  });
});

test('a question past the limit is refused before anything is stored or sent', async () => {
  const { ask, controller, server } = await openGym();
  await expect(ask('x'.repeat(1_000_001))).rejects.toThrow('longer than 1,000,000 characters');
  expect([await controller.ids(), server.requests]).toEqual([[], []]);
});
