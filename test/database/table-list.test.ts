import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stateOf } from './live-support';
import { runPlainly } from './plain-database';
import { checkedOut, database, sourceWith } from './support';

/** sql.js cannot create what it lacks, so the schema is edited afterwards. */
const foreign = `
  CREATE TABLE plain(a); CREATE TABLE note(a, b); CREATE TABLE sorted(a COLLATE NOCASE UNIQUE); CREATE TABLE checked(a CHECK (abs(a)));
  CREATE VIEW computed AS SELECT abs(a) FROM plain;
  CREATE VIEW fine AS SELECT a FROM plain;
  CREATE TRIGGER indexed AFTER UPDATE OF b ON note BEGIN INSERT INTO search VALUES (NEW.b); END;
  INSERT INTO sorted VALUES ('x');
  PRAGMA writable_schema = ON;
  UPDATE sqlite_schema SET sql = replace(replace(sql, 'NOCASE', 'spanish'), 'abs(', 'mine(');
  INSERT INTO sqlite_schema SELECT 'table', column1, column1, 0, format('CREATE VIRTUAL TABLE %s USING %s(a, b, c)', column1, column2)
  FROM (VALUES ('search', 'vec0'), ('places', 'VirtualSpatialIndex'));`;

async function tablesOf(script: string) {
  const source = sourceWith(script);
  const { tables } = await database.inspect(source, []);
  expect(await database.tables(await stateOf(source))).toEqual(tables);
  return tables;
}

test('tables that sql.js cannot use are named, with the reason', async () => {
  const verdicts = (await tablesOf(foreign)).map(({ name, unusable }) => [
    name,
    unusable && `${unusable.cannot}: ${unusable.reason}`,
  ]);
  expect(Object.fromEntries(verdicts)).toEqual({
    checked: expect.stringMatching(/^write: on INSERT, UPDATE, .* the function mine,/),
    computed: expect.stringMatching(/^read: it needs the function mine,/),
    note: "write: on UPDATE, a trigger needs the module vec0, which Spotter's SQLite lacks",
    places: expect.stringMatching(/^read: it needs the module VirtualSpatialIndex/),
    search: expect.stringMatching(/^read: it needs the module vec0/),
    sorted: expect.stringMatching(/the collation spanish/),
  });
});

test('such tables do not keep a checkout from following the others', async () => {
  const state = await stateOf(sourceWith(foreign));
  const { path, changes } = await checkedOut(state);
  writeFileSync(path, runPlainly(readFileSync(path), ['INSERT INTO note VALUES (1, 2)']) ?? '');
  expect(await changes()).toEqual({
    tables: [{ table: 'note', columns: ['a', 'b'], rows: [{ key: [1], after: [1, 2] }] }],
  });
});

test('foreign keys name their parent and its columns, even where the schema leaves them out', async () => {
  const [child] = await tablesOf(`
    CREATE TABLE Pair(a, b, c UNIQUE, PRIMARY KEY (b, a));
    CREATE TABLE child(x, y, z REFERENCES Pair(c), FOREIGN KEY (x, y) REFERENCES pair)`);
  expect(child?.foreignKeys).toEqual([
    { columns: ['z'], table: 'Pair', references: ['c'] },
    { columns: ['x', 'y'], table: 'Pair', references: ['b', 'a'] },
  ]);
});
