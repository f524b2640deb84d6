import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { DrawnRows } from '../../src/hosts/vscode/ui/drawn-rows';

const sample = () => [
  { id: 'a', label: 'A', children: [{ id: 'a/1', label: 'running', step: 'old' }] },
  { id: 'b', label: 'B', children: [{ id: 'b/1', label: 'done' }] },
];

/** A tree whose first row is unfolded. */
async function drawn() {
  const data = sample();
  const rows = new DrawnRows(
    async (parent) => structuredClone(parent ? (parent.children ?? []) : data),
    ({ id, label }) => ({ id, label }),
  );
  const [first] = await rows.draw();
  const [child] = await rows.draw(first);
  return { data, rows, first, child };
}

test('a change that does not show redraws nothing, and commands still get it', async () => {
  const { data, rows, child } = await drawn();
  data[0].children[0].step = 'new';
  data[1].children.push({ id: 'b/2', label: 'folded away' });
  expect(await rows.outdated()).toEqual([]);
  expect(child.step).toBe('new');
});

test('a changed row is redrawn alone and once, and a new row redraws its parent', async () => {
  const { data, rows, first, child } = await drawn();
  data[0].children[0].label = 'done';
  expect(await rows.outdated()).toEqual([expect.toSatisfy((row) => row === child)]);
  expect(await rows.outdated()).toEqual([]);
  data[0].children.push({ id: 'a/2', label: 'running' });
  expect(await rows.outdated()).toEqual([expect.toSatisfy((row) => row === first)]);
  data.reverse();
  expect(await rows.outdated()).toBeUndefined();
});

test('rows that were read before a change, and arrive after it, are redrawn', async () => {
  const { data, rows } = await drawn();
  const arriving = rows.draw();
  data[1].label = 'renamed';
  const outdated = await rows.outdated();
  expect(outdated).toEqual([(await arriving)[1]]);
  expect(outdated[0].label).toBe('renamed');
});

test('the rows are settled only when all that were asked for, before or meanwhile, have arrived or failed', async () => {
  const requests = [];
  const rows = new DrawnRows(
    () => new Promise((resolve, reject) => requests.push({ resolve, reject })),
    () => ({}),
  );
  const order = [];
  rows.draw().catch(() => order.push('failed'));
  const settled = rows.settled().then(() => order.push('settled'));
  rows.draw({}).then(() => order.push('arrived'));
  requests[0].reject(new Error('unreadable'));
  await setTimeout();
  expect(rows.isDrawing).toBe(true);
  requests[1].resolve([]);
  await settled;
  expect(order).toEqual(['failed', 'arrived', 'settled']);
  expect(rows.isDrawing).toBe(false);
});
