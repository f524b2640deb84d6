import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { draftOf } from '../../src/base/files/leftovers';
import { SqliteEngine } from '../../src/data/sqlite/engine';
import { SnapshotFolder } from '../../src/data/sqlite/snapshots/snapshot-folder';
import { chainOf, deltaFile, hashOf, wholeFile } from '../../src/data/sqlite/snapshots/stored-snapshot';
import { deleteSnapshots, storedSnapshots } from '../../src/store/snapshot-files';
import { dist, scratchFolder } from '../support/files';
import { userError } from './support';

function changed(bytes: Buffer, at: number, length = 10) {
  const next = Buffer.from(bytes);
  randomBytes(length).copy(next, at);
  return next;
}

function withTwoStates(size = 40_000) {
  const folder = scratchFolder();
  const snapshots = new SnapshotFolder(folder);
  const first = randomBytes(size);
  const second = changed(first, 100);
  const [base, id] = [snapshots.write(first), snapshots.write(second)];
  return { folder, snapshots, first, second, base, id, whole: wholeFile(folder, base), delta: deltaFile(folder, id) };
}

test('every state comes back, however the file changes, grows and shrinks, and chains stay short', () => {
  const edit = fc.record({ at: fc.nat(20_000), length: fc.nat(3000), growth: fc.integer({ min: -3000, max: 3000 }) });
  fc.assert(
    fc.property(fc.array(edit, { minLength: 12, maxLength: 12 }), (edits) => {
      const { folder, snapshots, second } = withTwoStates(20_000);
      let bytes = second;
      const states = edits.map(({ at, length, growth }) => {
        bytes = changed(Buffer.concat([bytes], Math.max(512, bytes.length + growth)), at, length);
        return { bytes, id: snapshots.write(bytes) };
      });
      for (const state of states) {
        expect(snapshots.read(state.id).equals(state.bytes)).toBe(true);
        expect(chainOf(folder, state.id).length).toBeLessThanOrEqual(5);
      }
    }),
    { numRuns: 15, seed: 1 },
  );
});

test('a large change is stored once, and a change across the pieces of a large file is copied right', () => {
  const { folder, snapshots, second } = withTwoStates(9e6);
  const large = changed(second, 3e6, 3e6);
  snapshots.write(large);
  const last = changed(large, 2 ** 23 - 5);
  const id = snapshots.write(last);
  expect(statSync(deltaFile(folder, id)).size).toBeLessThan(300);
  expect(readFileSync(snapshots.scratchCopy(id)).equals(last)).toBe(true);
});

test('each of two databases in a folder builds on its own, and a small one never on a large one', () => {
  const { folder, snapshots, second, base } = withTwoStates();
  snapshots.write(randomBytes(40_000));
  expect(chainOf(folder, snapshots.write(changed(second, 900)))[0].snapshot).toBe(base);
  expect(chainOf(folder, snapshots.write(second.subarray(0, 4096)))).toHaveLength(1);
});

const flip = (at: number) => (path: string) => {
  const bytes = readFileSync(path);
  bytes[(at + bytes.length) % bytes.length] ^= 1;
  writeFileSync(path, bytes);
};

test.for([
  ['whole', flip(5000), 'is damaged'],
  ['whole', rmSync, 'is missing'],
  ['delta', flip(-1), 'is damaged'],
  ['delta', flip(0), 'is damaged'],
  ['delta', (path: string) => writeFileSync(path, readFileSync(path).subarray(0, -35)), 'is damaged'],
] as const)('harm to the %s file names it, and storing the state again mends it (%#)', ([part, harm, fault]) => {
  const stored = withTwoStates();
  const { snapshots, id, second } = stored;
  harm(stored[part]);
  expect(() => snapshots.read(id)).toThrow(`${stored[part]}, ${fault}`);
  expect(() => snapshots.scratchCopy(id)).toThrow(`${stored[part]}, ${fault}`);
  const third = changed(second, 900);
  expect(snapshots.read(snapshots.write(third)).equals(third)).toBe(true);
  expect(snapshots.read(snapshots.write(second)).equals(second)).toBe(true);
});

test('a newer format is refused, and so is a delta that is its own base', () => {
  const { snapshots, delta, id, base } = withTwoStates();
  const text = readFileSync(delta, 'latin1');
  writeFileSync(delta, text.replace('"spotter":1', '"spotter":2'), 'latin1');
  expect(() => snapshots.read(id)).toThrow(userError(/has format 2.*Update Spotter/));
  writeFileSync(delta, text.replace(base, id), 'latin1');
  expect(() => snapshots.read(id)).toThrow(userError(/is damaged/));
});

test('a clean-up that has chosen what goes spares what is then built on, or taken up again', async () => {
  for (const isSame of [false, true]) {
    const { folder, snapshots, second } = withTwoStates();
    for (const name of readdirSync(folder)) utimesSync(join(folder, name), 0, 0);
    const chosen = await storedSnapshots(folder);
    const next = isSame ? second : changed(second, 900);
    const id = snapshots.write(next);
    expect((await deleteSnapshots(folder, chosen)).snapshots).toBe(isSame ? 0 : 1);
    expect(snapshots.read(id).equals(next)).toBe(true);
  }
});

test('a state whose base a clean-up is just deleting is stored whole', () => {
  const { folder, snapshots, second, base, whole } = withTwoStates();
  const [mark, next] = [draftOf(join(folder, `${base}.going`)), changed(second, 900)];
  writeFileSync(mark, '');
  const cleanUp = `const { existsSync, rmSync } = require('node:fs');
    const [delta, ...going] = require('node:worker_threads').workerData;
    while (!existsSync(delta) && existsSync(going[0]));
    for (const path of going) rmSync(path, { force: true });`;
  const worker = new Worker(cleanUp, { eval: true, workerData: [deltaFile(folder, hashOf(next)), whole, mark] });
  onTestFinished(async () => void (await worker.terminate()));
  const id = snapshots.write(next);
  expect(chainOf(folder, id)).toHaveLength(1);
  expect(snapshots.read(id).equals(next)).toBe(true);
});

test('a delta is exported as a whole file, which goes with its engine, and can be imported', async () => {
  const { folder, id, second } = withTwoStates();
  const other = scratchFolder();
  const [from, to] = [folder, other].map((snapshotFolder) => new SqliteEngine({ dist, snapshotFolder }));
  onTestFinished(() => to.dispose());
  const name = { engine: 'sqlite', snapshot: id } as const;
  const file = await from.exportSnapshot(name);
  expect(readFileSync(file).equals(second)).toBe(true);
  await to.importSnapshot(name, from);
  await from.dispose();
  expect([existsSync(file), readdirSync(folder).length]).toEqual([false, 2]);
  expect(new SnapshotFolder(other).read(id).equals(second)).toBe(true);
});
