import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/base/errors';
import { unappliedOf } from '../../src/conversation/apply/unapplied';
import { meddle, needsNodeSqlite, rowsIn, sqlite } from '../database/live-support';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';

needsNodeSqlite();

const { SPOTTER_PROPERTY_SEED: seed = 20_261_230, SPOTTER_PROPERTY_RUNS: runs = 40 } = process.env;

const setup = `
  CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT UNIQUE, spent DEFAULT 0);
  CREATE TABLE orders(id INTEGER PRIMARY KEY, customer REFERENCES customer ON DELETE CASCADE, item);
  CREATE TABLE payment(customer, cents);
  CREATE TABLE audit(line);
  CREATE TRIGGER scarce BEFORE INSERT ON orders WHEN (SELECT count(*) FROM orders WHERE item = new.item) > 1
    BEGIN SELECT RAISE(ABORT, 'sold out'); END;
  CREATE TRIGGER gone AFTER DELETE ON orders BEGIN INSERT INTO audit VALUES (old.item); END;
  INSERT INTO customer(name) VALUES ('c1'), ('c2'), ('c3');
  INSERT INTO orders(customer, item) VALUES (1, 1), (2, 2);`;

const tools = {
  join: {
    sql: [
      "INSERT INTO customer(name) VALUES ('n' || :n)",
      'INSERT INTO orders(customer, item) VALUES (last_insert_rowid(), :n)',
    ],
  },
  sell: { sql: ['INSERT INTO orders(customer, item) SELECT max(id), :n FROM customer'] },
  pay: {
    sql: ['INSERT INTO payment VALUES (:n, 5)'],
    authorize: { sql: 'SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM payment WHERE customer = :n)' },
  },
  purge: { sql: ['DELETE FROM orders WHERE item = :n AND customer NOT IN (SELECT customer FROM payment)'] },
  total: { sql: ['UPDATE customer SET spent = (SELECT total(cents) FROM payment WHERE customer = :n) WHERE id = :n'] },
  leave: { sql: ['DELETE FROM customer WHERE id = :n'] },
};

const call = fc.record({ name: fc.constantFrom(...Object.keys(tools)), n: fc.integer({ min: 1, max: 3 }) });
const branch = fc.nat({ max: 5 });
const action = fc.oneof(
  { weight: 4, arbitrary: fc.record({ kind: fc.constantFrom('new', 'go on', 'go on', 'fork'), branch, call }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('app'), call }) },
  { weight: 3, arbitrary: fc.record({ kind: fc.constantFrom('apply', 'apply', 'redo'), branch }) },
);

/** As the app would: straight on a file, with its guard, triggers and keys. False when it is refused. */
function perform(path: string, { name, n }) {
  const file = new sqlite.DatabaseSync(path);
  const run = (sql: string) => file.prepare(sql.replaceAll(':n', n)).all();
  try {
    file.exec('BEGIN');
    if (tools[name].authorize && run(tools[name].authorize.sql).length === 0) return false;
    tools[name].sql.forEach(run);
    file.exec('COMMIT');
    return true;
  } catch {
    return false;
  } finally {
    file.close();
  }
}

const contentOf = (path: string) =>
  ['customer', 'orders', 'payment', 'audit'].map((table) =>
    rowsIn({ path }, `SELECT * FROM ${table}`).map(String).sort(),
  );

test('each apply writes nothing, or what running the approved steps at that moment would', {
  timeout: 600_000,
}, async () => {
  const folder = scratchFolder();
  const [path, expected] = [join(folder, 'test.db'), join(folder, 'expected.db')];
  const input = { type: 'object', properties: { n: { type: 'integer' } } };
  const entry = {
    model: { provider: 'script' },
    tools: Object.entries(tools).map(([name, tool]) => ({ name, input, ...tool })),
  };
  const { controller, run, answer } = open(writeAgent(folder, entry, setup));
  const fresh = { path: join(folder, 'fresh.db') };
  meddle(fresh, setup);
  const seen = { 'applied on a changed file': 0, conflict: 0, refused: 0, redone: 0 };
  // The test plays the model, so each turn is one call and is then held.
  const held = { approvals: 'grant', breaksAt: ({ at }) => at === 'model' };
  const play = async (command, { name, n }) => {
    const { branch } = await run(command, held);
    const reply = { action: 'playModel', calls: [{ name, json: JSON.stringify({ n }) }] };
    return (await answer(branch, reply, held)).branch;
  };

  const property = fc.asyncProperty(
    fc.array(action, { minLength: 12, maxLength: 16, size: 'max' }),
    async (actions) => {
      copyFileSync(fresh.path, path);
      const branches: string[] = [];
      let hasAppWritten = false;
      for (const { kind, branch: at, call } of actions) {
        const branch = branches[at % branches.length];
        if (kind === 'app') hasAppWritten = perform(path, call) || hasAppWritten;
        else if (kind === 'new' || !branch)
          branches.push(await play({ kind: 'ask', text: 'Go' }, call ?? { name: 'sell', n: 3 }));
        else if (kind === 'go on') await play({ kind: 'ask', text: 'Go', branch }, call);
        else {
          const { tree } = await controller.open(branch);
          const events = tree.path(branch);
          const before = readFileSync(path);
          if (kind !== 'apply') {
            const step = events.findLast(({ type }) => type === 'question').id;
            const made =
              kind === 'fork' ? play({ kind: 'rerun', step }, call) : controller.run({ kind: 'redo', branch });
            const id = await made.catch(onlyRefusals);
            if (id) branches.push(id);
            if (id && kind === 'redo') seen.redone++;
            expect(readFileSync(path).equals(before)).toBe(true);
            continue;
          }
          const applied = tree.applies.flatMap(({ steps }) => steps);
          const pending = events.slice(
            events.findLastIndex(({ type, id }) => type === 'start' || applied.includes(id)) + 1,
          );
          const approved = pending.filter(
            (event) => event.type === 'result' && ['ok', 'empty'].includes(event.call.outcome),
          );
          copyFileSync(path, expected);
          const isLegal = approved.every(({ call }) => perform(expected, { name: call.name, n: call.input.n }));
          const hadRows = unappliedOf(tree, branch).changes !== undefined;
          const outcome = await controller.apply(branch).catch(onlyRefusals);
          if (outcome?.kind === 'applied' && hadRows) {
            expect([isLegal, contentOf(path)]).toEqual([true, contentOf(expected)]);
            seen['applied on a changed file'] += Number(hasAppWritten);
          } else {
            expect(readFileSync(path).equals(before)).toBe(true);
            if (hadRows) seen[outcome ? 'conflict' : 'refused']++;
          }
        }
      }
    },
  );
  await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
  for (const amount of Object.values(seen)) expect(amount).toBeGreaterThan(0);
});

function onlyRefusals(error: unknown) {
  if (!(error instanceof UserError)) throw error;
}
