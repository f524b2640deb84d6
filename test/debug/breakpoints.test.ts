import { expect, test } from 'vitest';
import { openGym, openWith } from '../support/agent';
import { cancelLuis, enrol, lookUp, replaceIn } from '../support/gym';
import { debug } from './support';

/** Every stop of a session that is continued until its turn ends. */
async function stopsOf(session, launch = {}) {
  const stops = [await session.launch({ question: 'Hola', approve: true, ...launch })];
  while (stops.at(-1).reason !== 'end') stops.push(await session.move('continue'));
  return stops.slice(0, -1);
}

test('a line stands for its tool or for the model call, and other lines say why they do not', async () => {
  const session = await debug(await openGym());
  const placed = await session.breakAt(
    { at: 'FROM rutinas WHERE rutina_id' },
    { at: 'Un error en texto claro' },
    { at: 'Las dos herramientas siguientes' },
    { at: 'Sus rutinas son' },
    { at: 'temperature' },
    { at: 'Eres el asistente' },
  );
  expect(placed.map(({ line, message }) => line ?? message)).toEqual([
    ...['consultar_rutina', 'consultar_rutina', 'inscribir_socio', 'cancelar_inscripcion'].map((name) =>
      session.lineOf(`name: ${name}`),
    ),
    session.lineOf('provider: bedrock') - 1,
    'The loop does not stop here. Set the breakpoint on a tool, or on the model.',
  ]);
  const elsewhere = await session.send('setBreakpoints', {
    source: { path: 'other.yaml' },
    breakpoints: [{ line: 1 }],
  });
  expect(elsewhere.breakpoints).toMatchObject([{ verified: false }]);
});

test('conditions are read as people write them, and hit counts count the calls that meet them', async () => {
  const gym = await openGym();
  const ids = ['R001', 'R002', 'R003', 'R002', "it's"];
  gym.server.reply({ calls: ids.map(lookUp) }, { text: 'Ya.' });
  const { branch, questions } = await gym.ask('Hola');
  const session = await debug(gym);
  await session.launch({ branch });
  const cases = [
    [{ condition: 'rutina_id == "R002"' }, [1, 3]],
    [{ condition: ":rutina_id = 'R003';" }, [2]],
    [{ condition: 'args.rutina_id === "R001" || input.rutina_id == "it\'s"' }, [0, 4]],
    [{ condition: '!(rutina_id != "R003") && length(rutina_id) >= 4' }, [2]],
    [{ condition: 'rutina_id NOT IN (SELECT r.rutina_id FROM rutinas r)' }, [4]],
    [{ condition: '!EXISTS (SELECT 1 FROM rutinas WHERE rutina_id == args.rutina_id)' }, [4]],
    [{ condition: "EXISTS (SELECT 1 WHERE 'xR003' LIKE '%' || :rutina_id)" }, [2]],
    [{ condition: 'rutina_id' }, [0, 1, 2, 3, 4]],
    [{ condition: '!args.rutina_id' }, []],
    [{ condition: 'rutina_id && "R002" BETWEEN rutina_id AND rutina_id' }, [1, 3]],
    [{ hitCondition: '2' }, [1]],
    [{ hitCondition: '>= 4' }, [3, 4]],
    [{ hitCondition: '%2' }, [1, 3]],
    [{ condition: 'rutina_id LIKE "%2"', hitCondition: '2' }, [3]],
  ];
  for (const [conditions, expected] of cases) {
    await session.breakAt({ at: 'name: consultar_rutina', ...conditions });
    await session.stopAfter(async () => session.debuggee.select({ branch, key: questions[0].id }));
    const hits = [];
    while ((await session.move('continue')).reason !== 'end')
      hits.push(Number(session.debuggee.selected.key.split('.')[1]));
    expect({ conditions, hits }).toEqual({ conditions, hits: expected });
  }
});

test('the running loop stops where a walk does, and Reverse Continue finds the hit before', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply(
    { calls: ['R002', 'R001'].map(lookUp) },
    { calls: ['R002', 'R003', 'R002'].map(lookUp) },
    { text: 'Ya.' },
  );
  const [tool, model] = await session.breakAt(
    { at: 'name: consultar_rutina', condition: 'rutina_id == "R002"', hitCondition: '2' },
    { at: 'temperature', hitCondition: '3' },
  );
  expect(await stopsOf(session)).toMatchObject([
    { reason: 'breakpoint', ids: [tool.id], name: 'consultar_rutina("R002")' },
    { reason: 'breakpoint', ids: [model.id], name: 'Model call 3' },
  ]);
  expect(await session.move('reverseContinue')).toMatchObject({ ids: [tool.id] });
  expect(Object.keys(await session.values('Messages'))).toHaveLength(5);
  expect(await session.move('reverseContinue')).toMatchObject({ name: 'Turn 1: Hola' });
});

test('a breakpoint that cannot work says why when it is set, and one that fails later holds', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  const at = 'name: consultar_rutina';
  const refused = [
    ...(await session.breakAt(
      { at, condition: 'rutina == "R002"' },
      { at, condition: 'rutina_id ==' },
      { at, hitCondition: 'twice' },
      { at, condition: '$typo == 1' },
      { at, condition: ':rutina == 1' },
    )),
    ...(await session.breakOn({ write: 'socio', rows: 'many', query: 'DELETE FROM socios' })),
    ...(await session.breakOn({ query: '' })),
    ...(await session.send('setFunctionBreakpoints', { breakpoints: [{ name: 'consultar_rutinas' }] })).breakpoints,
  ];
  expect(refused.map(({ verified, message }) => verified || message)).toEqual(
    [
      /no such column: rutina.*The arguments are: rutina_id/,
      /it is incomplete/,
      /A hit count is a number/,
      /\$typo is neither/,
      /:rutina is neither/,
      /no table named socio. Did you mean "?socios/,
      /a number of rows/,
      /The query writes/,
      /needs a query/,
      /Did you mean "?consultar_rutina/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ya.' });
  await session.breakAt({ at, condition: 'json(rutina_id)' });
  expect(await stopsOf(session)).toMatchObject([{ why: expect.stringMatching(/condition failed.*malformed JSON/) }]);
});

test('the Debug Console says once why a breakpoint will not hold, and how to quote a text', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ya.' });
  replaceIn(gym.file, 'spotter: 1', 'spotter: 1\ncontext: { nivel: null }');
  const unquoted = { at: 'name: consultar_rutina', condition: 'rutina_id == R002' };
  const ofLaunch = { at: 'name: buscar_rutinas', condition: 'nivel == $nivel' };
  await session.breakAt(unquoted, ofLaunch);
  await session.launch({ question: 'Hola', context: { nivel: 'avanzado' } });
  await session.breakAt(unquoted, ofLaunch, { at: 'temperature', hitCondition: 'twice' });
  const remedy = 'If R002 is a text, put it in quotes: rutina_id == "R002"';
  expect(session.output.filter((line) => line.includes('will not hold'))).toEqual([
    `The breakpoint on line ${session.lineOf(unquoted.at)} will not hold. The condition cannot be read: no such column: R002. ${remedy}`,
    expect.stringContaining('A hit count is a number'),
  ]);
  await session.move('stepBack');
  await expect(session.evaluate(unquoted.condition)).rejects.toThrow(remedy);
});

test('each exception breakpoint holds for its own outcomes only', async () => {
  const tools = [
    { name: 'fine', sql: 'SELECT 1' },
    { name: 'none', sql: 'SELECT * FROM notes' },
    { name: 'broken', sql: "SELECT json('{')" },
    { name: 'guarded', sql: 'SELECT 1', authorize: { sql: 'SELECT 1 WHERE 0' } },
    { name: 'barred', sql: 'SELECT 1', approval: 'deny' },
  ];
  const agent = await openWith({ tools });
  const calls = [...tools.map(({ name }) => name), 'missing'].map((name) => ({ name, input: {} }));
  const expected = {
    invalid: ['missing()'],
    error: ['broken()'],
    empty: ['none()'],
    refused: ['guarded()', 'barred()'],
  };
  for (const [filter, names] of Object.entries(expected)) {
    const session = await debug(agent);
    agent.server.reply({ calls }, { text: 'Done.' });
    await session.breakOn({ [filter]: undefined });
    expect((await stopsOf(session)).map(({ reason, name }) => `${reason} ${name}`)).toEqual(
      names.map((name) => `exception ${name}`),
    );
  }
});

test('a reply cut by max tokens is an exception when its box is ticked, and an ending when it is not', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply(...Array(2).fill({ text: 'La rutina', stopReason: 'max_tokens' }));
  expect(await session.launch({ question: 'Hola' })).toMatchObject({ reason: 'end', why: 'Cut off' });
  await session.breakOn({ maxTokens: undefined });
  expect(await session.move('restart')).toMatchObject({
    reason: 'exception',
    line: expect.stringMatching(/^maxTokens/),
  });
  expect(await session.send('exceptionInfo')).toMatchObject({
    exceptionId: 'max_tokens',
    description: expect.stringContaining('model.maxTokens'),
  });
});

test.for([
  [{ write: 'Asistencias' }, ['cancelar_inscripcion']],
  [{ write: '' }, ['inscribir_socio', 'cancelar_inscripcion']],
  [{ rows: '1' }, ['cancelar_inscripcion']],
  [{ rows: '100' }, []],
  [
    { query: "SELECT 1 FROM inscripciones WHERE socio_id = 'S001' AND rutina_id = 'R003'" },
    ['inscribir_socio', 'cancelar_inscripcion'],
  ],
  [
    { query: "SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM inscripciones WHERE socio_id = 'S002' AND rutina_id = 'R002')" },
    ['cancelar_inscripcion'],
  ],
])('the data breakpoint %j holds after %j, cascades included', async ([options, names]) => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [enrol('S001', 'R003'), lookUp('R001'), cancelLuis] }, { text: 'Ya.' });
  await session.breakOn(options);
  expect((await stopsOf(session)).map(({ reason, name }) => `${reason} ${name.split('(')[0]}`)).toEqual(
    names.map((name) => `data breakpoint ${name}`),
  );
});

test('a table in Variables can be watched, and a tool by its name', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [enrol('S001', 'R003'), cancelLuis, lookUp('R001')] });
  await session.launch({ question: 'Hola', stopOnEntry: true, approve: true });
  const { variablesReference } = await session.childrenAt(['Database']);
  const { dataId } = await session.send('dataBreakpointInfo', { variablesReference, name: 'asistencias' });
  await session.send('setDataBreakpoints', { breakpoints: [{ dataId }] });
  await session.send('setFunctionBreakpoints', { breakpoints: [{ name: 'consultar_rutina' }] });
  expect(await session.move('continue')).toMatchObject({
    why: expect.stringMatching(/^asistencias: \d+ rows? deleted/),
  });
  expect(await session.move('continue')).toMatchObject({ reason: 'function breakpoint' });
});

test('a breakpoint stays with its entry when the tool is renamed, and Run Without Debugging passes it', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ text: 'Hola.' }, { calls: [{ name: 'ver_rutina', input: { rutina_id: 'R001' } }] });
  await session.breakAt({ at: 'name: consultar_rutina' });
  await session.launch({ question: 'Hola' });
  replaceIn(gym.file, 'name: consultar_rutina', 'name: ver_rutina');
  expect(await session.move('restart')).toMatchObject({ reason: 'breakpoint', line: '- name: ver_rutina' });

  const plain = await debug(gym);
  gym.server.reply({ calls: [{ name: 'ver_rutina', input: { rutina_id: 'R001' } }] }, { text: 'Ya.' });
  await plain.breakAt({ at: 'name: ver_rutina' });
  await Promise.all([
    plain.client.waitForEvent('terminated'),
    plain.send('launch', { question: 'Hola', noDebug: true }),
    plain.send('configurationDone'),
  ]);
  expect((await gym.report(plain.branch())).status).toBe('answered');
});

test('a hit count tests each earlier call on the data that it had', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [enrol('S001', 'R002'), enrol('S001', 'R003')] }, { text: 'Ya.' });
  const condition = '!EXISTS (SELECT 1 FROM inscripciones WHERE socio_id = :socio_id AND rutina_id = :rutina_id)';
  await session.breakAt({ at: 'name: inscribir_socio', condition, hitCondition: '2' });
  const second = { reason: 'breakpoint', name: expect.stringContaining('R003') };
  expect(await stopsOf(session)).toMatchObject([second]);
  expect(await session.move('reverseContinue')).toMatchObject(second);
  expect(session.output.at(-1)).toContain('inscribir_socio has run at this step');
});

test('a breakpoint outlives a broken agent file, and says so when an edit ends it', async () => {
  const gym = await openGym();
  const session = await debug(gym);
  gym.server.reply({ calls: [lookUp('R001')] }, { calls: [lookUp('R001')] }, { text: 'Ya.' });
  await session.launch({ question: 'Hola', stopOnEntry: true });
  replaceIn(gym.file, 'spotter: 1', 'spotter: [1');
  expect(await session.breakAt({ at: 'name: consultar_rutina', condition: 'rutina_id' })).toMatchObject([
    { verified: false },
  ]);
  replaceIn(gym.file, 'spotter: [1', 'spotter: 1');
  const changes = [];
  session.client.on('breakpoint', ({ body }) => changes.push(body.breakpoint.verified));
  expect(await session.move('continue')).toMatchObject({ reason: 'breakpoint' });

  for (const from of ['rutina_id: { type', 'required: [rutina_id]', '= :rutina_id', "'{rutina_id}'"])
    replaceIn(gym.file, from, from.replace('rutina_id', 'id'));
  await session.move('continue');
  expect(changes).toEqual([true, false]);
  expect(session.output).toContainEqual(expect.stringMatching(/will not hold.*The arguments are: id/));
});
