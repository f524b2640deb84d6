import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileCheckout } from '../../src/data/sqlite/files/file-checkout';
import { select, startWith } from '../database/support';
import { after, done, notes, scopeOf } from '../tools/processes/support';
import { openTools } from './support';

const insert = 'c.execute("INSERT INTO notes (body) VALUES (\'more\')")';
const bodies = {
  count: 'return db().execute("SELECT count(*) FROM notes").fetchone()[0]',
  add: `c = db(); ${insert}; c.commit()`,
  forget: `c = db(); ${insert}`,
  fail: `c = db(); ${insert}; c.commit(); raise ValueError("No")`,
  pid: 'return os.getpid()',
  path: 'return os.environ["NOTES_DB"]',
};
const perCall = 'PATH = os.environ["NOTES_DB"]\ndb = lambda: sqlite3.connect(PATH)';
const shared = 'shared = sqlite3.connect(os.environ["NOTES_DB"], check_same_thread=False)\ndb = lambda: shared';

test.for([
  ['a connection for each call', perCall],
  ['one connection', shared],
  ['one connection in WAL mode', `${shared}\nshared.execute("PRAGMA journal_mode = WAL")`],
  ['a connection opened on first use', `import functools\n${perCall}\ndb = functools.cache(db)`],
])('with %s, only committed writes of adopted calls count', async ([, top]) => {
  const data = await startWith(notes);
  const { list, call } = openTools(bodies, top);
  await list();
  const added = done(await call('add', {}, { data }));
  expect(added.changes?.tables).toMatchObject([{ table: 'notes', rows: [{ after: [2, 'more'] }] }]);
  expect(await call('count', {}, { data })).toMatchObject({ kind: 'done', text: '1', structured: 1 });

  const next = after(data, added);
  expect(await call('fail', {}, { data: next })).toMatchObject({ kind: 'error', message: 'Error: No' });
  const forgotten = done(await call('forget', {}, { data: next }));
  expect(forgotten.changes).toBeUndefined();
  expect(forgotten.log?.includes('rolled back') ?? false).toBe(top !== perCall);
  expect(done(await call('count', {}, { data: next })).text).toBe('2');
});

test("in a case's run, Python and its SQL see the case's time", async () => {
  const data = {
    ...(await startWith('CREATE TABLE loan (due, made DEFAULT CURRENT_TIMESTAMP)')),
    now: '2026-03-01T09:00:00Z',
  };
  const { host, source } = openTools(
    {
      lend: `c = db(); c.execute("INSERT INTO loan (due) VALUES (date('now', '+14 days'))"); c.commit()`,
      tell: 'return f"{datetime.now(timezone.utc)} {date.today():%Y-%m} {time.time()} {time.strftime(\'%Y\')}"',
    },
    `import time; from datetime import date, datetime, timezone\n${perCall}`,
  );
  const call = async (name: string) =>
    done(await host.call({ ...source, holdsClock: true }, name, {}, scopeOf({ data })));
  expect((await call('lend')).changes.tables[0].rows[0].after).toEqual(['2026-03-15', '2026-03-01 09:00:00']);
  expect((await call('tell')).text).toBe('2026-03-01 09:00:00+00:00 2026-03 1772355600.0 2026');
});

test('reads share one copy, writes share one process, and dispose removes the copy', async () => {
  const data = await startWith(notes);
  const saveAs = vi.spyOn(FileCheckout.prototype, 'restore');
  onTestFinished(() => saveAs.mockRestore());
  const { call, host } = openTools(bodies, perCall);
  const text = async (name: string, state = data) => done(await call(name, {}, { data: state })).text;
  const [pid, path] = [await text('pid'), await text('path')];
  expect(await text('count')).toBe('1');
  const next = after(data, await call('add', {}, { data }));
  expect(saveAs).toHaveBeenCalledTimes(1);
  expect(await text('pid', next)).toBe(pid);
  expect(existsSync(path)).toBe(true);
  await host.dispose();
  expect(existsSync(dirname(path))).toBe(false);
});

test('what an import writes reaches the branch, and never the file that the variable named before', async () => {
  const data = await startWith(notes);
  const { list, call, folder } = openTools(bodies, `${perCall}\ndb().execute("CREATE TABLE IF NOT EXISTS tags (a)")`);
  vi.stubEnv('NOTES_DB', `${folder}/real.db`);
  onTestFinished(() => void vi.unstubAllEnvs());
  await list();
  expect(await select(after(data, await call('count', {}, { data })), 'SELECT count(*) FROM tags')).toEqual([[0]]);
  expect(existsSync(`${folder}/real.db`)).toBe(false);
});

test('rows read while importing follow the branch', async () => {
  const data = await startWith(notes);
  const top = `${perCall}\nROWS = db().execute("SELECT * FROM notes").fetchall()`;
  const { list, call } = openTools({ add: bodies.add, cached: 'return len(ROWS)' }, top, {
    startingData: async () => data,
  });
  expect(await list()).toHaveLength(2);
  const next = after(data, await call('add', {}, { data }));
  expect(done(await call('cached', {}, { data: next })).text).toBe('2');
});

test('a transaction left open by another thread is dropped, and what came before it is kept', async () => {
  const data = await startWith(notes);
  const top = `${perCall}\nassert os.path.exists(PATH)\nkept = []`;
  const { list, call } = openTools({ ...bodies, half: `${bodies.add}; ${insert}; kept.append(c)` }, top);
  await list();
  const outcome = done(await call('half', {}, { data }));
  expect(outcome.log).toContain('rolled back');
  expect(done(await call('count', {}, { data: after(data, outcome) })).text).toBe('2');
});
