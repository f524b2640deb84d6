import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import { mergeChanges } from '../../src/data/merge-changes';
import { hasNodeSqlite, planOf, stateOf } from './live-support';
import { expectSameRows, runPlainly } from './plain-database';
import { jobs, rowJobs, schemas } from './random-writes';
import { adopt, bytesOf, checkedOut, database, run, select, sourceWith } from './support';

const { SPOTTER_PROPERTY_SEED: seed = 20_240_611, SPOTTER_PROPERTY_RUNS: runs = 40 } = process.env;
const settings = { seed: Number(seed), numRuns: Number(runs) };

/** Every row, in an order that hidden rowids do not affect. */
async function contentOf(state: DataState): Promise<string[][]> {
  const tables = ['parent', 'child', 'loose', 'pair', 'promise'].map((table) =>
    select(state, `SELECT * FROM ${table}`),
  );
  return (await Promise.all(tables)).map((rows) => (rows ?? []).map((row) => JSON.stringify(row)).sort());
}

test("applying merged steps gives the branch's rows, and applying them again does nothing", async ({ skip }) => {
  skip(!hasNodeSqlite, 'node:sqlite needs Node 22.16 or later');
  let rows = 0;
  const batches = fc.array(fc.array(rowJobs, { minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(schemas, batches, async (schema, list) => {
    const source = sourceWith(schema);
    let state = await stateOf(source);
    for (const batch of list) {
      const appliedSteps = state.writes.length;
      for (const statements of batch) state = adopt(state, await run(state, statements));
      const plan = planOf(state, appliedSteps);
      if (plan.steps.length === 0) continue;
      const outcome = await database.apply(source, plan);
      // SQLite 3.51 itself refuses some UPDATE OR REPLACE under an index on expressions, which sql.js's release takes.
      fc.pre(!JSON.stringify(outcome).includes("refused by the database: UNIQUE constraint failed: index 'by_type'"));
      if (outcome.kind !== 'applied') expect.fail(JSON.stringify(outcome));
      rows += outcome.rows;
      expect(await database.apply(source, plan)).toEqual({ kind: 'applied', rows: 0 });
    }
    expect(await contentOf(await stateOf(source))).toEqual(await contentOf(state));
  });
  await fc.assert(property, settings);
  expect(rows).toBeGreaterThan(settings.numRuns);
});

test('what a checkout finds replays to the same rows, step by step and merged', async () => {
  const seen = new Set<string>();

  const property = fc.asyncProperty(
    schemas,
    fc.array(jobs, { minLength: 1, maxLength: 8, size: 'max' }),
    async (schema, list) => {
      let bytes = bytesOf(schema);
      const start = await stateOf(sourceWith(bytes));
      let state = start;
      for (const statements of list) {
        const { path, changes: read } = await checkedOut(state);
        const written = runPlainly(readFileSync(path), statements);
        if (written) writeFileSync(path, written);
        bytes = written ?? bytes;
        const changes = await read();
        seen.add(changes ? (changes.snapshot ? 'snapshot' : 'rows') : 'nothing');
        state = adopt(state, { kind: 'done', changed: 0, changes });
      }
      await expectSameRows(database, state, bytes);
      const changes = mergeChanges(state.writes.map((step) => step.changes));
      if (changes?.afterSnapshot) seen.add('rows after a snapshot');
      await expectSameRows(database, adopt(start, { kind: 'done', changed: 0, changes }), bytes);
    },
  );
  await fc.assert(property, settings);
  expect([...seen].sort()).toEqual(['nothing', 'rows', 'rows after a snapshot', 'snapshot']);
});
