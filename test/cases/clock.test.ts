import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callsIn } from '../../src/core/log/turns';
import { checkCases } from '../../src/features/cases/file/cases-file';
import { openWith, resultTexts } from '../support/agent';
import { later, start } from '../support/cli';
import { dist } from '../support/files';
import { replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const setup = `CREATE TABLE loan (id INTEGER PRIMARY KEY, due, made DEFAULT CURRENT_TIMESTAMP);
  CREATE TABLE log (at);
  CREATE TRIGGER noted AFTER INSERT ON loan BEGIN INSERT INTO log VALUES (unixepoch()); END;
  CREATE VIEW age AS SELECT julianday('now') - julianday(due) AS days FROM loan;
  INSERT INTO loan (due) VALUES (date('now', '-3 days'));`;
const lend = "INSERT INTO loan (due) VALUES (date('now', '+14 days'))";
const tools = [
  { name: 'lend', sql: `${lend} RETURNING due, made` },
  { name: 'late', sql: 'SELECT days FROM age' },
  { module: 'tools.mjs' },
];
const code = `
export const viaDb = { description: 'Lends.', effects: 'database', run: (_, { db }) => db.execute("${lend}") };
export const stamp = { description: 'Tells the time.', effects: 'database', run: () => new Date().toISOString() + Date.now() };
export const mail = { description: 'Lends, and mails.', run: (_, { db }) => db.execute("${lend}") };
export const own = { description: 'Lends.', effects: 'database', async run() {
  const { DatabaseSync } = await import('node:sqlite');
  return new DatabaseSync('test.db').prepare("${lend} RETURNING due").get().due;
} };`;
const calling = (...names: string[]) => [{ calls: names.map((name) => ({ name })) }, { text: 'Done.' }];
const now = '2026-03-01T10:00:00+01:00';
const lent = {
  loan: { inserted: [{ due: '2026-03-15', made: '2026-03-01 09:00:00' }] },
  log: { inserted: [{ at: 1772355600 }] },
};

async function openLibrary(sql = setup) {
  const agent = await openWith({ tools }, sql);
  writeFileSync(join(agent.folder, 'tools.mjs'), code);
  const spotter = (...words: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), ...words, '--json'], { cwd: agent.folder, env: later }).result;
  const cases = (entry: object) =>
    writeCases(agent.folder, [{ name: 'a', ask: 'a', approve: true, ...entry }], agent.file);
  return { ...agent, ...useCaseEnvironment(), onALaterDay: spotter, cases };
}

test('the data script, before, tools, views, triggers, defaults, code and queries all see now', async () => {
  const { server, runFile, cases, environment, ...agent } = await openLibrary();
  server.reply(...calling('late', 'stamp', 'viaDb'));
  const database = [{ sql: 'SELECT date()', rows: [['2026-03-01']] }];
  const before = "INSERT INTO loan (due) VALUES (datetime('now'))";
  const [result] = await runFile(cases({ now, before, expect: { changes: lent, database } }), { mode: 'live' });
  const [late, stamp] = callsIn(result.caseRun.turns);
  expect([result.status, late.record.text, stamp.record.text]).toEqual([
    'passed',
    '[{"days":3.375},\n{"days":0}]',
    '2026-03-01T09:00:00.000Z1772355600000',
  ]);
  const { branch } = await environment.keep(result.caseRun, 'a', agent);
  const step = (await agent.report(branch)).steps[1].id;
  server.reply({ text: 'Done.' });
  const again = await agent.run({ kind: 'rerun', step }, { approvals: 'grant' });
  expect(resultTexts(again)[0]).toBe(late.record.text);
});

test("so does code's own connection", async ({ skip }) => {
  skip(!process.getBuiltinModule?.('node:sqlite'), 'This Node has no node:sqlite');
  const { server, runFile, cases } = await openLibrary();
  server.reply(...calling('own'));
  expect(verdicts(await runFile(cases({ now, expect: { changes: lent } }), { mode: 'live' }))).toEqual(['passed']);
});

test('a saved case and a recorded one pass on a later day, and fail there once a date is wrong', async () => {
  const agent = await openLibrary();
  const { server, onALaterDay } = agent;
  server.reply(...calling('late', 'lend', 'stamp', 'viaDb'), ...calling('lend'));
  await agent.saveAndTry(agent, (await agent.ask('Go', undefined, { approvals: 'grant' })).branch);
  await agent.runFile(agent.cases({ data: 'test.sql' }), { mode: 'record' });
  const late = await onALaterDay('call', agent.file, 'late');
  expect(JSON.parse(late.json.text)[0].days).toBeGreaterThan(400);
  expect((await onALaterDay('test')).json.cases).toMatchObject([{ status: 'passed' }, { status: 'passed' }]);
  replaceIn(agent.file, '+14', '-14');
  expect((await onALaterDay('test')).json.cases).toMatchObject([{ stage: 'execution' }, { stage: 'execution' }]);
});

test('a tool that was not run again to save its case has its days checked, and not its times', async () => {
  const agent = await openLibrary(setup.replace('unixepoch()', 'datetime()'));
  agent.server.reply(...calling('mail'));
  const { file, entry, result } = await agent.saveAndTry(
    agent,
    (await agent.ask('Go', undefined, { approvals: 'grant' })).branch,
  );
  expect([result.needsOutside, entry.expect.changes.log.inserted[0].at]).toEqual([
    true,
    expect.stringMatching(/^[\d-]{10} \{\{time\}\}$/),
  ]);
  expect((await agent.onALaterDay('test', '--run-outside')).status).toBe(0);
  replaceIn(
    join(agent.folder, 'tools.mjs'),
    `mails.', run: (_, { db }) => db.execute("${lend}`,
    `mails.', run: (_, { db }) => db.execute("${lend.replace('+', '-')}`,
  );
  expect(verdicts(await agent.runFile(file, { runsOutside: true }))).toEqual(['execution']);
});

test.for([
  ['2026-03-01', '2026-03-01T00:00:00Z'],
  ['2026-03-01 09:30', '2026-03-01T09:30:00Z'],
  ['2026-03-01T00:30:00.25+02:00', '2026-02-28T22:30:00.250Z'],
  ['2026-02-30', undefined],
  ['03/01/2026', undefined],
  ['tomorrow', undefined],
  ['""', undefined],
])('now: %s is %s', async ([written, time]) => {
  const text = `spotter: 1\nagent: package.json\ncases:\n  - name: a\n    ask: a\n    now: ${written}\n`;
  const { cases, problems } = await checkCases('a.cases.yaml', text, useCaseEnvironment().environment.schemas);
  expect([cases[0]?.now, problems.map(({ line }) => line)]).toEqual([time, time ? [] : [6]]);
});

test('a turn can move the clock, also for code that is already running', async () => {
  const { server, runFile, cases } = await openLibrary();
  server.reply(...[1, 2, 3].flatMap(() => calling('stamp', 'late')));
  const [{ caseRun }] = await runFile(cases({ now, ask: ['a', { ask: 'b', now: '2026-03-05' }, 'c'] }), {
    mode: 'live',
  });
  const [first, later] = [
    ['2026-03-01', '[{"days":3'],
    ['2026-03-05', '[{"days":7'],
  ];
  expect(callsIn(caseRun.turns).map(({ record }) => record.text.slice(0, 10))).toEqual([...first, ...later, ...later]);
});

test('saved turns keep their order in time, and a replay that goes otherwise is never taken for right', async () => {
  const notes = [
    { name: 'add', sql: "INSERT INTO notes (at) VALUES (datetime('now', 'subsec'))" },
    { name: 'undo', sql: 'DELETE FROM notes WHERE id = (SELECT id FROM notes ORDER BY at DESC LIMIT 1)' },
  ];
  const agent = await openWith({ tools: notes }, 'CREATE TABLE notes (id INTEGER PRIMARY KEY, at)');
  const { saveAndTry } = useCaseEnvironment();
  const converse = async (...turns: string[][]) => {
    let branch: string | undefined;
    for (const names of turns) {
      // Each reply takes a request, so no two calls share a millisecond.
      agent.server.reply(...names.map((name) => ({ calls: [{ name }] })), { text: 'Done.' });
      ({ branch } = await agent.ask(names.join(), branch, { approvals: 'grant' }));
    }
    return saveAndTry(agent, branch);
  };
  const apart = await converse(['add'], ['add'], ['undo']);
  expect([apart.result.status, apart.entry.ask[2].expect.changes]).toEqual([
    'passed',
    { notes: { deleted: [{ id: 2 }] } },
  ]);
  const atOnce = await converse(['add', 'add', 'undo']);
  expect([atOnce.result.status, atOnce.notes.join()]).toEqual([
    'failed',
    expect.stringContaining('undo does not do what it did'),
  ]);
});
