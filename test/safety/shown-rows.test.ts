import { expect, test } from 'vitest';
import { needsNodeSqlite } from '../database/live-support';
import { openShop } from './shop';

needsNodeSqlite();

async function shown(sql: string, setup = '') {
  const shop = openShop([{ name: 'act', sql }], { setup });
  const { stderr, branch } = await shop.run(['act']);
  return {
    shop,
    branch,
    stderr,
    rows: stderr
      .split('\n')
      .filter((line) => /^\s*[-+~] /.test(line))
      .map((line) => line.trim()),
  };
}

test('every part of a long value that differs is shown, and all of it on request', async () => {
  const setup =
    "UPDATE customer SET note = hex(zeroblob(200)) || ' pays cash ' || hex(zeroblob(900)) || ' in cash' WHERE id = 1;";
  const { rows, shop, branch } = await shown(
    "UPDATE customer SET note = replace(note, 'cash', 'late') WHERE id = 1",
    setup,
  );
  expect(rows).toEqual([expect.stringMatching(/note: …0+ pays cash 0+…0+ in cash → …0+ pays late 0+…0+ in late$/)]);
  expect((await shop.apply(branch, '--dry-run', '--full')).stderr).toContain(
    `${'0'.repeat(400)} pays late ${'0'.repeat(1800)} in late`,
  );
  const other = await shop.run([]);
  expect((await shop.spotter('diff', other.branch, branch)).stdout).toMatch(
    /in A .* pays cash .* in cash\n.*in B .* pays late .* in late/,
  );
});

test.for([
  ["'NULL'", 'NULL → "NULL"'],
  ["''", 'NULL → ""'],
  ["'7'", 'NULL → "7"'],
  ["'a, name: b'", 'NULL → "a, name: b"'],
  ["'ok' || char(10) || '- orders: id: 9'", 'NULL → "ok\\n- orders: id: 9"'],
  ["'ok' || char(8232, 8203)", 'NULL → "ok\\u{2028}\\u{200b}"'],
  ["'e' || char(769)", 'NULL → "e\\u{301}"'],
  ["'vip'", 'NULL → vip'],
])('%s is shown as nothing else is', async ([value, text]) => {
  expect((await shown(`UPDATE customer SET note = ${value} WHERE id = 1`)).rows).toEqual([
    `~ customer: id: 1, note: ${text}`,
  ]);
});

test('a virtual table is named as changed', async () => {
  const setup =
    "CREATE VIRTUAL TABLE doc USING fts4(body); CREATE VIRTUAL TABLE other USING fts4(body); INSERT INTO doc VALUES ('a'), ('b');";
  const { stderr } = await shown('DELETE FROM doc', setup);
  expect([stderr.includes('no row changed'), /^\s*doc changed/m.test(stderr)]).toEqual([false, true]);
});
