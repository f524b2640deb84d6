import { describe, expect, test } from 'vitest';
import { adopt, run, select, startWith, succeed, write } from './support';

test('a delete reports its cascades and triggers, and the earlier state keeps its rows', async () => {
  const start = await startWith(`
    CREATE TABLE member(id INTEGER PRIMARY KEY, name TEXT);
    CREATE TABLE visit(member REFERENCES member ON DELETE CASCADE);
    CREATE TABLE audit(note);
    CREATE TRIGGER gone AFTER DELETE ON member BEGIN INSERT INTO audit VALUES (OLD.name); END;
    INSERT INTO member VALUES (1, 'Ana'); INSERT INTO visit VALUES (1);`);
  const outcome = await succeed(start, 'DELETE FROM member');
  expect(outcome).toStrictEqual({
    kind: 'done',
    changed: 1,
    changes: {
      tables: [
        { table: 'member', columns: ['id', 'name'], rows: [{ key: [1], before: [1, 'Ana'] }] },
        { table: 'visit', columns: ['member'], rows: [{ key: [1], before: [1] }] },
        { table: 'audit', columns: ['note'], rows: [{ key: [1], after: ['Ana'] }] },
      ],
    },
  });
  const counts = 'SELECT (SELECT count(*) FROM member), (SELECT count(*) FROM visit), (SELECT count(*) FROM audit)';
  expect(await select(adopt(start, outcome), counts)).toEqual([[0, 0, 1]]);
  expect(await select(start, counts)).toEqual([[1, 1, 0]]);
});

test('writes that cancel out are no change', async () => {
  const start = await startWith('CREATE TABLE t(a); INSERT INTO t VALUES (1)');
  const statements = [
    'UPDATE t SET a = 2',
    'INSERT INTO t VALUES (3)',
    'DELETE FROM t WHERE a = 3',
    'UPDATE t SET a = 1',
  ];
  expect(await run(start, statements)).toStrictEqual({ kind: 'done', changed: 4 });
});

test('random values are recorded, not drawn again', async () => {
  const start = await startWith('CREATE TABLE t(a)');
  const outcome = await succeed(start, 'INSERT INTO t VALUES (random()), (randomblob(9)) RETURNING a');
  expect(await select(adopt(start, outcome), 'SELECT a FROM t')).toEqual(outcome.rows?.rows);
});

/** Each case: a schema with rows, and a job. The job's own view of the data is what a replay must give. */
const cases: Record<string, [string, ...string[]]> = {
  'REPLACE through two unique columns': [
    "CREATE TABLE t(a UNIQUE, b UNIQUE); INSERT INTO t VALUES (1, 'x'), (2, 'y'), (3, 'z')",
    "REPLACE INTO t VALUES (1, 'y')",
  ],
  'REPLACE under a collation': [
    "CREATE TABLE t(a); CREATE UNIQUE INDEX i ON t(a COLLATE NOCASE DESC); INSERT INTO t VALUES ('x'), ('y')",
    "REPLACE INTO t VALUES ('X')",
  ],
  'REPLACE through a partial index': [
    `CREATE TABLE t(a, live INT); CREATE UNIQUE INDEX i ON t(a) WHERE t.live = '1' -- note
     ; INSERT INTO t VALUES (1, 0), (1, 1), (2, 1)`,
    'REPLACE INTO t VALUES (1, 1), (2, 0)',
  ],
  'REPLACE through an expression index': [
    `CREATE TABLE t(a, b); CREATE UNIQUE INDEX "i(" ON t(substr(lower(a), 1, 2) DESC, b);
     INSERT INTO t VALUES ('abc', 1), ('abd', 2), ('xyz', 1)`,
    "UPDATE OR REPLACE t SET a = 'ABZ' WHERE a = 'xyz'",
  ],
  'REPLACE through a default that stands in for NULL': [
    'CREATE TABLE t(a NOT NULL DEFAULT 7 UNIQUE, b); INSERT INTO t VALUES (7, 1), (8, 1)',
    'REPLACE INTO t VALUES (NULL, 2)',
  ],
  'REPLACE through a column generated from a new rowid': [
    'CREATE TABLE t(id INTEGER PRIMARY KEY, parity AS (id % 2) UNIQUE, b); INSERT INTO t(b) VALUES (1), (2)',
    'REPLACE INTO t(b) VALUES (3)',
  ],
  'REPLACE by a row that is then deleted': [
    'CREATE TABLE t(a UNIQUE ON CONFLICT REPLACE, b); INSERT INTO t VALUES (1, 1), (2, 2)',
    'INSERT INTO t VALUES (1, 9)',
    'DELETE FROM t WHERE b = 9',
  ],
  'an ignored conflict': [
    'CREATE TABLE t(a UNIQUE); INSERT INTO t VALUES (1)',
    'INSERT OR IGNORE INTO t VALUES (1), (2)',
  ],
  'an upsert': [
    'CREATE TABLE t(a UNIQUE, n); INSERT INTO t VALUES (1, 1)',
    'INSERT INTO t VALUES (1, 1), (2, 1) ON CONFLICT DO UPDATE SET n = n + 1',
  ],
  'a swap of unique values': [
    'CREATE TABLE t(a UNIQUE); INSERT INTO t VALUES (1), (2)',
    'UPDATE t SET a = -a',
    'UPDATE t SET a = 3 + a',
  ],
  'a key that changes only in case': [
    "CREATE TABLE t(a, b, PRIMARY KEY (a COLLATE NOCASE)) WITHOUT ROWID; INSERT INTO t VALUES ('x', 1), ('y', 2)",
    "UPDATE t SET a = 'X' WHERE b = 1",
    "REPLACE INTO t VALUES ('Y', 3)",
  ],
  'equal rows with no key': [
    'CREATE TABLE t(a); INSERT INTO t VALUES (1), (1), (1)',
    'DELETE FROM t WHERE _rowid_ = 2',
  ],
  'a column named rowid': [
    'CREATE TABLE t(RowId, oid); INSERT INTO t VALUES (5, 5), (5, 6)',
    'UPDATE t SET rowid = oid',
  ],
  'columns that hide every name of the rowid': [
    'CREATE TABLE t(rowid, oid, _rowid_); INSERT INTO t VALUES (1, 1, 1)',
    'UPDATE t SET oid = 2',
  ],
  'odd names': [
    `CREATE TABLE t("a""b" UNIQUE, "select", "año; --", "", "?"); INSERT INTO t VALUES (1, 2, 3, 4, 5)`,
    'REPLACE INTO t VALUES (1, 0, 0, 0, 0)',
  ],
  'generated columns': [
    'CREATE TABLE t(twice AS (a * 2) STORED, a, next AS (a + 1)); INSERT INTO t VALUES (1)',
    'UPDATE t SET a = 5',
  ],
  'a rowid beyond 2^53': [
    'CREATE TABLE t(id INTEGER PRIMARY KEY); INSERT INTO t VALUES (9007199254740992), (9007199254740993)',
    'UPDATE t SET id = 9223372036854775807 WHERE id = 9007199254740993',
  ],
  'values that JavaScript blurs': [
    "CREATE TABLE t(a); INSERT INTO t VALUES (1), (2.0), (CAST(x'ff61' AS TEXT))",
    "UPDATE t SET a = CASE typeof(a) WHEN 'integer' THEN 1.0 WHEN 'real' THEN 2 ELSE CAST(a AS BLOB) END",
    "INSERT INTO t VALUES (-0.0), (1e999), (x''), (''), ('a' || char(0) || 'b'), (char(65279) || 'a long text after a mark')",
  ],
  'a UTF-16 database': [
    "PRAGMA encoding = 'UTF-16le'; CREATE TABLE t(a PRIMARY KEY) WITHOUT ROWID; INSERT INTO t VALUES ('año')",
    "UPDATE t SET a = a || '😀'",
  ],
  'a STRICT table': [
    'CREATE TABLE t(a REAL, b ANY) STRICT; INSERT INTO t VALUES (1, 1.0)',
    "UPDATE t SET a = 2, b = '1'",
  ],
  'an old row that breaks a CHECK': [
    'PRAGMA ignore_check_constraints = ON; CREATE TABLE t(a CHECK (a > 0)); INSERT INTO t VALUES (-1)',
    'DELETE FROM t',
  ],
  'RAISE(IGNORE) after a write': [
    'CREATE TABLE t(a); CREATE TRIGGER skip AFTER INSERT ON T BEGIN SELECT RAISE(IGNORE); END',
    'INSERT INTO t VALUES (1), (2)',
  ],
};

describe.each(Object.entries(cases))('%s', (_, [schema, ...statements]) => {
  test('is redone and undone exactly', async () => {
    const dump = 'SELECT _rowid_, * FROM t'.replace('_rowid_, ', schema.includes('WITHOUT ROWID') ? '' : '$&');
    const start = await startWith(schema);
    const before = await select(start, dump);
    const outcome = await succeed(start, [...statements, dump]);
    expect(outcome.rows?.rows).not.toEqual(before);
    expect(await select(adopt(start, outcome), dump)).toEqual(outcome.rows?.rows);
    expect(await select(start, dump)).toEqual(before);
  });
});

test('AUTOINCREMENT counters rewind, and remember a deleted row', async () => {
  const start = await startWith('CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT)');
  const used = await write(start, ['INSERT INTO t VALUES (NULL), (NULL)', 'DELETE FROM t WHERE id = 2']);
  const next = 'INSERT INTO t VALUES (NULL) RETURNING id';
  expect(await select(used, next)).toEqual([[3]]);
  expect(await select(await write(used, 'DELETE FROM sqlite_sequence'), next)).toEqual([[2]]);
  expect(await select(start, 'SELECT * FROM sqlite_sequence')).toEqual([]);
  expect(await select(start, next)).toEqual([[1]]);
});

test('triggers fire in the same order after a rewind', async () => {
  const trigger = (name: string) =>
    `CREATE TRIGGER ${name} AFTER INSERT ON t BEGIN INSERT INTO log VALUES ('${name}'); END;`;
  const start = await startWith(`CREATE TABLE t(a); CREATE TABLE log(name); ${['b', 'c', 'a'].map(trigger).join('')}`);
  const job = ['INSERT INTO t VALUES (1)', 'SELECT name FROM log UNION ALL SELECT rowid || name FROM sqlite_schema'];
  const first = await succeed(start, job);
  expect(await select(adopt(start, first), 'SELECT name FROM log')).toEqual([['a'], ['c'], ['b']]);
  expect(await succeed(start, job)).toEqual(first);
});

describe('a deferred foreign key', () => {
  const schema = `
    CREATE TABLE parent(id INTEGER PRIMARY KEY, code UNIQUE);
    CREATE TABLE child(parent REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
    INSERT INTO parent VALUES (1, 'a'); INSERT INTO child VALUES (1), (404);`;

  test.each([
    ['INSERT INTO child VALUES (2)'],
    ['DELETE FROM parent'],
    ["REPLACE INTO parent VALUES (2, 'a')"],
    ['CREATE TABLE other(a)', 'DELETE FROM parent'],
  ])('fails the job when it is left broken by %s', async (...statements) => {
    const start = await startWith(schema);
    expect(await run(start, statements)).toEqual({ kind: 'error', message: 'FOREIGN KEY constraint failed' });
    expect(await select(start, 'SELECT parent, (SELECT id FROM parent) FROM child')).toEqual([
      [1, 1],
      [404, 1],
    ]);
  });

  test('may be broken for a moment, and an old violation is not blamed on the job', async () => {
    const start = await startWith(schema);
    const next = await write(start, ['INSERT INTO child VALUES (2)', 'INSERT INTO parent(id) VALUES (2)']);
    expect(await select(start, 'SELECT count(*) FROM child')).toEqual([[2]]);
    expect(await select(next, 'SELECT count(*) FROM child')).toEqual([[3]]);
  });
});
