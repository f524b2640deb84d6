import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { haiku, writeAgent } from '../support/agent';
import { replaceIn } from '../support/gym';
import { png } from '../support/images';
import { answered } from './pages';
import { copyNodeProgram } from './program-support';
import { useEditor } from './suite';

const suite = useEditor();
const path = (name: string) => join(suite.folder, name);
const testRow = (name: string) => suite.editor.page.locator('.test-explorer').getByRole('treeitem', { name });
const toolRuns = () => readFileSync(path('ran.txt'), 'utf8').trim().split('\n').length;
const program = `console.log(await ask('add:milk'));`;

async function saveAs(name: string, button: string) {
  const { editor } = suite;
  await (await editor.frame('chat')).getByText('The program ended (exit status 0).').waitFor();
  await editor.command('Spotter: Save as Test');
  const page = await editor.frame('saveCase');
  await page.getByLabel('Name').fill(name);
  await page.getByRole('button', { name: button, exact: true }).click();
  await page.getByRole('button', { name: 'Show in Testing' }).click();
  return page;
}

test("a program's run is saved as a case, exported and applied, and the case's failure opens in the chat", async () => {
  const { editor, folder } = suite;
  await copyNodeProgram(folder, program, { effects: 'database' });
  await (await editor.openChat()).getByRole('button', { name: 'Run the program' }).click();
  await saveAs('Milk', 'Save and Run');
  await testRow('Milk (Passed)').waitFor();

  await editor.command('Spotter: Export Branch');
  await editor.pickRow('agent.messages').click();
  await expect.poll(() => editor.input.inputValue()).toMatch(/\.messages\.json$/);
  await editor.input.press('Enter');
  await expect.poll(() => editor.editorText('.messages.json')).toContain('add:milk');

  await editor.command('Spotter: Apply');
  const apply = await editor.frame('apply');
  await apply.getByRole('button', { name: 'Apply', exact: true }).click();
  await apply.getByText('Applied 2 row changes to shop.db.').waitFor();
  expect(readFileSync(path('shop.db')).includes('milk')).toBe(true);

  replaceIn(path('main.cjs'), program, `const { add } = tools; tools.add = () => add({ body: 'tea' }); ${program}`);
  await editor.rowAction(testRow('Milk'), 'Run Test');
  await testRow('Milk (Failed)').click();
  await editor.page.getByText('Open Failed Run in Chat').click();
  await editor.row(/^Test: Milk/).waitFor();
  await editor.screenshot('program case opened');
});

test('a program with outside effects is rerun, and its case is run, only with permission', async () => {
  const { editor, folder } = suite;
  const { page } = editor;
  await copyNodeProgram(folder, program, {});
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: 'Step through it' }).click();
  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor();
  // A reveal that is still under way would bring the tree back over the debugger's view.
  await page
    .locator('.debug-toolbar')
    .getByRole('button', { name: /^Continue/ })
    .waitFor();
  await editor.selectedRow().filter({ hasText: 'Held before the model call' }).waitFor();
  await page
    .locator('.activitybar')
    .getByRole('tab', { name: /^Run and Debug/ })
    .click();
  await page
    .locator('.debug-breakpoints .monaco-list-row', { hasText: 'A table is written' })
    .getByRole('checkbox')
    .click();
  const goOn = chat.getByRole('button', { name: 'Continue', exact: true });
  await goOn.click();
  // The Call Stack follows the chat, and its rows move until the stop has been shown in full.
  const heldAtResult = async () => {
    await chat.locator('.card.held', { hasText: 'Result, as the model would get it' }).waitFor();
    await page.locator('.pane-header', { hasText: 'Call Stack' }).getByText('held after it ran').waitFor();
    await page.locator('.debug-call-stack .stack-frame:not(.label)', { hasText: 'Turn 1' }).waitFor();
  };
  await heldAtResult();

  const frame = page.locator('.debug-call-stack .monaco-list-row', { hasText: 'add("tea")' });
  const setBody = async () => {
    await page.locator('.debug-variables .monaco-list-row', { hasText: 'body' }).first().dblclick();
    await page.locator('.debug-variables input').fill('"tea"');
    await page.keyboard.press('Enter');
  };
  await setBody();
  await editor.dialogButton('Cancel').click();
  await page.getByText('The program was not rerun').first().waitFor();
  await editor.screenshot('program rerun declined');
  await page.keyboard.press('Escape');
  await setBody();
  await editor.dialogButton('Rerun').click();
  await chat.locator('.card.held', { hasText: 'held before it runs' }).filter({ hasText: 'tea' }).waitFor();
  await goOn.click();
  await heldAtResult();
  await editor.rowAction(frame, 'Restart Frame');
  await editor.dialogButton('Cancel').click();
  await goOn.click();
  await answered(editor, 'Done: Added');
  await page.locator('.debug-toolbar').getByRole('button', { name: /^Stop/ }).click();
  await page.locator('.debug-toolbar').waitFor({ state: 'hidden' });

  await chat.getByRole('button', { name: 'Run the program' }).click();
  await chat.locator('.card', { hasText: 'milk' }).filter({ hasNotText: 'edited' }).waitFor();
  const saved = await saveAs('Milk', 'Save');
  await saved.getByText(/Not run.*Execute Using Profile/).waitFor();
  await editor.screenshot('program case not run');
  expect(toolRuns()).toBe(3);
  await editor.rowMenu(testRow('Milk'), 'Execute Using Profile');
  await editor.pickRow('Replay, with outside effects').click();
  await testRow('Milk (Passed)').waitFor();
  expect(toolRuns()).toBe(4);
});

test("an image in a tool's result is on its card and in the tree", async () => {
  const { editor, model, folder } = suite;
  const run = `() => ['Sales', { image: { source: { bytes: Buffer.from('${png}', 'base64') } } }]`;
  writeFileSync(path('tools.mjs'), `export const chart = { description: 'Draws.', run: ${run} };`);
  writeAgent(folder, { model: haiku, tools: [{ module: 'tools.mjs', approval: 'never' }] });
  model.reply({ calls: [{ name: 'chart', input: {} }] }, { text: 'Red.' });
  const chat = await editor.openChat();
  await editor.ask('Draw');
  await answered(editor, 'Red.');
  await chat.locator('.card-toggle', { hasText: '1 image' }).click();
  await expect.poll(() => chat.locator('img').evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(1);
  await editor.row(/^Image.*image\/png/).waitFor();
  await editor.screenshot('image in a result');
});
