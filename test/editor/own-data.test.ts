import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bytesOf, engine } from '../database/support';
import { replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const shop = `
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT, colour TEXT, size TEXT, price REAL);
CREATE TABLE purchase (customer INTEGER REFERENCES customer, product INTEGER REFERENCES product);
INSERT INTO customer VALUES (1, 'Ana'), (2, 'Luis');
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 120) INSERT INTO product SELECT i, 'Item ' || i, 'red', 'M', 1.5 FROM n;
INSERT INTO purchase VALUES (1, 7), (2, 9);`;
const suite = useEditor({
  prepare(folder) {
    mkdirSync(folder);
    writeFileSync(join(folder, 'shop.sqlite'), bytesOf(shop));
  },
});
const path = (name: string) => join(suite.folder, name);
const inFile = (sql: string) => new engine.Database(readFileSync(path('shop.sqlite'))).exec(sql)[0].values.flat();
const lastResult = () => suite.model.requests.at(-1)?.input.messages.at(-1).content[0].toolResult.content[0].text;
const reprice = (upTo: number) => ({ name: 'reprice', input: { upTo } });

/** Makes the shop's agent as a user does, and adds a tool to its file. */
async function createAgent(tool?: string) {
  const { editor } = suite;
  // A menu lists what is there as it opens, and the window has Spotter's commands once it shows the welcome.
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Create Agent from a Database' }).waitFor();
  await editor.command('View: Show Explorer');
  // The Explorer reuses its rows as it learns of files.
  for (const name of readdirSync(suite.folder)) await editor.page.getByRole('treeitem', { name }).waitFor();
  await editor.rowMenu(editor.page.getByRole('treeitem', { name: 'shop.sqlite' }), 'Create Agent from a Database');
  const chat = await editor.frame('chat');
  await editor.row(/^get_customer, reads/, 'Tools').waitFor();
  if (tool) replaceIn(path('shop.agent.yaml'), '  - builtin: schema\n', `  - ${tool}\n  - builtin: schema\n`);
  return chat;
}

async function withReprice() {
  const chat = await createAgent(
    '{ name: reprice, input: { type: object, properties: { upTo: { type: integer } } }, sql: "UPDATE product SET price = price + 1 WHERE id <= :upTo" }',
  );
  await suite.editor.row(/^reprice/, 'Tools').waitFor();
  return chat;
}

test('from a right click on a database to a question over three tables, with no file edited', async () => {
  const { editor, model } = suite;
  const chat = await createAgent();
  const sql =
    "SELECT p.name FROM purchase JOIN customer c ON c.id = customer JOIN product p ON p.id = product WHERE c.name = 'Ana'";
  model.reply({ calls: [{ name: 'schema' }] }, { calls: [{ name: 'query', input: { sql } }] }, { text: 'Item 7.' });
  await editor.ask('What did Ana buy?');
  await chat.locator('.reply', { hasText: 'Item 7.' }).waitFor();
  expect(lastResult()).toBe('[{"name":"Item 7"}]');
  await editor.screenshot('own-database');
});

test('a wide update shows its changed column, a double click approves one call, and Apply writes what it showed', async () => {
  const { editor, model } = suite;
  const chat = await withReprice();
  model.reply({ calls: [reprice(60), reprice(2)] }, { text: 'Repriced.' });
  await editor.ask('Raise the prices');
  await chat.getByText('If you approve: 60 rows changed').waitFor();
  expect((await chat.locator('.card.held th').allInnerTexts()).slice(1, 3)).toEqual(['id', 'price']);
  await editor.screenshot('wide-approval');
  const header = editor.pane('Messages').locator('.pane-header');
  await header.hover();
  await header.getByRole('button', { name: 'Approve' }).dblclick({ delay: 100 });
  await chat.getByText('If you approve: 2 rows changed').waitFor();
  await chat.getByRole('button', { name: 'Deny', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Repriced.' }).waitFor();
  await chat.getByText('60 row changes not yet applied').waitFor();
  expect(inFile('SELECT sum(price) FROM product')).toEqual([180]);

  await editor.command('Spotter: Show Database');
  const database = await editor.frame('database');
  await chat
    .getByRole('button', { name: /^reprice/ })
    .first()
    .click();
  await database.getByRole('button', { name: 'Only the rows' }).click();
  await database.getByText('1–50 of 60').waitFor();
  await database.getByRole('button', { name: 'Last page' }).click();
  await database.getByText('51–60 of 60').waitFor();
  await database.getByRole('button', { name: '60 row changes not yet applied' }).click();
  const sheet = await editor.frame('apply');
  expect(await accessibilityFindings(sheet)).toEqual([]);
  await editor.screenshot('apply');
  await sheet.getByRole('button', { name: 'Apply', exact: true }).click();
  await sheet.getByText('Applied 60 row changes to shop.sqlite.').waitFor();
  expect(inFile('SELECT sum(price) FROM product')).toEqual([240]);
  await chat.getByText('not yet applied').waitFor({ state: 'detached' });
  expect(await chat.getByText('has changed since').count()).toBe(0);
});

test("another program's change is announced, and its conflict is shown with nothing written", async () => {
  const { editor, model } = suite;
  const chat = await withReprice();
  model.reply({ calls: [reprice(2)] }, { text: 'Repriced.' });
  await editor.ask('Raise two prices');
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Repriced.' }).waitFor();
  writeFileSync(
    path('shop.sqlite'),
    new engine.Database(readFileSync(path('shop.sqlite'))).run('UPDATE product SET price = 99 WHERE id = 2').export(),
  );
  await chat.getByText('The database file has changed since').waitFor();
  await chat.getByRole('button', { name: 'Review and apply' }).click();
  const sheet = await editor.frame('apply');
  await sheet.getByText('2 rows changed').waitFor();
  await sheet.getByRole('button', { name: 'Apply', exact: true }).click();
  await sheet.getByText('Nothing was written: 1 conflict').waitFor();
  await sheet.getByText('reprice(upTo: 2): a row of product was changed by another program').waitFor();
  await editor.screenshot('conflict');
  expect(inFile('SELECT price FROM product WHERE id <= 2')).toEqual([1.5, 99]);
  await chat.getByRole('button', { name: 'Start afresh' }).click();
  await chat.locator('.welcome').waitFor();
});

test('a TypeScript tool is marked as not rewound, asks before it runs, and a typed reason survives hiding', async () => {
  const { editor, model } = suite;
  const code =
    "export const greet = {\n  description: 'Greets a customer.',\n  async run(_: unknown, { db }) {\n    console.log('dialling');\n    await db.execute(\"UPDATE customer SET name = 'Dear Ana' WHERE id = 1\");\n    return 'Greeted.';\n  },\n};\n";
  writeFileSync(path('tools.ts'), code);
  await createAgent('module: tools.ts');
  await editor.row(/^greet, module, not rewound · asks first/, 'Tools').click();
  await editor.editor('tools.ts').waitFor();
  model.reply({ calls: [{ name: 'greet' }] }, { text: 'Not saved.' });
  await editor.ask('Greet Ana');
  let chat = await editor.frame('chat');
  await chat.getByText('This tool runs only once you approve it').waitFor();
  await editor.screenshot('not-rewound');
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.getByText('The tool has run.').waitFor();
  await editor.row(/^Printed, dialling/).waitFor();
  await editor.screenshot('code-rows');
  await chat.getByRole('button', { name: 'Deny with a reason' }).click();
  await chat.getByRole('textbox', { name: 'Reason' }).fill('Too formal');
  await editor.command('File: New Untitled Text File');
  await editor.editor('Untitled').waitFor();
  await editor.command('View: Close Editor');
  chat = await editor.frame('chat');
  await chat.getByRole('textbox', { name: 'Reason' }).press('Enter');
  await chat.locator('.reply', { hasText: 'Not saved.' }).waitFor();
  expect(lastResult()).toMatch(/^The tool ran, but.*Too formal/);
});

test('with a second agent, each keeps its conversation, and commands follow the file being edited', async () => {
  const { editor, model } = suite;
  const chat = await createAgent();
  model.reply({ text: 'The shop is open.' });
  await editor.ask('Hello');
  await chat.locator('.reply', { hasText: 'The shop is open.' }).waitFor();
  await editor.command('Spotter: Create the Contracts Example');
  await chat.locator('.welcome h1', { hasText: 'contratos' }).waitFor();
  await editor.row(/^enviar_alerta, writes · asks first/, 'Tools').waitFor();
  await editor.screenshot('contracts');
  await editor.page.locator('.tab', { hasText: 'shop.agent.yaml' }).click();
  await editor.row(/^get_customer/, 'Tools').waitFor();
  await editor.command('Spotter: Open Chat');
  await chat.locator('.reply', { hasText: 'The shop is open.' }).waitFor();
});
