import { expect, test } from 'vitest';
import { describeChanges } from '../../src/data/cells';
import { deleteCommand, fromScript, keptIndex, shop } from './index-support';
import { meddle, needsNodeSqlite, planOf, rowsIn } from './live-support';
import { adopt, checkedOut, database, select, write } from './support';

needsNodeSqlite();

const appWrites = `
  INSERT INTO orders(id, item) VALUES (-5, 'their vase'); INSERT INTO notes(body) VALUES ('theirs');
  INSERT INTO bare VALUES ('theirs'); INSERT INTO places VALUES (7, 5, 6, 'theirs')`;

async function applied(script: string, steps: (string | string[])[], meanwhile: string) {
  const { source, start } = await fromScript(script);
  let state = start;
  for (const sql of steps) state = await write(state, sql);
  meddle(source, meanwhile);
  expect(await database.apply(source, planOf(state))).toMatchObject({ kind: 'applied' });
  expect(await database.apply(source, planOf(state))).toEqual({ kind: 'applied', rows: 0 });
  expect(rowsIn(source, 'PRAGMA integrity_check')).toEqual([['ok']]);
  meddle(source, "INSERT INTO find(find, rank) VALUES ('integrity-check', 1)");
  return { state, read: (sql: string) => rowsIn(source, sql).flat() };
}

test.for([
  ['an external', ', content=orders', deleteCommand('find')],
  ['a contentless', ", content=''", deleteCommand('find')],
  ['an ordinary', '', 'DELETE FROM find WHERE rowid = old.rowid'],
])("%s index that triggers keep has the branch's words and the app's", async ([, options, remove]) => {
  const { read } = await applied(
    `CREATE TABLE orders(item TEXT PRIMARY KEY); ${keptIndex('find', options, remove)} INSERT INTO orders VALUES ('red vase'), ('rug')`,
    [
      "UPDATE orders SET item = 'tall vase' WHERE item = 'rug'",
      "INSERT INTO orders VALUES ('blue vase ' || hex(randomblob(4)))",
      "DELETE FROM orders WHERE item = 'red vase'",
    ],
    "INSERT INTO orders VALUES ('their vase')",
  );
  const items = (words: string) =>
    read(`SELECT item FROM orders WHERE rowid IN (SELECT rowid FROM find('${words}')) ORDER BY 1`);
  const blue = items('blue')[0] as string;
  expect([items('vase'), items(`"${blue}"`)]).toEqual([[blue, 'tall vase', 'their vase'], [blue]]);
  expect(read("SELECT count(*) FROM find('red OR rug')")).toEqual([0]);
});

test.for(['SELECT 1', appWrites])('direct writes arrive as they were shown, after: %s', async (meanwhile) => {
  const { state, read } = await applied(
    shop,
    [
      "INSERT INTO notes VALUES ('heavy', random() % 1000000)",
      ["UPDATE notes SET body = 'sturdy' WHERE notes MATCH 'fragile'", 'UPDATE places SET east = 3 WHERE id = 1'],
      "INSERT INTO bare VALUES ('second')",
      ['DELETE FROM bare WHERE rowid = 1', "INSERT INTO places VALUES (2, 8, 9, 'depot')"],
      ["INSERT INTO orders(item) VALUES ('lamp')", "INSERT INTO find(find) VALUES ('optimize')"],
    ],
    meanwhile,
  );
  const theirs = Number(meanwhile === appWrites);
  expect(read("SELECT code FROM notes('heavy')")).toEqual(
    (await select(state, "SELECT code FROM notes('heavy')")).flat(),
  );
  const count = (from: string) => read(`SELECT count(*) FROM ${from}`)[0];
  const sources = [
    "notes('sturdy')",
    "notes('theirs')",
    "bare('second')",
    "bare('first')",
    "bare('theirs')",
    "find('lamp')",
  ];
  expect(sources.map(count)).toEqual([1, theirs, 1, 0, theirs, 1]);
  expect(count('places WHERE east > 2')).toBe(2 + theirs);
});

test("an index that the tool's own SQL keeps gets the approved text, even a random one", async () => {
  const index = 'INSERT INTO find(rowid, item) SELECT id, item FROM orders WHERE id = last_insert_rowid()';
  const { read } = await applied(
    'CREATE TABLE orders(id INTEGER PRIMARY KEY, item, code DEFAULT (random())); CREATE VIRTUAL TABLE find USING fts5(item, content=orders, content_rowid=id)',
    ["'vase'", "'vase ' || hex(randomblob(4))"].map((item, at) => [
      `INSERT INTO orders(id, item) VALUES (${at + 1}, ${item})`,
      index,
    ]),
    `INSERT INTO orders(id, item) VALUES (9, 'vase'); ${index}`,
  );
  expect(read("SELECT rowid FROM find('vase')")).toEqual([1, 2, 9]);
});

test('a row of a virtual table that the app has changed is a conflict', async () => {
  const { source, start } = await fromScript(shop);
  const state = await write(start, "UPDATE notes SET body = 'sturdy' WHERE rowid = 1");
  meddle(source, "UPDATE notes SET body = 'broken'");
  expect(JSON.stringify(await database.apply(source, planOf(state)))).toMatch(/notes.*another program/);
  expect(rowsIn(source, 'SELECT body FROM notes')).toEqual([['broken']]);
});

test("what code's own connection wrote is listed, replayed and applied, but never over an index that moved on", async () => {
  const { source, start } = await fromScript(shop);
  const copy = await checkedOut(start);
  meddle(copy, `${appWrites}; UPDATE places SET east = 0.5 WHERE id = 1`);
  const changes = await copy.changes();
  expect(describeChanges(changes)).toBe('3 rows added, 1 row changed, bare changed (its rows cannot be listed)');
  const state = adopt(start, { kind: 'done', changed: 0, changes });
  const found = "SELECT count(*) FROM find('their'), notes('theirs'), bare('theirs'), places WHERE east = 0.5";
  expect(await select(state, found)).toEqual([[1]]);
  expect(await database.apply(source, planOf(state))).toMatchObject({ kind: 'applied' });
  expect([rowsIn(source, found), rowsIn(source, 'PRAGMA integrity_check')]).toEqual([[[1]], [['ok']]]);
  const other = await fromScript(shop);
  meddle(other.source, "INSERT INTO bare VALUES ('newer')");
  expect(JSON.stringify(await database.apply(other.source, planOf(state)))).toMatch(/bare has changed since/);
});

test('the entries of an index without text are counted', async () => {
  const { source, start } = await fromScript(shop);
  const state = await write(start, "INSERT INTO bare VALUES ('one'), ('two')");
  expect(await database.apply(source, planOf(state))).toEqual({ kind: 'applied', rows: 2 });
});
