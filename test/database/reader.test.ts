import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import type { Cell } from '../../src/core/log/rows';
import type { RowQuery } from '../../src/core/ports/table-reader';
import { database, endless, select, startWith, userError, write } from './support';

const { reader } = database;
const numbers = (count: number) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count})`;
const lastChanges = (state: DataState) => state.writes.at(-1)?.changes.tables.find(({ table }) => table === 't');

async function list(state: DataState, part: Partial<RowQuery> = {}, signal = new AbortController().signal) {
  const query = { table: 't', search: '', at: { row: 0 }, pageSize: 50, changes: lastChanges(state), ...part };
  const listing = await reader.list(state, query, signal);
  const cellsOf = (row): Cell[] => {
    const change = query.changes?.rows[row.change];
    return change ? (change.after ?? change.before) : row.cells.map(({ cell }) => cell);
  };
  return listing && { ...listing, cells: listing.rows.map(cellsOf) };
}

const column = async (state: DataState, part: Partial<RowQuery>) =>
  (await list(state, part)).cells.map(([first]) => first);

test('a search takes every character as itself, and ignores case and accents, but not the tilde of ñ', async () => {
  const state =
    await startWith(`CREATE TABLE t(a, b); INSERT INTO t(a) VALUES ('100%'), ('a_b'), ('axb'), ('it''s "so"'),
    ('nul' || char(0) || 'after'), ('.*\\[('), ('José'), ('JOSE' || char(769)), ('pingüino'), ('AÑO'), ('ano'),
    ('an' || char(771) || 'os'), ('한국'), ('😀'), ('≠'), ('='), (12.5), (9007199254740993), (x'616263'), (CAST(x'ff7a7a' AS TEXT)), (NULL);
    INSERT INTO t VALUES ('left', 'right'), ('lines', char(10, 13, 13, 10)), ('', NULL), ('last', NULL)`);
  const expected: Record<string, Cell[]> = {
    '%': ['100%'],
    a_b: ['a_b'],
    '\'s "': ['it\'s "so"'],
    after: ['nul\0after'],
    '\0': ['nul\0after'],
    '.*\\[(': ['.*\\[('],
    jose: ['José', 'JOSE\u0301'],
    JÓSÉ: ['José', 'JOSE\u0301'],
    guin: ['pingüino'],
    año: ['AÑO', 'an\u0303os'],
    ano: ['ano'],
    한: ['한국'],
    '😀': ['😀'],
    '≠': ['≠'],
    '2.5': [12.5],
    740993: [{ integer: '9007199254740993' }],
    zz: [{ text: '/3p6' }],
    right: ['left'],
    last: ['last'],
    abc: [],
    null: [],
    leftright: [],
    'left right': [],
  };
  const found = {};
  for (const search of Object.keys(expected)) found[search] = await column(state, { search });
  expect(found).toEqual(expected);
});

test('rows with nothing to search keep their places', async () => {
  const state = await startWith("CREATE TABLE t(a); INSERT INTO t VALUES (NULL), (''), (x'00'), ('a'), (NULL), ('ba')");
  expect(await column(state, { search: 'a' })).toEqual(['a', 'ba']);
  expect(
    await column(await write(state, 'DELETE FROM t'), { search: 'b', sort: { column: 'a', descending: true } }),
  ).toEqual(['ba']);
});

test('a sort puts NULL, numbers, text in alphabetical order and bytes, and ties keep their order both ways', async () => {
  const state =
    await startWith(`CREATE TABLE t(a); INSERT INTO t VALUES (x'00'), ('ñu'), ('Zoe'), ('nube'), ('oso'), ('álamo'),
    ('Beto'), ('beto'), (9007199254740993), (9007199254740992), (10), (9.5), (-9e999), (NULL)`);
  const big = ['9007199254740992', '9007199254740993'].map((integer) => ({ integer }));
  const [low, high] = [
    [null, { real: '-Infinity' }, 9.5, 10, ...big, 'álamo'],
    ['nube', 'ñu', 'oso', 'Zoe', { blob: 'AA==' }],
  ];
  const sorted = (descending: boolean) => column(state, { sort: { column: 'a', descending } });
  expect(await sorted(false)).toEqual([...low, 'Beto', 'beto', ...high]);
  expect(await sorted(true)).toEqual([...high.reverse(), 'Beto', 'beto', ...low.reverse()]);
});

test.for([
  [
    'a table whose key goes both ways',
    'CREATE TABLE t(id, part, word, PRIMARY KEY (part, id DESC)) WITHOUT ROWID',
    'part, id',
  ],
  ['a rowid table', 'CREATE TABLE t(id INTEGER PRIMARY KEY, part, word)', 'id'],
  [
    'a table without rowid',
    'CREATE TABLE t(id, part TEXT, word, PRIMARY KEY (part COLLATE NOCASE, id)) WITHOUT ROWID',
    'part COLLATE NOCASE, id',
  ],
])('walking the steps of %s, each page is what SQLite gives', async ([, create, keyOrder]) => {
  const fill = `${numbers(5000)} INSERT INTO t SELECT 2 * i, char(97 + i % 3 - i % 2 * 32), 'w' || (i * 7 % 40) FROM n`;
  const states = [await startWith(`${create}; ${fill}`)];
  for (const sql of [
    ["UPDATE t SET word = 'w1' WHERE id % 1400 = 0", 'DELETE FROM t WHERE id % 900 = 0 OR id IN (2, 4098, 10000)'],
    ["INSERT INTO t VALUES (-1, 'A', 'w3'), (4097, 'b', 'new'), (20001, 'z', 'w39')"],
    ['DELETE FROM t WHERE id BETWEEN 4000 AND 8400', 'UPDATE t SET id = id + 1 WHERE id = 10'],
  ])
    states.push(await write(states.at(-1), sql));
  const asked = fc.record({
    step: fc.nat(3),
    search: fc.constantFrom('', 'w1', 'w39'),
    descending: fc.constantFrom(undefined, false, true),
    changesOnly: fc.constantFrom(false, false, true),
    at: fc.oneof(fc.record({ row: fc.nat(5200) }), fc.record({ change: fc.integer({ min: -1, max: 2 }) })),
  });
  const property = fc.asyncProperty(asked, async ({ step, descending, ...query }) => {
    const changes = lastChanges(states[step])?.rows ?? [];
    const changeOf = new Map(changes.map((change) => [(change.after ?? change.before)[0], change]));
    const gone = JSON.stringify(changes.filter(({ after }) => !after).map(({ before }) => before));
    const order = `${descending === undefined ? '' : `word ${descending ? 'DESC' : 'ASC'},`} ${keyOrder}`;
    const sql = `SELECT * FROM (SELECT * FROM t UNION ALL SELECT value ->> 0, value ->> 1, value ->> 2 FROM json_each(:gone)) ORDER BY ${order}`;
    const all = (await select(states[step], sql, { parameters: { ':gone': gone }, maxRows: 9000 }))
      .filter(([id]) => !query.changesOnly || changeOf.has(id))
      .filter(([id, , word]) => `${word} ${changeOf.get(id)?.before?.[2]}`.includes(query.search));
    const places = all.flatMap(([id], place) => (changeOf.has(id) ? place : []));
    const row = 'row' in query.at ? Math.min(query.at.row, all.length - 1) : (places.at(query.at.change) ?? 0);
    const offset = Math.max(row - (row % 50), 0);
    const sort = descending === undefined ? undefined : { column: 'word', descending };
    expect(await list(states[step], { ...query, sort })).toMatchObject({
      cells: all.slice(offset, offset + 50),
      offset,
      total: all.length,
      changes: { total: places.length, before: places.filter((place) => place < offset).length },
    });
  });
  await fc.assert(property, { numRuns: 40, seed: 1 });
});

test('a view keeps its order from page to page, and follows its tables', async () => {
  const start = await startWith(`CREATE TABLE base(a); ${numbers(120)} INSERT INTO base SELECT i FROM n;
    CREATE VIEW t AS SELECT a, a, CAST(a AS TEXT) AS text FROM base ORDER BY random()`);
  const pages = await Promise.all([0, 50, 100].map((row) => column(start, { at: { row } })));
  expect(new Set(pages.flat()).size).toBe(120);
  const next = await write(start, 'DELETE FROM base WHERE a = 119');
  const query = { search: '11', sort: { column: 'a:1', descending: true } };
  expect((await list(next, query)).cells[0]).toEqual([118, 118, '118']);
  expect((await list(start, query)).cells[0]).toEqual([119, 119, '119']);
});

test.for([
  [
    'generated columns',
    `CREATE TABLE t(a, "x" AS (json_array(a)), y AS (a) STORED); INSERT INTO t VALUES ('b2'), ('c'), ('b1')`,
    't',
    'x',
  ],
  [
    'odd names',
    `CREATE TABLE "a""; b"("'" , "? ""x"); INSERT INTO "a""; b" VALUES ('b2', 2), ('c', 0), ('b1', 1)`,
    'a"; b',
    '? "x',
  ],
  [
    'our own names',
    `CREATE TABLE spotter_rows(value, change, k0 PRIMARY KEY) WITHOUT ROWID; INSERT INTO spotter_rows VALUES ('b2', 2, 1), ('c', 0, 2), ('b1', 1, 3)`,
    'spotter_rows',
    'change',
  ],
  [
    'hidden rowids',
    `CREATE TABLE t(rowid, _rowid_, oid); INSERT INTO t(rowid) VALUES ('b2'), ('c'), ('b1')`,
    't',
    'rowid',
  ],
  ['a search index', `CREATE VIRTUAL TABLE t USING fts4(a); INSERT INTO t VALUES ('b2'), ('c'), ('b1')`, 't', 'a'],
  ['UTF-16', `PRAGMA encoding = 'UTF-16be'; CREATE TABLE t(a); INSERT INTO t VALUES ('b2'), ('c'), ('b1')`, 't', 'a'],
  [
    '2,000 columns',
    `CREATE TABLE t(${Array.from({ length: 2000 }, (_, at) => `c${at}`)}); INSERT INTO t(c0, c1999) VALUES ('b2', 2), ('c', 0), ('b1', 1)`,
    't',
    'c1999',
  ],
])('a table with %s is searched and sorted', async ([, script, table, name]) => {
  const query = { table, search: 'B', sort: { column: name, descending: false } };
  expect(await column(await startWith(script), query)).toEqual(['b1', 'b2']);
});

test('a long value is listed by the part that matches, and read whole on request', async () => {
  const text = `${'a'.repeat(500)} needle ${'z'.repeat(500)}`;
  const state = await startWith(
    `CREATE TABLE t(a, b); INSERT INTO t VALUES ('other', 0), ('${text}', zeroblob(100000))`,
  );
  expect((await list(state, { search: 'needle' })).rows).toEqual([
    {
      id: 1,
      cells: [
        { cell: expect.stringMatching(/^…a+ needle z{1,40}$/), length: 1008 },
        { cell: { blob: 'A'.repeat(32) }, length: 100_000 },
      ],
    },
  ]);
  expect(await reader.value(state, { table: 't', id: 1, column: 0 }, Number.POSITIVE_INFINITY)).toEqual({ cell: text });
});

test('a listing that never ends holds up no job, and can be dropped for the next', async () => {
  const state = await startWith(`CREATE TABLE t(a); INSERT INTO t VALUES (1); CREATE VIEW slow AS ${endless}`);
  await list(state);
  const typedOn = new AbortController();
  const slow = list(state, { table: 'slow' }, typedOn.signal);
  expect(await select(await write(state, 'INSERT INTO t VALUES (2)'), 'SELECT count(*) FROM t')).toEqual([[2]]);
  typedOn.abort();
  expect([await slow, await column(state, {})]).toEqual([undefined, [1]]);
});

test('what cannot be read says why, and the reader goes on, also after it has been released', async () => {
  const state = await startWith(`CREATE TABLE t(a); INSERT INTO t VALUES (1); CREATE VIEW bad AS SELECT json('{');
    CREATE VIEW huge AS ${numbers(600)} SELECT zeroblob(1000000) FROM n`);
  await expect(list(state, { table: 'bad' })).rejects.toEqual(userError(/rows of bad .* malformed JSON/));
  await expect(list(state, { table: 'huge' })).rejects.toEqual(userError(/more than 500 MB/));
  const next = await write(state, 'DELETE FROM t');
  expect((await list(next)).rows).toEqual([{ change: 0 }]);
  await reader.release();
  expect((await list(next)).rows).toEqual([{ change: 0 }]);
});
