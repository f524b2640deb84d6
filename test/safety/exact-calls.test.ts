import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { argumentsText } from '../../src/base/json';
import { parseArguments } from '../../src/core/loop/replies';
import { needsNodeSqlite } from '../database/live-support';
import { moduleOf, openShop, server, serverOf, takes } from './shop';

needsNodeSqlite();

test('a quoted typo is refused by name, wherever the SQL comes from', async () => {
  const sql = 'DELETE FROM customer WHERE "amout" > 0';
  expect(await openShop([{ name: 'purge', sql }]).spotter('check')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no such column: amout'),
  });
  const shop = openShop([{ builtin: 'query' }, { module: 'tools.mjs' }], {
    files: { 'tools.mjs': moduleOf({ purge: `return db.execute('${sql}')` }) },
  });
  for (const { outcome, text } of [
    await shop.call('purge'),
    await shop.call('query', '{"sql":"SELECT \\"amout\\" FROM customer"}'),
  ])
    expect([outcome, text]).toEqual(['failed', expect.stringContaining('no such column: amout')]);
});

test('a database whose own triggers and views have text in double quotes still works', async () => {
  const setup = `CREATE VIEW fresh AS SELECT * FROM customer WHERE note = 'new';
    CREATE TRIGGER noted AFTER INSERT ON orders BEGIN UPDATE customer SET note = 'bought' WHERE id = 1; END;`;
  const shop = openShop([{ name: 'buy', sql: 'INSERT INTO "orders"("item") SELECT "name" FROM fresh' }], { setup });
  const bytes = Buffer.from(
    shop.read('shop.db').replace("'bought'", '"bought"').replace("= 'new'", '= "new"'),
    'latin1',
  );
  writeFileSync(join(shop.folder, 'shop.db'), bytes);
  expect((await shop.apply((await shop.run(['buy'])).branch)).rows).toBe(2);
});

test('a misnamed argument is refused, and one too many is ignored', async () => {
  const shop = openShop([
    {
      name: 'note',
      input: takes({ id: {}, note: {} }, ['id']),
      sql: 'UPDATE customer SET note = :note WHERE id = :id',
    },
  ]);
  expect(await shop.call('note', '{"id":2,"notes":"vip"}')).toEqual({
    outcome: 'invalid_input',
    text: expect.stringContaining('notes is not a known key. Did you mean "note"?'),
  });
  expect((await shop.call('note', '{"id":2,"note":"vip","why":"x"}')).outcome).toBe('ok');
});

test('a misnamed --set is refused', async () => {
  const shop = openShop([{ name: 'who', sql: 'SELECT $user' }], { context: { user: 'ida' } });
  const { exit, stderr } = await shop.run(['who'], '--set', 'usr=max');
  expect([exit, stderr]).toEqual([2, expect.stringContaining('Did you mean "user"?')]);
});

test('a whole number divides as a number, and stays whole as text', async () => {
  const input = takes({
    total: { type: 'number' },
    maybe: { anyOf: [{ type: 'number' }, { type: 'null' }], default: 7 },
    count: { type: 'integer' },
    code: { type: 'number' },
  });
  const sql = `SELECT :total / 2 AS a, (coalesce(:maybe, 0) + 2) / 2 AS b, :count / 2 AS c, 'No. ' || :code AS d FROM customer LIMIT :code - 6`;
  expect((await openShop([{ name: 'half', input, sql }]).call('half', '{"total":7,"count":7,"code":7}')).text).toBe(
    '[{"a":3.5,"b":4.5,"c":3,"d":"No. 7"}]',
  );
});

test("last_insert_rowid() and changes() carry over within a module's call, and no further", async () => {
  const look = "await db.one('SELECT last_insert_rowid() AS id, changes() AS n')";
  const add = `const first = ${look}; await db.execute("INSERT INTO customer(name) VALUES ('a'), ('b')"); await db.all('SELECT 1'); return [first, ${look}];`;
  const shop = openShop([{ module: 'tools.mjs' }], { files: { 'tools.mjs': moduleOf({ add }) } });
  expect((await shop.run(['add', 'add'])).answer).toBe('[{"id":0,"n":0},{"id":6,"n":2}]');
});

const [id, rounded] = ['9007199254740993', '9007199254740992'];

test.for(['integer', 'number'])("a model's 64-bit id of type %s finds its own row", async (type) => {
  const setup = `INSERT INTO customer VALUES (${rounded}, 'Wrong', NULL), (${id}, 'Right', NULL);`;
  const shop = openShop(
    [{ name: 'get', input: takes({ id: { type } }), sql: 'SELECT id, name FROM customer WHERE id = :id' }],
    { setup },
  );
  const { answer, messages } = await shop.run([['get', { id: BigInt(id) }]]);
  expect([answer, (await shop.call('get', `{"id":${id}}`)).text]).toEqual(
    Array(2).fill(`[{"id":${id},"name":"Right"}]`),
  );
  expect(JSON.stringify(messages)).not.toContain(rounded);
});

test('an id that a library has already rounded makes the call unreadable', () => {
  const text = argumentsText(JSON.parse(`{"ids":[${id}],"note":"${id}"}`));
  expect([text.includes(rounded), text.includes(id), 'error' in parseArguments(text)]).toEqual([false, true, true]);
});

test("a server's 64-bit id keeps its digits, and still meets a schema for an integer", async () => {
  const files = {
    'server.mjs': serverOf({ get: `return { json: '{"content":[],"structuredContent":{"id":${id}}}' }` }),
  };
  const shop = openShop([{ mcp: server(), output: takes({ id: { type: 'integer' } }) }], { files });
  expect(await shop.call('get')).toEqual({ outcome: 'ok', text: `{"id":${id}}` });
});

test.for(['application/json', 'text/event-stream'])('so does one that comes over HTTP as %s', async (type) => {
  const http = createServer(async (request, response) => {
    const { id: call, method, params } = request.method === 'POST' ? await json(request) : {};
    if (call === undefined) return response.writeHead(method ? 202 : 405).end();
    const greeting = {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'shop', version: '1' },
    };
    const result = {
      initialize: JSON.stringify(greeting),
      'tools/list': '{"tools":[{"name":"get","inputSchema":{"type":"object"}}]}',
      'tools/call': `{"content":[],"structuredContent":{"id":${id}}}`,
    }[method];
    const body = `{"jsonrpc":"2.0","id":${call},"result":${result}}`;
    response.writeHead(200, { 'content-type': type }).end(type.endsWith('json') ? body : `data: ${body}\n\n`);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void http.close());
  await once(http, 'listening');
  const shop = openShop([{ mcp: { url: `http://127.0.0.1:${http.address().port}/mcp` } }]);
  expect(await shop.call('get')).toEqual({ outcome: 'ok', text: `{"id":${id}}` });
});

test('an import keeps the digits of an id, and refuses calls that it would drop', async () => {
  const history = (reply: string) => `[{"role":"user","content":"Go"},${reply}]`;
  const files = {
    'ids.json': history(
      `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"get","arguments":"{\\"id\\":${id}}"}}]},{"role":"tool","tool_call_id":"c","content":{"id":${id}}}`,
    ),
    'unread.json': history('{"role":"assistant","content":"Done.","tool_runs":[{"toolName":"get"}]}'),
    'nested.json': history('{"role":"assistant","content":"Done.","trace":[{"type":"tool-get"}]}'),
  };
  const shop = openShop([], { files });
  const { stdout } = await shop.spotter('import', 'ids.json', '--json');
  expect([stdout.includes(id), stdout.includes(rounded)]).toEqual([true, false]);
  expect(await shop.spotter('import', 'unread.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"tool_runs" holds tool calls'),
  });
  expect(await shop.spotter('import', 'nested.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"trace" holds tool calls'),
  });
});

test("a tool's own authorize does not lift its entry's", async () => {
  const entry = {
    module: 'tools.mjs',
    authorize: { sql: "SELECT 1 WHERE $role = 'staff';" },
    tools: { act: { authorize: { sql: "SELECT 1 WHERE $user = 'ida' -- her" } } },
  };
  const shop = openShop([entry], { files: { 'tools.mjs': moduleOf({ act: "return 'Done.'" }) } });
  const as = async (role: string, user: string) =>
    (await shop.call('act', '{}', '--set', `role=${role}`, '--set', `user=${user}`)).outcome;
  expect([await as('guest', 'ida'), await as('staff', 'max'), await as('staff', 'ida')]).toEqual([
    'unauthorized',
    'unauthorized',
    'ok',
  ]);
});

test('code is not run with an argument that is nearly one of its own', async () => {
  const input = JSON.stringify(takes({ note: { type: 'string' } }));
  const files = { 'tools.mjs': `export const set = { description: 'Sets.', input: ${input}, run: () => 'Set.' };` };
  const shop = openShop([{ module: 'tools.mjs' }], { files });
  expect(await shop.call('set', '{"notes":"vip"}')).toMatchObject({
    outcome: 'invalid_input',
    text: expect.stringContaining('Did you mean "note"?'),
  });
  expect((await shop.call('set', '{"colour":"red"}')).outcome).toBe('ok');
});
