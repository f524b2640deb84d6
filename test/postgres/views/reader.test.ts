import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { searchPattern } from '../../../src/base/text-search';
import { type DataState, dataOn } from '../../../src/core/log/data-state';
import type { RowQuery } from '../../../src/core/ports/table-reader';
import { adminUrl, plainly, urlWith } from '../support/databases';
import { database, sourceAt, startWith, write } from '../support/engine';

const { reader } = database;

function list(state: DataState, table: string, query: Partial<RowQuery> = {}, signal = new AbortController().signal) {
  const changes = state.writes.at(-1)?.changes.tables.find((each) => each.table === table);
  return reader.list(state, { table, search: '', changes, at: { row: 0 }, pageSize: 50, ...query }, signal);
}

/** One column of a page, with the mark of each change. */
async function shown(state: DataState, table: string, query: Partial<RowQuery> = {}, column = 0) {
  const changes = state.writes.at(-1)?.changes.tables.find((each) => each.table === table);
  return (await list(state, table, query)).rows.map((row) => {
    if ('cells' in row) return row.cells[column].cell;
    const { before, after } = changes.rows[row.change];
    return `${before && after ? '~' : after ? '+' : '-'}${(after ?? before)[column]}`;
  });
}

const names = [
  'Ñandú',
  'nube',
  'ÁLVARO',
  'alba',
  'an\u0303o',
  'ano',
  'Jose\u0301',
  '50%_a.b\\',
  'ΣΟΦΊΑ',
  'zeta 🙂',
  'Oso',
];

test('a search is literal and a sort is alphabetical, without case or accents', async () => {
  const { state } = await startWith(
    `CREATE TABLE word (id int PRIMARY KEY, name text, active boolean, price numeric, data json, raw bytea);
    INSERT INTO word (id, name) VALUES ${names.map((name, at) => `(${at}, '${name}')`)};
    INSERT INTO word VALUES (20, NULL, true, 10.50, '{"k": "niño"}', 'ano'), (21, NULL, false, 9, NULL, NULL)`,
    'reading',
  );
  for (const search of ['alvaro', 'JOSÉ', 'ñ', 'an', 'año', '%_', '.', '\\', 'σοφια', '🙂', "'", '(', '\0', 'ndu']) {
    const found = (await shown(state, 'word', { search }, 1)).filter((name) => name !== null);
    const expected = names.filter((name) => searchPattern(search).test(name));
    expect(found, search).toEqual(expected);
  }
  expect(await shown(state, 'word', { search: 'TRUE' })).toEqual([20]);
  expect(await shown(state, 'word', { search: '10.50' })).toEqual([20]);
  expect(await shown(state, 'word', { search: 'NIÑO' })).toEqual([20]);
  expect(await shown(state, 'word', { search: 'ano' })).toEqual([5]);

  const sorted = (column: string, descending = false, at = 0) =>
    shown(state, 'word', { sort: { column, descending } }, at);
  expect(await sorted('name')).toEqual([20, 21, 7, 3, 2, 5, 4, 6, 1, 0, 10, 9, 8]);
  expect((await sorted('price', true, 3)).slice(0, 3)).toEqual([{ real: '10.50' }, 9, null]);
  expect((await sorted('data', true, 4))[0]).toEqual({ json: '{"k": "niño"}' });
  expect((await sorted('active', true, 2)).slice(0, 2)).toEqual([true, false]);
});

test("a step's changes stand among the rows, with or without a key, and in partitions", async () => {
  const { state: start } = await startWith(`
    CREATE TABLE item (id int PRIMARY KEY, change text, before timestamptz DEFAULT '2026-01-01 00:00Z') PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF item FOR VALUES FROM (0) TO (5);
    CREATE TABLE high PARTITION OF item DEFAULT;
    INSERT INTO item SELECT n, 'name ' || n FROM generate_series(1, 9) n;
    CREATE TABLE tag (n int, data json);
    INSERT INTO tag VALUES (10, '{}'), (2, '[]'), (10, '{}'), (30, '1');
    CREATE VIEW odd AS SELECT id FROM item WHERE id % 2 = 1 ORDER BY id DESC`);
  const state = await write(start, [
    'DELETE FROM item WHERE id IN (2, 3)',
    `UPDATE item SET change = 'other' WHERE id = 7`,
    `INSERT INTO item VALUES (12, 'name 12')`,
    `INSERT INTO tag VALUES (10, '{}'), (10, '{}')`,
    'UPDATE tag SET n = 31 WHERE n = 30',
  ]);
  expect((await reader.tables(state)).map(({ name }) => name)).toEqual(['item', 'odd', 'tag']);
  const all = [1, '-2', '-3', 4, 5, 6, '~7', 8, 9, '+12'];
  expect(await shown(state, 'item')).toEqual(all);
  for (const row of [0, 3, 6, 9])
    expect(await shown(state, 'item', { pageSize: 3, at: { row } })).toEqual(all.slice(row, row + 3));
  expect(await list(state, 'item', { pageSize: 3, at: { change: -2 } })).toMatchObject({
    offset: 6,
    total: 10,
    changes: { total: 4, deleted: 2, before: 2 },
  });
  expect(await shown(state, 'item', { pageSize: 4, at: { row: 99 } })).toEqual([9, '+12']);
  expect(await shown(state, 'item', { sort: { column: 'id', descending: true } })).toEqual(all.toReversed());
  expect(await shown(state, 'item', { search: 'name 7' })).toEqual(['~7']);
  expect(await shown(state, 'item', { search: 'name' })).toEqual(all);
  expect(await shown(state, 'item', { search: '2' })).toEqual(all);
  expect(await shown(state, 'item', { search: 'e 1' })).toEqual([1, '+12']);
  expect(await shown(state, 'item', { changesOnly: true, pageSize: 3, at: { row: 3 } })).toEqual(['+12']);
  expect(await shown(state, 'tag')).toEqual([2, '+10', '+10', 10, 10, '-30', '+31']);
  expect(await shown(state, 'odd')).toEqual([9, 7, 5, 1]);
  expect(await shown(state, 'odd', { sort: { column: 'id', descending: false } })).toEqual([1, 5, 7, 9]);
  expect(await shown(start, 'item')).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('a long value is listed around its match, and is read whole after the copy has moved', async () => {
  const text = `${'á'.repeat(5000)}needle${'🙂'.repeat(500)}`;
  const { state } = await startWith(`
    CREATE TABLE keyed (id text PRIMARY KEY, body text, raw bytea, data jsonb);
    INSERT INTO keyed VALUES ('it''s', '${text}', repeat('a', 3000)::bytea, to_jsonb(repeat('b', 900)));
    CREATE TABLE keyless AS SELECT * FROM keyed;
    CREATE VIEW seen AS SELECT * FROM keyed`);
  for (const table of ['keyed', 'keyless', 'seen']) {
    const [{ id, cells }] = (await list(state, table, { search: 'NEEDLE' })).rows;
    expect(cells[1]).toEqual({ cell: expect.stringMatching(/^…á{12}needle🙂+$/u), length: 5506 });
    expect(cells[2].length).toBe(3000);
    await list(await write(state, ['DELETE FROM keyed', 'DELETE FROM keyless']), table);
    const value = (column: number, most = Number.POSITIVE_INFINITY) => reader.value(state, { table, id, column }, most);
    expect(await value(1)).toEqual({ cell: text });
    expect(await value(1, 3)).toEqual({ cell: 'ááá', length: 5506 });
    expect(await value(2)).toEqual({ cell: { blob: btoa('a'.repeat(3000)) } });
    expect(await value(3)).toEqual({ cell: { json: `"${'b'.repeat(900)}"` } });
  }
});

test("on the user's server, counting goes only as far as the pages do", async () => {
  const { state, user } = await startWith(
    `CREATE VIEW endless AS WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each) SELECT n FROM each;
    CREATE TABLE few (n int); INSERT INTO few VALUES (1)`,
    'reading',
  );
  expect(await list(state, 'endless')).toMatchObject({ total: 10_000, hasMore: true });
  const later = await list(state, 'endless', { at: { row: 10_000 } });
  expect(later).toMatchObject({ offset: 10_000, total: 20_000, hasMore: true });
  expect(later.rows[0].cells).toEqual([{ cell: 10_001 }]);
  expect(await list(state, 'endless', { search: '77' })).toMatchObject({ total: 1000, hasMore: true });

  expect((await list(state, 'few')).total).toBe(1);
  await user.sql('INSERT INTO few VALUES (2)');
  expect((await list(state, 'few')).total).toBe(2);

  const abort = new AbortController();
  const listing = list(state, 'endless', { search: 'never' }, abort.signal);
  const running = () =>
    user.sql(
      `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query ~ '^SELECT count'`,
    );
  await expect.poll(running, { timeout: 10_000 }).toHaveLength(1);
  abort.abort();
  expect(await listing).toBeUndefined();
  expect(await running()).toEqual([]);

  const other = new pg.Client(user.url);
  await other.connect();
  onTestFinished(() => other.end());
  await other.query('BEGIN; LOCK few');
  await expect(list(state, 'few')).rejects.toThrow('Another program has locked few');
});

test('a table without a grant is named with its remedy, and one with some columns granted shows those', async () => {
  const { user } = await startWith(
    `CREATE TABLE closed (id int); CREATE TABLE partly (id int PRIMARY KEY, name text);
    INSERT INTO partly VALUES (1, 'Ana')`,
    'reading',
  );
  const role = `${user.name}_reader`;
  await plainly(user.adminUrl, `REVOKE pg_read_all_data FROM ${role}; GRANT SELECT (name) ON partly TO ${role}`);
  const state = dataOn(await database.takeSnapshot(sourceAt(user.readerUrl), { need: 'reading' }));
  const [closed, partly] = await reader.tables(state);
  expect(closed.unusable).toMatchObject({ cannot: 'read', reason: expect.stringContaining('no grant') });
  expect(partly.unusable).toBeUndefined();
  await expect(list(state, 'closed')).rejects.toThrow('SELECT on "public"."closed"');
  expect(await list(state, 'partly')).toMatchObject({ columns: ['name'], rows: [{ cells: [{ cell: 'Ana' }] }] });
});

test.each(['LATIN1', 'WIN1252', 'SQL_ASCII'])('a database in %s is searched without case', async (encoding) => {
  const name = `in_${encoding.toLowerCase()}`;
  await plainly(adminUrl, `CREATE DATABASE ${name} ENCODING '${encoding}' LOCALE 'C' TEMPLATE template0`);
  onTestFinished(() => plainly(adminUrl, `DROP DATABASE ${name} WITH (FORCE)`));
  const url = urlWith(adminUrl, { pathname: name });
  await plainly(url, `CREATE TABLE word (name text); INSERT INTO word VALUES ('José'), ('x' || repeat('é', 300))`);
  const state = dataOn(await database.takeSnapshot(sourceAt(url), { need: 'reading' }));
  expect((await list(state, 'word', { search: 'JOSÉ' })).rows).toMatchObject([{ cells: [{ cell: 'José' }] }]);
  expect((await list(state, 'word')).rows.map(({ cells }) => cells[0].length)).toEqual([undefined, 301]);
});
