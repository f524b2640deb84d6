import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../src/core/log/data-state';
import type { EngineKit, RewindKit } from './kit';
import { adopt, jobOf, within } from './steps';

export function testRewind<Plain>(kit: EngineKit, random: RewindKit<Plain>) {
  const actions = fc.record({
    kind: fc.oneof(
      { arbitrary: fc.constant('adopt'), weight: 120 },
      { arbitrary: fc.constant('discard'), weight: 30 },
      { arbitrary: fc.constant('timeout'), weight: 2 },
      { arbitrary: fc.constant('reload'), weight: 2 },
    ),
    /** How many branches back it starts from. Mostly the newest, so that histories grow long. */
    back: fc.oneof({ arbitrary: fc.constant(0), weight: 2 }, fc.nat(30)),
    statements: random.jobs,
  });

  test('every branch holds the rows of a plain database that ran only its steps', async () => {
    let subject = kit.open();
    onTestFinished(() => subject.dispose());
    const seen = new Set<string>();

    const property = fc.asyncProperty(
      random.schemas,
      fc.array(actions, { maxLength: 30, size: 'max' }),
      async (schema, list) => {
        const { source } = await kit.create(schema);
        const branches = [{ state: dataOn(await subject.takeSnapshot(source)), plain: await random.start(schema) }];
        for (const { kind, back, statements } of list) {
          const { state, plain } = branches.at(-1 - (back % branches.length));
          if (kind === 'reload') {
            await subject.dispose();
            subject = kit.open();
          } else if (kind === 'timeout') {
            const outcome = await subject.run(state, jobOf(['DELETE FROM loose', kit.sql.endless]), within(0.02));
            expect(outcome).toEqual({ kind: 'timeout' });
          } else {
            const outcome = await subject.run(state, jobOf(statements), within(30));
            const expected = await random.run(plain, statements);
            expect(outcome).toMatchObject({ kind: expected ? 'done' : 'error' });
            if (kind === 'adopt' && expected) branches.push({ state: adopt(state, outcome), plain: expected });
            if (outcome.kind === 'done' && outcome.changes) seen.add(outcome.changes.snapshot ? 'snapshot' : 'rows');
            if (outcome.kind === 'error') seen.add(outcome.statement === undefined ? 'deferred key' : 'error');
          }
          seen.add(kind);
          await random.expectSame(subject, state, plain);
        }
        for (const { state, plain } of branches.reverse()) await random.expectSame(subject, state, plain);
      },
    );

    const { SPOTTER_PROPERTY_SEED: seed = 20_240_611, SPOTTER_PROPERTY_RUNS: runs = random.runs } = process.env;
    await fc.assert(property, { seed: Number(seed), numRuns: Number(runs) });
    const always = ['adopt', 'deferred key', 'discard', 'error', 'reload', 'rows', 'timeout'];
    expect([...seen].sort()).toEqual([...always, ...random.mustSee].sort());
  });
}
