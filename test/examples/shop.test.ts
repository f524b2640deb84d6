import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { debug } from '../debug/support';
import { open, useModelServer } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';

test('the shop is ready as init writes it, and its cases pass with no key', async () => {
  const cwd = scratchFolder();
  const spotter = (...parameters: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd }).result;
  await spotter('init', '--example', 'shop');
  const [checked, tested] = await Promise.all([spotter('check', 'shop.agent.yaml'), spotter('test', '--json')]);
  expect(checked).toMatchObject({ status: 0, stderr: '' });
  expect(tested.json.cases).toEqual(Array(7).fill(expect.objectContaining({ status: 'passed', replayed: true })));
});

test('the debugger stands at the rule that refused a call, and at the orElse that stopped one', async () => {
  const folder = scratchFolder();
  cpSync(join('resources', 'examples', 'shop'), folder, { recursive: true });
  const [server, session] = [await useModelServer(), await debug(open(join(folder, 'shop.agent.yaml')))];
  const calls = [
    { name: 'sign_in', input: { email: 'ida@example.com', postcode: '10115' } },
    { name: 'buy', input: { item: 9 } },
    { name: 'buy', input: { item: 2 } },
  ];
  server.reply({ calls }, { text: 'Sorry.' });
  await session.breakOn({ refused: undefined, empty: undefined });
  expect(await session.launch({ question: 'A stool.' })).toMatchObject({
    line: '- sql: SELECT 1 FROM item WHERE id = :item',
  });
  expect(await session.move('continue')).toMatchObject({ reason: 'approval' });
  expect((await session.answer({ action: 'approve' })).line).toMatch(/^orElse: Item {item} is sold out/);
  expect(server.requests[0].input.system[0].text).toContain('# Signing in');
});
