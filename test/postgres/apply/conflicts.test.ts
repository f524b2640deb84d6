import { expect, test } from 'vitest';
import { database, sourceAt } from '../support/engine';
import { type Call, open, said } from './support';
import { trigger } from './trigger';

const shop = `
  CREATE TABLE customer (id int PRIMARY KEY, name text, note text, email text UNIQUE);
  CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customer, item text);
  CREATE TABLE line (o int REFERENCES orders ON DELETE CASCADE);
  CREATE TABLE payment (customer int, cents int);
  CREATE TABLE term (days int);
  CREATE TABLE loan (id serial PRIMARY KEY, due timestamptz);
  CREATE TABLE flag (id int PRIMARY KEY, up boolean);
  CREATE TABLE empty (a int);
  ${trigger('last_one', 'BEFORE INSERT ON orders FOR EACH ROW', "IF EXISTS (SELECT FROM orders WHERE item = NEW.item) THEN RAISE 'sold out'; END IF")}
  ${trigger('paid', 'BEFORE DELETE ON line FOR EACH ROW', "IF EXISTS (SELECT FROM payment WHERE cents = 9) THEN RAISE 'is paid'; END IF")}
  INSERT INTO customer VALUES (1, 'Ida', NULL, 'i@x'), (2, 'Max', 'new', 'm@x');
  INSERT INTO orders VALUES (10, 1, 'lamp');
  INSERT INTO line VALUES (10);
  INSERT INTO term VALUES (7);
  INSERT INTO flag VALUES (1, true), (2, false);`;
const unpaid = 'orders WHERE customer NOT IN (SELECT customer FROM payment)';
const pay = ['INSERT INTO payment VALUES (1, 9)', 'DELETE FROM payment'];
const sell = "INSERT INTO orders VALUES (11, 2, 'desk')";
const sellToo = ["INSERT INTO orders VALUES (20, 1, 'desk')", 'DELETE FROM orders WHERE id = 20'];
const note = "UPDATE customer SET note = 'x' WHERE id = 2";
const max = "INSERT INTO customer VALUES (2, 'Max', 'new', 'm@x')";
const set = (column: string, to: string, back: string) =>
  [to, back].map((value) => `UPDATE customer SET ${column} = '${value}' WHERE id = 2`);

/** The calls, what the app does and how it takes that back, and the refusal's words. */
const cases: Record<string, [Call[], string[], string]> = {
  'a row that was only read': [[`DELETE FROM ${unpaid}`], pay, 'orders would no longer be deleted'],
  'one more row that matches': [[`DELETE FROM ${unpaid}`], sellToo, 'orders would now be deleted too'],
  'a value that was read': [
    ['UPDATE customer SET note = (SELECT count(*) FROM payment) WHERE id = 1'],
    pay,
    'note: "1"',
  ],
  'a time that rests on a value': [
    ["INSERT INTO loan SELECT 5, now() + days * interval '1 day' FROM term"],
    ['UPDATE term SET days = 14', 'UPDATE term SET days = 7'],
    'loan would now get other values',
  ],
  authorize: [
    [{ sql: note, authorize: 'SELECT 1 WHERE NOT EXISTS (SELECT FROM payment)' }],
    pay,
    'no longer authorized: Gone.',
  ],
  "a later step's authorize": [
    [sell, { sql: note, authorize: 'SELECT 1 WHERE NOT EXISTS (SELECT FROM payment)' }],
    pay,
    'no longer authorized',
  ],
  'a trigger that refuses': [[note, sell], sellToo, 'is now refused by the database: sold out'],
  'a trigger that was added later': [
    [note],
    [
      trigger('keep', 'AFTER UPDATE ON customer FOR EACH ROW', 'INSERT INTO empty VALUES (1)'),
      'DROP FUNCTION keep CASCADE',
    ],
    'empty would now be added too',
  ],
  'a guard that only a cascade reaches': [['DELETE FROM orders'], pay, 'is paid'],
  'a new child under a cascade': [
    ['DELETE FROM orders'],
    ['INSERT INTO line VALUES (10)', 'DELETE FROM line; INSERT INTO line VALUES (10)'],
    'line would now be deleted too',
  ],
  'another column of a changed row': [[note], set('name', 'Mx', 'Max'), 'was changed by another program'],
  'a deleted row': [[note], ['DELETE FROM customer WHERE id = 2', max], 'was deleted by another program'],
  'a row with no key': [
    ['DELETE FROM term'],
    ['UPDATE term SET days = 8', 'UPDATE term SET days = 7'],
    'was changed or deleted',
  ],
  'a taken key': [["INSERT INTO orders VALUES (20, 1, 'rug')"], sellToo, 'has a key that a row of the database has'],
  'a taken unique value': [
    ["INSERT INTO customer VALUES (3, 'Zoe', NULL, 'z@x')"],
    set('email', 'z@x', 'm@x'),
    'unique value that a row of the database has taken (email)',
  ],
  'a parent that is gone': [[sell], ['DELETE FROM customer WHERE id = 2', max], 'that the step points at was deleted'],
  'a parent with another name': [[sell], set('name', 'Zoe', 'Max'), 'may be another row now'],
  'what code read': [
    [{ kind: 'code', sql: [`SELECT id, now() FROM ${unpaid}`, note] }],
    pay,
    'would now read other rows, in: SELECT id',
  ],
  'a step that found no row': [["DELETE FROM orders WHERE item = 'desk'", note], sellToo, 'would now be deleted too'],
  'a step that changed no value': [
    ['UPDATE flag SET up = true WHERE id = 1', note],
    ['UPDATE flag SET up = false', 'UPDATE flag SET up = id = 1'],
    'flag would now be changed too',
  ],
  'another row in place of one that stayed as it was': [
    [{ sql: [note, 'UPDATE flag SET up = true WHERE id = 1 + (SELECT count(*) FROM payment)'] }],
    pay,
    'flag would no longer be changed',
  ],
  'a new column': [
    [note],
    ['ALTER TABLE customer ADD age int', 'ALTER TABLE customer DROP age'],
    'columns have changed, to id integer',
  ],
  'a renamed table': [
    ['DELETE FROM term'],
    ['ALTER TABLE term RENAME TO terms', 'ALTER TABLE terms RENAME TO term'],
    'dropped or renamed',
  ],
  'a table that hides it': [
    ['DELETE FROM term'],
    ['CREATE SCHEMA AUTHORIZATION CURRENT_USER; CREATE TABLE term AS TABLE public.term', 'DROP TABLE term'],
    'the search path now finds',
  ],
};

test("each conflict refuses everything, and is none once the app's write makes no difference", async () => {
  const { user, plan, refuses, apply } = await open(shop);
  await user.sql(
    `CREATE SCHEMA kept; ${['customer', 'orders', 'line', 'term', 'flag'].map((name) => `CREATE TABLE kept.${name} AS TABLE ${name};`).join('')}`,
  );
  for (const [name, [calls, [change, undo], words]] of Object.entries(cases)) {
    const planned = await plan(...calls);
    await user.sql(change);
    await refuses(planned, words).catch((error) => expect.soft(error.message, name).toBe(''));
    await user.sql(`${undo}; INSERT INTO customer VALUES (7, 'Tom', NULL, NULL)`);
    expect.soft(await apply(planned), name).toBe('applied');
    await user.sql(`DELETE FROM orders; DELETE FROM customer; DELETE FROM term; DELETE FROM loan; DELETE FROM flag;
      ${['customer', 'orders', 'line', 'term', 'flag'].map((table) => `INSERT INTO ${table} TABLE kept.${table};`).join('')}`);
  }
});

test('a role that only reads finds conflicts and applied rows, and is told what apply needs', async () => {
  const { user, plan, apply } = await open(shop);
  const reader = sourceAt(user.readerUrl);
  const planned = await plan(note, 'INSERT INTO loan DEFAULT VALUES', 'DELETE FROM term');
  expect(said(await database.conflictsOf(reader, planned))).toBe('applied');
  expect(await database.presenceOf(reader, planned)).toBe('undone');
  const { message } = await database.apply(reader, planned).catch((error) => error);
  expect(message).toContain(`GRANT UPDATE ON "public"."customer" TO ${user.name}_reader;`);

  await user.sql(set('name', 'Mx', 'Max')[0]);
  expect(said(await database.conflictsOf(reader, planned))).toContain('was changed by another program');
  expect(await apply(planned)).toContain('was changed by another program');
  expect(await user.sql('SELECT is_called FROM loan_id_seq')).toEqual([['f']]);

  await user.sql(`${set('name', 'Mx', 'Max')[1]}; ${message.slice(message.indexOf('GRANT'))}`);
  expect(await database.apply(reader, planned)).toEqual({ kind: 'applied', rows: 3 });
  expect(await database.presenceOf(reader, planned)).toBe('present');
  expect(await database.apply(reader, planned)).toEqual({ kind: 'applied', rows: 0 });
});

test('SQL that was not seen needs an unchanged source or rows only, and guards hold either way', async () => {
  const { user, plan, refuses, apply } = await open(shop);
  const planned = await plan({ kind: 'unseen', sql: sell });
  await refuses(planned, '--rows-only');
  await user.sql(sellToo[0]);
  await refuses(planned, 'sold out', { rowsOnly: true });
  await user.sql(sellToo[1]);
  expect(await apply(planned, { rowsOnly: true })).toBe('applied');
  expect(await apply(await plan({ kind: 'unseen', sql: note }), { isUnchanged: true })).toBe('applied');
  expect(await user.sql("SELECT (SELECT count(*) FROM orders), count(*) FROM customer WHERE note = 'x'")).toEqual([
    ['2', '1'],
  ]);
});

test('TRUNCATE is refused by name, even of a table that the branch found empty', async () => {
  const { user, plan, refuses } = await open(shop);
  const [full, bare] = [await plan('TRUNCATE term'), await plan({ sql: ['TRUNCATE empty', note] })];
  await user.sql('INSERT INTO empty VALUES (1)');
  await refuses(full, 'empties term with TRUNCATE');
  await refuses(bare, 'empties empty with TRUNCATE');
});

test('a step that chose by reading is checked, even when the source seemed unchanged a moment ago', async () => {
  const { user, plan, refuses } = await open(`
    CREATE TABLE class (id int PRIMARY KEY, seats int);
    CREATE TABLE booking (class int, at timestamptz DEFAULT now());
    CREATE TABLE audit (id serial PRIMARY KEY);
    INSERT INTO class VALUES (1, 1);
    ${trigger('noted', 'AFTER INSERT ON booking FOR EACH ROW', 'INSERT INTO audit DEFAULT VALUES')}`);
  const planned = await plan('INSERT INTO booking SELECT id FROM class WHERE seats > 0');
  await user.sql('UPDATE class SET seats = 0');
  await refuses(planned, 'Nothing was written', { isUnchanged: true });
});
