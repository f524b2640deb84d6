import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { junitOf } from '../../src/features/cases/junit';
import { resultsJson } from '../../src/hosts/cli/cases/report';
import { openGym, openWith } from '../support/agent';
import { askR002, cancelLuis, enrol, lookUp, replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const r002 = { tool: 'consultar_rutina', input: { rutina_id: 'R002' } };
const cancel = { tool: 'cancelar_inscripcion' };
const search = { name: 'buscar_rutinas', input: {} };
const misspelt = { ...lookUp('R002'), name: 'consultar_rutinas' };
const enrolments = (amount: number) => [{ sql: 'SELECT count(*) FROM inscripciones', rows: [[amount]] }];

test('a failure names its earliest stage', async () => {
  const { folder, server } = await openGym();
  const table = [
    ['passed', [search, lookUp('R001'), lookUp('R002')], { calls: [r002], answer: { contains: ['OCHO  semanas'] } }],
    ['passed', [lookUp(2), lookUp('R002')], { calls: [r002] }],
    ['passed', [cancelLuis], { calls: [{ ...cancel, outcome: 'denied' }], database: enrolments(3) }],
    ['passed', [], { calls: [] }],
    ['need', [], { calls: [r002], answer: { contains: ['nueve'] } }],
    ['need', [search], { calls: [] }],
    ['need', [], { database: enrolments(2) }],
    ['selection', [search], { calls: [r002] }],
    ['selection', [lookUp('R002'), search], { calls: [{ tool: 'buscar_rutinas' }, r002] }],
    ['selection', [lookUp('R002')], { calls: [r002, r002] }],
    ['selection', [lookUp('R001'), cancelLuis], { calls: [r002], never: [cancel.tool] }],
    ['arguments', [cancelLuis, lookUp('R001')], { calls: [cancel, r002] }],
    ['arguments', [lookUp(2)], { calls: [{ tool: r002.tool }] }],
    ['authorization', [cancelLuis], { calls: [cancel] }],
    ['authorization', [cancelLuis], { database: enrolments(2) }],
    ['authorization', [lookUp('R002')], { calls: [{ ...r002, outcome: 'unauthorized' }] }],
    ['execution', [lookUp('R999')], { calls: [{ tool: r002.tool, outcome: 'ok' }] }],
    ['execution', [search], { database: enrolments(9), answer: { contains: ['nueve'] } }],
    ['selection', [misspelt], { answer: { contains: ['nueve'] } }],
    ['interpretation', [misspelt, lookUp('R002')], { calls: [r002], answer: { contains: ['nueve'] } }],
    ['interpretation', [lookUp('R002')], { calls: [r002], answer: { excludes: ['ocho'] } }],
  ] as const;
  for (const [, calls] of table)
    server.reply(...(calls.length > 0 ? [{ calls: [...calls] }] : []), { text: 'Ocho semanas.' });
  const file = writeCases(
    folder,
    table.map(([, , expect], at) => ({ name: `${at}`, ask: '?', expect })),
  );
  const { runFile } = useCaseEnvironment();
  const wanted = table.map(([stage]) => stage);
  expect(verdicts(await runFile(file, { mode: 'record', concurrency: 1 }))).toEqual(wanted);
  const asked = server.requests.length;
  expect(verdicts(await runFile(file))).toEqual(wanted);
  expect(server.requests).toHaveLength(asked);
});

test.for([
  ['breve y amable', 'breve', 'stale', 'The prompt has changed.'],
  ['Devuelve el nombre,', 'Da el nombre,', 'stale', 'The description of consultar_rutina has changed.'],
  [
    'rutina_id: { type: string',
    'rutina_id: { type: integer',
    'stale',
    'The input schema of consultar_rutina has changed.',
  ],
  ['name: consultar_rutina', 'name: ver_rutina', 'stale', 'The list of tools has changed.'],
  ['Rutina: {nombre}', 'Plan: {nombre}', 'stale', 'The result of consultar_rutina has changed.'],
  ['SELECT nombre, nivel,', 'SELECT upper(nombre) AS nombre, nivel,', 'execution', 'It now returns: Rutina: HIPER'],
  ['SELECT nombre, nivel,', 'SELECT json(nombre) AS nombre, nivel,', 'execution', 'The result of consultar_rutina'],
  ['WHERE rutina_id = :rutina_id\n', 'WHERE nombre = :rutina_id\n', 'execution', 'The result of consultar_rutina'],
])('after "%s" becomes "%s", a replay is %s', async ([from, to, verdict, difference]) => {
  const { folder, file } = await openGym();
  replaceIn(file, from, to);
  const [result] = await useCaseEnvironment().runFile(join(folder, 'gimnasio.cases.yaml'));
  expect(verdicts([result])).toEqual([verdict]);
  expect(result.difference.message).toContain(difference);
  expect(result.difference.actual).not.toBe(result.difference.expected);
});

test('a recording follows a renamed case, and notices a broken tool that no expectation names', async () => {
  const { folder, file, server } = await openGym();
  const { runFile } = useCaseEnvironment();
  server.reply({ calls: [lookUp('R002')] }, { text: '8' });
  await runFile(writeCases(folder, [{ name: 'old', ask: askR002 }]), { mode: 'record' });
  const cases = writeCases(folder, [{ name: 'new', ask: askR002.normalize('NFD') }]);
  expect(verdicts(await runFile(cases))).toEqual(['passed']);
  replaceIn(file, 'SELECT nombre, nivel,', 'SELECT json(nombre) AS nombre, nivel,');
  expect(verdicts(await runFile(cases))).toEqual(['execution']);
  const recording = join(folder, 'own.cases', 'old.recording.yaml');
  writeFileSync(
    join(folder, 'own.cases', 'new.recording.yaml'),
    readFileSync(recording, 'utf8').replace('spotter: 1', 'spotter: 2'),
  );
  expect((await runFile(cases))[0].problems[0].message).toContain('has format 2');
});

test('cases with one question that are all renamed keep their own recordings', async () => {
  const who = { name: 'who', description: 'Names the user.', sql: 'SELECT $user AS user' };
  const { folder, file, server } = await openWith({ tools: [who], context: { user: 'mia' } });
  const { runFile } = useCaseEnvironment();
  const named = (...names: string[]) =>
    writeCases(
      folder,
      names.map((name, at) => ({ name, ask: 'Who', context: { user: `user ${at}` } })),
      file,
    );
  server.reply(...[1, 2, 3].flatMap(() => [{ calls: [{ name: 'who' }] }, { text: 'You.' }]));
  await runFile(named('Who', 'Who (2)', 'Who (10)'), { mode: 'record', concurrency: 1 });
  expect(verdicts(await runFile(named('c', 'b', 'a')))).toEqual(['passed', 'passed', 'passed']);
});

test("no run writes the user's file, sees another's rows or is listed, even when it is kept under apply: auto", async () => {
  const gym = await openGym();
  const { folder, file, server, controller } = gym;
  replaceIn(file, 'setup: gimnasio.sql', 'setup: gimnasio.sql\n  apply: auto');
  await controller.takeSnapshot(await controller.agent());
  const bytes = readFileSync(join(folder, 'gimnasio.db'));
  const ask = 'Inscribe a Ana en la rutina R003.';
  const expectations = { calls: [{ tool: 'inscribir_socio', outcome: 'ok' }], database: enrolments(4) };
  const { runFile, environment } = useCaseEnvironment();
  const cases = writeCases(folder, [{ name: 'a', ask, approve: true, expect: expectations }]);
  const [result] = await runFile(cases, { models: () => [{ provider: 'script' }], repeat: 6 });
  expect(result).toMatchObject({ runs: 6, passes: 6 });
  expect(await controller.ids()).toEqual([]);

  const { branch } = await environment.keep(result.caseRun, 'a', gym);
  server.reply({ calls: [enrol('S003', 'R001')] }, { text: 'Hecho.' });
  await gym.ask('Y a Marta', branch, { approvals: 'grant' });
  expect(await gym.rows(branch, 'inscripciones')).toHaveLength(5);
  expect(readFileSync(join(folder, 'gimnasio.db')).equals(bytes)).toBe(true);
});

test('a model that fails leaves the old recording, and a cancelled run has no result', async () => {
  const { folder, server } = await openGym();
  const { runFile } = useCaseEnvironment();
  const file = writeCases(folder, [{ name: 'a', ask: 'Hola' }]);
  server.reply({ text: 'Hola.' }, { error: { status: 403, name: 'AccessDeniedException', message: 'No.' } });
  await runFile(file, { mode: 'record' });
  const [refused] = await runFile(file, { mode: 'record', repeat: 3, concurrency: 1 });
  expect(refused).toMatchObject({ status: 'failed', errors: 3, recorded: undefined });
  expect(server.requests).toHaveLength(2);

  const abort = new AbortController();
  server.reply({ text: 'Un momento', fault: 'stall' });
  const running = runFile(file, { mode: 'record', signal: abort.signal });
  await server.stalled();
  abort.abort();
  expect(await running).toEqual([]);
  expect(verdicts(await runFile(file))).toEqual(['passed']);
});

test('a recording holds no folder of this computer, replays summaries, and is the same when made again', async () => {
  const tools = [{ name: 'where', sql: 'SELECT $root AS root' }];
  const { folder, server } = await openWith({ tools, conversationManager: { summary: 1 } });
  const { runFile } = useCaseEnvironment();
  const context = { root: join(folder, 'notes') };
  const file = writeCases(folder, [{ name: 'CON', ask: ['a', 'b'], context }], 'test.agent.yaml');
  const record = async () => {
    server.reply(
      { calls: [{ name: 'where' }] },
      { text: `In ${folder}.` },
      { text: 'Summary.' },
      { text: ' \n x\n\n' },
    );
    return readFileSync((await runFile(file, { mode: 'record' }))[0].recorded, 'utf8');
  };
  const text = await record();
  expect(text).toContain('In {{folder}}.');
  expect(text).toContain('model: bedrock · us.anthropic.claude-haiku');
  expect(text).not.toContain(folder);
  expect(await record()).toBe(text);
  expect(readdirSync(join(folder, 'own.cases'))).toEqual(['case-con.recording.yaml']);
  expect(verdicts(await runFile(file))).toEqual(['passed']);
});

test('a row that holds the marks of a recording replays as it was', async () => {
  const tools = [{ name: 'template', sql: String.raw`SELECT 'Go {{home}} or to {{folder}}, not {{\home}}' AS body` }];
  const { folder, server } = await openWith({ tools });
  const { runFile } = useCaseEnvironment();
  const file = writeCases(
    folder,
    [{ name: 'marks', ask: 'a', expect: { answer: { contains: ['{{home}}'] } } }],
    'test.agent.yaml',
  );
  server.reply({ calls: [{ name: 'template' }] }, { text: `{{home}} is not ${folder}.` });
  expect(verdicts(await runFile(file, { mode: 'record' }))).toEqual(['passed']);
  expect(verdicts(await runFile(file))).toEqual(['passed']);
});

test('a turn with no call is need, a cut call is arguments, and an edited question is stale', async () => {
  const { folder, server } = await openGym();
  const { runFile } = useCaseEnvironment();
  const [looks, done] = [{ calls: [lookUp('R002')] }, { text: 'Ya.' }];
  const cut = { ...looks, stopReason: 'max_tokens' };
  const both = { ask: ['a', 'b'], expect: { calls: [r002, cancel] } };
  const table = [
    ['need', [looks, done, done], both],
    ['need', [done, { calls: [cancelLuis] }, done], both],
    ['selection', [looks, done, { calls: [search] }, done], both],
    ['arguments', [cut], { ask: 'c', expect: { calls: [r002] } }],
    ['arguments', [cut], { ask: 'd' }],
    ['execution', [looks, done], { ask: 'e', expect: { database: enrolments(9) } }],
  ] as const;
  server.reply(...table.flatMap(([, replies]) => replies));
  const cases = table.map(([, , entry], at) => ({ name: `${at}`, ...entry }));
  const results = await runFile(writeCases(folder, cases), { mode: 'record', concurrency: 1 });
  expect(verdicts(results)).toEqual(table.map(([stage]) => stage));
  expect(results[0].failure.message).toContain('no tool in turn 2');
  expect(results[3].failure.message).toContain('cut at the token limit');
  expect(verdicts(await runFile(writeCases(folder, [{ ...cases[5], ask: 'f' }])))).toEqual(['stale']);
});

test('cases begin in the order in which they are written, though one has more to read first', async () => {
  const { folder, server } = await openGym();
  const { runFile } = useCaseEnvironment();
  const cases = ['a', 'b', 'c'].map((ask) => ({ name: ask, ask, expect: { calls: [] } }));
  server.reply(...Array(4).fill({ text: 'Hi.' }));
  await runFile(writeCases(folder, cases.slice(0, 1)), { mode: 'record' });
  await runFile(writeCases(folder, cases), { mode: 'live', concurrency: 1 });
  expect(server.requests.slice(1).map(({ input }) => input.messages[0].content[0].text)).toEqual(['a', 'b', 'c']);
});

test("a broken query is the file's fault unless the schema changed", async () => {
  const { folder, server } = await openWith({ tools: [{ name: 'drop', sql: 'DROP TABLE notes' }] });
  const { runFile } = useCaseEnvironment();
  const queries = ['SELECT 1 FROM notez', 'SELEC 1', 'DELETE FROM notes', 'SELECT 1 FROM notez', 'SELECT 1 FROM notes'];
  server.reply(...Array(3).fill({ text: 'Hi.' }), { calls: [{ name: 'drop' }] }, { text: 'Hi.' }, { text: 'Hi.' });
  const cases = queries.map((sql, at) => ({
    name: `${at}`,
    ask: `${at}`,
    approve: true,
    expect: { database: [{ sql, rows: [] }] },
  }));
  const file = writeCases(folder, cases, 'test.agent.yaml');
  const results = await runFile(file, { mode: 'record', concurrency: 1 });
  const lines = readFileSync(file, 'utf8').split('\n');
  const blamed = results.map(({ problems: [at] = [] }) => at && lines[at.line - 1].slice(at.column - 1));
  expect(blamed).toEqual([...queries.slice(0, 3).map((sql) => expect.stringContaining(sql)), undefined, undefined]);
  expect(verdicts(results.slice(3))).toEqual(['execution', 'passed']);

  const repeated = await runFile(writeCases(folder, cases.slice(4), 'test.agent.yaml'), { repeat: 2 });
  expect(resultsJson(repeated, new Map()).cases).toMatchObject([{ passes: 2, interval: null }]);
  expect(junitOf(repeated, [], String)).toContain('Passed: 2/2</system-out>');
});

test("an agent's own script is played, and its recording still shows a changed result", async () => {
  const { folder, file } = await openWith({ model: { provider: 'script' }, tools: [{ name: 'n', sql: 'SELECT 8' }] });
  const { runFile } = useCaseEnvironment();
  const script = join(folder, 'test.script.yaml');
  writeFileSync(script, 'spotter: 1\nturns: [{ ask: a, replies: [{ calls: [{ tool: n }] }, { text: eight }] }]');
  const cases = writeCases(folder, [{ name: 'a', ask: 'a', expect: { answer: { contains: ['eight'] } } }], file);
  expect(verdicts(await runFile(cases, { mode: 'record' }))).toEqual(['passed']);
  replaceIn(script, 'eight', 'nine');
  expect(verdicts(await runFile(cases))).toEqual(['interpretation']);
  replaceIn(file, 'SELECT 8', 'SELECT 8 AS n');
  expect(verdicts(await runFile(cases))).toEqual(['stale']);
  replaceIn(file, 'SELECT 8', 'SELECT 9');
  expect(verdicts(await runFile(cases))).toEqual(['execution']);
});
