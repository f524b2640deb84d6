import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { holdTimeInClone } from '../../../src/data/postgres/clock/clock';
import { withHeldClock, withRealClock } from '../../../src/data/postgres/clock/rewrite';
import { parseAddress } from '../../../src/data/postgres/connection/address';
import { Session } from '../../../src/data/postgres/connection/session';
import { scratchFolder } from '../../support/files';
import { createDatabase } from '../support/databases';
import { database, select, sourceAt, startWith, succeed, write } from '../support/engine';
import { scriptOf } from './support';

const now = '2001-02-03T04:05:06.789Z';

const uses = {
  'now()': '2001-02-03 04:05:06.789+00',
  'pg_catalog.NOW()': '2001-02-03 04:05:06.789+00',
  Current_Timestamp: '2001-02-03 04:05:06.789+00',
  'CURRENT_TIMESTAMP(0)': '2001-02-03 04:05:07+00',
  current_date: '2001-02-03',
  CURRENT_TIME: '04:05:06.789+00',
  'LOCALTIME(1)': '04:05:06.8',
  LOCALTIMESTAMP: '2001-02-03 04:05:06.789',
  'clock_timestamp()': '2001-02-03 04:05:06.789+00',
  'statement_timestamp()': '2001-02-03 04:05:06.789+00',
  'transaction_timestamp()': '2001-02-03 04:05:06.789+00',
  'timeofday()': 'Sat Feb 03 04:05:06.789000 2001 UTC',
  "age(date '2000-01-01')": '1 year 1 mon 2 days',
  "'now'::timestamp": '2001-02-03 04:05:06.789',
  "('now'::text)::date": '2001-02-03',
  "CAST('yesterday' AS date)": '2001-02-02',
  "timestamp with time zone 'Tomorrow'": '2001-02-04 00:00:00+00',
};

const diary = `
  DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET TimeZone = UTC', current_database()); END $$;
  CREATE DOMAIN day AS date DEFAULT CURRENT_DATE CHECK (VALUE <= CURRENT_DATE);
  CREATE TABLE entry (
    id serial PRIMARY KEY, at timestamptz(0) DEFAULT CURRENT_TIMESTAMP(0), day day, legacy date DEFAULT ('now'::text)::date,
    touched date, due date CONSTRAINT not_past CHECK (due >= CURRENT_DATE));
  CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql SET search_path = '' AS $$ BEGIN
    NEW.touched := pg_catalog.now(); -- now()
    RETURN NEW;
  END $$;
  CREATE TRIGGER touch BEFORE INSERT ON entry FOR EACH ROW WHEN (NEW.due < CURRENT_DATE + 7) EXECUTE FUNCTION touch();
  CREATE FUNCTION next_day(day date DEFAULT CURRENT_DATE) RETURNS date LANGUAGE sql AS 'SELECT day + 1';
  CREATE FUNCTION this_day() RETURNS date BEGIN ATOMIC SELECT LOCALTIMESTAMP::date; END;
  CREATE FUNCTION last_day() RETURNS date LANGUAGE sql AS $f$ SELECT date 'yesterday' $f$;
  CREATE VIEW today WITH (security_barrier) AS SELECT CURRENT_DATE, LOCALTIME(0), now()::date;
  CREATE TABLE gone (day date);
  CREATE RULE keep AS ON DELETE TO entry DO ALSO INSERT INTO gone VALUES (CURRENT_DATE)`;

test('every way to name the clock gives the held time, under the same column name and type', async () => {
  const { state } = await startWith(diary);
  const sql = `SELECT ${Object.keys(uses).join(', ')}`;
  const [real, held] = [await succeed(state, sql), await succeed({ ...state, now }, sql)];
  expect(held.rows).toEqual({ ...real.rows, rows: [Object.values(uses)] });
  const types = `SELECT ${Object.keys(uses).map((use) => `pg_typeof(${use})`)}`;
  expect(await select({ ...state, now }, types)).toEqual(await select(state, types));
  expect(withRealClock(withHeldClock(sql))).toBe(sql);
  expect(withHeldClock(withHeldClock(sql))).toBe(withHeldClock(sql));
});

test.each([
  `SELECT 'now()', "current_date", $$ CURRENT_DATE $$, 1 AS current_date, t.current_date /* now() */`,
  `SELECT app.now(), now(1), age(a, b), age, 'now', 'today'::text, 'now' AS date WHERE day = 'today'`,
  'CREATE FUNCTION now() RETURNS int LANGUAGE plpython3u AS $$ return now() $$',
  'INSERT INTO age (years) VALUES (1)',
])('what only looks like the clock stays: %s', (sql) => {
  expect(withHeldClock(sql)).toBe(sql);
});

test('the schema reads the time of each state, and is dumped as it was', async () => {
  const { state } = await startWith(diary);
  const script = await scriptOf(state);
  const first = await write({ ...state, now }, `INSERT INTO entry (due) VALUES ('2001-02-05')`);
  expect(await select(first, 'SELECT *, next_day(), this_day(), last_day() FROM entry, today')).toEqual([
    [
      ...[1, '2001-02-03 04:05:07+00', '2001-02-03', '2001-02-03', '2001-02-03', '2001-02-05'],
      ...['2001-02-03', '04:05:07', '2001-02-03', '2001-02-04', '2001-02-03', '2001-02-02'],
    ],
  ]);
  const later = await write({ ...first, now: '2001-03-01T00:00:00Z' }, 'DELETE FROM entry');
  expect(await select(later, 'SELECT day FROM gone')).toEqual([['2001-03-01']]);
  // Undoing the DELETE brings back a row that neither the real time nor the later one would let in.
  expect(await select({ ...first, now: undefined }, 'SELECT due FROM entry')).toEqual([['2001-02-05']]);
  expect(await select(state, 'SELECT now = CURRENT_DATE FROM today')).toEqual([[true]]);
  expect(await scriptOf({ ...state, now })).toBe(script);
});

test('a clone holds a time for open connections, and for now() in the SQL of new ones', async () => {
  const user = await createDatabase(`${diary}; CREATE SCHEMA _spotter`);
  const [own, open] = await Promise.all([0, 1].map(() => Session.open(parseAddress(user.url))));
  onTestFinished(async () => void (await Promise.all([own.close(), open.close()])));
  await holdTimeInClone(own, now);
  expect((await open.query('SELECT this_day()')).rows).toEqual([['2001-02-03']]);
  await holdTimeInClone(own, '2002-01-01T00:00:00Z');
  expect((await open.query('SELECT this_day()')).rows).toEqual([['2002-01-01']]);
  expect(await user.sql('SELECT now(), current_schema()')).toEqual([['2002-01-01 00:00:00+00', 'public']]);
  await holdTimeInClone(own, undefined);
  expect(await user.sql('SELECT now() = CURRENT_TIMESTAMP, this_day() = CURRENT_DATE')).toEqual([['t', 't']]);
});

test('the check for drift does not see the rewrite, and a script on a clone keeps the clock', async () => {
  const [setup, before] = ['data.sql', 'before.sql'].map((name) => join(scratchFolder(), name));
  writeFileSync(setup, diary);
  writeFileSync(before, `INSERT INTO entry (due) VALUES (CURRENT_DATE)`);
  const source = { ...sourceAt(undefined), setup };
  const { schema } = await database.inspect(source, []);
  const start = await database.takeSnapshot(source);
  await succeed(dataOn(start, now), 'SELECT 1');
  expect((await database.inspect(source, [])).schema).toEqual(schema);
  const next = await database.takeSnapshot({ ...source, setup: before, from: start.snapshot, now });
  expect(await select(dataOn(next, now), 'SELECT day, touched, now FROM entry, today')).toEqual([
    Array(3).fill('2001-02-03'),
  ]);
});
