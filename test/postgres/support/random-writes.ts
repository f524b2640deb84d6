import fc from 'fast-check';
import { sql } from '../../engines/steps';

export function trigger(name: string, event: string, statement: string) {
  return `CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${statement}; RETURN coalesce(NEW, OLD); END $$;
    CREATE TRIGGER ${name} ${event} FOR EACH ROW EXECUTE FUNCTION ${name}()`;
}

const family = String.raw`
  CREATE SCHEMA "other ñ";
  CREATE TYPE mood AS ENUM ('so so', 'fine');
  CREATE DOMAIN amount AS numeric CHECK (VALUE <> 13);
  CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY (CACHE 1) PRIMARY KEY, code text UNIQUE DEFERRABLE, v text);
  CREATE TABLE child (
    id serial PRIMARY KEY, parent int REFERENCES parent ON DELETE CASCADE, v text, size int GENERATED ALWAYS AS (length(v)) STORED);
  CREATE TABLE loose (a text, v text, j json);
  CREATE TABLE heir (extra int) INHERITS (loose);
  CREATE TABLE promise (parent int REFERENCES parent DEFERRABLE INITIALLY DEFERRED);
  CREATE TABLE "other ñ".exact (
    id uuid PRIMARY KEY, n amount, f float8, at timestamptz, j jsonb, list numeric[], mood mood, bytes bytea, yes boolean, span interval);
  CREATE TABLE part (zone int, id int, v text) PARTITION BY RANGE (zone);
  CREATE TABLE low PARTITION OF part FOR VALUES FROM (0) TO (3);
  CREATE TABLE high (v text, gone int, id int, zone int);
  ALTER TABLE high DROP gone;
  ALTER TABLE part ATTACH PARTITION high DEFAULT;
  INSERT INTO parent (code, v) VALUES ('a', '1'), ('b', ''), ('c', NULL);
  INSERT INTO child (parent, v) VALUES (1, 'x'), (1, 'old'), (2, ' "q", \ ');
  INSERT INTO loose VALUES ('1', '1', '{"a":  1}'), ('1', '1', '{"a":  1}'), (NULL, NULL, NULL);
  INSERT INTO heir VALUES ('1', '1', '{"a":  1}', 7);
  INSERT INTO part VALUES (1, 1, 'x'), (4, 2, 'y');
  ALTER TABLE child ADD CHECK (v <> 'old') NOT VALID;`;

/** The same tables, under a random choice of keys and triggers. */
export const schemas = fc
  .subarray([
    'ALTER TABLE part ADD PRIMARY KEY (id, zone)',
    'CREATE UNIQUE INDEX ON child (parent, size) WHERE id > 3',
    trigger('first', 'AFTER DELETE ON child', "INSERT INTO loose VALUES ('first', OLD.v)"),
    `${trigger('always', 'AFTER INSERT ON child', "INSERT INTO loose VALUES ('always', NEW.v)")}; ALTER TABLE child ENABLE ALWAYS TRIGGER always`,
    trigger('gone', 'BEFORE DELETE ON parent', "INSERT INTO loose VALUES ('gone', OLD.code)"),
    trigger('meddle', 'BEFORE UPDATE ON parent', "NEW.v := NEW.v || '!'"),
    trigger('mirror', 'AFTER INSERT ON parent', 'INSERT INTO child (parent, v) VALUES (NEW.id, NEW.code)'),
    trigger('veto', 'AFTER INSERT ON part', "IF NEW.v = '' THEN RAISE 'veto'; END IF"),
  ])
  .map((extras) => family + extras.join(';'));

const id = fc.integer({ min: 1, max: 4 });
const code = fc.constantFrom("'a'", "'A'", "'b'", "'c'", "'d'", "'e'");
const value = fc.constantFrom('NULL', "''", "'x'", "'NULL'", "'(a,b)'", String.raw`' "q", \ '`, "E'ñ\\n😀'", '\'""\'');
const exact = fc.constantFrom(
  String.raw`'1.10', '-0', '2026-03-01 09:00:00.000001+05:30', '{"n": 12345678901234567890.10}', '[0:1]={1.0,NULL}', 'so so', '\x00ff', true, '-1 day +2 hours'`,
  `'123456789012345678901234567890', 'NaN', 'infinity', 'null', '{}', 'fine', '', false, '1 year 0.000001 s'`,
  `'NaN', '0.30000000000000004', '0044-03-15 12:00 BC', '"a\\"b"', '{{1,2},{3,4}}', NULL, NULL, NULL, NULL`,
  `'1.1', '1e100', NULL, NULL, NULL, NULL, NULL, NULL, NULL`,
);

/** Nothing here depends on the order in which rows are stored, which a rewind does not keep. */
const rowWrites = fc.oneof(
  sql`INSERT INTO parent (code, v) VALUES (${code}, ${value}) RETURNING id`,
  sql`UPDATE parent SET code = ${code}, v = ${value} WHERE id = ${id}`,
  sql`UPDATE parent SET code = CASE code WHEN 'a' THEN 'b' ELSE 'a' END WHERE code IN ('a', 'b')`,
  sql`DELETE FROM parent WHERE code = ${code}`,
  sql`INSERT INTO child (parent, v) SELECT max(id), ${value} FROM parent`,
  sql`INSERT INTO child (id, v) VALUES (${id}, 'x') ON CONFLICT (id) DO UPDATE SET v = ${value}`,
  sql`UPDATE child SET id = id + 100 WHERE id = ${id}`,
  sql`WITH gone AS (DELETE FROM child WHERE id >= ${id} RETURNING v) INSERT INTO loose (v) SELECT v FROM gone`,
  sql`INSERT INTO loose (a, v) VALUES ('1', ${value}), ('1', '1')`,
  sql`UPDATE loose SET v = ${value} WHERE a = '1'`,
  sql`DELETE FROM ONLY loose WHERE ctid = (SELECT min(ctid) FROM ONLY loose WHERE v = '1' AND j IS NOT NULL)`,
  sql`DELETE FROM "other ñ".exact WHERE id = md5('${id}')::uuid`,
  sql`INSERT INTO "other ñ".exact VALUES (md5('${id}')::uuid, ${exact})`,
  sql`INSERT INTO part VALUES (${id}, ${id}, ${value})`,
  sql`UPDATE part SET zone = ${id} WHERE id = ${id}`,
  sql`INSERT INTO promise VALUES (${id})`,
  sql`TRUNCATE ${fc.constantFrom('loose', 'part', 'high', 'promise', 'parent CASCADE', 'child RESTART IDENTITY')}`,
);

export const jobs = fc.array(rowWrites, { minLength: 1, maxLength: 3 });

const tables = ['parent', 'child', 'ONLY loose', 'heir', 'promise', '"other ñ".exact', 'low', 'high'];
/** Every row, as the server's text. */
export const allRows = `${tables.map((table, at) => `SELECT ${at} || ROW(t.*)::text FROM ${table} t`).join(' UNION ALL ')} ORDER BY 1`;
