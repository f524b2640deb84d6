import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import type { DataState } from '../../src/core/log/data-state';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { dist } from '../support/files';
import { expectSameRows, runPlainly } from './plain-database';
import { jobs, schemas } from './random-writes';
import { adopt, bytesOf, endless, jobOf, snapshotFolder, sourceWith, within } from './support';

interface Branch {
  state: DataState;
  /** A plain database that has run this branch's steps and no others. */
  bytes: Uint8Array;
}

const actions = fc.record({
  kind: fc.oneof(
    { arbitrary: fc.constant('adopt'), weight: 120 },
    { arbitrary: fc.constant('discard'), weight: 30 },
    fc.constant('timeout'),
    fc.constant('reload'),
  ),
  /** How many branches back it starts from. Mostly the newest, so that histories grow long. */
  back: fc.oneof({ arbitrary: fc.constant(0), weight: 2 }, fc.nat(30)),
  statements: jobs,
});

test('every branch holds the rows of a plain database that ran only its steps', async () => {
  let subject = new SqliteEngine({ dist, snapshotFolder });
  onTestFinished(() => subject.dispose());
  const seen = new Set<string>();

  const expectSameData = ({ state, bytes }: Branch) => expectSameRows(subject, state, bytes);

  const property = fc.asyncProperty(
    schemas,
    fc.array(actions, { maxLength: 30, size: 'max' }),
    async (schema, list) => {
      const bytes = bytesOf(schema);
      const branches: Branch[] = [
        { state: { snapshot: (await subject.takeSnapshot(sourceWith(bytes))).snapshot, writes: [] }, bytes },
      ];
      for (const { kind, back, statements } of list) {
        const branch = branches.at(-1 - (back % branches.length)) as Branch;
        if (kind === 'reload') {
          await subject.dispose();
          subject = new SqliteEngine({ dist, snapshotFolder });
        } else if (kind === 'timeout') {
          const outcome = await subject.run(branch.state, jobOf(['DELETE FROM loose', endless]), within(0.02));
          expect(outcome).toEqual({ kind: 'timeout' });
        } else {
          const outcome = await subject.run(branch.state, jobOf(statements), within(30));
          const expected = runPlainly(branch.bytes, statements);
          expect(outcome).toMatchObject({ kind: expected ? 'done' : 'error' });
          if (kind === 'adopt' && expected) branches.push({ state: adopt(branch.state, outcome), bytes: expected });
          if (outcome.kind === 'done' && outcome.changes) seen.add(outcome.changes.snapshot ? 'snapshot' : 'rows');
          if (outcome.kind === 'error') seen.add(outcome.statement === undefined ? 'deferred key' : 'error');
        }
        seen.add(kind);
        await expectSameData(branch);
      }
      for (const branch of branches.reverse()) await expectSameData(branch);
    },
  );

  const { SPOTTER_PROPERTY_SEED: seed = 20_240_611, SPOTTER_PROPERTY_RUNS: runs = 50 } = process.env;
  await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
  expect([...seen].sort()).toEqual([
    'adopt',
    'deferred key',
    'discard',
    'error',
    'reload',
    'rows',
    'snapshot',
    'timeout',
  ]);
});
