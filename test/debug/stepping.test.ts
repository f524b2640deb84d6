import { expect, test } from 'vitest';
import { loadNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { openGym, openWith, resultTexts } from '../support/agent';
import { askCancel, askR002, cancelLuis, enrol, lookUp, replaceIn, textR002, textR003 } from '../support/gym';
import { debug } from './support';

const anasRoutines = "SELECT group_concat(rutina_id) FROM inscripciones WHERE socio_id = 'S001'";

test('stepping over a write shows its row, and stepping back takes it away, with no model call', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [enrol('S001', 'R003')] }, { text: 'Hecho.' });
  const call = 'inscribir_socio("S001", "R003")';

  expect(await session.launch({ question: 'Inscribe a Ana', stopOnEntry: true })).toMatchObject({
    name: 'Model call 1',
    line: 'model:',
  });
  expect(await session.move('next')).toMatchObject({
    name: call,
    line: '- name: inscribir_socio',
    why: 'held before it runs',
  });
  expect((await session.frames()).map(({ name }) => name)).toEqual([call, 'Turn 1: Inscribe a Ana']);
  const before = await session.evaluate(anasRoutines);
  expect(await session.move('next')).toMatchObject({ reason: 'approval', line: 'sql: |' });
  expect(await session.values('Result')).toMatchObject({ text: 'undefined', preview: '1 row added' });
  expect(await session.evaluate(anasRoutines)).toBe(before);

  await expect(session.send('continue')).rejects.toThrow('needs your decision');
  expect(session.debuggee.approvalsShown).toHaveLength(1);
  expect(await session.answer({ action: 'approve' })).toMatchObject({ why: 'held after it ran' });
  const after = await session.evaluate(anasRoutines);
  expect([before, after].map((text) => text.includes('R003'))).toEqual([false, true]);
  expect(await session.move('continue')).toMatchObject({ reason: 'end', why: 'Answered', line: 'model:' });

  const walk = async (command: string) => [(await session.move(command)).name, await session.evaluate(anasRoutines)];
  expect(await walk('stepBack')).toEqual([call, after]);
  expect(await walk('stepBack')).toEqual(['Model reply 1: tool_use', before]);
  expect(Object.keys(await session.values('Messages'))).toHaveLength(2);
  expect(await walk('stepBack')).toEqual(['Turn 1: Inscribe a Ana', before]);
  expect(await walk('stepBack')).toEqual(['Turn 1: Inscribe a Ana', before]);
  expect(await walk('continue')).toEqual(['Model reply 2: end_turn', after]);
  expect(await walk('next')).toEqual(['Model reply 2: end_turn', after]);
  expect(gym.server.requests).toHaveLength(2);
  await Promise.all([session.client.waitForEvent('terminated'), session.send('continue')]);
  expect(session.output.slice(0, 3)).toEqual([
    'user: Inscribe a Ana',
    expect.stringContaining('inscribir_socio(socio_id: "S001", rutina_id: "R003") → ok, 1 row added: El socio S001'),
    'assistant: Hecho.',
  ]);
});

test('the debugger follows the selection and the questions of other views', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002')] }, { text: '8 semanas.' }, { calls: [lookUp('R003')] });
  const { branch, steps } = await gym.ask(askR002);
  const session = await debug(gym);
  expect(await session.launch({ branch, step: `${steps[0].id}.0` })).toMatchObject({ why: 'Step 3 of 4' });
  expect(await session.values('Result')).toMatchObject({
    text: JSON.stringify(textR002),
    outcome: '"ok"',
    rows: '1 row',
  });
  expect(await session.values('Usage', 'branch')).toMatchObject({ modelCalls: '1' });
  expect(await session.stopAfter(async () => session.debuggee.select({ branch }))).toMatchObject({
    reason: 'end',
    line: 'model:',
  });
  expect(await session.values('Usage', 'branch')).toMatchObject({ modelCalls: '2' });

  session.debuggee.toolBreakpoints.add('consultar_rutina');
  const asked = await session.stopAfter(() => session.debuggee.start({ kind: 'ask', branch, text: '¿Y R003?' }));
  expect(asked).toMatchObject({ reason: 'breakpoint', name: 'consultar_rutina("R003")' });
  expect((await session.frames())[1].name).toBe('Turn 2: ¿Y R003?');
});

test('Set Value edits arguments and results at a stop, checked as the model’s are', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [lookUp('R002'), { name: 'buscar_rutinas', input: {} }] }, { text: 'Vale.' });
  await session.breakAt({ at: 'name: consultar_rutina' }, { at: 'name: buscar_rutinas' });
  await session.launch({ question: askR002 });
  await expect(session.set(['Arguments', 'rutina_id'], '3')).rejects.toThrow(
    /must be a string, but it is the number 3. Put it in double quotes: "3".$/,
  );
  await expect(session.set(['Messages', '0'], '3')).rejects.toThrow("Only a call's arguments");
  await session.stopAfter(() => session.set(['Arguments', 'rutina_id'], 'R003'));
  expect(await session.values('Arguments')).toEqual({ rutina_id: '"R003"' });

  await session.move('continue');
  expect(await session.values('Arguments')).toEqual({ nivel: 'undefined' });
  await session.stopAfter(() => session.set(['Arguments', 'nivel'], "'avanzado'"));
  await session.move('next');
  expect((await session.values('Result')).rows).toBe('1 row');
  await session.stopAfter(() => session.set(['Result', 'text'], '"Ninguna.\\nDe verdad."'));
  await session.move('continue');
  expect(resultTexts(await gym.report(session.branch())).map((text) => text.split('\n').slice(1))).toEqual([
    [textR003],
    ['Ninguna.', 'De verdad.'],
  ]);
});

test('Set Value reaches into nested arguments, and mends broken JSON', async () => {
  const input = { type: 'object', properties: { filter: { type: 'object' } } };
  const agent = await openWith({ tools: [{ name: 'find', input, sql: 'SELECT :filter AS filter' }] });
  const session = await debug(agent);
  await session.launch({ question: 'Find', stopOnEntry: true });
  await session.answer({ action: 'playModel', calls: [{ name: 'find', json: '{"filter":' }] });
  await session.stopAfter(() => session.set(['Arguments', '(JSON)'], '{"filter":{"tags":["a","b","c"]}}'));
  await session.stopAfter(() => session.set(['Arguments', 'filter', 'tags', '1'], '7'));
  await session.stopAfter(() => session.set(['Arguments', 'filter', 'tags', '0'], 'undefined'));
  expect(await session.values('Arguments')).toEqual({ filter: '{"tags":[7,"c"]}' });
  expect(await session.move('stepBack')).toMatchObject({ name: 'Reply 1, written by you' });
});

test('setting a value of a step that was taken makes a new branch, and leaves the old one whole', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002'), enrol('S001', 'R003')] }, { text: 'Hecho.' });
  const first = await gym.ask(askR002, undefined, { approvals: 'grant' });
  const session = await debug(gym);
  const back = (call: number) =>
    session.stopAfter(async () =>
      session.debuggee.select({ branch: first.branch, key: `${first.steps[0].id}.${call}` }),
    );
  await session.launch({ branch: first.branch });

  await back(1);
  await expect(session.set(['Result', 'text'], 'x')).rejects.toThrow('This call changed rows');
  expect(await session.stopAfter(() => session.set(['Arguments', 'rutina_id'], 'R002'))).toMatchObject({
    why: 'held before it runs',
  });
  expect(await session.evaluate(anasRoutines)).not.toContain('R003');
  await back(0);
  await session.stopAfter(() => session.set(['Result', 'text'], 'Cerrado.'));
  expect((await session.values('Result')).text).toBe('"Cerrado."');
  expect((await gym.controller.open(first.branch)).tree.branches).toHaveLength(3);
  expect(await gym.report(first.branch)).toEqual(first);
});

test('an invalid call can be mended after it failed, and Restart takes the turn again with the edited file', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [lookUp(2)] }, { text: '8.' }, { calls: [lookUp('R002')] }, { text: '56.' });
  await session.breakOn({ invalid: undefined });
  expect(await session.launch({ question: askR002 })).toMatchObject({ reason: 'exception', line: 'input:' });
  await session.stopAfter(() => session.set(['Arguments', 'rutina_id'], 'R002'));
  await session.move('continue');
  expect(resultTexts(await gym.report(session.branch()))).toEqual([expect.stringContaining(textR002)]);

  replaceIn(gym.file, 'nivel, duracion_semanas FROM', 'nivel, duracion_semanas * 7 AS duracion_semanas FROM');
  await session.move('restart');
  expect(resultTexts(await gym.report(session.branch()))).toEqual([expect.stringContaining('56 semanas')]);
  await session.move('stepBack');
  expect(await session.move('restartFrame', { frameId: 1 })).toMatchObject({ why: 'held before it runs' });
  expect(await session.move('restartFrame', { frameId: 2 })).toMatchObject({ name: 'Model call 1' });
});

test('a stop outlives a session that disconnects, and Stop ends the turn', async () => {
  const gym = await openGym();
  const first = await debug(gym);
  await first.launch({ question: askR002, stopOnEntry: true });
  await first.send('disconnect');
  const second = await debug(gym);
  expect(await second.launch({ branch: first.branch() })).toMatchObject({ name: 'Model call 1' });
  await Promise.all([second.client.waitForEvent('terminated'), second.send('terminate')]);
  expect(await gym.report(first.branch())).toMatchObject({ status: 'cancelled', held: null });
});

test('a broken agent file or an unknown branch refuses the launch', async () => {
  const gym = await openGym();
  await expect((await debug(gym)).launch({ branch: 'nope' })).rejects.toThrow('no branch "nope"');
  replaceIn(gym.file, 'FROM rutinas WHERE rutina_id', 'FROM rutina WHERE rutina_id');
  await expect((await debug(gym)).launch({ question: askR002 })).rejects.toThrow('no such table: rutina');
});

test('the Debug Console reads tables, arguments and context, and never writes', async () => {
  const tools = [
    {
      name: 'note',
      input: { type: 'object', properties: { order: { type: 'integer', default: 5 } } },
      sql: 'SELECT :order',
    },
  ];
  const setup =
    'CREATE TABLE "my notes" (id, body); INSERT INTO "my notes" VALUES (9007199254740993, char(27) || \'[31m\'), (2, NULL);';
  const agent = await openWith({ tools, context: { user: 'ana' } }, setup);
  const session = await debug(agent);
  agent.server.reply({ calls: [{ name: 'note', input: {} }] });
  await session.breakAt({ at: 'name: note' });
  await session.launch({ question: 'Note', context: { user: 'eva' } });
  expect((await session.evaluate('my notes')).split('\n')).toEqual([
    'id                body',
    '----------------  ----------',
    '9007199254740993  \\u001b[31m',
    '2                 NULL',
    '(2 rows)',
  ]);
  expect(await session.evaluate('order * 2')).toBe('10');
  expect(await session.evaluate('SELECT :order || $user;')).toBe('"5eva"');
  expect(await session.evaluate('SELECT * FROM "my notes"', 'watch')).toBe('2 rows');
  await expect(session.evaluate('DELETE FROM "my notes"')).rejects.toThrow('only reading is allowed');
  await expect(session.evaluate('SELECT * FROM notes')).rejects.toThrow('The tables are: my notes.');
  expect(await session.values('Database')).toEqual({ 'my notes': '2 rows' });
  expect(await session.values('Database', 'my notes', '1')).toEqual({ id: '2', body: 'NULL' });
  expect(
    (await session.send('completions', { text: '', column: 1 })).targets.map(({ label, text = label }) => text),
  ).toEqual(['agent.messages', '"my notes"', 'id', 'body', 'order']);
});

test('agent.messages, and a path into it, gives the messages as of the step', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' });
  await session.launch({ question: askR002 });
  const { result, variablesReference } = await session.send('evaluate', { expression: 'agent.messages' });
  expect(result).toBe('4 messages');
  expect((await session.send('variables', { variablesReference })).variables.map(({ value }) => value)).toEqual([
    `user: ${askR002}`,
    'assistant: toolUse consultar_rutina',
    `user: toolResult ${textR002}`,
    'assistant: Ocho.',
  ]);
  for (const [expression, value] of [
    ['agent.messages[0]', JSON.stringify({ role: 'user', content: [{ text: askR002 }] })],
    ['agent.messages[-1].content[0].text', '"Ocho."'],
    [`agent.messages[1]["content"][0]['toolUse'].input`, '{"rutina_id":"R002"}'],
    ['len(agent.messages)', '4'],
  ])
    expect(await session.evaluate(expression)).toBe(value);
  await expect(session.evaluate('agent.messages[0].constructor')).rejects.toThrow('has: role, content.');
  await expect(session.evaluate('agent.messages.map(m => m.role)')).rejects.toThrow('only by a path');
  await session.move('reverseContinue');
  await expect(session.evaluate('agent.messages[1]')).rejects.toThrow('The length of agent.messages is 1.');
});

test('two wrong arguments are mended one at a time, and the call that ran is not taken further', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [{ name: 'inscribir_socio', input: { socio_id: 1, rutina_id: 3 } }] });
  await session.breakOn({ invalid: undefined });
  await session.launch({ question: 'Hola' });
  const first = session.branch();
  await session.stopAfter(() => session.set(['Arguments', 'socio_id'], 'S001'));
  await session.stopAfter(() => session.set(['Arguments', 'rutina_id'], 'R003'));
  expect(await session.move('continue')).toMatchObject({ reason: 'approval' });
  expect(await gym.report(first)).toMatchObject({ status: 'cancelled', held: null });
});

test.skipIf(!loadNodeSqlite())(
  'with apply: auto, a write that is corrected never reaches the file (needs node:sqlite)',
  async () => {
    const gym = await openGym();
    replaceIn(gym.file, '  setup: gimnasio.sql', '  setup: gimnasio.sql\n  apply: auto');
    const session = await debug(gym);
    gym.server.reply({ calls: [enrol('S001', 'R003')] });
    await session.breakOn({ write: '' });
    await session.launch({ question: 'Hola', approve: true });
    await session.stopAfter(() => session.set(['Arguments', 'rutina_id'], 'R002'));
    expect((await gym.controller.open(session.branch())).tree.applies).toEqual([]);
    expect(session.output.at(-1)).toContain('not applied automatically');
  },
);

test('Stop ends the turn that is debugged, whatever is selected, and approve ends with the session', async () => {
  const gym = await openGym();
  gym.server.reply(
    { calls: [cancelLuis] },
    ...Array(2).fill({ text: 'Un momento', calls: [cancelLuis], fault: 'stall' }),
  );
  const other = await gym.ask(askCancel);
  const stalled = async () => {
    const session = await debug(gym);
    await Promise.all([
      session.send('launch', { question: askCancel, approve: true }),
      session.send('configurationDone'),
    ]);
    await gym.server.stalled();
    return { session, branch: session.branch() };
  };
  const stopped = await stalled();
  await stopped.session.stopAfter(async () => stopped.session.debuggee.select({ branch: other.branch }));
  await stopped.session.send('terminate');
  expect(await gym.report(other.branch)).toMatchObject({ held: 'approval' });
  expect(await gym.report(stopped.branch)).toMatchObject({ status: 'cancelled', steps: [] });

  await gym.server.requests.at(-1).closed;
  const left = await stalled();
  await left.session.send('disconnect');
  gym.server.release();
  await expect.poll(async () => (await gym.report(left.branch)).held, { timeout: 30_000 }).toBe('call');
});

test('Stop during the launch asks nothing, and leaves no option behind', async () => {
  const gym = await openGym();
  const { send, debuggee } = await debug(gym);
  await Promise.all([
    send('launch', { question: askCancel, approve: true }),
    send('configurationDone'),
    send('terminate'),
  ]);
  expect([debuggee.options, gym.server.requests]).toEqual([{}, []]);
});

test('a step that is asked for while the loop runs is dropped, without an error', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ text: 'Un momento. '.repeat(5), calls: [lookUp('R002')], gapMs: 50 });
  await session.launch({ question: askR002, stopOnEntry: true });
  const stopped = session.move('next');
  await Promise.all(['next', 'next', 'stepBack'].map((command) => session.send(command)));
  expect(await stopped).toMatchObject({ why: 'held before it runs' });
});
