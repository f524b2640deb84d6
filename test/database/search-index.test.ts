import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeChanges, shownChanges } from '../../src/data/cells';
import { secretColumns } from '../../src/data/secret-columns';
import { describeTable } from '../../src/data/sql/describe-table';
import { scratchFolder } from '../support/files';
import { fromScript, shop } from './index-support';
import { stateOf } from './live-support';
import { adopt, database, endless, jobOf, run, select, startWith, succeed, within, write } from './support';

const soundness = [
  "INSERT INTO find(find, rank) VALUES ('integrity-check', 1)",
  'SELECT * FROM pragma_integrity_check',
];
const search = (state, words: string) => select(state, `SELECT item FROM find('${words}') ORDER BY rowid`);

test('ranking, snippets, tokenizers, the vocabulary and R-tree queries work', async () => {
  const { start } = await fromScript(shop);
  const ranked = `SELECT highlight(find, 0, '[', ']'), snippet(find, 0, '<', '>', '', 1), bm25(find) < 0 FROM find WHERE find MATCH :words`;
  expect(await select(start, ranked, { parameters: { ':words': 'run' } })).toEqual([
    ['[running] shoes', '<running>', 1],
  ]);
  expect(await select(start, "SELECT body FROM notes WHERE notes MATCH 'agi'")).toEqual([['fragile']]);
  expect((await select(start, 'SELECT term FROM words')).flat()).toEqual(['red', 'run', 'shoe', 'vase']);
  expect(await select(start, 'SELECT label FROM places WHERE west < 0.5')).toEqual([['shop']]);
  expect((await database.tables(start)).map(({ name, unusable }) => unusable ?? name)).toEqual(
    'bare find notes orders places words'.split(' '),
  );
});

test('the model is told how to search an FTS5 table, and no other', async () => {
  const { start } = await fromScript(shop);
  const tables = await database.tables(start);
  const hints = tables.flatMap((table) => /FTS5 index: .*(WHERE .*)/.exec(describeTable(table, tables))?.[1] ?? []);
  expect(hints).toHaveLength(3);
  expect(await select(start, `SELECT item FROM find ${hints[1].replace('words', 'vase')}`)).toEqual([['red vase']]);
});

test.for([
  ["INSERT INTO orders(item) VALUES ('blue vase')", '1 row added', ['red vase', 'blue vase']],
  ["UPDATE orders SET item = 'tall vase' WHERE id = 2", '1 row changed', ['red vase', 'tall vase']],
  ['DELETE FROM orders WHERE id = 1', '1 row deleted', []],
] as const)('%s reaches the index, stores no snapshot, and goes back', async ([sql, summary, found]) => {
  const { start } = await fromScript(shop);
  const done = await succeed(start, sql);
  expect([describeChanges(done.changes), Object.keys(shownChanges(done.changes))]).toEqual([summary, ['tables']]);
  const after = adopt(start, done);
  for (const [state, items] of [
    [after, found],
    [start, ['red vase']],
    [after, found],
  ]) {
    expect((await search(state, 'vase')).flat()).toEqual(items);
    expect(await select(state, soundness as never)).toEqual([['ok']]);
  }
});

test('a direct write lists its rows, or names the index that has none', async () => {
  const { start } = await fromScript(shop);
  const done = await succeed(start, [
    "INSERT INTO notes(body) VALUES ('heavy')",
    'UPDATE places SET east = 2.5',
    "INSERT INTO bare VALUES ('second')",
  ]);
  expect(shownChanges(done.changes)).toEqual({
    tables: [
      { table: 'notes', columns: ['body', 'code'], rows: [{ key: [2], after: ['heavy', null] }] },
      expect.objectContaining({
        rows: [{ key: [1], before: expect.anything(), after: [1, { real: '0' }, 2.5, 'shop'] }],
      }),
    ],
    unlisted: ['bare'],
  });
  const after = adopt(start, done);
  const counts =
    "SELECT (SELECT count(*) FROM notes('heavy')), (SELECT count(*) FROM bare('second')), max(east) > 2 FROM places";
  expect([await select(after, counts), await select(start, counts)]).toEqual([[[1, 1, 1]], [[0, 0, 0]]]);
  expect((await database.compare(start, after)).tables.map(({ table }) => table)).toEqual(['notes', 'places']);
});

test('many steps, which merge segments and split nodes, each go back exactly', async () => {
  const { start } = await fromScript(shop);
  const states = [start];
  const numbers = 'WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 40)';
  for (let step = 1; step <= 20; step++) {
    const statements = [
      `${numbers} INSERT INTO orders(item) SELECT 'pen ' || hex(randomblob(40)) FROM n`,
      `${numbers} INSERT INTO places(west, east) SELECT i, i + ${step} FROM n`,
    ];
    states.push(await write(states[step - 1], statements));
  }
  const counts = "SELECT count(*), (SELECT count(*) FROM places WHERE west > 0), rtreecheck('places') FROM find('pen')";
  for (const step of [20, 3, 17, 0, 9])
    expect(await select(states[step], [soundness[0], counts] as never)).toEqual([[step * 40, step * 40, 'ok']]);
});

test('the clock, the time limit, deferred keys and odd values are as on sql.js, and no page can be read', async () => {
  const { start } = await fromScript(
    `${shop} CREATE TABLE line(parent REFERENCES orders DEFERRABLE INITIALLY DEFERRED); CREATE VIEW quoted AS SELECT "text"`,
  );
  expect(await select({ ...start, now: '2026-03-01T09:00:00Z' }, "SELECT datetime('now')")).toEqual([
    ['2026-03-01 09:00:00'],
  ]);
  expect(await run(start, 'INSERT INTO line VALUES (9)')).toMatchObject({
    message: expect.stringMatching(/FOREIGN KEY/),
  });
  expect((await succeed(start, 'INSERT INTO line VALUES (1)')).changed).toBe(1);
  const odd = [
    '',
    'a\0b',
    '\ufeffñ',
    { blob: '' },
    { text: '/w==' },
    { integer: '9007199254740993' },
    { real: '2' },
    null,
  ];
  const parameters = Object.fromEntries(odd.map((cell, at) => [`:v${at}`, cell]));
  expect(await select(start, `SELECT ${Object.keys(parameters)}, * FROM quoted`, { parameters })).toEqual([
    [...odd, 'text'],
  ]);
  expect(await run(start, 'SELECT * FROM sqlite_dbpage')).toMatchObject({
    message: expect.stringMatching(/no such table/),
  });
  expect(await database.run(start, jobOf(endless), within(0.2))).toEqual({ kind: 'timeout' });
  expect(await search(start, 'vase')).toEqual([['red vase']]);
});

test('a tool can create the first index of a database', async () => {
  const create = ['CREATE VIRTUAL TABLE find USING fts5(item)', "INSERT INTO find VALUES ('vase')"];
  const { source, start } = await fromScript('CREATE TABLE plain(a)');
  expect((await database.inspect(source, [create])).facts[0].map(({ error }) => error)).toEqual([undefined, undefined]);
  const after = await write(start, create);
  expect(await search(after, 'vase')).toEqual([['vase']]);
  expect((await database.compare(start, after)).tables.map(({ table }) => table)).toEqual(['find']);
});

test('FTS4 keeps working beside FTS5, which says why it cannot', async () => {
  const start = await startWith(`CREATE VIRTUAL TABLE old USING fts4(a); PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES ('table', 'find', 'find', 0, 'CREATE VIRTUAL TABLE find USING fts5(a)')`);
  expect(
    await select(await write(start, "INSERT INTO old VALUES ('x')"), "SELECT a FROM old WHERE old MATCH 'x'"),
  ).toEqual([['x']]);
  expect(await run(start, 'SELECT * FROM find')).toMatchObject({ message: expect.stringMatching(/has FTS3 or FTS4/) });
});

test('the Database view follows the steps of an index and of its vocabulary', async () => {
  const { start } = await fromScript(shop);
  const after = await write(start, [
    "INSERT INTO orders(item) VALUES ('lamp')",
    "INSERT INTO notes(body) VALUES ('heavy')",
  ]);
  for (const [table, totals] of Object.entries({ find: [2, 3], words: [4, 5], notes: [1, 2] })) {
    const query = { table, search: '', changesOnly: false, at: { row: 0 }, pageSize: 10 };
    const total = async (state) => (await database.reader.list(state, query, within(30).signal)).total;
    expect([await total(start), await total(after)]).toEqual(totals);
  }
});

test('shared data has sound indexes, without secrets, deleted words or what no tool reaches', async () => {
  const { start } = await fromScript(`${shop}
    CREATE TABLE account(name, password); INSERT INTO account VALUES ('ida', 'swordfish');
    CREATE VIRTUAL TABLE people USING fts5(name, password, content=account); INSERT INTO people(people) VALUES ('rebuild');
    CREATE VIRTUAL TABLE vault USING fts5(token); INSERT INTO vault VALUES ('opensesame');`);
  const path = join(scratchFolder(), 'shared.db');
  const statements = ['SELECT * FROM words', 'SELECT * FROM people, vault'];
  const hidden = { account: ['password'], people: ['password'], vault: ['token'] };
  await database.saveAs(await write(start, 'DELETE FROM orders WHERE id = 2'), path, { statements, hidden, known: '' });
  expect(readFileSync(path, 'latin1')).not.toMatch(/swordfish|opensesame|shoe|fragile|first/);
  const shared = await stateOf({ path, foreignKeys: true });
  expect(await select(shared, soundness as never)).toEqual([['ok']]);
  expect(await select(shared, "SELECT item, name FROM find('vase'), people('ida')")).toEqual([['red vase', 'ida']]);
  expect(await select(shared, 'SELECT 1 FROM notes UNION SELECT 1 FROM places UNION SELECT 1 FROM bare')).toEqual([]);
});

test("a model's SQL searches an index, but gets no hidden column's words from it or from its vocabulary", async () => {
  const { start } =
    await fromScript(`CREATE TABLE account(name, password); INSERT INTO account VALUES ('ida', 'swordfish');
    CREATE VIEW renamed AS SELECT rowid, password AS word FROM account;
    ${[
      ['names', 'name', 'account'],
      ['whole', 'password', 'account'],
      ['other', 'word', 'renamed'],
    ]
      .map(
        ([name, column, content]) => `CREATE VIRTUAL TABLE ${name} USING fts5(${column}, content=${content});
        INSERT INTO ${name}(${name}) VALUES ('rebuild'); CREATE VIRTUAL TABLE ${name}_words USING fts5vocab(${name}, row);`,
      )
      .join('')}`);
  const job = { readOnly: true, hidden: secretColumns(await database.tables(start)) };
  expect(await select(start, "SELECT name, term FROM names, names_words WHERE names MATCH 'ida'", job)).toEqual([
    ['ida', 'ida'],
  ]);
  for (const name of ['whole', 'other'])
    for (const query of [
      `* FROM ${name}`,
      `* FROM ${name}_words`,
      `CAST(block AS TEXT) LIKE '%swordfish%' AS found, 'swordfish' FROM ${name}_data`,
    ])
      expect(JSON.stringify(await run(start, `SELECT ${query}`, job))).not.toContain('swordfish');
});
