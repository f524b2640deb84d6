import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/files';
import { replaceIn } from '../support/gym';
import { onScratch, spotter, useDatabase } from './support/agents';

test('with only its database changed, the shop passes its cases, and a sale is applied', async () => {
  const folder = scratchFolder();
  cpSync(join('resources', 'examples', 'shop'), folder, { recursive: true });
  const { user } = await useDatabase(readFileSync(join(folder, 'shop.sql'), 'utf8'));
  const file = join(folder, 'shop.agent.yaml');
  replaceIn(file, 'database:\n  path: shop.db\n  setup: shop.sql', `database: ${JSON.stringify(onScratch)}`);
  // The recordings are stale here, since `query` tells the model which SQL to write.
  const tested = await spotter(folder, ['test', '--live', '--model', 'script', '--json']);
  expect(tested.json.cases).toEqual(Array(7).fill(expect.objectContaining({ status: 'passed' })));

  const ask = (...rest: string[]) => spotter(folder, ['run', file, ...rest, '--model', 'script', '--json']);
  const { branch } = (await ask('I am ida@example.com, postcode 10115. I would like a desk lamp.')).json;
  const sold = await ask('Yes.', '--continue', branch, '--approve', '--apply');
  expect(sold.json.answer, sold.stderr).toBe('Order 104 is placed, and $45 was charged.');
  expect(await user.sql('SELECT customer, dollars FROM orders JOIN charge ON order_id = id WHERE id = 104')).toEqual([
    ['1', '45'],
  ]);
});
