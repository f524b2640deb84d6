import { expect, test } from 'vitest';
import { database, startWith, write } from '../support/engine';

test('a page has its rows in the order of their keys, and the keys that a change would have', async () => {
  const { state } = await startWith(`
    CREATE TABLE pair (price numeric(6, 2), b text, a int, PRIMARY KEY (a, b));
    INSERT INTO pair VALUES (10.5, 'y', 10), (1, 'x', 10), (NULL, 'z', 2);
    CREATE TABLE note (n int, data json);
    INSERT INTO note VALUES (10, '{}'), (2, '[]'), (10, '{}');
    CREATE VIEW dear AS SELECT b FROM pair ORDER BY a DESC, b DESC`);
  expect(await database.page(state, 'pair', 1, 1)).toEqual({
    columns: ['price', 'b', 'a'],
    rows: [[{ real: '1.00' }, 'x', 10]],
    keys: [[10, 'x']],
    total: 3,
    more: true,
  });
  expect(await database.page(state, 'dear', 0, 2)).toMatchObject({ rows: [['y'], ['x']], keys: [[], []], total: 3 });

  const added = await write(state, `INSERT INTO note VALUES (10, '{}')`);
  const { rows, keys } = await database.page(added, 'note', 0, 9);
  expect(rows.map(([n]) => n)).toEqual([2, 10, 10, 10]);
  expect(keys.map(([, number]) => number)).toEqual([0, -1, 0, 1]);
  expect(keys.at(-1)).toEqual(added.writes[0].changes.tables[0].rows[0].key);
  await expect(database.page(state, 'gone', 0, 5)).rejects.toThrow('no table gone');
});
