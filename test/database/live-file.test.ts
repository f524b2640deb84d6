import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { FileSource } from '../../src/core/ports/database-source';
import { scratchFolder } from '../support/files';
import { bytesOf, database, select, sourceWith, userError } from './support';

const sqlite = process.getBuiltinModule?.('node:sqlite');
const schema = 'CREATE TABLE t(a); INSERT INTO t VALUES (1)';

async function rowsOf(source: FileSource) {
  return select({ snapshot: (await database.takeSnapshot(source)).snapshot, writes: [] }, 'SELECT a FROM t');
}

test('an empty log and a finished journal are no obstacle', async () => {
  const source = sourceWith(bytesOf(schema).fill(2, 18, 20));
  writeFileSync(`${source.path}-wal`, '');
  writeFileSync(`${source.path}-journal`, Buffer.alloc(512));
  expect(await rowsOf(source)).toEqual([[1]]);
});

test.for(['-wal', '-journal'])('without node:sqlite, a file with a %s is refused', async (suffix, { skip }) => {
  skip(Boolean(sqlite?.backup), 'this Node has node:sqlite');
  const source = sourceWith(schema);
  await database.inspect(source, []);
  writeFileSync(source.path + suffix, 'pages');
  const refusal = userError(new RegExp(`data\\.db${suffix}.*Node 22.*wal_checkpoint`));
  await expect(database.takeSnapshot(source)).rejects.toEqual(refusal);
  await expect(database.inspect(source, [])).rejects.toEqual(refusal);
});

describe('with node:sqlite', () => {
  beforeEach(({ skip }) => skip(!sqlite?.backup, 'node:sqlite with backup() needs Node 22.16 or later'));

  function openWriter(sql: string) {
    const source = sourceWith(schema);
    const writer = new sqlite.DatabaseSync(source.path);
    onTestFinished(() => writer.close());
    writer.exec(sql);
    return { source, writer };
  }

  /** The files as a crash of the writer would leave them. */
  function abandonedResult({ path }: FileSource, suffix: string): FileSource {
    const copy = join(scratchFolder(), 'data.db');
    for (const ending of ['', suffix]) copyFileSync(path + ending, copy + ending);
    return { path: copy, foreignKeys: true };
  }

  test("another program's committed rows and tables are seen, with no warning", async () => {
    const stderr = vi.spyOn(process.stderr, 'write');
    onTestFinished(() => stderr.mockRestore());
    const { source, writer } = openWriter('PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2)');
    expect((await database.inspect(source, [])).tables).toHaveLength(1);
    writer.exec('CREATE TABLE u(a); BEGIN; INSERT INTO t VALUES (3)');
    expect((await database.inspect(source, [])).tables).toHaveLength(2);
    expect(await rowsOf(source)).toEqual([[1], [2]]);
    // This thread's own use of node:sqlite may warn once.
    expect(stderr.mock.calls.filter(([text]) => Buffer.isBuffer(text))).toEqual([]);
  });

  test('a log left by a crash is read, and neither file changes', async () => {
    const source = abandonedResult(openWriter('PRAGMA journal_mode = WAL; INSERT INTO t VALUES (2)').source, '-wal');
    const files = () => [readFileSync(source.path), readFileSync(`${source.path}-wal`)];
    const before = files();
    expect(await rowsOf(source)).toEqual([[1], [2]]);
    expect(files()).toEqual(before);
  });

  test("a running writer's uncommitted rows are not seen", async () => {
    const { source } = openWriter('PRAGMA synchronous = OFF; BEGIN; INSERT INTO t VALUES (2)');
    expect(await rowsOf(source)).toEqual([[1]]);
  });

  test('a journal left by a crash is refused, since recovery would write to the file', async () => {
    const spill = 'PRAGMA cache_size = 1; BEGIN; DELETE FROM t; INSERT INTO t VALUES (zeroblob(500000))';
    const source = abandonedResult(openWriter(spill).source, '-journal');
    const before = readFileSync(source.path);
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(/unfinished write.*sqlite3 .*Do not delete/));
    expect(readFileSync(source.path).equals(before)).toBe(true);
  });
});
