import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { placesIn } from '../../src/core/log/turns';
import { dataAtPlace, nearestWrite } from '../../src/views/data/data-at-place';
import { TableBrowser, type TableChoice, type TablesView } from '../../src/views/data/table-browser';
import { wholeValues } from '../../src/views/data/table-rows';
import { openWith } from '../support/agent';

const setup = (rows: number) => `
CREATE TABLE first (x);
CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, padding BLOB);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${rows}) INSERT INTO notes SELECT i, 'old', NULL FROM n;`;
const sql = ["UPDATE notes SET body = 'new' WHERE id IN (2, 70)", 'DELETE FROM notes WHERE id = 3'];
const tools = [{ name: 'edit', sql, approval: 'never' }];

/** A browser on a turn whose one call edits `notes` and adds a row to `first`. */
async function browsing() {
  const edit = { ...tools[0], sql: [...sql, "INSERT INTO first VALUES ('added')"] };
  const { server, ask, controller } = await openWith({ tools: [edit] }, setup(120));
  server.reply({ calls: [{ name: 'edit' }] }, { text: 'Done.' });
  const { branch } = await ask('Edit');
  const { tree } = await controller.open(branch);
  const turns = turnsOf(tree, branch);
  const [, reply, call] = placesIn(turns).map(({ key }) => key);
  const browser = new TableBrowser();
  let key: string | undefined;
  const read = () => browser.read(controller.data.reader, dataAtPlace(tree, branch, key));
  const walkTo = (to: string | undefined) => {
    key = to;
    browser.leave();
    return read();
  };
  const choose = (part: Partial<TableChoice>) => {
    browser.choose({ table: 'notes', offset: 0, search: '', sorts: [], changesOnly: false, ...part });
    return read();
  };
  const jumps = async (...list: (1 | -1)[]) => {
    const places = [];
    for (const by of list) {
      browser.jump(by);
      const { choice, page } = await read();
      places.push(page.current && `${choice.table} ${page.rows[page.current.row].cells[0].text} on ${choice.offset}`);
    }
    return places;
  };
  return { browser, turns, reply, call, read, walkTo, choose, jumps };
}

const marked = ({ page }: TablesView) =>
  page.rows.flatMap(({ change, cells }, index) => (change ? [[index, change, cells[0].text]] : []));
const descending = [{ table: 'notes', column: 'id', descending: true }];

test("the data is shown as of a step, paged, with that step's changes marked where they stand", async () => {
  const { reply, call, walkTo, choose } = await browsing();
  await choose({ offset: 100 });
  const first = await walkTo(call);
  expect(first).toMatchObject({
    summary: '1 row added, 2 rows changed, 1 row deleted',
    choice: { table: 'notes', offset: 0 },
    page: { total: 120, changes: { total: 3, deleted: 1 }, current: { change: 0, row: 1 } },
  });
  expect(marked(first)).toEqual([
    [1, 'changed', '2'],
    [2, 'deleted', '3'],
  ]);
  expect(first.page.rows[1].cells).toEqual([
    { text: '2', isNumber: true },
    { text: 'new', before: { text: 'old' } },
    { text: null },
  ]);
  expect((await choose({ offset: 500 })).choice.offset).toBe(100);
  expect(marked(await choose({ changesOnly: true })).map(([, , id]) => id)).toEqual(['2', '3', '70']);

  await choose({});
  const earlier = await walkTo(reply);
  expect([earlier.page.total, marked(earlier), earlier.page.rows[1].cells[1].text]).toEqual([120, [], 'old']);
  expect((await walkTo(undefined)).page).toMatchObject({ total: 119, changes: { total: 0 } });
});

test('jumps go round the changes of every page and table, in the order and among the rows that are shown', async () => {
  const { call, walkTo, choose, jumps, browser, read } = await browsing();
  await walkTo(call);
  await choose({});
  const [two, three, seventy, added] = ['notes 2 on 0', 'notes 3 on 0', 'notes 70 on 50', 'first added on 0'];
  expect(await jumps(1, 1, 1, 1, 1, -1, -1)).toEqual([two, three, seventy, added, two, added, seventy]);
  await choose({ offset: 100 });
  expect(await jumps(-1)).toEqual([seventy]);
  await choose({ sorts: descending });
  expect(await jumps(1, 1, 1)).toEqual([seventy, 'notes 3 on 100', 'notes 2 on 100']);
  await choose({ search: 'NEW' });
  expect(await jumps(1, 1, 1)).toEqual([two, 'notes 70 on 0', two]);
  await choose({ search: '119' });
  expect(await jumps(1)).toEqual([undefined]);

  await choose({});
  browser.jump(1);
  const dropped = read();
  expect([await jumps(1), await dropped]).toEqual([[three], undefined]);
});

test('a search or a sort holds the view still while the steps move, and a row is found by what it was', async () => {
  const { reply, call, walkTo, choose } = await browsing();
  await walkTo(reply);
  await choose({ sorts: descending });
  await walkTo(reply);
  expect((await walkTo(call)).choice).toMatchObject({ offset: 0, sorts: descending });
  expect((await choose({ search: 'old' })).page).toMatchObject({ total: 120, changes: { total: 3 } });
  expect((await walkTo(undefined)).page.total).toBe(117);
});

test('only the newest request is answered', async () => {
  const { choose } = await browsing();
  const [older, newer] = await Promise.all([choose({ search: '1' }), choose({ table: 'first', search: 'a' })]);
  expect([older, newer.page.rows]).toEqual([undefined, [{ cells: [{ text: 'added' }] }]]);
});

test('from a step that changed nothing, the nearest write is found in either direction', async () => {
  const { turns, reply, call } = await browsing();
  const from = [reply, undefined].flatMap((key) => [nearestWrite(turns, key, 1), nearestWrite(turns, key, -1)]);
  expect(from).toEqual([call, call, call, call]);
});

test('a whole value has its type and size, the difference marked, and says when it is too long for the page', () => {
  expect(wholeValues({ before: { cell: 'pays cash' }, now: { cell: 'pays late' } }).now).toEqual({
    facts: 'TEXT, 9 characters',
    parts: [{ text: 'pays ' }, { text: 'late', changed: true }],
    isCut: false,
  });
  expect(wholeValues({ before: { cell: null }, now: { cell: { blob: 'AAAA'.repeat(10_000) } } })).toMatchObject({
    before: { facts: 'NULL' },
    now: { facts: 'BLOB, 30,000 bytes', isCut: true },
  });
});

test('a write step and its rerun store what changed, whatever the size of the file', async () => {
  const stored = async (rows: number) => {
    const { server, ask, run, controller, folder } = await openWith({ tools }, setup(rows));
    server.reply({ calls: [{ name: 'edit' }] }, { text: 'A' }, { text: 'B' });
    const { branch, steps } = await ask('Edit');
    await run({ kind: 'rerun', step: steps[1].id });
    return {
      log: statSync((await controller.open(branch)).file).size,
      snapshots: readdirSync(join(folder, '.spotter', 'images')).length,
    };
  };
  const [small, large] = [await stored(100), await stored(500_000)];
  expect([small.snapshots, large.snapshots]).toEqual([1, 1]);
  expect(Math.abs(large.log - small.log)).toBeLessThan(100);
});
