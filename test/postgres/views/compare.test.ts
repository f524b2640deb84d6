import { expect, test } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { Engines } from '../../../src/data/engines';
import { database, newEngine, startWith, write } from '../support/engine';

const shop = `
  CREATE TABLE item (name text, id serial PRIMARY KEY, price numeric(6, 2), seen timestamptz DEFAULT '2026-01-01 00:00Z');
  INSERT INTO item (name, price) SELECT 'item ' || n, n FROM generate_series(1, 3) n;
  CREATE TABLE sqlite_notes (data json);
  INSERT INTO sqlite_notes VALUES ('{}'), ('{}')`;

test('branches of one copy and of two give the same difference', async () => {
  const { state, source } = await startWith(shop);
  const another = dataOn(await database.takeSnapshot(source, { need: 'fresh' }));
  expect(another.snapshot).not.toBe(state.snapshot);
  const first = await write(state, [
    `INSERT INTO item (name) VALUES ('one')`,
    'UPDATE item SET price = 1.5 WHERE id = 1',
    'DELETE FROM sqlite_notes',
  ]);
  const steps = [
    `INSERT INTO item (name) VALUES ('other')`,
    'DELETE FROM item WHERE id = 2',
    `INSERT INTO sqlite_notes VALUES ('{}')`,
  ];
  const [second, elsewhere] = [await write(state, steps), await write(another, steps)];

  // An engine that has been disposed of reaches no server.
  const offline = newEngine();
  await offline.dispose();
  const difference = await offline.compare(first, second);
  expect(difference).toMatchObject({
    schema: [],
    notCompared: [],
    tables: [
      { table: 'item', changed: 2, onlyFirst: 1, onlySecond: 0 },
      { table: 'sqlite_notes', changed: 0, onlyFirst: 0, onlySecond: 3 },
    ],
  });
  expect(difference.tables[0].rows.map(({ first, second, differs }) => [first[2], second?.[2], differs])).toEqual([
    [{ real: '1.50' }, { real: '1.00' }, [2]],
    [{ real: '2.00' }, undefined, undefined],
    [null, null, [0]],
  ]);
  expect(await database.compare(first, elsewhere)).toEqual(difference);
  expect((await database.compare(second, elsewhere)).tables).toEqual([]);
});

test('two copies are compared across a change of schema, with every row counted and some listed', async () => {
  const { state, source, user } = await startWith(`${shop};
    CREATE TABLE many AS SELECT n AS id, 0 AS version FROM generate_series(1, 25000) n; ALTER TABLE many ADD PRIMARY KEY (id)`);
  await user.sql(`UPDATE many SET version = 1 WHERE id > 3; DELETE FROM many WHERE id = 1;
    ALTER TABLE item ADD note text; UPDATE item SET note = 'new' WHERE id = 3; DROP TABLE sqlite_notes`);
  const { tables } = await database.compare(state, dataOn(await database.takeSnapshot(source, { need: 'fresh' })));
  expect(tables).toMatchObject([
    { table: 'item', columns: ['name', 'id', 'price', 'seen', 'note'], changed: 1, rows: [{ differs: [4] }] },
    { table: 'many', changed: 24_997, onlyFirst: 1, onlySecond: 0, rows: { length: 100 } },
    { table: 'sqlite_notes', onlyFirst: 2, rows: [{ first: [{ json: '{}' }] }, { first: [{ json: '{}' }] }] },
  ]);
});

test('live data, and data of two engines, are not called the same', async () => {
  const { state } = await startWith(shop, 'reading');
  const nothing = (reason: RegExp) => ({
    tables: [],
    schema: [],
    notCompared: [{ table: '', reason: expect.stringMatching(reason) }],
  });
  expect(await database.compare(state, state)).toEqual(nothing(/live/));
  expect(await new Engines({ postgres: database }).compare(state, dataOn(null))).toEqual(nothing(/only one/));
});
