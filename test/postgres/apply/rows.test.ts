import { expect, test } from 'vitest';
import { plainly } from '../support/databases';
import { database, sourceAt } from '../support/engine';
import { open, planOf } from './support';
import { trigger } from './trigger';

const audit = `CREATE TABLE audit (id serial PRIMARY KEY, what text, at timestamptz DEFAULT now(), who text DEFAULT current_user);`;

test.for([undefined, 'unseen', 'code'] as const)('values and awkward tables come out exactly: %s', async (kind) => {
  const { plan, apply, matches, user } = await open(`
    CREATE TYPE mood AS ENUM ('up', 'down');
    CREATE SCHEMA "other one";
    CREATE TABLE "other one"."odd ""name" (
      id bigint GENERATED ALWAYS AS IDENTITY (START 9007199254740993 INCREMENT 5 CACHE 10) PRIMARY KEY,
      token uuid DEFAULT gen_random_uuid(), at timestamptz DEFAULT clock_timestamp(), luck float8 DEFAULT random(),
      amount numeric, data json, list int[], bytes bytea, mood mood, code char(3), twice numeric GENERATED ALWAYS AS (amount * 2) STORED);
    CREATE TABLE bare (a int, b json, at timestamp DEFAULT now());
    CREATE TABLE part (id int, zone text, at timestamptz, PRIMARY KEY (id, zone)) PARTITION BY LIST (zone);
    CREATE TABLE north PARTITION OF part FOR VALUES IN ('n');
    CREATE TABLE south PARTITION OF part FOR VALUES IN ('s');
    CREATE TABLE node (id int PRIMARY KEY, next int REFERENCES node, place int UNIQUE DEFERRABLE, at timestamptz DEFAULT now());
    CREATE TABLE late (node int REFERENCES node INITIALLY DEFERRED, at timestamptz DEFAULT now());
    CREATE TABLE tally (statements int);
    ${trigger('tally', 'AFTER INSERT ON bare FOR EACH STATEMENT', 'UPDATE tally SET statements = statements + 1')}
    INSERT INTO tally VALUES (0);
    INSERT INTO bare VALUES (1, '{}', NULL), (1, '{}', NULL), (1, '{}', NULL);
    INSERT INTO part VALUES (1, 'n');`);
  const odd = '"other one"."odd ""name"';
  const calls = [
    `INSERT INTO ${odd} (amount, data, list, bytes, mood, code)
      VALUES (1.10, '{"a":  1.10}', '[0:1]={1,NULL}', '\\x00ff', 'up', 'a'), ('NaN', 'null', '{}', '', NULL, NULL)`,
    `UPDATE ${odd} SET amount = 12345678901234567890.50, luck = random() WHERE mood = 'up'`,
    ["INSERT INTO bare VALUES (2, '[]')", "INSERT INTO bare VALUES (2, '[]')"],
    'UPDATE bare SET at = now() WHERE ctid IN (SELECT ctid FROM bare WHERE a = 1 LIMIT 2)',
    'DELETE FROM bare WHERE at IS NULL',
    "UPDATE part SET zone = 's', at = now()",
    'INSERT INTO node VALUES (1, 2, 1), (2, 1, 2)',
    'UPDATE node SET place = 3 - place, at = now()',
    ...(kind === 'code' ? [] : [['INSERT INTO late VALUES (3)', 'INSERT INTO node VALUES (3)']]),
  ];
  const planned = await plan(...calls.map((sql) => ({ sql, kind })));
  expect(await apply(planned, { rowsOnly: kind === 'unseen' })).toBe('applied');
  await matches(planned, odd, 'bare', 'part', 'node', 'late', 'tally');

  // The rest of the cache was this apply's, so the branch can go on with it.
  const next = await planOf(planned.end, { sql: `INSERT INTO ${odd} (amount) VALUES (3)`, kind });
  expect(await apply(next, { rowsOnly: kind === 'unseen' })).toBe('applied');
  await matches(next, odd);
  expect(await user.sql(`INSERT INTO ${odd} DEFAULT VALUES RETURNING id > 9007199254741003`)).toEqual([['t']]);
});

test("effects are written once, under the source's ids and times, and later steps and applies build on them", async () => {
  const { plan, apply, user, matches } = await open(`${audit}
    CREATE TABLE ticket (id serial PRIMARY KEY, token uuid DEFAULT gen_random_uuid(), state text, touched timestamptz);
    ${trigger('touch', 'BEFORE UPDATE ON ticket FOR EACH ROW', 'NEW.touched := now()')}
    ${trigger('noted', 'AFTER INSERT OR UPDATE ON ticket FOR EACH ROW', 'INSERT INTO audit (what) VALUES (NEW.state)')}`);
  const first = await plan(
    "INSERT INTO ticket (state) VALUES ('new')",
    "UPDATE ticket SET state = 'seen'",
    { kind: 'code', sql: ['SELECT * FROM ticket', "UPDATE ticket SET state = 'done'"] },
    "UPDATE audit SET what = 'NEW' WHERE what = 'new'",
  );
  await user.sql("INSERT INTO audit (what) VALUES ('app')");
  expect(await apply(first)).toBe('applied');
  const second = await planOf(
    first.end,
    "UPDATE ticket SET state = 'shut'",
    "INSERT INTO ticket (state) VALUES ('next')",
  );
  expect(await apply(second)).toBe('applied');
  await matches(second, '(SELECT id, token, state FROM ticket)');
  expect(await user.sql('SELECT what, who FROM audit ORDER BY id')).toEqual(
    ['app', 'NEW', 'seen', 'done', 'shut', 'next'].map((what) => [what, user.name]),
  );
});

test.for([false, true])("current_user is the source's role, not the copy's: unchanged %s", async (isUnchanged) => {
  const { plan, apply, user } = await open(`${audit}
    CREATE TABLE doc (id uuid DEFAULT gen_random_uuid(), owner name DEFAULT current_user, note text);
    ${trigger('noted', 'AFTER INSERT ON doc FOR EACH ROW', 'INSERT INTO audit (what) VALUES (json_build_array(NEW.owner))')}`);
  const planned = await plan("INSERT INTO doc (note) VALUES ('by ' || session_user)", 'INSERT INTO doc DEFAULT VALUES');
  expect(await apply(planned, { isUnchanged })).toBe('applied');
  expect(await user.sql('SELECT owner, note FROM doc ORDER BY note')).toEqual([
    [user.name, `by ${user.name}`],
    [user.name, null],
  ]);
  expect(await user.sql('SELECT what FROM audit')).toEqual(Array(2).fill([`["${user.name}"]`]));
});

test("an audit of whole rows takes the source's times and ids, with none skipped", async () => {
  const { plan, apply, user } = await open(`${audit}
    CREATE TABLE ticket (id int PRIMARY KEY, state text, touched timestamptz);
    INSERT INTO ticket VALUES (1), (2);
    ${trigger('touch', 'BEFORE UPDATE ON ticket FOR EACH ROW', 'NEW.touched := now()')}
    ${trigger('soft', 'BEFORE DELETE ON ticket FOR EACH ROW WHEN (OLD.id = 2)', "UPDATE ticket SET state = 'gone' WHERE id = 2; RETURN NULL")}
    ${trigger('noted', 'AFTER UPDATE OR DELETE ON ticket FOR EACH ROW', 'INSERT INTO audit (what) VALUES (to_jsonb(OLD))')}`);
  const planned = await plan(
    "UPDATE ticket SET state = 'seen' WHERE id = 1",
    'DELETE FROM ticket WHERE id = 1',
    'DELETE FROM ticket WHERE id = 2',
  );
  await user.sql("INSERT INTO audit (what) VALUES ('app')");
  expect(await apply(planned)).toBe('applied');
  expect((await user.sql('SELECT id FROM audit ORDER BY 1')).flat()).toEqual(['1', '2', '3', '4']);
});

test('a role needs no UPDATE to delete, and no right to the table that its triggers add to', async () => {
  const { plan, user } = await open(`${audit}
    CREATE TABLE ticket (id int PRIMARY KEY);
    INSERT INTO ticket VALUES (1), (2);
    ${trigger('noted', 'AFTER DELETE ON ticket FOR EACH ROW', 'INSERT INTO audit (what) VALUES (OLD.id)')}
    ALTER FUNCTION noted SECURITY DEFINER`);
  const [planned, app] = [await plan('DELETE FROM ticket WHERE id = 1'), `${user.name}_reader`];
  await plainly(user.adminUrl, `REVOKE pg_read_all_data FROM ${app}; GRANT SELECT, DELETE ON ticket TO ${app}`);
  expect(await database.apply(sourceAt(user.readerUrl), planned)).toEqual({ kind: 'applied', rows: 2 });
  expect(await database.presenceOf(sourceAt(user.readerUrl), planned)).toBe('present');
  expect(await user.sql('SELECT what, who, ticket.id FROM audit, ticket')).toEqual([['1', user.name, '2']]);
});

test('a soft delete, a view and a trigger that doubles are applied by their SQL, and refused by name without it', async () => {
  const { plan, apply, refuses, matches, user } = await open(`
    CREATE TABLE item (id serial PRIMARY KEY, price int, gone timestamptz);
    INSERT INTO item (price) VALUES (1);
    CREATE VIEW cheap AS SELECT price FROM item;
    ${trigger('soft', 'BEFORE DELETE ON item FOR EACH ROW', 'UPDATE item SET gone = now() WHERE id = OLD.id; RETURN NULL')}
    ${trigger('twice', 'BEFORE INSERT ON item FOR EACH ROW', 'NEW.price := NEW.price * 2')}
    ${trigger('through', 'INSTEAD OF INSERT ON cheap FOR EACH ROW', 'INSERT INTO item (price) VALUES (NEW.price)')}`);
  const doubled = 'INSERT INTO item VALUES (50, 5)';
  for (const sql of ['DELETE FROM item', doubled])
    await refuses(await plan({ kind: 'unseen', sql }), 'cannot be written as approved', { rowsOnly: true });
  await refuses(await plan('INSERT INTO item VALUES (50, 5, now())'), 'item would now get other values');
  const planned = await plan('DELETE FROM item', doubled, 'INSERT INTO cheap VALUES (3)');
  expect(await apply(planned)).toBe('applied');
  await matches(planned, '(SELECT id, price, gone IS NULL FROM item)');
  expect(await user.sql('SELECT count(gone) FROM item')).toEqual([['1']]);
});

test('ids that another has drawn are a conflict, and those of a refused apply are not', async () => {
  const { plan, apply, refuses, matches, user } = await open(`
    CREATE TABLE member (id serial PRIMARY KEY, name text UNIQUE);
    CREATE TABLE card (id serial PRIMARY KEY, member int REFERENCES member);
    CREATE TABLE closed (a int);
    INSERT INTO member (name) VALUES ('Ida');`);
  const planned = await plan(
    "INSERT INTO member (name) VALUES ('Ida'), ('Ida') ON CONFLICT DO NOTHING",
    {
      sql: [
        "INSERT INTO member (name) VALUES ('Max')",
        "INSERT INTO card (member) SELECT id FROM member WHERE name = 'Max'",
      ],
    },
    { sql: "INSERT INTO member (name) VALUES ('Zoe')", authorize: 'SELECT 1 WHERE NOT EXISTS (TABLE closed)' },
  );
  await user.sql('INSERT INTO closed VALUES (1)');
  await refuses(planned, 'no longer authorized');
  await user.sql('DELETE FROM closed');
  expect(await apply(planned)).toBe('applied');
  await matches(planned, 'member', 'card');

  await user.sql("SELECT nextval('card_id_seq')");
  const late = await plan('INSERT INTO card (member) VALUES (1)');
  await user.sql('DELETE FROM card');
  await refuses(late, 'has an id that public.card_id_seq has handed out since');
});

test('a number or a parent that a trigger makes keeps its value, or the apply is refused', async () => {
  const script = `
    CREATE SEQUENCE numbers;
    CREATE TABLE invoice (id int PRIMARY KEY, number text, at timestamptz DEFAULT now());
    CREATE TABLE account (id serial PRIMARY KEY, invoice int);
    CREATE TABLE deposit (account int REFERENCES account);
    ${trigger('number', 'BEFORE INSERT ON invoice FOR EACH ROW', "NEW.number := 'F-' || nextval('numbers')")}
    ${trigger('opened', 'AFTER INSERT ON invoice FOR EACH ROW', 'INSERT INTO account (invoice) VALUES (NEW.id)')}`;
  const calls = ['INSERT INTO invoice VALUES (7)', 'INSERT INTO deposit VALUES (1)'];
  const quiet = await open(script);
  const planned = await quiet.plan(...calls);
  expect(await quiet.apply(planned, { isUnchanged: true })).toBe('applied');
  await quiet.matches(planned, 'invoice', 'account', 'deposit');

  const busy = await open(script);
  await busy.user.sql('INSERT INTO account (invoice) VALUES (99)');
  await busy.refuses(await busy.plan(...calls), 'is added by a trigger, which gives it another id', { rowsOnly: true });
});

test("a tool's setting reaches its triggers and no later step, and times follow the database's zone", async () => {
  const { plan, apply, refuses, user } = await open(`
    DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = ''Asia/Tokyo''', current_database()); END $$;
    CREATE TABLE event (id int PRIMARY KEY, at timestamptz);
    CREATE TABLE seen (who text, hour int);
    INSERT INTO event VALUES (1, '2026-01-01 00:00+00');
    ${trigger('seen', 'AFTER UPDATE ON event FOR EACH ROW', "INSERT INTO seen VALUES (nullif(current_setting('app.who', true), ''), extract(hour FROM OLD.at))")}`);
  const who = "SELECT set_config('app.who', 'ana', true)";
  await refuses(await plan({ sql: [who, 'UPDATE event SET at = now()'] }), 'seen would now get other values');
  const planned = await plan({ sql: [who, "UPDATE event SET at = '2026-01-02 03:00'"] }, 'UPDATE event SET at = now()');
  expect(await apply(planned)).toBe('applied');
  expect(await user.sql('TABLE seen ORDER BY 2')).toEqual([
    [null, '3'],
    ['ana', '9'],
  ]);
});

test('row-level security that the copy did not have refuses the apply', async () => {
  const { plan, apply, user } = await open('CREATE TABLE note (id int PRIMARY KEY); INSERT INTO note VALUES (1)');
  const planned = await plan('DELETE FROM note');
  await plainly(user.adminUrl, 'ALTER TABLE note ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY');
  await expect(apply(planned)).rejects.toThrow(/row-level security policy for table "note"/);
});
