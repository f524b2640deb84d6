import fc from 'fast-check';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { database } from '../support/engine';
import { open, planOf } from './support';
import { trigger } from './trigger';

const { SPOTTER_PROPERTY_SEED: seed = 20_270_102, SPOTTER_PROPERTY_RUNS: runs = 30 } = process.env;

const seeds = `TRUNCATE customer, orders, payment, audit RESTART IDENTITY;
  INSERT INTO customer (name) VALUES ('c1'), ('c2'), ('c3');
  INSERT INTO orders (customer, item, token) VALUES (1, 1, NULL), (2, 2, NULL);`;
const tables = `
  CREATE TABLE customer (id serial PRIMARY KEY, name text UNIQUE, spent int DEFAULT 0, touched timestamptz);
  CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customer ON DELETE CASCADE, item int, token uuid DEFAULT gen_random_uuid());
  CREATE TABLE payment (customer int, cents int);
  CREATE TABLE audit (id serial PRIMARY KEY, line int, at timestamptz DEFAULT now());
  ${trigger('scarce', 'BEFORE INSERT ON orders FOR EACH ROW', "IF (SELECT count(*) FROM orders WHERE item = NEW.item) > 2 THEN RAISE 'sold out'; END IF")}
  ${trigger('touch', 'BEFORE UPDATE ON customer FOR EACH ROW', 'NEW.touched := now()')}
  ${trigger('gone', 'AFTER DELETE ON orders FOR EACH ROW', 'INSERT INTO audit (line) VALUES (OLD.item)')}`;

const tools = {
  join: (n) => ({
    sql: [
      `INSERT INTO customer (name) VALUES ('n${n}') ON CONFLICT DO NOTHING`,
      `INSERT INTO orders (customer, item) SELECT id, ${n} + 3 FROM customer WHERE name = 'n${n}'`,
    ],
  }),
  sell: (n) => ({ sql: [`INSERT INTO orders (customer, item) SELECT max(id), ${n} FROM customer`] }),
  pay: (n) => ({
    sql: [`INSERT INTO payment VALUES (${n}, 5)`],
    authorize: `SELECT 1 WHERE (SELECT count(*) FROM payment WHERE customer = ${n}) < 2`,
  }),
  refund: (n) => ({ sql: [`DELETE FROM payment WHERE customer = ${n}`] }),
  purge: (n) => ({ sql: [`DELETE FROM orders WHERE item = ${n} AND customer NOT IN (SELECT customer FROM payment)`] }),
  total: (n) => ({
    sql: [`UPDATE customer SET spent = (SELECT count(*) FROM payment WHERE customer = ${n}) WHERE id = ${n}`],
  }),
  leave: (n) => ({ sql: [`DELETE FROM customer WHERE id = ${n}`] }),
};
const call = fc
  .tuple(fc.constantFrom(...Object.values(tools)), fc.integer({ min: 1, max: 3 }))
  .map(([tool, n]) => tool(n));
const round = fc.record({
  calls: fc.array(call, { minLength: 1, maxLength: 3 }),
  app: fc.array(call, { maxLength: 2 }),
});

/** Without ids, times and tokens, which a plain run would draw anew. */
const contents = `
  SELECT 'customer', name, spent FROM customer
  UNION ALL SELECT 'order', name, item FROM orders LEFT JOIN customer ON customer.id = customer
  UNION ALL SELECT 'payment', customer::text, cents FROM payment
  UNION ALL SELECT 'audit', '', line FROM audit ORDER BY 1, 2, 3`;

test('each apply writes nothing, or what running the approved steps at that moment would', {
  timeout: 600_000,
}, async () => {
  // The twin takes the plain runs, so that they draw nothing from the source's sequences.
  const { user, source, state } = await open(
    `${tables} ${seeds} CREATE SCHEMA twin; SET search_path = twin; ${tables}`,
  );
  const client = new pg.Client({ connectionString: user.url }).on('error', () => undefined);
  onTestFinished(() => client.end());
  await client.connect();
  const inSchema = async (schema: string, sql: string) =>
    (await client.query({ text: `SET search_path = ${schema}; ${sql}`, rowMode: 'array' })).at(-1).rows;
  const perform = async (schema: string, { sql, authorize = 'SELECT 1' }) =>
    (await inSchema(schema, authorize)).length > 0 && inSchema(schema, sql.join(';')).then(Boolean, () => false);
  const mirror = `TRUNCATE customer, orders, payment, audit;
    INSERT INTO customer TABLE public.customer; INSERT INTO orders TABLE public.orders;
    INSERT INTO payment TABLE public.payment; INSERT INTO audit TABLE public.audit;
    SELECT setval('customer_id_seq', (SELECT last_value FROM public.customer_id_seq)),
      setval('orders_id_seq', 1000), setval('audit_id_seq', 1000)`;
  const seen = { 'applied on a changed source': 0, 'applied after an earlier apply': 0, conflict: 0 };

  const property = fc.asyncProperty(fc.array(round, { minLength: 2, maxLength: 3 }), async (rounds) => {
    await inSchema('public', seeds);
    let [from, hasAppWritten] = [state, false];
    for (const { calls, app } of rounds) {
      const plan = await planOf(from, ...calls).catch(() => undefined);
      if (!plan?.steps.some(({ changes }) => changes)) continue;
      for (const each of app) await perform('public', each);
      hasAppWritten ||= app.length > 0;
      const before = await inSchema('public', contents);
      await inSchema('twin', mirror);
      let isLegal = true;
      for (const each of calls) isLegal &&= await perform('twin', each);
      const outcome = await database.apply(source, plan);
      const after = await inSchema('public', contents);
      if (outcome.kind === 'conflict') {
        expect(after).toEqual(before);
        expect(hasAppWritten || !isLegal, JSON.stringify(outcome)).toBe(true);
        seen.conflict++;
        return;
      }
      expect([isLegal, after]).toEqual([true, await inSchema('twin', contents)]);
      seen['applied on a changed source'] += Number(hasAppWritten);
      seen['applied after an earlier apply'] += Number(from !== state);
      from = plan.end;
    }
  });
  await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
  for (const amount of Object.values(seen)) expect(amount).toBeGreaterThan(0);
});
