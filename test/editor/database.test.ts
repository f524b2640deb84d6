import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Frame } from 'playwright-core';
import { expect, test } from 'vitest';
import { bytesOf, endless } from '../database/support';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const note = (word: string) => `${'Prefers mornings. '.repeat(20)}Pays ${word}.${' Brings a towel.'.repeat(20)}`;
const club = `
CREATE TABLE audit (what TEXT);
CREATE TABLE member (id INTEGER PRIMARY KEY, name TEXT, plan TEXT, fee REAL, note TEXT, code);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 120)
INSERT INTO member SELECT i, 'Member ' || i, 'basic', i * 7 % 40 + 0.5, NULL, 1 FROM n;
UPDATE member SET name = 'José Núñez', note = '${note('cash')}' WHERE id = 70;
UPDATE member SET name = '<b>100%</b>', note = hex(zeroblob(15000)) || 'THE END' WHERE id = 5;
CREATE VIEW slow AS ${endless};`;
const sql = [
  "UPDATE member SET code = '1' WHERE id = 2",
  "UPDATE member SET plan = 'gold', note = replace(note, 'cash', 'late') WHERE id = 70",
  'DELETE FROM member WHERE id = 110',
  "INSERT INTO audit VALUES ('reviewed')",
];
const suite = useEditor({
  prepare(folder) {
    mkdirSync(folder);
    writeFileSync(join(folder, 'club.db'), bytesOf(club));
    const tools = [{ name: 'review', description: 'Reviews the members.', sql, approval: 'never' }];
    const model = { provider: 'bedrock', id: 'amazon.nova-lite-v1:0' };
    writeFileSync(join(folder, 'club.agent.yaml'), JSON.stringify({ spotter: 1, model, database: 'club.db', tools }));
  },
});

async function review() {
  const { editor, model } = suite;
  const chat = await editor.frame('chat');
  model.reply({ calls: [{ name: 'review' }] }, { text: 'Reviewed.' });
  await editor.ask('Review the members');
  await chat.locator('.reply', { hasText: 'Reviewed.' }).waitFor();
}

async function showDatabase() {
  await suite.editor.command('Spotter: Show Database');
  return suite.editor.frame('database');
}

/** The view at the end of a turn that has changed rows, on the table of members. */
async function afterReview() {
  await suite.editor.openChat();
  await review();
  const view = await showDatabase();
  await view.getByRole('button', { name: /^member/ }).click();
  await says(view, '1–50 of 119 rows');
  return view;
}

const says = (view: Frame, text: string) => view.locator('.database:not(.stale)').getByText(text).waitFor();
const ids = (view: Frame) => view.locator('.database:not(.stale) tbody td:nth-child(2)').allTextContents();
const searchBox = (view: Frame) => view.getByRole('textbox', { name: 'Search all columns' });
const header = (view: Frame, name: string) => view.getByRole('columnheader', { name, exact: true });
const press = (view: Frame, name: string) => view.getByRole('button', { name, exact: true }).click();

test('a search and a sort stay while the steps are walked, the view is hidden and the window is reloaded', async () => {
  const { editor } = suite;
  let view = await afterReview();
  await searchBox(view).pressSequentially('%</');
  await says(view, '1 matching row');
  expect(await view.locator('td:has(mark)').innerText()).toBe('<b>100%</b>');

  await searchBox(view).fill('member 1');
  await says(view, '31 matching rows');
  for (const [order, first] of [
    ['ascending', '120'],
    ['descending', '17'],
    [null, '1'],
    ['ascending', '120'],
  ]) {
    await header(view, 'fee').click();
    await expect.poll(async () => (await ids(view))[0]).toBe(first);
    expect(await header(view, 'fee').getAttribute('aria-sort')).toBe(order);
  }
  expect(
    await view.getByRole('gridcell', { name: '0.5', exact: true }).evaluate((cell) => getComputedStyle(cell).textAlign),
  ).toBe('right');

  await searchBox(view).fill('JOSE nuñez');
  await expect.poll(() => view.locator('mark').allInnerTexts()).toEqual(['José Núñez']);
  const plan = () => view.locator('.database:not(.stale) tbody td:nth-child(4)').allTextContents();
  for (const [step, text] of [
    [4, 'gold'],
    [3, 'basic gold'],
    [2, 'basic'],
  ] as const) {
    await press(view, 'Previous step');
    await says(view, `Step ${step} of 4`);
    expect(await plan()).toEqual([text]);
  }
  expect(await accessibilityFindings(view)).toEqual([]);

  for (const away of [
    () => editor.command('View: Toggle Panel Visibility'),
    () => editor.reload().then(() => editor.ready()),
  ]) {
    await away();
    view = await showDatabase();
    await expect.poll(plan).toEqual(['basic']);
    expect([await searchBox(view).inputValue(), await header(view, 'fee').getAttribute('aria-sort')]).toEqual([
      'JOSE nuñez',
      'ascending',
    ]);
  }
});

test('by keyboard alone: every change is reached, pages turn under the header, and a value is read whole', async () => {
  const { editor } = suite;
  const { keyboard } = editor.page;
  const view = await afterReview();
  const focused = () => view.locator('.database:not(.stale) :is(td, th):focus').allTextContents();
  const keys = async (...names: string[]) => {
    for (const name of names) await keyboard.press(name);
  };
  await keys('Control+f', 'ArrowDown', 'Control+End');
  await says(view, '101–119 of 119 rows');
  await expect.poll(focused).toEqual(['120']);
  const topOf = async (selector: string) => (await view.locator(selector).first().boundingBox()).y;
  expect(await topOf('th')).toBe(await topOf('.table-grid'));
  expect(await topOf('td')).toBeLessThan(await topOf('th'));
  await keys('Control+Home');
  await expect.poll(focused).toEqual(['1']);
  await keys('ArrowUp', 'Enter', 'Enter');
  await expect.poll(async () => (await ids(view))[0]).toBe('120');
  await keys('Enter');
  await expect.poll(async () => (await ids(view))[0]).toBe('1');

  await keys('F7');
  await says(view, 'Step 3 of 4');
  await expect.poll(focused).toEqual(['1 INTEGER "1" TEXT']);
  await keys('F7', 'F7');
  await says(view, 'Change 3 of 3');
  await says(view, '101–120 of 120 rows (deleted: 1)');
  await view.locator('tr.deleted[aria-current]', { hasText: 'Member 110' }).waitFor();
  await keys('F7');
  await expect.poll(focused).toEqual(['reviewed']);
  await keys('Shift+F7', 'Shift+F7');
  await expect.poll(focused).toEqual(['basic gold']);

  await keys('ArrowRight', 'ArrowRight', 'Enter');
  const pane = view.getByRole('complementary', { name: 'Whole value' });
  await expect.poll(() => pane.locator('pre').allTextContents()).toEqual([note('cash'), note('late')]);
  expect(await pane.locator('.difference').allTextContents()).toEqual(['cash', 'late']);
  expect(await accessibilityFindings(view)).toEqual([]);
  await editor.screenshot('database-value');
  await keys('Escape');
  await pane.waitFor({ state: 'detached' });

  await keys('Control+f');
  await keyboard.type('the end');
  await says(view, '1 matching row');
  await keys('Enter', 'Enter');
  await pane.getByText('TEXT, 30,007 characters').waitFor();
  await pane.getByRole('button', { name: 'Read the rest in an editor' }).press('Enter');
  await editor.editor('member.note').locator('.view-line').first().waitFor();
});

test("a view that never ends shows no other table's rows, holds up no tool, and gives way to the next choice", async () => {
  await suite.editor.openChat();
  let view = await showDatabase();
  await view.getByRole('button', { name: /^member/ }).click();
  await says(view, '1–50 of 120 rows');
  await view.getByRole('button', { name: /^slow/ }).click();
  await view.locator('[aria-busy=true]').waitFor();
  expect(await view.getByRole('grid').count()).toBe(0);
  await suite.editor.command('View: Toggle Panel Visibility');
  view = await showDatabase();
  await view.locator('.stale [aria-current=true]', { hasText: 'slow' }).waitFor();
  await review();
  await view.getByRole('button', { name: /^audit/ }).click();
  await view.getByRole('gridcell', { name: 'reviewed' }).waitFor();
});
