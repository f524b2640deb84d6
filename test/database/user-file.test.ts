import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { FileSource } from '../../src/core/ports/database-source';
import { scratchFolder } from '../support/files';
import { bytesOf, database, select, sourceWith, userError, write } from './support';

const schema = "CREATE TABLE t(a); INSERT INTO t VALUES ('año')";

async function rowsOf(source: FileSource, sql = 'SELECT a FROM t') {
  return select({ snapshot: (await database.takeSnapshot(source)).snapshot, writes: [] }, sql);
}

function withSetup(script: string | Uint8Array) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'setup.sql'), script);
  return { path: join(folder, 'new', 'data.db'), setup: join(folder, 'setup.sql'), foreignKeys: true };
}

test('the file is never written, and its snapshot outlives a change to it', async () => {
  const source = sourceWith(schema);
  const bytes = readFileSync(source.path);
  const taken = await database.takeSnapshot(source);
  expect(taken).toMatchObject({ snapshot: createHash('sha256').update(bytes).digest('hex'), bytes: bytes.length });
  const start = { snapshot: taken.snapshot, writes: [] };
  await write(await write(start, 'DELETE FROM t'), 'DROP TABLE t');
  expect(readFileSync(source.path)).toEqual(bytes);
  expect(readdirSync(dirname(source.path))).toEqual(['data.db']);
  expect(await database.takeSnapshot(source)).toEqual(taken);

  writeFileSync(source.path, bytesOf(`${schema}, (2)`));
  expect((await database.takeSnapshot(source)).fingerprint).not.toBe(taken.fingerprint);
  expect(await select(start, 'SELECT a FROM t')).toEqual([['año']]);
});

describe('a file that cannot be used', () => {
  const resized = (bytes: number) => () => {
    const source = sourceWith(schema);
    truncateSync(source.path, bytes);
    return source;
  };

  test.each<[string, () => FileSource, RegExp]>([
    ['missing', () => ({ path: join(scratchFolder(), 'no.db'), foreignKeys: true }), /does not exist.*database\.setup/],
    ['a folder', () => ({ path: scratchFolder(), foreignKeys: true }), /is a folder.*Give the path/],
    ['empty', resized(0), /is an empty file.*Create its tables/],
    ['not SQLite', () => sourceWith(Buffer.from(schema)), /is not a SQLite database.*Check the path/],
    ['cut inside its header', resized(20), /is truncated.*Restore/],
    ['cut at a page', resized(4096), /is truncated.*Restore/],
    ['corrupt in its schema', () => sourceWith(bytesOf(schema).fill(255, 100, 200)), /is corrupt.*Restore/],
    ['too large', resized(2 ** 30 + 1), /limit of 1 GB.*fewer rows/],
  ])('is %s', async (_, make, message) => {
    const source = make();
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(message));
    await expect(database.inspect(source, [])).rejects.toEqual(userError(message));
  });

  test('is corrupt in its rows', async () => {
    const source = sourceWith(bytesOf(schema).fill(255, 4096, 4200));
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(/is corrupt.*Restore/));
  });

  test('is unreadable', async ({ skip }) => {
    skip(!process.getuid?.(), 'file modes bind neither root nor Windows');
    const source = sourceWith(schema);
    chmodSync(source.path, 0);
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(/cannot be read.*permissions/));
  });
});

describe('a setup script', () => {
  const marked = `\ufeff-- the gym\r\n${schema.replace('; ', ';\r\n')};\r\n`;

  test.each(['utf8', 'utf16le'] as const)('in %s with a mark and CRLF creates the missing file', async (encoding) => {
    const source = withSetup(Buffer.from(marked, encoding));
    expect(await rowsOf(source)).toEqual([['año']]);
    expect(readdirSync(dirname(source.path))).toEqual(['data.db']);
  });

  test('may be a dump', async () => {
    const source = withSetup(`PRAGMA journal_mode=WAL;
      PRAGMA foreign_keys=OFF;
      BEGIN TRANSACTION;
      CREATE TABLE t(id INTEGER PRIMARY KEY AUTOINCREMENT, a REFERENCES later);
      INSERT INTO t VALUES(1,unistr('a;\\u000ab'));
      CREATE TABLE later(a PRIMARY KEY);
      DELETE FROM sqlite_sequence;
      INSERT INTO sqlite_sequence VALUES('t',7);
      CREATE TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; SELECT 2; END;
      COMMIT;`);
    expect(await rowsOf(source, 'SELECT a, seq FROM t, sqlite_sequence')).toEqual([['a;\nb', 7]]);
  });

  test('never replaces a file', async () => {
    const source = { ...withSetup('CREATE TABLE other(a)'), path: sourceWith(schema).path };
    expect(await rowsOf(source)).toEqual([['año']]);
  });

  test("does not create a file beside another's log", async () => {
    const source = { ...withSetup(schema), path: join(scratchFolder(), 'data.db') };
    writeFileSync(`${source.path}-wal`, 'frames');
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(/data\.db-wal is still there/));
  });

  test.each([
    ['CREATE TABLE t(a);\r\n-- año\r\n  INSERT INTO u VALUES (1);', /setup\.sql:3:3: no such table: u\. Correct/],
    ['.mode csv\nCREATE TABLE t(a);', /setup\.sql:1:1: .*dot commands/],
    ['BEGIN;\nCREATE TABLE t(a);\n', /setup\.sql:2:19: .*Add COMMIT/],
    ['-- later', /setup\.sql:1:9: .*creates no table/],
    [bytesOf(schema), /setup\.sql:1:16: .*it is binary/],
  ])('that is wrong names its line and creates nothing (%#)', async (script, message) => {
    const source = withSetup(script);
    await expect(database.takeSnapshot(source)).rejects.toEqual(userError(message));
    await expect(database.inspect(source, [])).rejects.toEqual(userError(message));
    expect(existsSync(source.path)).toBe(false);
  });

  test('that is missing says so', async () => {
    const source = { ...withSetup(''), setup: join(scratchFolder(), 'no.sql') };
    await expect(database.inspect(source, [])).rejects.toEqual(userError(/setup script .*no\.sql does not exist/));
  });
});
