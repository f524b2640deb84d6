import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { askCancel, askR002, cancelLuis, copyGym, lookUp } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });
const hasKeyboard = (target: Locator) => target.evaluate((it) => document.hasFocus() && it === document.activeElement);

async function command(title: string) {
  const { page, input } = suite.editor;
  await page.keyboard.press('F1');
  await expect.poll(() => hasKeyboard(input)).toBe(true);
  await page.keyboard.insertText(title);
  await page.locator('.quick-input-list .monaco-list-row.focused', { hasText: title }).waitFor();
  await page.keyboard.press('Enter');
}

async function openChatAndAsk(question: string) {
  const { editor } = suite;
  await command('View: Show Spotter');
  await editor.pane('Tools').waitFor();
  await command('Spotter: Open Chat');
  const chat = await editor.frame('chat');
  await expect.poll(() => hasKeyboard(chat.getByRole('textbox', { name: 'Question' }))).toBe(true);
  await editor.page.keyboard.insertText(question);
  await editor.page.keyboard.press('Enter');
  return chat;
}

async function tabTo(target: Locator, key: 'Tab' | 'Shift+Tab') {
  await target.waitFor();
  for (let stops = 0; stops < 12 && !(await hasKeyboard(target)); stops++) await suite.editor.page.keyboard.press(key);
  expect(await hasKeyboard(target)).toBe(true);
}

test('by keyboard alone: ask, walk back to the call, edit its tool and rerun', async () => {
  const { editor, model } = suite;
  const { keyboard } = editor.page;
  model.reply({ calls: [lookUp('R002')] }, { text: 'Dura 8 semanas.' }, { text: 'Dura 56 días.' });
  const chat = await openChatAndAsk(askR002);
  await chat.locator('.reply', { hasText: 'Dura 8 semanas.' }).waitFor();
  for (const step of [/^4\. assistant/, /^toolUse consultar_rutina/]) {
    await keyboard.press('Alt+ArrowUp');
    await expect.poll(() => editor.selectedRow().getAttribute('aria-label')).toMatch(step);
  }

  await command('Spotter: Open Agent File');
  const file = editor.editor('.agent.');
  await expect.poll(() => file.getAttribute('class')).toContain('focused');
  await keyboard.press('Control+f');
  await expect.poll(() => hasKeyboard(file.getByRole('textbox', { name: 'Find', exact: true }))).toBe(true);
  await keyboard.insertText('duracion_semanas FROM');
  await file.locator('.matchesCount', { hasText: /^1 of/ }).waitFor();
  await keyboard.press('Escape');
  await keyboard.insertText('duracion_semanas * 7 AS duracion_semanas FROM');
  await keyboard.press('Control+s');
  await editor.row(/^toolUse.*tool changed since/).waitFor();

  await command('Spotter: Rerun from the First Changed Step');
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Dura 56 días.' }).waitFor();
  expect(model.requests.at(-1)?.input.messages.at(-1).content[0].toolResult.content[0].text).toContain('56 semanas');
  await editor.screenshot('rerun by keyboard');
});

test('by keyboard alone: approve a write and apply it to the file', async () => {
  const { editor, model, folder } = suite;
  const { keyboard } = editor.page;
  model.reply({ calls: [cancelLuis] }, { text: 'Cancelada.' });
  const chat = await openChatAndAsk(askCancel);
  await tabTo(chat.getByRole('button', { name: 'Approve', exact: true, disabled: false }), 'Shift+Tab');
  await editor.screenshot('approve by keyboard');
  await keyboard.press('Enter');
  await chat.locator('.reply', { hasText: 'Cancelada.' }).waitFor();
  const before = readFileSync(join(folder, 'gimnasio.db'));

  await command('Spotter: Apply Row Changes');
  const sheet = await editor.frame('apply');
  await tabTo(sheet.getByRole('button', { name: 'Apply', exact: true, disabled: false }), 'Tab');
  await keyboard.press('Enter');
  await sheet.getByText('Applied 3 row changes to gimnasio.db.').waitFor();
  expect(readFileSync(join(folder, 'gimnasio.db')).equals(before)).toBe(false);
  await editor.screenshot('apply by keyboard');
});
