import fc from 'fast-check';
import { sql } from '../engines/steps';

const family = `
  CREATE TABLE parent(id INTEGER PRIMARY KEY AUTOINCREMENT, code TEXT COLLATE NOCASE UNIQUE, v);
  CREATE TABLE child(
    id INTEGER PRIMARY KEY, parent REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE, v, size AS (length(v)) STORED);
  CREATE TABLE loose(rowid, v);
  CREATE TABLE pair(a, b TEXT, v, PRIMARY KEY (b COLLATE NOCASE, a)) WITHOUT ROWID;
  CREATE TABLE promise(parent REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
  CREATE VIEW coded AS SELECT code, v FROM parent;
  CREATE TRIGGER via_view INSTEAD OF INSERT ON coded BEGIN INSERT INTO parent(code, v) VALUES (NEW.code, NEW.v); END;
  INSERT INTO parent(code, v) VALUES ('a', 1), ('b', 2.0), ('c', x'00ff');
  INSERT INTO child(parent, v) VALUES (1, 'x'), (1, 'yy'), (2, 9007199254740993);
  INSERT INTO loose VALUES (1, 1), (1, 1);
  INSERT INTO pair VALUES (1, 'a', 1), (2, 'b', 2);`;

/** The same tables, under a random choice of indexes and triggers. */
export const schemas = fc
  .subarray([
    'CREATE UNIQUE INDEX by_value ON pair(v)',
    'CREATE UNIQUE INDEX by_size ON child(parent, size) WHERE id > 1',
    'CREATE UNIQUE INDEX by_type ON parent(typeof(v), id % 2)',
    "CREATE TRIGGER first AFTER DELETE ON child BEGIN INSERT INTO loose VALUES ('first', OLD.v); END",
    "CREATE TRIGGER second AFTER DELETE ON child BEGIN INSERT INTO loose VALUES ('second', OLD.id); END",
    "CREATE TRIGGER gone BEFORE DELETE ON parent BEGIN INSERT INTO loose VALUES ('gone', OLD.code); END",
    'CREATE TRIGGER mirror AFTER INSERT ON parent BEGIN REPLACE INTO pair VALUES (NEW.id % 2, NEW.code, NEW.v); END',
    'CREATE TRIGGER meddle BEFORE UPDATE OF b ON pair BEGIN UPDATE pair SET v = 2 WHERE a = OLD.a AND b = OLD.b; END',
    "CREATE TRIGGER veto AFTER INSERT ON loose WHEN NEW.v = 'x' BEGIN SELECT RAISE(ROLLBACK, 'veto'); END",
  ])
  .map((extras) => family + extras.join(';'));

const id = fc.integer({ min: 1, max: 4 });
const code = fc.constantFrom("'a'", "'A'", "'b'", "'B'", "'c'", "'d'");
const conflict = fc.constantFrom('', 'OR REPLACE', 'OR REPLACE', 'OR IGNORE', 'OR ROLLBACK');
const value = fc.constantFrom(
  ...['NULL', '1', '2', '2.0', '0.1', '1e999', '9007199254740993', '-9223372036854775808'],
  ...["'x'", "'1'", "'a' || char(0) || 'ñ'", "CAST(x'c328' AS TEXT)", "x''", "x'00ff'"],
);

const rowWrites = fc.oneof(
  sql`INSERT ${conflict} INTO parent(code, v) VALUES (${code}, ${value})`,
  sql`INSERT ${conflict} INTO parent(id, code, v) VALUES (${id}, ${code}, ${value})`,
  sql`INSERT ${conflict} INTO coded VALUES (${code}, ${value})`,
  sql`INSERT INTO parent(code) VALUES (${code}) ON CONFLICT(code) DO UPDATE SET v = ${value} RETURNING id`,
  sql`UPDATE ${conflict} parent SET code = ${code}, v = ${value} WHERE id = ${id}`,
  sql`UPDATE ${conflict} parent SET id = ${fc.oneof(id, fc.constant('9007199254740995'))} WHERE id = ${id}`,
  sql`DELETE FROM parent WHERE code = ${code}`,
  sql`INSERT ${conflict} INTO child(parent, v) SELECT max(id), ${value} FROM parent`,
  sql`UPDATE ${conflict} child SET v = ${value} WHERE id = ${id}`,
  sql`DELETE FROM child WHERE id >= ${id}`,
  sql`INSERT INTO loose(rowid, v) VALUES (last_insert_rowid(), ${value}), (changes(), 1)`,
  sql`UPDATE loose SET v = ${value} WHERE _rowid_ <= ${id}`,
  sql`DELETE FROM loose WHERE _rowid_ % 4 = ${id}`,
  sql`INSERT ${conflict} INTO pair(a, b, v) VALUES (${value}, ${code}, ${value})`,
  sql`UPDATE ${conflict} pair SET b = ${code} WHERE a = ${id}`,
  sql`INSERT INTO promise VALUES (${id})`,
  sql`UPDATE sqlite_sequence SET seq = ${id}`,
  sql`DELETE FROM ${fc.constantFrom('loose', 'pair', 'promise', 'parent')}`,
);

const schemaChanges = fc.oneof(
  sql`ALTER TABLE ${fc.constantFrom('parent', 'child')} ADD COLUMN extra${id} DEFAULT 7`,
  sql`CREATE TABLE IF NOT EXISTS copy${id} AS SELECT * FROM pair`,
  sql`DROP INDEX IF EXISTS ${fc.constantFrom('by_value', 'by_size', 'by_type')}`,
  sql`CREATE TRIGGER late${id} AFTER DELETE ON child BEGIN INSERT INTO loose VALUES ('late', ${id}); END`,
);

export const jobs = fc.array(fc.oneof({ arbitrary: rowWrites, weight: 20 }, schemaChanges), {
  minLength: 1,
  maxLength: 3,
});

/** Apply never lowers a counter, so after such a write the next id would rightly be a conflict. */
export const rowJobs = fc.array(
  rowWrites.filter((write) => !write.includes('sqlite_sequence')),
  { minLength: 1, maxLength: 3 },
);
