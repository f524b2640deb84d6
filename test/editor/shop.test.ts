import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useEditor } from './suite';

const suite = useEditor({ prepare: (folder) => mkdirSync(folder) });
const lastResult = () => suite.model.requests.at(-1)?.input.messages.at(-1).content[0].toolResult.content[0].text;

test('in the shop, a customer signs in, is not charged for what is sold out, and sees only their orders', async () => {
  const { editor, model } = suite;
  await editor.showSidebar();
  await editor.page.getByText('shop example').click();
  const chat = await editor.frame('chat');
  await editor.row(/^buy, writes · asks first/, 'Tools').waitFor();
  await editor.screenshot('shop');

  const signIn = { name: 'sign_in', input: { email: 'ida@example.com', postcode: '10115' } };
  model.reply({ calls: [signIn] }, { calls: [{ name: 'buy', input: { item: 2 } }] }, { text: 'It is sold out.' });
  await editor.ask('I am ida@example.com, 10115. One oak stool, please.');
  await chat.getByText('$customer = 1').first().waitFor();
  await chat.getByRole('button', { name: 'Approve', exact: true }).waitFor();
  await editor.screenshot('shop-approval');
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'It is sold out.' }).waitFor();
  expect(lastResult()).toMatch(/Nothing was charged/);
  await chat.getByText('empty, rolled back').first().waitFor();

  model.reply({ calls: [{ name: 'query', input: { sql: 'SELECT count(*) AS n FROM orders' } }] }, { text: 'Two.' });
  await editor.ask('How many orders are there?');
  await chat.locator('.reply', { hasText: 'Two.' }).waitFor();
  expect(lastResult()).toBe('[{"n":2}]');
  await editor.screenshot('shop-answered');

  await editor.selectInAgentFile('$customer AND active');
  await editor.page.keyboard.insertText('$');
  await editor.page.keyboard.press('Control+Space');
  await editor.page.locator('.suggest-widget.visible .label-name', { hasText: 'customer' }).waitFor();
  await editor.screenshot('shop-completion');
  await editor.page.keyboard.press('Escape');
  await editor.command('File: Revert File');
});
