import { expect, test } from 'vitest';
import { select, startWith } from '../../database/support';
import { after, done, notes } from '../processes/support';
import { openTools } from './support';

test("a call sees its own writes, reports their net effect, and leaves the branch's data alone", async () => {
  const data = await startWith(notes);
  const { call } = openTools({
    edit: `await db.execute('INSERT INTO notes VALUES (?, ?), (3, ?2)', [2, context.user]);
      await db.execute('DELETE FROM notes WHERE id = :id', { id: 3 });
      const changed = await db.execute('UPDATE notes SET body = body || $end', { end: input.end });
      return { changed, rows: await db.all('SELECT * FROM notes'), none: await db.one('SELECT 1 WHERE 0') === undefined };`,
    read: "return db.all('SELECT body FROM notes')",
  });
  const outcome = done(await call('edit', { end: '!' }, { data, context: { user: 'ana' } }));
  const rows = [
    { id: 1, body: 'first!' },
    { id: 2, body: 'ana!' },
  ];
  expect(outcome.structured).toEqual({ changed: 2, rows, none: true });
  expect(outcome.changes?.tables[0].rows.toSorted((one, other) => Number(one.key) - Number(other.key))).toEqual([
    { key: [1], before: [1, 'first'], after: [1, 'first!'] },
    { key: [2], after: [2, 'ana!'] },
  ]);
  expect(outcome.statements).toHaveLength(5);
  expect(done(await call('read', {}, { data })).text).toBe('[{"body":"first"}]');
  expect(done(await call('read', {}, { data: after(data, outcome) })).text).toBe('[{"body":"first!"},{"body":"ana!"}]');
});

test('values are exact, and the row limit does not apply', async () => {
  const { call } = openTools({
    exact: `const given = [2n ** 63n - 1n, new Uint8Array([0, 255]), 1.5, 'ñ😀', null];
      const row = await db.one('SELECT ? a, ? b, ? c, ? d, ? e', given);
      (await import('node:assert')).deepStrictEqual(Object.values(row), given);
      return row;`,
    many: "return (await db.all('WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000) SELECT i FROM n')).length",
  });
  expect(done(await call('exact')).structured).toEqual({
    a: '9223372036854775807',
    b: "x'00ff'",
    c: 1.5,
    d: 'ñ😀',
    e: null,
  });
  expect(done(await call('many')).structured).toBe(5000);
});

test('writes after a schema change, after a caught error and without await are all kept', async () => {
  const data = await startWith(notes);
  const { call } = openTools({
    build: `await db.execute("UPDATE notes SET body = 'new'");
      await db.execute('CREATE TABLE tags (name)');
      await db.execute('INSERT INTO notes VALUES (1, 1)').catch(() => {});
      db.execute("INSERT INTO tags VALUES ('a')");`,
  });
  const next = after(data, await call('build', {}, { data }));
  expect(await select(next, 'SELECT body, name FROM notes, tags')).toEqual([['new', 'a']]);
});

test('a failure drops the writes, and says what was wrong and where', async () => {
  const data = await startWith(notes);
  const { call } = openTools({
    fail: "await db.execute('DELETE FROM notes'); await db.all(input.sql, input.values ?? [new Date()]);",
    forget: "db.execute('DELETE FROM absent'); return 'done';",
    keep: "globalThis.old ??= db; return old.one('SELECT 1');",
  });
  for (const [input, message] of [
    [{ sql: 'SELECT nope', values: [] }, 'no such column: nope'],
    [{ sql: 'SELECT ?, ?', values: [1] }, '2 parameters, and was given 1 value'],
    [{ sql: 'SELECT :constructor', values: {} }, ':constructor has no value'],
    [{ sql: 'SELECT ?' }, 'of type Date'],
    [{ sql: 'COMMIT', values: [] }, 'COMMIT is not allowed'],
  ] as const) {
    const outcome = await call('fail', structuredClone(input), { data });
    expect(outcome).toMatchObject({ kind: 'error', message: expect.stringContaining(message) });
    expect(outcome.log).toContain('tools.mjs:2');
    expect(outcome).not.toHaveProperty('changes');
  }
  expect(await call('forget')).toMatchObject({ kind: 'error', log: expect.stringContaining('no such table') });
  done(await call('keep'));
  expect(await call('keep')).toMatchObject({ kind: 'error', message: expect.stringContaining('has ended') });
});
