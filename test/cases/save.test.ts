import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { savedCaseMessage } from '../../src/features/cases/save/save';
import { secretWarning } from '../../src/features/cases/save/secrets';
import { importHistory } from '../../src/features/import/import-history';
import { answers, calls, read, result as resultOf, says, use, user } from '../exchange/import/samples';
import { openGym, openWith } from '../support/agent';
import { scratchFolder } from '../support/files';
import { askR002, cancelLuis, enrol, lookUp, replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts } from './support';

test('a saved case carries earlier turns, approvals and rows, and passes elsewhere with no database', async () => {
  const gym = await openGym();
  const { folder, server } = gym;
  for (const name of ['gimnasio.cases.yaml', 'gimnasio.cases']) rmSync(join(folder, name), { recursive: true });
  server.reply({ calls: [lookUp('R002')] }, { text: 'Dura 8 semanas.' });
  server.reply({ calls: [enrol('S001', 'R003'), enrol('S003', 'R001'), cancelLuis] }, { text: 'Hecho.' });
  const { branch } = await gym.ask(askR002);
  await gym.ask('Tres cambios', branch);
  await gym.answer(branch, { action: 'approve' });
  await gym.answer(branch, { action: 'deny', reason: 'Marta no.' });
  await gym.answer(branch, { action: 'approve' });

  const { saveAndTry, runFile } = useCaseEnvironment();
  const whole = await saveAndTry(gym, branch);
  expect(whole.result.status).toBe('passed');
  expect(whole.entry.approve).toEqual([true, { deny: 'Marta no.' }, true]);
  expect(whole.entry.ask.map(({ ask, expect }) => [ask, expect.calls.length, expect.changes])).toEqual([
    [askR002, 1, {}],
    [
      'Tres cambios',
      3,
      {
        inscripciones: {
          inserted: [{ inscripcion_id: 4, socio_id: 'S001', rutina_id: 'R003', fecha: whole.entry.now.slice(0, 10) }],
          deleted: [{ inscripcion_id: 2 }],
        },
        asistencias: { deleted: ['2026-02-03', '2026-02-05'].map((fecha) => ({ inscripcion_id: 2, fecha })) },
      },
    ],
  ]);
  expect(whole.data.tables).toContainEqual({ name: 'asistencias', rows: 4 });
  const first = await saveAndTry(gym, branch, turnsOf((await gym.controller.open(branch)).tree, branch)[0].key);
  expect(first.entry).toMatchObject({ ask: askR002, expect: { answer: { contains: ['8'] } } });
  expect(readdirSync(join(folder, 'gimnasio.cases')).filter((name) => name.endsWith('.sqlite'))).toHaveLength(1);

  const elsewhere = scratchFolder();
  for (const name of ['gimnasio.agent.yaml', 'gimnasio.cases.yaml', 'gimnasio.cases'])
    cpSync(join(folder, name), join(elsewhere, name), { recursive: true });
  expect(verdicts(await runFile(join(elsewhere, 'gimnasio.cases.yaml')))).toEqual(['passed', 'passed']);
  expect(readdirSync(elsewhere)).toHaveLength(3);
});

test('random values are masked and named, and context is carried without secrets', async () => {
  const sql = `INSERT INTO "order" VALUES (hex(randomblob(8)), $user, random(), date('now'), unixepoch(), 2.0) RETURNING *`;
  const agent = await openWith(
    { context: { user: 'ana', token: 'not-for-git' }, tools: [{ name: 'buy', sql }] },
    'CREATE TABLE "order" (id TEXT PRIMARY KEY, "group" TEXT, lot, due, at, price REAL);',
  );
  agent.server.reply({ calls: [{ name: 'buy' }] }, { text: 'Bought.' });
  const { branch } = await agent.ask('Buy', undefined, { approvals: 'grant', context: { user: "o'neil" } });
  const { entry, notes, recording, result } = await useCaseEnvironment().saveAndTry(agent, branch);
  expect(result.status).toBe('passed');
  expect(entry.context).toEqual({ user: "o'neil" });
  const [due, at] = [entry.now.slice(0, 10), Date.parse(entry.now) / 1000];
  expect(entry.expect.changes.order.inserted).toEqual([
    { id: '{{any}}', group: "o'neil", lot: '{{any}}', due, at, price: 2 },
  ]);
  expect(notes.join()).toContain('order.id, order.lot.');
  expect(recording.turns[0].replies[0].calls[0].result).toBe(
    `[{"id":"{{value}}","group":"o'neil","lot":{{value}},"due":"${due}","at":${at},"price":2}]`,
  );
});

test('what a person did in the turn becomes an expectation, and is never recorded as the model', async () => {
  const gym = await openGym();
  const { draftOf, saveAndTry } = useCaseEnvironment();
  gym.server.reply({ calls: [lookUp('R001'), lookUp('R003')] });
  const { branch } = await gym.ask(askR002, undefined, { stepping: true });
  await gym.answer(branch, { action: 'step' });
  await expect(draftOf(gym, branch)).rejects.toThrow('no full answer yet');
  await gym.answer(branch, { action: 'editInput', input: { rutina_id: 'R002' } });
  for (const answer of [
    { action: 'step' },
    { action: 'step' },
    { action: 'setResult', text: 'Mía' },
    { action: 'step' },
  ] as const)
    await gym.answer(branch, answer);
  await gym.answer(branch, { action: 'playModel', text: 'Ocho.' });
  const { entry, uncarried, result } = await saveAndTry(gym, branch);
  expect(uncarried.map((reason) => reason.split('.')[0])).toEqual([
    'You changed the arguments of consultar_rutina',
    'You wrote the result of consultar_rutina',
    "You wrote a reply in the model's place",
  ]);
  expect(entry.expect.calls[0].input).toEqual({ rutina_id: 'R002' });
  expect(result).toMatchObject({ status: 'stale', runs: 0 });
});

test('a file keeps its encoding and line ends, and a broken one is left alone', async () => {
  const gym = await openGym();
  const file = join(gym.folder, 'gimnasio.cases.yaml');
  const old = `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`;
  writeFileSync(file, old, 'utf16le');
  const { branch } = await gym.ask(askR002, undefined, { model: { provider: 'script' } });
  const { saveAndTry } = useCaseEnvironment();
  expect((await saveAndTry(gym, branch)).result).toMatchObject({ status: 'passed', model: 'scripted' });
  const text = readFileSync(file, 'utf16le');
  expect(text.startsWith(`${old}\r\n  - name: ${askR002}\r\n`)).toBe(true);
  expect(text).not.toMatch(/[^\r]\n/);
  writeFileSync(file, 'spotter: 1\ncases: [');
  await expect(saveAndTry(gym, branch)).rejects.toThrow('gimnasio.cases.yaml:2:');
  expect(readFileSync(file, 'utf8')).toBe('spotter: 1\ncases: [');
  const damaged = Buffer.concat([Buffer.from(old), Buffer.from('# año\r\n', 'latin1')]);
  writeFileSync(file, damaged);
  await expect(saveAndTry(gym, branch)).rejects.toThrow('not valid UTF-8');
  expect(readFileSync(file)).toEqual(damaged);
});

test('a tool that acts outside the database is not run to save a case, nor to try it', async () => {
  const agent = await openWith({ tools: [{ module: 'tools.mjs', approval: 'never' }] });
  const sent = join(agent.folder, 'sent.txt');
  writeFileSync(
    join(agent.folder, 'tools.mjs'),
    `import { appendFileSync } from 'node:fs';
    export const send = { name: 'send', description: 'Sends.', run: () => appendFileSync(${JSON.stringify(sent)}, 'x') ?? 'Sent.' };`,
  );
  agent.server.reply({ calls: [{ name: 'send' }] }, { text: 'Done.' });
  const { branch } = await agent.ask('Send it');
  expect(savedCaseMessage((await useCaseEnvironment().saveAndTry(agent, branch)).result)).toMatch(
    /passed.*stood in: send/,
  );
  expect(readFileSync(sent, 'utf8')).toBe('x');
});

test("a new case leaves a renamed one its recording, and a kept run knows that its data is the file's", async () => {
  const agent = await openWith({});
  const { saveAndTry, runFile, environment } = useCaseEnvironment();
  agent.server.reply({ text: 'First.' }, { text: 'Second.' });
  const { file } = await saveAndTry(agent, (await agent.ask('Hi')).branch);
  replaceIn(file, 'name: Hi', 'name: Renamed');
  await saveAndTry(agent, (await agent.ask('Hi')).branch);
  replaceIn(file, 'name: Hi', 'name: Also renamed');
  await saveAndTry(agent, (await importHistory(agent.controller, read([user('Hi'), says('Third.')]))).branch);
  const results = await runFile(file);
  expect(results.map(({ caseRun }) => caseRun?.turns[0].items[0].event.content[0].text)).toEqual([
    'First.',
    'Second.',
    undefined,
  ]);

  const { controller } = agent;
  const { branch } = await environment.keep(results[0].caseRun, 'Renamed', agent);
  const { tree } = await controller.open(branch);
  expect(await controller.hasFileChanged(tree, branch, await controller.agent())).toBe(false);
});

test("a secret is left to the agent file, or else named, and an imported error gets its tool's outcome", async () => {
  const authorize = { sql: "SELECT 1 WHERE $api_token = 'right' AND $user = 'ana' AND $password = 48151623" };
  const agent = await openWith({
    context: { user: 'ana', api_token: 'wrong', password: 48151623 },
    tools: [
      { name: 'guarded', sql: 'SELECT length($api_token)', authorize },
      { name: 'none', sql: 'SELECT id FROM notes' },
    ],
  });
  const { draftOf, runFile, saveAndTry } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'guarded' }] }, { text: 'Yes.' });
  const { branch } = await agent.ask('Go', undefined, { context: { api_token: 'right' } });
  const draft = await draftOf(agent, branch);
  expect(draft.entry.context).toEqual({ user: 'ana', api_token: null });
  expect(secretWarning(draft.entry)).toContain('no value for: api_token.');

  const imported = await importHistory(
    agent.controller,
    read([
      user('Go'),
      calls(use('a', {}, 'guarded'), use('b', {}, 'none'), use('c', {}, 'none')),
      answers(resultOf('a', 'No.', 'error'), resultOf('b', '[]'), resultOf('c', 'Down.', 'error')),
      says('No.'),
    ]),
  );
  const saved = await saveAndTry(agent, imported.branch);
  expect(saved.entry.expect.calls.map(({ outcome }) => outcome)).toEqual(['unauthorized', 'empty', undefined]);
  expect([saved.notes[0], secretWarning(saved.entry)]).toEqual([
    expect.stringContaining('imported call to none'),
    undefined,
  ]);
  agent.server.reply({ calls: ['guarded', 'none', 'none'].map((name) => ({ name })) }, { text: 'No.' });
  expect(verdicts(await runFile(saved.file, { mode: 'live' }))).toEqual(['passed']);
});

test('a given value that may be a secret is in neither the case nor its recording', async () => {
  const agent = await openWith({ context: { user: 'mia' }, tools: [{ name: 'who', sql: 'SELECT $user AS user' }] });
  const user = '507f1f77bcf86cd799439011';
  agent.server.reply({ calls: [{ name: 'who' }] }, { text: `You are ${user}.` });
  const { branch } = await agent.ask('Who', undefined, { context: { user } });
  const { entry, recording } = await useCaseEnvironment().saveAndTry(agent, branch);
  expect(entry.context).toEqual({ user: null });
  expect(JSON.stringify([entry, recording])).not.toContain(user);
  expect(secretWarning(entry)).toMatch(/no value for: user\./);
});

test('a turn that went on past a limit is recorded only once the limit is raised', async () => {
  const agent = await openWith({ limits: { modelCalls: 1 }, tools: [{ name: 'one', sql: 'SELECT 1' }] });
  const { draftOf, saveAndTry } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'one' }] }, { text: 'One.' });
  const { branch } = await agent.ask('One');
  await agent.run({ kind: 'resume', branch });
  expect((await draftOf(agent, branch)).uncarried).toEqual([expect.stringContaining('Raise the limit')]);
  replaceIn(agent.file, 'modelCalls: 1', 'modelCalls: 2');
  expect((await saveAndTry(agent, branch)).result.status).toBe('passed');
});
