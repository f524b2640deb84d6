import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import type { FileSource } from '../../src/core/ports/database-source';
import type { ApplyRequest } from '../../src/data/sqlite/apply/apply-to-file';
import { dist } from '../support/files';
import { branchOf, meddle, needsNodeSqlite, planOf, rowsIn } from './live-support';
import { database, snapshotFolder, write } from './support';

needsNodeSqlite();

const modes = ['wal', 'delete'];
// Both programs add to `entry` and `audit`, so they compete for every hidden rowid.
const schema = `
  CREATE TABLE entry(name TEXT PRIMARY KEY, body);
  CREATE TABLE audit(line);
  CREATE TABLE total(owner TEXT PRIMARY KEY, amount) WITHOUT ROWID;
  CREATE TRIGGER audited AFTER INSERT ON entry BEGIN INSERT INTO audit VALUES ('added'); END;
  INSERT INTO total VALUES ('ours', 0), ('theirs', 0);`;

/** Returns a function that stops the writer and gives the number of its commits. */
async function startWriter({ path }: FileSource): Promise<() => Promise<number>> {
  const writer = fork(join(import.meta.dirname, 'busy-writer.mjs'), [path], { execArgv: ['--no-warnings'] });
  onTestFinished(() => void writer.kill());
  await once(writer, 'message');
  return async () => {
    writer.send('stop');
    return (await once(writer, 'message'))[0];
  };
}

function expectWhole(source: FileSource, mode: string, ours: number, theirs: number): void {
  const one = (sql: string) => rowsIn(source, sql).flat();
  expect(one('PRAGMA integrity_check')).toEqual(['ok']);
  expect(one('PRAGMA journal_mode')).toEqual([mode]);
  expect(one('SELECT count(*) FROM entry GROUP BY substr(name, 1, 4)')).toEqual([ours, theirs]);
  expect(one('SELECT amount FROM total')).toEqual([ours, theirs]);
  expect(one('SELECT count(*) FROM audit')).toEqual([ours + theirs]);
}

test.for(modes)('200 applies beside a busy writer lose no row, in %s mode', async (mode) => {
  let { source, state } = await branchOf(schema);
  meddle(source, `PRAGMA journal_mode = ${mode}`);
  const stop = await startWriter(source);
  for (let round = 0; round < 200; round++) {
    state = await write(state, [
      `INSERT INTO entry VALUES ('ours ${round}', 0)`,
      `UPDATE entry SET body = 1 WHERE name = 'ours ${round - 1}'`,
      "UPDATE total SET amount = amount + 1 WHERE owner = 'ours'",
    ]);
    expect(await database.apply(source, planOf(state, -1))).toEqual({ kind: 'applied', rows: round ? 4 : 3 });
  }
  expectWhole(source, mode, 200, await stop());
  expect(rowsIn(source, 'SELECT sum(body) FROM entry')).toEqual([[199]]);
});

test.for(modes)('a killed apply leaves all or nothing, and can be repeated, in %s mode', async (mode) => {
  const batch = 40;
  const bodyBytes = 100_000;
  let { source, state } = await branchOf(schema);
  meddle(source, `PRAGMA journal_mode = ${mode}`);
  const stop = await startWriter(source);
  const bytesOnDisk = () => ['', '-wal'].reduce((sum, suffix) => sum + sizeOf(source.path + suffix), 0);
  const rounds = 3;
  for (let round = 0; round < rounds; round++) {
    state = await write(state, [
      `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${batch})
       INSERT INTO entry SELECT 'ours ${round} ' || i, zeroblob(${bodyBytes}) FROM n`,
      `UPDATE total SET amount = amount + ${batch} WHERE owner = 'ours'`,
    ]);
    const plan = planOf(state, -1);
    const argument: ApplyRequest = { source, plan, snapshotFolder };
    const applier = fork(join(dist, 'database-worker.js'), { execArgv: [] });
    onTestFinished(() => void applier.kill('SIGKILL'));
    const exit = once(applier, 'exit');
    // An empty log makes the commit show as growth. Each round lets more of it reach the disk before the kill.
    meddle(source, 'PRAGMA wal_checkpoint(TRUNCATE)');
    const enough = bytesOnDisk() + ((round + 1) * batch * bodyBytes) / rounds;
    let answered = false;
    applier.on('message', () => (answered = true)).send({ name: 'apply', argument });
    while (!answered && bytesOnDisk() < enough) await nextTurn();
    applier.kill('SIGKILL');
    await exit;
    const [[written, total] = []] = rowsIn(
      source,
      "SELECT (SELECT count(*) FROM entry WHERE name LIKE 'ours%'), amount FROM total WHERE owner = 'ours'",
    );
    expect([round * batch, (round + 1) * batch]).toContain(written);
    expect(total).toBe(written);
    const rows = written === round * batch ? 2 * batch + 1 : 0;
    expect(await database.apply(source, plan)).toEqual({ kind: 'applied', rows });
  }
  expectWhole(source, mode, rounds * batch, await stop());
});

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
