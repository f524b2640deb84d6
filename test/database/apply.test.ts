import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { dist } from '../support/files';
import { branchOf, hasNodeSqlite, meddle, needsNodeSqlite, planOf, rowsIn, sqlite, stateOf } from './live-support';
import { database, select, snapshotFolder, sourceWith, userError, write } from './support';

const people = `
  CREATE TABLE person(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE ON CONFLICT REPLACE, loud AS (upper(name)));
  CREATE TABLE pet(name TEXT PRIMARY KEY, owner REFERENCES PERSON ON DELETE CASCADE);
  CREATE TABLE log(line);
  CREATE TRIGGER noted AFTER DELETE ON pet BEGIN INSERT INTO log VALUES (OLD.name); END;
  CREATE INDEX by_owner ON pet(owner);
  INSERT INTO person(name) VALUES ('Ana'), ('Ben');
  INSERT INTO pet VALUES ('Rex', 1), ('Stray', 99);`;
const applied = (rows: number) => ({ kind: 'applied', rows });

test('a schema change and a missing file are refused, and no file is made', async () => {
  const altered = await branchOf(people, 'CREATE TABLE extra(a)');
  await expect(altered.apply()).rejects.toEqual(userError(/schema.*new database file/));
  const { source, apply } = await branchOf(people, 'DELETE FROM pet');
  rmSync(source.path);
  await expect(apply()).rejects.toEqual(userError(/no longer exists.*new database file/));
  expect(existsSync(source.path)).toBe(false);
});

test('without node:sqlite it is refused with the remedy', async ({ skip }) => {
  skip(hasNodeSqlite, 'this Node has node:sqlite');
  const { apply } = await branchOf(people, 'DELETE FROM pet');
  await expect(apply()).rejects.toEqual(userError(/Node 22\.16 or later.*editor/));
});

describe('with node:sqlite', () => {
  needsNodeSqlite();

  test.for(['delete', 'wal'])("in %s mode, triggers fire once and other programs' rows stay", async (mode) => {
    const { source, apply } = await branchOf(people, 'DELETE FROM person WHERE id = 1');
    meddle(
      source,
      `PRAGMA journal_mode = ${mode}; INSERT INTO log VALUES ('theirs'); INSERT INTO pet VALUES ('Tom', 2)`,
    );
    const schema = () => rowsIn(source, 'SELECT entry.rowid, * FROM sqlite_schema AS entry, pragma_schema_version');
    const before = schema();
    expect([await apply(), await apply()]).toEqual([applied(3), applied(0)]);
    expect(rowsIn(source, 'SELECT * FROM log')).toEqual([['theirs'], ['Rex']]);
    expect(rowsIn(source, 'SELECT name FROM pet ORDER BY 1').flat()).toEqual(['Stray', 'Tom']);
    expect(rowsIn(source, 'PRAGMA journal_mode')).toEqual([[mode]]);
    expect(schema()).toEqual(before);
  });

  test.for(['UTF-8', 'UTF-16le', 'UTF-16be'])('values and odd names are exact in %s', async (encoding) => {
    const values = ['-9223372036854775808', '2.0', '-0.0', '1e999', "x''", "''", "'a' || char(0) || '😀'", 'NULL'];
    const table = '"a ""b"".c"';
    const { source, state, apply } = await branchOf(
      `PRAGMA encoding = '${encoding}'; CREATE TABLE ${table}("select", [ñ ?])`,
      `INSERT INTO ${table}("select") VALUES ${values.map((value) => `(${value})`).join()}`,
    );
    expect(await apply()).toEqual(applied(values.length));
    const copied = await write(state, `UPDATE ${table} SET [ñ ?] = ifnull("select", 1)`);
    expect(await database.apply(source, planOf(copied, 1))).toEqual(applied(values.length));
    const query = `SELECT *, hex("select"), hex([ñ ?]) FROM ${table}`;
    expect(await select(await stateOf(source), query)).toEqual(await select(copied, query));
  });

  test('rows swap unique values', async () => {
    const rename = (name: string, id: number) => `UPDATE person SET name = '${name}' WHERE id = ${id}`;
    const { source, apply } = await branchOf(people, rename('?', 1), rename('Ana', 2), rename('Ben', 1));
    expect(await apply()).toEqual(applied(2));
    expect(rowsIn(source, 'SELECT loud FROM person ORDER BY id').flat()).toEqual(['BEN', 'ANA']);
    expect(rowsIn(source, 'SELECT count(*) FROM pet')).toEqual([[2]]);
  });

  test.for([
    ['', 3],
    ['UPDATE sqlite_sequence SET seq = 50', 50],
  ] as const)('a counter only moves up: %s', async ([theirs, counter]) => {
    const steps = ["INSERT INTO person(id, name) VALUES (3, 'Eva')", 'DELETE FROM person WHERE id = 3'];
    const { source, apply } = await branchOf(people, ...steps);
    meddle(source, theirs);
    expect(await apply()).toEqual(applied(0));
    expect(rowsIn(source, 'SELECT * FROM sqlite_sequence')).toEqual([['person', counter]]);
  });

  const [rename, add] = ["UPDATE person SET name = 'Eva' WHERE id = 2", "INSERT INTO person(name) VALUES ('Eva')"];
  test.for([
    [rename, "UPDATE person SET name = 'Bo' WHERE id = 2", /was changed by/, [2, 'Bo', 'BO']],
    [rename, 'DELETE FROM person WHERE id = 2', /was deleted by/, undefined],
    [rename, "INSERT INTO person(name) VALUES ('Eva')", /unique value.*person\.name/, [3, 'Eva', 'EVA']],
    // The same update by both, while the rest of ours is missing, would be a lost update.
    [rename, rename, /was changed by/, [2, 'Eva', 'EVA']],
    [add, "INSERT INTO person(name) VALUES ('Zoe')", /has a key/, [3, 'Zoe', 'ZOE']],
    [add, 'ALTER TABLE person ADD age', /columns have changed/, undefined],
    [add, 'DROP TABLE person', /dropped or renamed/, undefined],
    ['DELETE FROM person WHERE id = 2', "INSERT INTO pet VALUES ('Tom', 2)", /this branch deletes/, ['Tom', 2]],
    ["INSERT INTO pet VALUES ('Tom', 2)", 'DELETE FROM person WHERE id = 2', /not in the file/, undefined],
  ] as const)('%s conflicts with %s', async ([ours, theirs, reason, now]) => {
    const { source, apply } = await branchOf(people, "INSERT INTO log VALUES ('ours')", ours);
    meddle(source, theirs);
    const before = readFileSync(source.path);
    const outcome = await apply();
    expect(outcome).toMatchObject({
      kind: 'conflict',
      conflicts: [{ reason: expect.stringMatching(reason) }],
      more: 0,
    });
    expect(outcome.kind === 'conflict' && outcome.conflicts[0]?.now).toEqual(now);
    expect(readFileSync(source.path).equals(before)).toBe(true);
  });

  test('a long list of conflicts is cut, and counted', async () => {
    const rows = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30) SELECT i FROM n';
    const { source, apply } = await branchOf(`CREATE TABLE t AS ${rows}`, 'UPDATE t SET i = -i');
    meddle(source, 'UPDATE t SET i = i + 100');
    expect(await apply()).toMatchObject({ conflicts: { length: 20, 0: { found: [1], wanted: [-1] } }, more: 10 });
  });

  test('an old dangling reference is no obstacle', async () => {
    const { apply } = await branchOf(people, "UPDATE pet SET name = 'Lost' WHERE owner = 99");
    expect(await apply()).toEqual(applied(1));
  });

  test('rows are found again after their hidden rowids were taken and renumbered', async () => {
    const { source, state, apply } = await branchOf(
      people,
      "INSERT INTO pet VALUES ('Tom', 2)",
      'INSERT INTO log VALUES (1)',
    );
    meddle(source, "INSERT INTO pet VALUES ('Kit', 2); INSERT INTO log VALUES ('gone'), ('theirs')");
    expect(await apply()).toEqual(applied(2));
    meddle(source, "DELETE FROM log WHERE line = 'gone'; VACUUM");
    const later = await write(state, [
      "UPDATE pet SET owner = 1 WHERE name = 'Tom'",
      'UPDATE log SET line = 2 WHERE line = 1',
    ]);
    expect(await database.apply(source, planOf(later, 2))).toEqual(applied(2));
    expect(rowsIn(source, 'SELECT name FROM pet WHERE owner = 1').flat()).toEqual(['Rex', 'Tom']);
    expect(rowsIn(source, 'SELECT * FROM log').flat()).toEqual(['theirs', 2]);
  });

  test('identical keyless rows are each written once, whoever else wrote their like', async () => {
    const branch = await branchOf(people);
    let { state } = branch;
    meddle(branch.source, "INSERT INTO log VALUES ('click')");
    const counts: unknown[] = [];
    for (const sql of [...Array(2).fill("INSERT INTO log VALUES ('click')"), 'DELETE FROM log WHERE rowid = 1']) {
      state = await write(state, sql);
      for (const rows of [1, 0]) expect(await database.apply(branch.source, planOf(state, -1))).toEqual(applied(rows));
      counts.push(...rowsIn(branch.source, 'SELECT count(*) FROM log').flat());
    }
    expect(counts).toEqual([2, 3, 2]);
  });

  test('a NULL in a primary key does not hide its row', async () => {
    const { source, apply } = await branchOf(
      `${people} INSERT INTO pet VALUES (NULL, 1), (NULL, 2)`,
      'DELETE FROM pet WHERE owner = 2',
    );
    expect(await apply()).toEqual(applied(2));
    expect(rowsIn(source, 'SELECT owner FROM pet WHERE name IS NULL')).toEqual([[1]]);
  });

  test('an FTS5 index stays current, and its trigger writes to it once', async () => {
    const { source, apply } = await branchOf(people, rename, "INSERT INTO person(name) VALUES ('Zoe')");
    meddle(
      source,
      `CREATE VIRTUAL TABLE "Search" USING fts5(name, content = person, content_rowid = id);
       INSERT INTO search(search) VALUES ('rebuild');
       CREATE TRIGGER added AFTER INSERT ON person BEGIN INSERT INTO [search](rowid, name) VALUES (NEW.id, NEW.name); END;
       CREATE TRIGGER renamed AFTER UPDATE OF name ON person BEGIN
         INSERT INTO search(search, rowid, name) VALUES ('delete', OLD.id, OLD.name);
         SELECT 'fired; again';
         INSERT OR REPLACE INTO search(rowid, name) VALUES (NEW.id, NEW.name);
       END`,
    );
    expect(await apply()).toEqual(applied(2));
    expect(rowsIn(source, "SELECT rowid FROM search('Eva OR Zoe')").flat()).toEqual([2, 3]);
    expect(rowsIn(source, "SELECT rowid FROM search('Ben') UNION ALL SELECT * FROM log")).toEqual([]);
    meddle(source, "INSERT INTO search(search, rank) VALUES ('integrity-check', 1)");
  });

  test('a lock that stays is reported, and one that lifts is waited for, even by dispose', async () => {
    const { source, state, apply } = await branchOf(people, rename);
    const other = new sqlite.DatabaseSync(source.path);
    onTestFinished(() => other.close());
    other.exec('BEGIN IMMEDIATE');
    await expect(apply()).rejects.toEqual(userError(/Nothing was applied.*locked.*apply again/));
    const closing = new SqliteEngine({ dist, snapshotFolder });
    const outcome = closing.apply(source, planOf(state));
    setTimeout(() => other.exec('COMMIT'), 300);
    await closing.dispose();
    expect(rowsIn(source, 'SELECT name FROM person WHERE id = 2')).toEqual([['Eva']]);
    expect(await outcome).toEqual(applied(1));
  });

  test('a file that is no longer a database is reported', async () => {
    const { source, apply } = await branchOf(people, rename);
    writeFileSync(source.path, 'text '.repeat(200));
    await expect(apply()).rejects.toEqual(userError(/damaged or encrypted/));
  });

  test('reading a file with a log does not count as a change, and writing does', async () => {
    const source = sourceWith(people);
    const other = new sqlite.DatabaseSync(source.path);
    onTestFinished(() => other.close());
    other.exec("PRAGMA journal_mode = WAL; INSERT INTO log VALUES ('one')");
    const snapshot = await database.takeSnapshot(source);
    await database.inspect(source, []);
    expect(await database.hasChanged(source, snapshot)).toBe(false);
    other.exec("INSERT INTO log VALUES ('two')");
    expect(await database.hasChanged(source, snapshot)).toBe(true);
  });
});

describe('on an unchanged file', () => {
  needsNodeSqlite();

  test.for(["CAST(x'c328' AS TEXT)", "'a' || char(0) || 'b'", "x''"])(
    'a row with the key %s is no conflict',
    async (key) => {
      const { apply } = await branchOf('CREATE TABLE t(k PRIMARY KEY) WITHOUT ROWID', `INSERT INTO t VALUES (${key})`);
      expect(await apply()).toEqual(applied(1));
    },
  );

  test('a changed id moves no counter', async () => {
    const { source, apply } = await branchOf(people, 'UPDATE person SET id = 50 WHERE id = 2');
    await apply();
    expect(rowsIn(source, 'SELECT max(id), seq FROM person, sqlite_sequence')).toEqual([[50, 2]]);
  });
});
