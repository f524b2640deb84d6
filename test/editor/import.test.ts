import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { answer, oneTurn, openAiTurn } from '../exchange/import/samples';
import { askR002, copyGym, replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({
  prepare(folder) {
    replaceIn(copyGym(folder), 'empty: No hay rutinas de ese nivel.', 'empty: Nada.');
    writeFileSync(join(folder, 'abierta.json'), JSON.stringify(openAiTurn.slice(0, 2), null, 2));
  },
  // VS Code lists MCP servers only while its own chat is on, whose status would take the palette's place.
  settings: { 'chat.disableAIFeatures': false, 'chat.agentsControl.enabled': 'hidden' },
});
beforeEach(async () => {
  await suite.editor.ready();
  await suite.editor.row(/^consultar_rutina/, 'Tools').waitFor();
});

async function importClipboard(text: string) {
  const { editor } = suite;
  await editor.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await editor.command('Spotter: Import Conversation');
  await editor.pickRow('The clipboard').click();
}
const toast = (text: string) => suite.editor.page.locator('.notification-toast', { hasText: text });
const problem = (text: string) => suite.editor.page.locator('.markers-panel .monaco-list-row', { hasText: text });

test('printed messages on the clipboard become a conversation that goes on', async () => {
  const { editor, model } = suite;
  await importClipboard(`Tool #1: consultar_rutina\n${JSON.stringify(oneTurn).replaceAll('"', "'")}`);
  // First, since a notification hides itself after a while.
  await toast('Imported 4 messages')
    .filter({ hasText: 'passed no check and changed no row here' })
    .getByRole('button', { name: 'OK' })
    .click();
  const chat = await editor.frame('chat');
  await chat.locator('.reply', { hasText: answer }).waitFor();
  await editor.row(`Imported: ${askR002}`).waitFor();
  await editor.screenshot('import');
  expect(await accessibilityFindings(chat)).toEqual([]);
  model.reply({ text: 'De nada.' });
  await editor.ask('Gracias');
  await chat.locator('.reply', { hasText: 'De nada.' }).waitFor();
  expect(model.requests.at(-1).input.messages).toHaveLength(5);
});

test('a file that ends in mid-turn is continued from its call', async () => {
  const { editor, model } = suite;
  await editor.command('Spotter: Import Conversation');
  await editor.pickRow('A file').click();
  await editor.pickRow('abierta.json').click();
  await toast('Imported 2 messages')
    .filter({ hasText: 'The last turn is unfinished' })
    .getByRole('button', { name: 'OK' })
    .click();
  model.reply({ text: 'Son ocho.' });
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: 'Continue' }).click();
  await chat.locator('.reply', { hasText: 'Son ocho.' }).waitFor();
});

test('a broken history is explained in Problems, and imports from its editor once it is corrected', async () => {
  const { editor } = suite;
  await importClipboard(JSON.stringify(oneTurn, null, 2).replace('"c1"', '"c7"'));
  await toast('Nothing was imported: 2 problems').waitFor();
  await problem('Message 2: The call "c7"').waitFor();
  await problem('Message 3: The result for "c1"').waitFor();
  await editor.screenshot('import broken');
  await toast('Nothing was imported').getByRole('button', { name: 'OK' }).click();
  await editor.page.evaluate((copied) => navigator.clipboard.writeText(copied), JSON.stringify(oneTurn.slice(0, 3)));
  await editor.editor('Untitled').click();
  await editor.page.keyboard.press('Control+a');
  await editor.page.keyboard.press('Control+v');
  await expect.poll(() => editor.editorText('Untitled')).not.toContain('c7');
  await editor.command('Spotter: Import Conversation');
  await editor.pickRow("The editor's text").click();
  await toast('Imported 3 messages').getByRole('button', { name: 'OK' }).click();
  await problem('Message 2').waitFor({ state: 'detached' });
});

test('advice shows in the agent file, and its quick fix silences it', async () => {
  const { editor, folder } = suite;
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await editor.command('View: Focus Problems');
  await problem('When buscar_rutinas finds nothing').dblclick();
  await expect.poll(() => editor.editor('.agent.').getAttribute('class')).toContain('focused');
  await editor.page.keyboard.press('Control+.');
  const fix = editor.page.locator('.action-widget .monaco-list-row', { hasText: 'Ignore "empty" advice' });
  await fix.waitFor();
  await editor.screenshot('advice');
  await editor.page.keyboard.press('Enter');
  await problem('When buscar_rutinas finds nothing').waitFor({ state: 'detached' });
  await editor.page.keyboard.press('Control+s');
  await expect
    .poll(() => readFileSync(join(folder, 'gimnasio.agent.yaml'), 'utf8'))
    .toContain('name: buscar_rutinas\n    ignoreAdvice: [empty]\n');
});

test("VS Code lists the agent's MCP server, starts it and finds its tools", async () => {
  const { editor } = suite;
  await editor.command('MCP: List Servers');
  await editor.pickRow('Spotter: gimnasio').click();
  await editor.pickRow('Start Server').click();
  const output = editor.page.locator('.part.panel .view-lines');
  await expect
    .poll(async () => (await output.allInnerTexts()).join().replace(/\s+/g, ' '))
    .toContain('Discovered 5 tools');
  await editor.screenshot('mcp server');
});
