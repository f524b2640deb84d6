import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { needsNodeSqlite } from '../database/live-support';
import { moduleOf, openShop, takes } from './shop';

needsNodeSqlite();

const payments = "CREATE TABLE payment(customer INTEGER, cents INTEGER); INSERT INTO orders VALUES (10, 1, 'lamp');";
const unpaid = 'orders WHERE customer NOT IN (SELECT customer FROM payment)';
const pay = 'INSERT INTO payment VALUES (1, 500)';
const lastOne = (action: string) => `CREATE TRIGGER last_one BEFORE INSERT ON orders
  WHEN EXISTS (SELECT 1 FROM orders WHERE item = new.item) BEGIN SELECT RAISE(${action}, 'sold out'); END;`;
const sell = "INSERT INTO orders VALUES (10, 1, 'lamp')";
const sellToo = "INSERT INTO orders VALUES (20, 2, 'lamp')";
const zoe = "DELETE FROM customer WHERE id = 2; INSERT INTO customer(name) VALUES ('Zoe')";
const readThenDelete = (one: string, run: string) =>
  `const order = ${one}('SELECT id FROM ${unpaid}'); ${run}('DELETE FROM orders WHERE id = ?', order.id); return 'Done.';`;
const own = `import { DatabaseSync } from 'node:sqlite'; const file = new DatabaseSync('shop.db');
  const one = (sql) => file.prepare(sql).get(); const run = (sql, id) => file.prepare(sql).run(id);`;

const conflicts = {
  'a row that was only read': {
    setup: payments,
    sql: `DELETE FROM ${unpaid}`,
    app: pay,
    says: 'orders would no longer be deleted',
  },
  'one more row that matches': {
    setup: payments,
    sql: `DELETE FROM ${unpaid}`,
    app: sellToo,
    says: 'would now be deleted too',
  },
  'a value that was read': {
    setup: payments,
    sql: 'UPDATE customer SET note = (SELECT count(*) FROM payment) WHERE id = 1',
    app: pay,
    says: 'would now leave: id: 1, note: "1"',
  },
  authorize: {
    sql: sell,
    authorize: { sql: 'SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM orders)', message: 'Gone.' },
    app: sellToo,
    says: 'no longer authorized: Gone.',
  },
  'a trigger that aborts': { setup: lastOne('ABORT'), sql: sell, app: sellToo, says: 'sold out' },
  'a trigger that rolls back': {
    setup: lastOne('ROLLBACK'),
    sql: [sell, "UPDATE customer SET note = 'bought'"],
    app: sellToo,
    says: 'sold out',
  },
  'a trigger that was added later': {
    sql: 'DELETE FROM customer WHERE id = 2',
    app: 'CREATE TABLE archive(name); CREATE TRIGGER keep AFTER DELETE ON customer BEGIN INSERT INTO archive VALUES (old.name); END',
    says: 'archive would now be added too',
  },
  'a guard that only a cascade reaches': {
    setup: `${payments} CREATE TABLE line(o REFERENCES orders ON DELETE CASCADE); INSERT INTO line VALUES (10);
      CREATE TRIGGER paid BEFORE DELETE ON line WHEN EXISTS (SELECT 1 FROM payment) BEGIN SELECT RAISE(ABORT, 'is paid'); END;`,
    sql: 'DELETE FROM orders',
    app: pay,
    says: 'is paid',
  },
  'a reused id that was looked up': {
    sql: "INSERT INTO orders(customer, item) SELECT id, 'desk' FROM customer WHERE name = 'Max'",
    app: zoe,
    says: 'Zoe',
  },
  'a reused id that was given': {
    sql: "INSERT INTO orders(customer, item) VALUES (2, 'desk')",
    app: zoe,
    says: 'may be another row now',
  },
  'what a module read through db': {
    setup: payments,
    code: moduleOf({ act: readThenDelete('await db.one', 'await ((sql, id) => db.execute(sql, [id]))') }),
    app: pay,
    says: 'would now read other rows',
  },
  'what a module read by itself': {
    setup: payments,
    code: moduleOf({ act: readThenDelete('one', 'run') }, own),
    app: pay,
    says: 'would now read other rows',
  },
};

describe.each(Object.entries(conflicts))('%s', (_, { setup, code, app, says, ...tool }) => {
  const open = () =>
    openShop([code ? { module: 'tools.mjs' } : { name: 'act', ...tool }], {
      setup,
      files: { 'tools.mjs': code ?? '' },
    });

  test('is a conflict that names its step, and nothing is written', async () => {
    const shop = open();
    const { branch, steps } = await shop.run(['act']);
    shop.app(app);
    const before = shop.read('shop.db');
    const { exit, status, stderr } = await shop.apply(branch);
    expect([exit, status, stderr]).toEqual([1, 'conflict', expect.stringContaining(says)]);
    expect(stderr).toContain(`act() [${steps[1].id}]`);
    expect(shop.read('shop.db') === before).toBe(true);
  });

  test("is none while the app's writes make no difference", async () => {
    const shop = open();
    const { branch } = await shop.run(['act']);
    shop.app("INSERT INTO customer VALUES (7, 'Tom', NULL); CREATE TABLE other(a)");
    const expected = String(tool.sql).includes("note = 'bought'") ? 'conflict' : 'applied';
    expect((await shop.apply(branch)).status).toBe(expected);
  });
});

test('an edit of the row that is pointed at is no conflict', async () => {
  const shop = openShop([{ name: 'act', sql: "INSERT INTO orders(customer, item) VALUES (2, 'desk')" }]);
  const { branch } = await shop.run(['act']);
  shop.app("UPDATE customer SET note = 'vip' WHERE id = 2");
  expect((await shop.apply(branch)).rows).toBe(1);
});

test('a row that is pointed at is known by its title, whatever its status', async () => {
  const setup = `CREATE TABLE ticket(id INTEGER PRIMARY KEY, status, title); CREATE TABLE comment(ticket REFERENCES ticket);
    INSERT INTO ticket VALUES (1, 'open', 'Lamp');`;
  const shop = openShop([{ name: 'act', sql: 'INSERT INTO comment VALUES (1)' }], { setup });
  const { branch } = await shop.run(['act']);
  shop.app("REPLACE INTO ticket VALUES (1, 'open', 'Rug')");
  expect((await shop.apply(branch)).exit).toBe(1);
  shop.app("REPLACE INTO ticket VALUES (1, 'closed', 'Lamp')");
  expect((await shop.apply(branch)).rows).toBe(1);
});

test('a branch goes on being applied after the app has used up its earlier rows', async () => {
  const shop = openShop(
    [{ name: 'mail', input: takes({ to: { type: 'string' } }), sql: 'INSERT INTO outbox VALUES (:to)' }],
    { setup: 'CREATE TABLE outbox(address);' },
  );
  const { branch } = await shop.run([['mail', { to: 'Ida' }]], '--apply');
  shop.app('DELETE FROM outbox');
  expect((await shop.run([['mail', { to: 'Max' }]], '--continue', branch, '--apply')).exit).toBe(0);
  expect(shop.rows('SELECT * FROM outbox')).toEqual([['Max']]);
});

test('an id that another row has taken is not redone', async () => {
  const shop = openShop([
    {
      name: 'act',
      input: takes({ id: { type: 'integer' } }),
      sql: "INSERT INTO orders(customer, item) VALUES (:id, 'desk')",
    },
  ]);
  const { branch } = await shop.run([['act', { id: 2 }]]);
  shop.app(zoe);
  expect((await shop.apply(branch, '--redo')).error.message).toContain(
    'was given 2, which may be another row of customer',
  );
});

test('the approved times and random keys are written, and later steps build on them', async () => {
  const setup =
    'CREATE TABLE ticket(id TEXT PRIMARY KEY DEFAULT (hex(randomblob(8))), at DEFAULT CURRENT_TIMESTAMP, exact, seen);';
  const shop = openShop(
    [
      {
        name: 'open',
        sql: "INSERT INTO ticket(exact) VALUES (julianday('now') + random() % 2) RETURNING id, at, exact",
      },
      { name: 'see', sql: "UPDATE ticket SET seen = strftime('%f') || unixepoch('subsec') RETURNING *" },
    ],
    { setup },
  );
  const { branch, answer } = await shop.run(['open', 'see']);
  shop.app(sellToo);
  expect((await shop.apply(branch)).rows).toBe(1);
  expect(shop.rows('SELECT * FROM ticket')).toEqual(JSON.parse(answer).map(Object.values));
});

test('a step that found no row counts too', async () => {
  const shop = openShop([
    { name: 'clear', sql: 'DELETE FROM orders' },
    { name: 'note', sql: "UPDATE customer SET note = 'clear'" },
  ]);
  const { branch } = await shop.run(['clear', 'note']);
  shop.app(sellToo);
  expect((await shop.apply(branch)).conflicts).toMatchObject([{ tool: 'clear', table: 'orders' }]);
});

test('a guard that needs a secret is checked, and the secret is in no log', async () => {
  const setup = "CREATE TABLE session(token); INSERT INTO session VALUES ('s3cr3t-VALUE');";
  const shop = openShop(
    [{ name: 'act', sql: sell, authorize: { sql: 'SELECT 1 FROM session WHERE token = $token' } }],
    { setup },
  );
  const { branch } = await shop.run(['act'], '--set', 'token=s3cr3t-VALUE');
  expect(shop.files('.spotter/conversations').map(shop.read).join()).not.toContain('s3cr3t');
  shop.app("UPDATE session SET token = 'revoked'");
  expect((await shop.apply(branch)).stderr).toContain('no longer authorized');
  shop.app("UPDATE session SET token = 's3cr3t-VALUE'; INSERT INTO session VALUES ('other')");
  expect((await shop.apply(branch)).rows).toBe(1);
});

test('a write whose SQL was not seen applies only to the data that it began with', async () => {
  const write = `execFileSync(process.execPath, ['-e', \`new (require('node:sqlite').DatabaseSync)(process.env.DB).exec("${sell}")\`], { env: { DB: process.env.DB } })`;
  const files = {
    'tools.mjs': moduleOf({ act: `${write}; return 'Sold.'` }, "import { execFileSync } from 'node:child_process';"),
  };
  const shop = openShop([{ module: 'tools.mjs', databaseEnv: 'DB' }], { files });
  const { branch } = await shop.run(['act']);
  shop.app(sellToo);
  expect((await shop.apply(branch)).stderr).toContain('cannot be checked, and orders has changed');
  shop.app('DELETE FROM orders');
  expect((await shop.apply(branch)).rows).toBe(1);

  shop.app('DELETE FROM orders');
  const again = await shop.run(['act']);
  shop.app(sellToo);
  expect((await shop.apply(again.branch)).stderr).toContain('--rows-only');
  expect((await shop.apply(again.branch, '--rows-only')).rows).toBe(1);
});

test.for([
  ['a line is cut', (line: string) => line.slice(0, -20), 0],
  ['a line is gone', () => '', 0],
  ['its last step is cut', (line: string) => line.slice(0, -20), 1],
] as const)('a branch is not applied when %s', async ([, damage, step]) => {
  const shop = openShop(
    [
      { name: 'copy', sql: 'INSERT INTO archive SELECT * FROM orders' },
      { name: 'clear', sql: 'DELETE FROM orders' },
    ],
    { setup: `${payments} CREATE TABLE archive(a, b, c);` },
  );
  const { branch } = await shop.run(['copy', 'clear']);
  const log = join(shop.folder, shop.files('.spotter/conversations')[0]);
  const lines = readFileSync(log, 'utf8').split('\n');
  const at = lines.indexOf(lines.filter((line) => line.includes('"type":"result"'))[step]);
  writeFileSync(
    log,
    lines
      .with(at, damage(lines[at]))
      .slice(0, step ? at + 1 : undefined)
      .join('\n'),
  );
  expect([(await shop.apply(branch)).exit, (await shop.apply(branch, '--redo')).exit > 0]).toEqual([1, true]);
  expect(shop.rows('SELECT (SELECT count(*) FROM orders), count(*) FROM archive')).toEqual([[1, 0]]);
});

describe('a refund', () => {
  async function refunded() {
    const tool = {
      name: 'refund',
      input: takes({ cents: { type: 'integer' } }),
      sql: 'INSERT INTO refund VALUES (1, :cents)',
    };
    const shop = openShop([tool], {
      setup: 'CREATE TABLE refund(customer, cents); INSERT INTO refund VALUES (1, 500);',
    });
    const backup = readFileSync(join(shop.folder, 'shop.db'));
    const first = await shop.run([['refund', { cents: 500 }]]);
    return { shop, first, backup, paid: () => shop.rows('SELECT cents FROM refund').flat().slice(1) };
  }

  test('is paid from two branches only when both are asked for', async () => {
    const { shop, first, paid } = await refunded();
    await shop.apply(first.branch);
    const second = (await shop.spotter('rerun', first.steps[1].id, '--input', '{"cents":50}', '--approve', '--json'))
      .json;
    expect(await shop.apply(second.branch)).toMatchObject({
      exit: 1,
      error: { message: expect.stringContaining('--keep-both') },
    });
    const redone = await shop.apply(second.branch, '--redo');
    expect([(await shop.apply(redone.branch)).exit, paid()]).toEqual([1, [500]]);
    expect([(await shop.apply(second.branch, '--keep-both')).exit, paid()]).toEqual([0, [500, 50]]);
  });

  test('is paid once by a branch and its redo', async () => {
    const { shop, first, paid } = await refunded();
    const redone = await shop.apply(first.branch, '--redo');
    expect([(await shop.apply(redone.branch)).exit, (await shop.apply(first.branch)).exit, paid()]).toEqual([
      0,
      1,
      [500],
    ]);
    expect((await shop.apply(redone.branch, '--redo')).error.message).toContain('nothing to redo');
  });

  test('is not called applied once a backup has taken it away, and can be redone', async () => {
    const { shop, first, backup, paid } = await refunded();
    await shop.apply(first.branch);
    shop.app(sellToo);
    expect(await shop.apply(first.branch)).toMatchObject({ exit: 0, rows: 0 });
    writeFileSync(join(shop.folder, 'shop.db'), backup);
    expect([(await shop.apply(first.branch)).exit, paid()]).toEqual([1, []]);
    await shop.apply((await shop.apply(first.branch, '--redo')).branch);
    expect(paid()).toEqual([500]);
  });
});

describe('--redo', () => {
  const lea = "INSERT INTO customer(name) VALUES ('Lea')";
  const tom = "INSERT INTO customer(name) VALUES ('Tom')";

  test("runs the calls on today's data as a new branch, shows what differs, and writes nothing", async () => {
    const shop = openShop([
      { name: 'act', sql: [lea, "INSERT INTO orders(customer, item) VALUES (last_insert_rowid(), 'rug')"] },
    ]);
    const { branch } = await shop.run(['act']);
    shop.app(tom);
    const redone = await shop.apply(branch, '--redo');
    expect(redone).toMatchObject({ exit: 0, status: 'answered', branch: `${branch}-b2` });
    expect(redone.stderr).toMatch(/As approved.*id: 3, name: Lea.*On today's data.*id: 4, name: Lea/s);
    expect(shop.rows('SELECT * FROM orders')).toEqual([]);
    await shop.apply(redone.branch);
    expect(shop.rows('SELECT name, c.id, item FROM orders JOIN customer c ON c.id = customer')).toEqual([
      ['Lea', 4, 'rug'],
    ]);
  });

  test('stops before a call that was given an id which is now another row', async () => {
    const order = {
      name: 'order',
      input: takes({ id: { type: 'integer' } }),
      sql: "INSERT INTO orders(customer, item) VALUES (:id, 'rug')",
    };
    const shop = openShop([{ name: 'add', sql: lea }, order]);
    const { branch } = await shop.run(['add', ['order', { id: 3 }]]);
    shop.app(tom);
    const redone = await shop.apply(branch, '--redo');
    expect([redone.exit, redone.error.message]).toEqual([1, expect.stringContaining('order was given 3')]);
    await shop.apply(redone.branch);
    expect(shop.rows('SELECT * FROM orders')).toEqual([]);
  });

  test('keeps the user that the calls ran as, and asks again before an outside effect', async () => {
    const mail =
      "appendFileSync('sent.txt', 'x'); return db.execute('UPDATE customer SET note = ? WHERE id = 1', [context.user])";
    const shop = openShop([{ module: 'tools.mjs' }], {
      context: { user: 'ida' },
      files: { 'tools.mjs': moduleOf({ mail }, "import { appendFileSync } from 'node:fs';") },
    });
    const { branch } = await shop.run(['mail'], '--set', 'user=max');
    expect([(await shop.apply(branch, '--redo')).exit, shop.read('sent.txt')]).toEqual([1, 'x']);
    await shop.apply((await shop.apply(branch, '--redo', '--approve')).branch);
    expect([shop.rows('SELECT note FROM customer WHERE id = 1'), shop.read('sent.txt')]).toEqual([[['max']], 'xx']);
  });
});

test("a conflict puts the column that differs first, and knows the user's own apply", async () => {
  const shop = openShop([
    { name: 'act', input: takes({ note: {} }), sql: 'UPDATE customer SET note = :note WHERE id = 2' },
  ]);
  const [first, second] = [await shop.run([['act', { note: 'a' }]]), await shop.run([['act', { note: 'b' }]])];
  await shop.apply(first.branch);
  expect((await shop.apply(second.branch)).stderr).toMatch(
    /written by your earlier apply of “Go”.*The file has: id: 2, note: a, name: Max/s,
  );
});

test("a test's run cannot be applied", async () => {
  const cases =
    'spotter: 1\nagent: shop.agent.yaml\ncases: [{ name: a, ask: Go, approve: true, expect: { calls: [] } }]';
  const shop = openShop([{ name: 'act', sql: sell }], { files: { 'shop.cases.yaml': cases } });
  shop.script('act');
  const { branch } = (await shop.cli('test', '--keep', '--json')).json.cases[0];
  expect([(await shop.apply(branch)).exit, shop.rows('SELECT * FROM orders')]).toEqual([1, []]);
});
