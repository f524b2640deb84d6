import { expect, test } from 'vitest';
import { turnsOf } from '../../../src/core/log/fold';
import { changeLines, changesView } from '../../../src/data/display/row-changes';
import { compareBranches, compareData } from '../../../src/features/compare/comparison';
import { callNode } from '../../../src/views/tree/tree-call';
import { debug } from '../../debug/support';
import { openOnPostgres } from '../support/agents';
import { startWith, write } from '../support/engine';

const uuid = '550e8400-e29b-41d4-a716-446655440000';
const shop = `
  CREATE TYPE state AS ENUM ('open', 'paid');
  CREATE SCHEMA sales;
  CREATE TABLE sales."Order" (id uuid PRIMARY KEY, "lineCount" int, state state, total numeric(8, 2), serial bigint,
    due timestamptz, sizes int[], data jsonb, rush boolean);
  INSERT INTO sales."Order" VALUES
    ('${uuid}', 3, 'paid', 1234.50, 9007199254740993, '2026-03-01 09:30:00Z', '{38,41}', '{"city": "Mérida"}', true);
  CREATE TABLE login (token text PRIMARY KEY, note text)`;
const properties = {
  id: { type: 'string' },
  least: { type: 'integer' },
  rush: { type: 'boolean' },
  State: { type: 'string' },
};
const find = {
  name: 'find',
  description: 'Finds.',
  input: { type: 'object', properties },
  sql: 'SELECT * FROM sales."Order" WHERE id = :id',
};
const finding = (input: object) => ({ name: 'find', input: { id: uuid, ...input } });

test("an answer's values are traced to PostgreSQL's rows", async () => {
  const agent = await openOnPostgres({ tools: [find] }, shop);
  await agent.user.sql(`ALTER DATABASE ${agent.user.name} SET TimeZone = 'America/Bogota'`);
  const text =
    'It costs 1,234.5, has serial 9007199254740993 and sizes 38 and 41, and reaches Mérida on March 1, 2026 at 4:30. Allow 5 days, or serial 9007199254740992.';
  agent.server.reply({ calls: [finding({})] }, { text });
  const { provenance } = await agent.ask('Find it');
  expect(provenance[0].mentions.map(({ text, source }) => [text, source?.column])).toEqual([
    ['1,234.5', 'total'],
    ['9007199254740993', 'serial'],
    ['38', 'sizes'],
    ['41', 'sizes'],
    ['Mérida', 'data'],
    ['March 1, 2026', 'due'],
    ['4:30', 'due'],
    ['5', undefined],
    ['9007199254740992', undefined],
  ]);
});

test('conditions, watches and Variables work on PostgreSQL', async () => {
  const agent = await openOnPostgres({ tools: [find] }, shop);
  agent.server.reply(
    { calls: [{ least: 10, rush: true }, { least: 2, State: 'paid' }, {}].map(finding) },
    { text: 'Done.' },
  );
  const { branch, questions } = await agent.ask('Find them');
  const session = await debug(agent);
  await session.launch({ branch });
  const conditions = {
    'least > 5': [0],
    'least == null': [2],
    'least != 2 && !rush': [2],
    'rush == true || State == "paid"': [0, 1],
    State: [1],
    'State !~ "^o"': [1],
    'EXISTS (SELECT 1 FROM sales."Order" o WHERE o.id = :id AND o."lineCount" > args.least AND o.state == "paid")': [1],
  };
  for (const [condition, expected] of Object.entries(conditions)) {
    expect(await session.breakAt({ at: 'name: find', condition })).toMatchObject([{ verified: true }]);
    await session.stopAfter(async () => session.debuggee.select({ branch, key: questions[0].id }));
    const hits = [];
    while ((await session.move('continue')).reason !== 'end')
      hits.push(Number(session.debuggee.selected.key.split('.')[1]));
    expect({ condition, hits }).toEqual({ condition, hits: expected });
  }
  const refused = await session.breakAt(
    { at: 'name: find', condition: 'State == Paid' },
    { at: 'name: find', condition: 'least >' },
  );
  expect(refused.map(({ message }) => message)).toEqual([
    expect.stringContaining('put it in quotes: State == "Paid"'),
    expect.stringContaining('it is incomplete'),
  ]);

  await session.breakAt({ at: 'name: find', condition: 'rush' });
  await session.move('reverseContinue');
  expect(await session.evaluate('least * 2', 'watch')).toBe('20');
  expect(await session.evaluate('rush && least > 5', 'watch')).toBe('true');
  expect(await session.evaluate('SELECT total FROM sales."Order" WHERE id = :id')).toBe('1234.50');
  expect(await session.evaluate('sales.Order')).toContain('9007199254740993');
  expect(await session.evaluate('TABLE login')).toBe('(0 rows)');
  await expect(session.evaluate('TRUNCATE login')).rejects.toThrow('only reading');
  expect(await session.values('Database')).toEqual({ login: '0 rows', 'sales.Order': '1 row' });
  expect(await session.values('Database', 'sales.Order', '0')).toMatchObject({
    total: '1234.50',
    serial: '9007199254740993',
    data: '{"city": "Mérida"}',
    rush: 'true',
  });
});

test('a secret that a call wrote shows in no view, and neither does the journal', async () => {
  const secret = 'dummy-token-4f9a7c21e8b3';
  const tools = [{ name: 'log_in', description: 'Logs in.', sql: `INSERT INTO login VALUES ($api_token, 'new')` }];
  const agent = await openOnPostgres({ tools, context: { api_token: secret } }, shop);
  agent.server.reply({ text: 'Hello.' }, { calls: [{ name: 'log_in' }] }, { text: 'Done.' });
  const other = (await agent.ask('Hello')).branch;
  const { branch } = await agent.ask('Log in');
  const treeJson = async () => {
    const { tree } = await agent.controller.open(branch);
    const [call] = turnsOf(tree, branch)[0].items[0].calls;
    const jsonOf = (node) => [node.json(), ...(node.children?.() ?? []).map(jsonOf)];
    return jsonOf(callNode({ id: 'turn' }, call, { calls: [] }));
  };
  const held = await treeJson();
  const report = await agent.answer(branch, { action: 'approve' });
  expect(JSON.stringify((await agent.state(branch)).data.writes[0].changes.journal)).toContain(secret);

  const session = await debug(agent);
  await session.launch({ branch, step: report.steps[1].id });
  const variables = await session.values('Result', 'changes', 'login');
  const difference = await compareData(agent.controller.data, await compareBranches(agent.controller, branch, other));
  for (const shown of [held, await treeJson(), variables, difference].map((each) => JSON.stringify(each))) {
    expect(shown).toContain('new');
    expect(shown).not.toMatch(/dummy-token|journal/);
  }
  expect(JSON.stringify(report)).not.toMatch(/dummy-token|journal/);
});

test('an update to a table with no key is shown as one, whatever the table is called', async () => {
  const { state } = await startWith(`CREATE TABLE sqlite_sequence (name text, n int, data json);
    INSERT INTO sqlite_sequence VALUES ('a', 1), ('a', 1), ('b', 1), ('c', 1)`);
  const { writes } = await write(state, [
    `DELETE FROM sqlite_sequence WHERE name = 'c'`,
    `INSERT INTO sqlite_sequence VALUES ('d', 1, E'[1,\\n2]')`,
    `UPDATE sqlite_sequence SET n = n + 1 WHERE name <> 'b'`,
    `UPDATE sqlite_sequence SET n = n + 1 WHERE name = 'a'`,
  ]);
  const view = changesView(writes[0].changes);
  expect(view.summary).toBe('1 row added, 2 rows changed, 1 row deleted');
  expect(changeLines(view).map(({ text }) => text)).toEqual([
    '- sqlite_sequence: name: c, n: 1, data: NULL',
    '+ sqlite_sequence: name: d, n: 2, data: "[1,\\n2]"',
    '~ sqlite_sequence: name: a, n: 1 → 3',
    '~ sqlite_sequence: name: a, n: 1 → 3',
  ]);
});
