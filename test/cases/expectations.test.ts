import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callsIn } from '../../src/core/log/turns';
import { junitOf } from '../../src/features/cases/junit';
import { placeOf, verdictMessage } from '../../src/features/cases/results';
import { takes } from '../safety/shop';
import { openWith } from '../support/agent';
import { replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const tools = [
  { name: 'add', input: takes({ body: { type: 'string' } }), sql: 'INSERT INTO notes (body) VALUES (:body)' },
  { name: 'pay', input: takes({ n: { type: 'integer' } }), sql: 'UPDATE till SET cash = cash - :n', result: 'Paid.' },
  { name: 'tip', sql: 'UPDATE till SET cash = cash - 1', result: 'Tipped.' },
  { name: 'index', sql: "INSERT INTO doc VALUES ('lamp')", result: 'Indexed.' },
  { name: 'reset', sql: "UPDATE till SET api_token = 'NEW-' || api_token", result: 'Reset.' },
];
const setup = `CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT);
  CREATE TABLE till (cash, api_token); INSERT INTO till VALUES (100, 'TOKEN-OF-IDA');
  CREATE VIRTUAL TABLE doc USING fts4(words);`;
const add = (body: string) => ({ name: 'add', input: { body } });
const pay = { name: 'pay', input: { n: 5 } };
const done = { text: 'Done.' };

async function openTill() {
  const agent = await openWith({ tools }, setup);
  const environment = useCaseEnvironment();
  const run = (entries: object[], mode = 'live') => {
    const cases = entries.map((entry, at) => ({ name: `${at}`, ask: '?', approve: true, ...entry }));
    return environment.runFile(writeCases(agent.folder, cases, agent.file), { mode, concurrency: 1 });
  };
  return { ...agent, ...environment, run };
}

const lineOf = (result) => readFileSync(result.case.file, 'utf8').split('\n')[placeOf(result).line - 1].trim();
const stepOf = ({ caseRun, failure }) => callsIn(caseRun.turns).findIndex(({ key }) => key === failure.key);

test('expectations written by hand hold, and fail at their own line', async () => {
  const { server, run } = await openTill();
  const [a, b] = ['a', 'b'].map((body) => ({ tool: 'add', input: { body } }));
  const till = { updated: [{ set: { cash: 95 } }] };
  const table = [
    ['passed', { changes: { notes: { inserted: 2 }, till: { updated: 1 } } }],
    ['passed', { changes: { notes: { inserted: [{}, { body: 'a' }], deleted: 0 }, till } }],
    ['passed', { calls: [{ tool: 'pay' }, b, { tool: 'add' }], anyOrder: true }],
    ['passed', { calls: [{ anyOrder: [b, a] }, { tool: 'pay' }], never: [{ tool: 'add', input: { body: 'c' } }] }],
    ['passed', { said: { contains: ['one moment', 'done'], excludes: ['@'] }, answer: { excludes: ['moment'] } }],
    ['execution', { changes: {} }, 'changes: {}'],
    ['execution', { changes: { notes: { inserted: 2 } } }, 'changes:'],
    ['execution', { changes: { notes: { inserted: 1 }, till } }, 'inserted: 1'],
    ['execution', { changes: { notes: { inserted: [{ body: 'a' }, { body: 'c' }] }, till } }, '- body: c'],
    ['execution', { changes: { notes: { inserted: 2 }, till, nots: { deleted: 1 } } }, 'deleted: 1'],
    ['selection', { calls: [{ tool: 'pay' }, { anyOrder: [b] }] }, '- tool: add'],
    ['selection', { calls: [a, a, b], anyOrder: true }, '- tool: add'],
    ['selection', { calls: [a, b], others: 'reads' }, 'others: reads'],
    ['arguments', { never: ['tip', b] }, '- tool: add'],
    ['interpretation', { said: { excludes: ['moment'] } }, '- moment'],
    ['interpretation', { said: { contains: ['done', 'sorry'] } }, '- sorry'],
  ] as const;
  for (const _ of table) server.reply({ text: 'One moment.', calls: [add('a'), add('b'), pay] }, done);
  const results = await run(table.map(([, expect]) => ({ expect: structuredClone(expect) })));
  expect(verdicts(results)).toEqual(table.map(([verdict]) => verdict));
  expect(results.slice(5).map(lineOf)).toEqual(table.slice(5).map(([, , line]) => line));
});

test("a turn's expectations are about that turn alone", async () => {
  const { server, run } = await openTill();
  const first = { ask: 'Pay', expect: { calls: [], changes: {}, said: { contains: ['sure'] } } };
  const second = { ask: 'Yes', expect: { database: [{ sql: 'SELECT cash FROM till', rows: [[95]] }] } };
  const sure = { text: 'Sure?' };
  server.reply(sure, { calls: [pay] }, done, { calls: [pay] }, sure, done, done, { calls: [pay] }, sure);
  const results = await run(Array(3).fill({ ask: [first, second], expect: { changes: { till: { updated: 1 } } } }));
  expect(verdicts(results)).toEqual(['passed', 'need', 'interpretation']);
  expect(verdictMessage(results[1])).toBe('Failed at need. Turn 1: The model called pay, and no tool was needed.');
});

test('a never that nothing can match is an error at its place, and no model is asked', async () => {
  const { server, run } = await openTill();
  const nevers = ['ad', { tool: 'add', input: { bdy: 'a' } }, { tool: 'pay', input: { n: '5' } }];
  const results = await run(nevers.map((never) => ({ ask: [{ ask: '?', expect: { never: [never] } }] })));
  expect(results.map(({ problems }) => problems[0].message)).toEqual([
    'The agent has no tool named ad. Did you mean "add"?',
    'add has no argument named bdy. Did you mean "body"?',
    'n must be an integer, but it is the string "5".',
  ]);
  expect(server.requests).toEqual([]);
});

test('a failure stands at the faulty write, and not at the last', async () => {
  const agent = await openTill();
  agent.server.reply({ calls: [add('a'), { name: 'tip' }, pay, add('b')] }, done);
  const { file } = await agent.saveAndTry(agent, (await agent.ask('Go', undefined, { approvals: 'grant' })).branch);
  replaceIn(agent.file, 'cash - :n', 'cash + :n');
  const [replayed] = await agent.runFile(file);
  expect(replayed.failure).toMatchObject({
    message: 'till.cash is 104, and the case expects 94.',
    expected: 'till, updated: 1\n  row rowid: 1\n    cash: 94',
    actual: 'till, updated: 1\n  row rowid: 1\n    cash: 104',
  });
  expect([stepOf(replayed), lineOf(replayed)]).toEqual([2, '- { where: { rowid: 1 }, set: { cash: 94 } }']);

  const database = [{ sql: 'SELECT cash FROM till', rows: [[95]] }];
  const changes = { notes: { inserted: 2 }, till: { updated: [{ set: { cash: 95 } }] } };
  for (const _ of [database, changes]) agent.server.reply({ calls: [add('a'), pay, add('b')] }, done);
  expect((await agent.run([{ expect: { database } }, { expect: { changes } }])).map(stepOf)).toEqual([1, 1]);
});

test('the rows of a virtual table are checked too', async () => {
  const agent = await openTill();
  agent.server.reply({ calls: [{ name: 'index' }] }, done);
  const { file, entry } = await agent.saveAndTry(
    agent,
    (await agent.ask('Go', undefined, { approvals: 'grant' })).branch,
  );
  expect(entry.expect.changes).toEqual({ doc: { inserted: [{ words: 'lamp' }] } });
  replaceIn(agent.file, 'lamp', 'desk');
  expect(verdicts(await agent.runFile(file))).toEqual(['execution']);
});

test('a secret column is in neither a saved case nor the report of a failure', async () => {
  const agent = await openTill();
  agent.server.reply({ calls: [{ name: 'reset' }] }, done, { calls: [{ name: 'reset' }] }, done);
  const { entry, result } = await agent.saveAndTry(
    agent,
    (await agent.ask('Go', undefined, { approvals: 'grant' })).branch,
  );
  expect([result.status, entry.expect.changes.till.updated[0].set]).toEqual(['passed', { api_token: '{{any}}' }]);
  const report = junitOf(
    await agent.run([{ expect: { changes: { till: { updated: [{ set: { cash: 100 } }] } } } }]),
    [],
    String,
  );
  expect(report).toContain('till.api_token changed');
  expect(report).not.toContain('TOKEN-OF-IDA');
});

test('many rows go to a file of their own, which must be whole', async () => {
  const sql = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
    INSERT INTO notes (body) SELECT 'note ' || i FROM n`;
  const agent = await openWith({ tools: [{ name: 'fill', sql }] });
  const { saveAndTry, runFile } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'fill' }] }, done);
  const { file, entry, result } = await saveAndTry(
    agent,
    (await agent.ask('Go', undefined, { approvals: 'grant' })).branch,
  );
  expect([result.status, readFileSync(file, 'utf8').split('\n').length < 20]).toEqual(['passed', true]);
  const rows = join(agent.folder, entry.expect.changes.notes.inserted.file);
  replaceIn(rows, '"note 2999"', '"note X"');
  expect((await runFile(file))[0].failure.message).toBe('notes.body is "note 2999", and the case expects "note X".');
  writeFileSync(rows, '{"spotter": 1, "rows": []}');
  expect(await runFile(file)).toMatchObject([
    { status: 'failed', error: expect.stringContaining('not a list of 3000 rows') },
  ]);
});

test('odd values and keys are saved exactly', async () => {
  const sql = [
    `INSERT INTO "a b" VALUES (9007199254740993, x'00ff', 1.5e16, 'true', NULL), (2, '', 9e999, '2', 0.1 + 0.2)`,
    `REPLACE INTO pair VALUES ('k', 1, 'new')`,
  ];
  const agent = await openWith(
    { tools: [{ name: 'put', sql }] },
    `CREATE TABLE "a b" (id INTEGER PRIMARY KEY, "set", "where" REAL, count, constructor);
    CREATE TABLE pair (a, b, c, PRIMARY KEY (a, b)) WITHOUT ROWID; INSERT INTO pair VALUES ('k', 1, 'old');`,
  );
  const { saveAndTry, runFile } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'put' }] }, done);
  const { file, result } = await saveAndTry(agent, (await agent.ask('Go', undefined, { approvals: 'grant' })).branch);
  replaceIn(agent.file, '9007199254740993', '9007199254740992');
  expect(verdicts([result, ...(await runFile(file))])).toEqual(['passed', 'execution']);
});

test('saving names the secret columns that it replaces, and keeps none for being part of another value', async () => {
  const agent = await openWith(
    { tools: [{ name: 'sum', sql: "SELECT 19377.5 AS total, count(*) AS live FROM account WHERE pin LIKE '9%'" }] },
    "CREATE TABLE account (pin TEXT); INSERT INTO account VALUES ('9377')",
  );
  agent.server.reply({ calls: [{ name: 'sum' }] }, done);
  const { data, notes, result } = await useCaseEnvironment().saveAndTry(agent, (await agent.ask('Go')).branch);
  expect(readFileSync(data.file, 'latin1')).not.toContain('9377');
  expect([result.status, notes.join()]).toEqual([
    'stale',
    expect.stringMatching(/sum does not do what it did.*account\.pin/),
  ]);
});
