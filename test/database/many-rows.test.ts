import { Worker } from 'node:worker_threads';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Secrets } from '../../src/base/secrets';
import type { Cell, TableChanges } from '../../src/core/log/rows';
import { invert } from '../../src/data/merge-changes';
import { Connection } from '../../src/data/sqlite/connection';
import { Capture, compareWith } from '../../src/data/sqlite/copy/capture';
import { replay } from '../../src/data/sqlite/copy/replay';
import { diffDatabases } from '../../src/data/sqlite/files/file-diff';
import { hideSecretsInRows, markSecrets, noteWrittenSecrets } from '../../src/tools/secret-rows';
import { bytesOf, database, endless, engine, jobOf, select, startWith, succeed, within } from './support';

const count = 3000;
const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
const shop = `
  CREATE TABLE customer(id INTEGER PRIMARY KEY);
  CREATE TABLE orders(id INTEGER PRIMARY KEY, customer REFERENCES customer ON DELETE CASCADE, item, place UNIQUE);
  CREATE TABLE stock(code TEXT PRIMARY KEY COLLATE NOCASE, amount) WITHOUT ROWID;
  CREATE TABLE audit(note);
  CREATE TRIGGER counted AFTER UPDATE OF amount ON stock BEGIN INSERT INTO audit VALUES (OLD.code); END;
  INSERT INTO customer VALUES (1);
  ${numbers} INSERT INTO orders SELECT i, 1, 'pen', i FROM n;
  INSERT INTO stock SELECT 'code ' || id, id FROM orders;`;

function open(script: string): Connection {
  const connection = new Connection(engine, bytesOf(script));
  onTestFinished(() => connection.close());
  return connection;
}

function contentOf(connection: Connection): Cell[][][] {
  const tables = connection.all<[string, number]>(
    "SELECT name, wr FROM pragma_table_list WHERE name NOT LIKE 'sqlite%'",
  );
  return tables.map(([name, hasNoRowid]) => connection.all(`SELECT ${hasNoRowid ? '' : 'rowid,'} * FROM ${name}`));
}

function changesOf(connection: Connection, sql: string): TableChanges[] {
  const capture = new Capture(connection);
  connection.exec('PRAGMA foreign_keys = ON; BEGIN');
  for (const [table] of connection.all<[string]>("SELECT name FROM sqlite_schema WHERE type = 'table'"))
    capture.watch(table);
  connection.exec(sql);
  const written = capture.readWritten();
  connection.rollBack();
  return compareWith(connection, written);
}

/** Expects the changes to lead to the rows that plain SQLite leaves, and back. */
function expectExact(script: string, sql: string, changes: TableChanges[]): void {
  const connection = open(script);
  const start = contentOf(connection);
  replay(connection, changes);
  expect(JSON.stringify(contentOf(connection))).toBe(
    JSON.stringify(contentOf(open(`${script}; PRAGMA foreign_keys = ON; ${sql}`))),
  );
  replay(connection, changes.map(invert));
  expect(JSON.stringify(contentOf(connection))).toBe(JSON.stringify(start));
}

function statementsIn(work: () => void): number {
  const all = vi.spyOn(Connection.prototype, 'all');
  try {
    work();
    return all.mock.calls.length;
  } finally {
    all.mockRestore();
  }
}

describe('thousands of rows take few statements to find, insert and delete', () => {
  test.each([
    ['an update', "UPDATE orders SET item = item || 's'", count],
    ['an insert', 'INSERT INTO orders(item) SELECT item FROM orders', count],
    ['a cascade', 'DELETE FROM customer', count + 1],
    ['an audit trigger', 'UPDATE stock SET amount = amount / 7.0', count * 2],
    ['keys that change', 'UPDATE orders SET id = -id', count * 2],
    ['keys that are spelt otherwise', 'UPDATE stock SET code = upper(code)', count * 2],
    [
      'unique values that swap',
      `UPDATE orders SET place = -place; UPDATE orders SET place = ${count + 1} + place`,
      count,
    ],
    ['rows that REPLACE displaces', 'REPLACE INTO orders(id, place) SELECT -id, place FROM orders', count * 2],
  ])('%s', (_, sql, rows) => {
    const connection = open(shop);
    let changes: TableChanges[] = [];
    const statements = statementsIn(() => {
      changes = changesOf(connection, sql);
    });
    expect(statements).toBeLessThan(200);
    const changed = changes.flatMap((table) => table.rows);
    expect(changed).toHaveLength(rows);
    const updated = changed.filter(({ before, after }) => before && after);
    expect(statementsIn(() => replay(connection, changes))).toBeLessThan(updated.length + 100);
    expectExact(shop, sql, changes);
  });

  test("a write through a tool's own connection", () => {
    const sql = "UPDATE orders SET item = 'pens'; DELETE FROM stock";
    const [before, after] = [open(shop), open(`${shop}; ${sql}`)];
    let changes: TableChanges[] = [];
    const statements = statementsIn(() => {
      changes = diffDatabases(before, after).tables;
    });
    expect(statements).toBeLessThan(200);
    expectExact(shop, sql, changes);
  });
});

test.each<[string, Cell]>([
  ['9007199254740991', 9007199254740991],
  ['9007199254740993', { integer: '9007199254740993' }],
  ['-9223372036854775808', { integer: '-9223372036854775808' }],
  ['2.0', { real: '2' }],
  ['0.1 + 0.2', 0.30000000000000004],
  ['-1e999', { real: '-Infinity' }],
  ["x'31'", { blob: 'MQ==' }],
  [`char(65279, 0, 1, 127, 8232, 128512) || '"\\u0041'`, '\ufeff\0\x01\x7f\u2028😀"\\u0041'],
  ["CAST(x'c328' AS TEXT)", { text: 'wyg=' }],
  ["CAST(x'eda080' AS TEXT)", { text: '7aCA' }],
])('%s stays exact in a column of plain values', (value, cell) => {
  const script = "CREATE TABLE t(a, b, c AS (json(b))); INSERT INTO t VALUES (1, '1'), (2, '[2]'), (3, 'null')";
  const sql = `UPDATE t SET a = iif(a = 2, ${value}, 'x')`;
  const changes = changesOf(open(script), sql);
  expect(changes[0]?.rows.map(({ after }) => after)).toEqual([
    ['x', '1', '1'],
    [cell, '[2]', '[2]'],
    ['x', 'null', 'null'],
  ]);
  expectExact(script, sql, changes);
});

test("a job's rows are not sent back to its worker, unless that has restarted", async () => {
  const start = await startWith('CREATE TABLE t(a)');
  const { changes = { tables: [] } } = await succeed(start, "INSERT INTO t VALUES ('mar' || 'ker')");
  const state = { ...start, writes: [{ step: 'one', changes }] };
  const posts = vi.spyOn(Worker.prototype, 'postMessage');
  onTestFinished(() => posts.mockRestore());
  expect(await select(state, 'SELECT a FROM t')).toEqual([['marker']]);
  expect(JSON.stringify(posts.mock.calls)).not.toContain('marker');
  expect(await database.run(state, jobOf(endless), within(0.05))).toEqual({ kind: 'timeout' });
  expect(await select(state, 'SELECT a FROM t')).toEqual([['marker']]);
});

test('a secret that was written into 40,000 different values is hidden from a later run', () => {
  const rows = Array.from({ length: 40_000 }, (_, id) => ({ key: [id], after: [`${id}: hunter2-token.`] }));
  const written = markSecrets(
    { tables: [{ table: 't', columns: ['note'], rows }] },
    new Secrets().noteContext({ token: 'hunter2-token' }),
  );
  const later = noteWrittenSecrets(new Secrets(), { snapshot: null, writes: [{ step: 'one', changes: written }] });
  const read = { columns: ['note'], rows: [['Was 7: hunter2-token.'], ['pen']], more: false };
  expect(hideSecretsInRows(read, later)?.rows).toEqual([['Was [hidden]'], ['pen']]);
});
