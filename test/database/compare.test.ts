import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runPlainly } from './plain-database';
import { jobs, schemas } from './random-writes';
import {
  adopt,
  bytesOf,
  database,
  engine,
  run,
  snapshotFolder,
  sourceWith,
  startWith,
  userError,
  write,
} from './support';

/** A value as text that keeps its type, from a cell and from plain SQL. */
function ofCell(cell) {
  if (cell === null) return 'null';
  if (typeof cell === 'string') return `text ${Buffer.from(cell).toString('hex')}`;
  if (typeof cell === 'number') return `${Number.isInteger(cell) ? 'integer' : 'real'} ${cell}`;
  const [[type, value]] = Object.entries<string>(cell);
  return `${type} ${type === 'blob' || type === 'text' ? Buffer.from(value, 'base64').toString('hex') : value}`;
}
const inSql = (name) =>
  `typeof(${name}), CASE typeof(${name}) WHEN 'real' THEN ${name} WHEN 'integer' THEN '' || ${name} ELSE lower(hex(${name})) END`;

/** Every row of every table, by column name and without its NULLs. */
function plainRows(bytes: Uint8Array) {
  const plain = new engine.Database(bytes.slice());
  const all = (query: string) => plain.exec(query)[0]?.values ?? [];
  const rows = all("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").flatMap(
    ([table]) => {
      const names = all(`SELECT name FROM pragma_table_xinfo('${table}')`).flat();
      return all(`SELECT ${names.map(inSql).join()} FROM ${table}`).map((row) =>
        rowText(
          table,
          names,
          names.map((_, at) => (row[2 * at] === 'null' ? 'null' : `${row[2 * at]} ${row[2 * at + 1]}`)),
        ),
      );
    },
  );
  plain.close();
  return rows;
}
const rowText = (table, names, values) =>
  `${table}: ${names.flatMap((name, at) => (values[at] === 'null' ? [] : `${name}=${values[at]}`)).sort()}`;

function without(rows: string[], others: string[]) {
  const left = [...others];
  return rows.filter((row) => !left.includes(row) || !left.splice(left.indexOf(row), 1)).sort();
}

test('the rows that differ are those of a plain comparison of the two databases', async () => {
  const seen = new Set<string>();
  const start = async (bytes) => ({
    state: { snapshot: (await database.takeSnapshot(sourceWith(bytes))).snapshot, writes: [] },
    bytes,
  });
  const grow = async (from, steps: string[][]) => {
    let { state, bytes } = from;
    for (const statements of steps) {
      state = adopt(state, await run(state, statements));
      bytes = runPlainly(bytes, statements) ?? bytes;
    }
    return { state, bytes };
  };
  const steps = fc.array(jobs, { maxLength: 5 });
  const origins = fc.constantFrom('fork', 'fork', 'fork', 'same snapshot', 'later snapshot', 'other schema');
  const property = fc.asyncProperty(
    schemas,
    schemas,
    origins,
    steps,
    steps,
    steps,
    async (schema, otherSchema, origin, trunk, left, right) => {
      const root = await start(bytesOf(schema));
      const fork = await grow(root, trunk);
      const otherRoot =
        { fork, 'same snapshot': root }[origin] ??
        (await start(origin === 'later snapshot' ? fork.bytes : bytesOf(otherSchema)));
      const [first, second] = [await grow(fork, left), await grow(otherRoot, right)];
      const { tables, schema: objects, notCompared } = await database.compare(first.state, second.state);

      const listed = (side) =>
        tables
          .flatMap(({ table, columns, rows }) =>
            rows.flatMap((row) => (row[side] ? rowText(table, columns, row[side].map(ofCell)) : [])),
          )
          .sort();
      const [ones, others] = [plainRows(first.bytes), plainRows(second.bytes)];
      expect([listed('first'), listed('second'), notCompared]).toEqual([
        without(ones, others),
        without(others, ones),
        [],
      ]);
      for (const { table, rows, onlyFirst, onlySecond, changed } of tables) {
        const pairs = rows.filter((row) => row.first && row.second);
        expect([onlyFirst, onlySecond, changed]).toEqual([
          rows.filter((row) => !row.second).length,
          rows.filter((row) => !row.first).length,
          pairs.length,
        ]);
        for (const { first: one, second: other, differs } of pairs) {
          expect(differs).toEqual([...one.keys()].filter((at) => ofCell(one[at]) !== ofCell(other[at])));
          if (table === 'parent' || table === 'child') expect(one[0]).toEqual(other[0]);
          seen.add('changed');
        }
        seen.add(origin);
      }
      if (objects.length > 0) seen.add('schema');
    },
  );
  const { SPOTTER_PROPERTY_SEED: seed = 7, SPOTTER_PROPERTY_RUNS: runs = 50 } = process.env;
  await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
  expect([...seen].sort()).toEqual(['changed', 'fork', 'later snapshot', 'other schema', 'same snapshot', 'schema']);
});

const people = 'CREATE TABLE people(code TEXT PRIMARY KEY, name);';
const add = (code: string, name = code) => `INSERT INTO people VALUES ('${code}', '${name}');`;
const nothing = { tables: [], schema: [], notCompared: [] };

test('branches of one snapshot are compared without reading it, and two snapshots must both be there', async () => {
  const start = await startWith(people + add('gone'));
  const [first, second] = [
    await write(start, add('a')),
    await write(start, [add('b'), "UPDATE people SET code = 'went' WHERE code = 'gone'"]),
  ];
  for (const ending of ['sqlite', 'sqlite.delta'])
    rmSync(join(snapshotFolder, `${start.snapshot}.${ending}`), { force: true });
  expect((await database.compare(first, second)).tables[0].rows).toEqual([
    { first: ['gone', 'gone'], second: ['went', 'gone'], differs: [0] },
    { first: ['a', 'a'] },
    { second: ['b', 'b'] },
  ]);
  await expect(database.compare(first, await startWith(people))).rejects.toEqual(userError(/is missing/));
});

test('the order of inserts makes no difference, and a primary key pairs rows wherever they are stored', async () => {
  const start = await startWith(people);
  const first = await write(start, [add('a'), add('b')]);
  expect(await database.compare(first, await write(start, [add('b'), add('a')]))).toEqual(nothing);
  const utf16 = await startWith(`PRAGMA encoding = 'UTF-16'; ${people}${add('b')}${add('a', 'Añá')}`);
  expect((await database.compare(first, utf16)).tables[0].rows).toEqual([
    { first: ['a', 'a'], second: ['a', 'Añá'], differs: [1] },
  ]);
});

test('a virtual table is compared by its rows, and an agent with no database has none', async () => {
  const start = await startWith('CREATE VIRTUAL TABLE "my notes" USING fts4(body)');
  const second = await write(start, `INSERT INTO "my notes" VALUES ('hola')`);
  const tables = [
    { table: 'my notes', columns: ['body'], onlyFirst: 0, onlySecond: 1, changed: 0, rows: [{ second: ['hola'] }] },
  ];
  expect(await database.compare(start, second)).toEqual({ ...nothing, tables });
  expect(await database.compare({ snapshot: null, writes: [] }, second)).toMatchObject({
    tables,
    schema: [{ name: 'my notes' }],
  });
});

test('a table that sql.js cannot read is named, and the others are compared', async () => {
  const vec0 = `PRAGMA writable_schema = ON; INSERT INTO sqlite_schema VALUES ('table', 'docs', 'docs', 0, 'CREATE VIRTUAL TABLE docs USING vec0(body)')`;
  expect(
    await database.compare(await startWith(people + vec0), await startWith(people + add('a') + vec0)),
  ).toMatchObject({
    tables: [{ table: 'people', onlySecond: 1 }],
    notCompared: [{ table: 'docs', reason: expect.stringContaining('vec0') }],
  });
});

test('every row is counted, a hundred are listed from both sides, and a long value is cut around its difference', async () => {
  const many = (prefix: string) =>
    `INSERT INTO people WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) SELECT '${prefix}' || i, i FROM n`;
  const long = (end: string) => people + add('long', 'x'.repeat(50_000) + end);
  const [table] = (
    await database.compare(await startWith(long('A') + many('a')), await startWith(long('B') + many('b')))
  ).tables;
  expect(table).toMatchObject({ onlyFirst: 3000, onlySecond: 3000, changed: 1, rows: { length: 100 } });
  expect(table.rows.filter((row) => !row.first)).toHaveLength(50);
  const excerpt = `…${'x'.repeat(40)}`;
  expect(table.rows[0]).toEqual({
    first: ['long', `${excerpt}A`],
    second: ['long', `${excerpt}B`],
    differs: [1],
    cut: true,
  });
});
