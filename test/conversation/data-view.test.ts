import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { momentOf, tablesView } from '../../src/conversation/views/data';
import { placesIn, storyOf } from '../../src/conversation/views/story';
import { openWith } from '../support/agent';

const setup = (rows: number) => `
CREATE TABLE first (x);
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, padding BLOB);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) INSERT INTO notes SELECT i, 'old', NULL FROM n;`;
const sql = ["UPDATE notes SET body = 'new' WHERE id IN (2, 70)", 'DELETE FROM notes WHERE id = 3'];
const tools = [{ name: 'edit', sql, approval: 'never' }];

test("the data is shown as of a step, paged, with that step's changes marked", async () => {
  const { server, ask, controller } = await openWith({ tools }, setup(120));
  server.reply({ calls: [{ name: 'edit' }] }, { text: 'Done.' });
  const { branch } = await ask('Edit');
  const { tree } = await controller.open(branch);
  const [, reply, call] = placesIn(storyOf(tree, branch));
  const view = (key: string | undefined, wanted) =>
    tablesView(controller.ports.database, momentOf(tree, branch, key), wanted);
  const marked = ({ grid }) =>
    grid.rows.flatMap(({ change, cells }, index) => (change ? [[index, change, cells[0].text]] : []));

  const first = await view(call.key, { offset: 0 });
  expect(first).toMatchObject({
    total: 119,
    pinned: 2,
    summary: '2 rows changed, 1 row deleted',
    grid: { table: 'notes' },
  });
  expect(marked(first).sort()).toEqual([
    [0, 'changed', '70'],
    [1, 'deleted', '3'],
    [3, 'changed', '2'],
  ]);
  expect(first.grid.rows[3].cells).toEqual([{ text: '2' }, { text: 'new', before: { text: 'old' } }, { text: null }]);
  expect(await view(call.key, { table: 'notes', offset: 500 })).toMatchObject({ offset: 100, pinned: 3 });

  const only = await view(call.key, { table: 'notes', offset: 0, changesOnly: true });
  expect([only.total, only.grid.rows.map(({ change }) => change).sort()]).toEqual([
    3,
    ['changed', 'changed', 'deleted'],
  ]);

  const earlier = await view(reply.key, { table: 'notes', offset: 0 });
  expect([earlier.total, marked(earlier), earlier.grid.rows[1].cells[1].text]).toEqual([120, [], 'old']);
  expect(await view(undefined, { table: 'notes', offset: 0 })).toMatchObject({ total: 119, pinned: 0 });
});

test('a write step and its rerun store what changed, whatever the size of the file', async () => {
  const stored = async (rows: number) => {
    const { server, ask, run, controller, folder } = await openWith({ tools }, setup(rows));
    server.reply({ calls: [{ name: 'edit' }] }, { text: 'A' }, { text: 'B' });
    const { branch, steps } = await ask('Edit');
    await run({ kind: 'rerun', step: steps[1].id });
    return {
      log: statSync((await controller.open(branch)).file).size,
      images: readdirSync(join(folder, '.spotter', 'images')).length,
    };
  };
  const [small, large] = [await stored(100), await stored(500_000)];
  expect([small.images, large.images]).toEqual([1, 1]);
  expect(Math.abs(large.log - small.log)).toBeLessThan(100);
});
