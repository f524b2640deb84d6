import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lookUp } from '../support/gym';
import { debugToolbar, noStrands, openFile, python, settings, terminalText, writeGymProgram } from './program-support';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: writeGymProgram, env: () => ({ SPOTTER_PYTHON: python }), settings });

test('a Strands program is stepped through, its tool is edited, and the rerun is compared', async ({ skip }) => {
  skip(noStrands !== undefined, noStrands);
  const { editor, model, folder } = suite;
  const { page } = editor;
  const original = readFileSync(join(folder, 'gimnasio.db'));
  const enrol = { name: 'inscribir', input: { socio_id: 'S001', rutina_id: 'R003' } };
  model.reply({ calls: [lookUp('R001')] }, { calls: [enrol] }, { text: 'Dura 8 semanas, y ya estás dentro.' });

  await openFile(editor, 'main.py');
  await page.locator('.editor-actions').getByRole('button', { name: 'Debug with Spotter' }).click();
  const chat = await editor.frame('chat');
  const button = (name: string) => chat.getByRole('button', { name, exact: true });
  const card = (name: string, state: string) => chat.locator('.card', { hasText: name }).filter({ hasText: state });
  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor();
  expect(readFileSync(join(folder, 'main.agent.yaml'), 'utf8')).toBe(
    'spotter: 1\nname: main\nprogram:\n  command: [python, main.py]\n',
  );
  await editor.row(/^inscribir, in the program/, 'Tools').waitFor();
  expect(await editor.pane('Tools').getByRole('checkbox').count()).toBe(0);
  expect(
    await debugToolbar(editor)
      .getByRole('button', { name: /Approve|Deny/ })
      .count(),
  ).toBe(0);
  expect(model.requests).toEqual([]);
  await editor.screenshot('program held before the model');

  await page.keyboard.press('F10');
  await card('consultar_rutina', 'held before it runs').waitFor();
  expect(await chat.locator('.stop-controls button').allInnerTexts()).toEqual(['Step', 'Continue', 'Edit arguments']);
  expect(await editor.editor('main.py').getAttribute('class')).toContain('focused');
  await button('Edit arguments').click();
  await chat.getByRole('textbox', { name: 'Arguments' }).fill('{"rutina_id": 2}');
  await button('Use these arguments').click();
  await chat.locator('.inline-editor .banner.error', { hasText: 'rutina_id' }).waitFor();
  await chat.getByRole('textbox', { name: 'Arguments' }).fill('{"rutina_id": "R002"}');
  await button('Use these arguments').click();
  await card('consultar_rutina', 'arguments edited').waitFor();
  await editor.screenshot('program held at a call');
  await button('Step').click();
  await card('consultar_rutina', 'Hipertrofia push/pull/legs: 8 semanas.').waitFor();

  await editor.rowAction(editor.row(/^inscribir/, 'Tools'), 'Toggle Breakpoint');
  await editor.row(/^inscribir.*breakpoint/, 'Tools').waitFor();
  await button('Continue').click();
  await card('inscribir', 'held before it runs').waitFor();
  await button('Continue').click();
  await chat.getByText('The program ended (exit status 0).').waitFor();
  await expect.poll(() => terminalText(editor)).toMatch(/> python main.py.*ya estás dentro.*exit status 0/s);
  expect(readFileSync(join(folder, 'gimnasio.db'))).toEqual(original);
  expect(await chat.locator('.banners .banner').allInnerTexts()).toEqual([]);
  expect(await accessibilityFindings(chat)).toEqual([]);
  await editor.screenshot('program ended');

  await debugToolbar(editor)
    .getByRole('button', { name: /^Step Back/ })
    .click();
  await editor.command('Spotter: Show Database');
  await (await editor.frame('database')).getByText(/after inscribir/).waitFor();
  await editor.screenshot('program database');

  await editor.row(/^consultar_rutina/, 'Tools').click();
  await expect.poll(() => editor.editor('herramientas.py').getAttribute('class')).toContain('focused');
  await page.keyboard.press('End');
  await page.keyboard.press('Enter');
  await page.keyboard.insertText('"""Consulta una rutina por su ID."""; return "Dura 56 días."');
  await page.locator('.tab.dirty').waitFor();
  await card('consultar_rutina', 'ok').locator('.card-toggle').click();
  await button('Rerun from here').click();
  await editor.dialogButton('Cancel').waitFor();
  await editor.screenshot('program rerun asks');
  await editor.dialogButton('Cancel').click();
  model.reply({ text: 'Dura 56 días.' });
  await button('Rerun from here').click();
  await editor.dialogButton('Rerun').click();
  await chat.locator('.reply', { hasText: 'Dura 56 días.' }).getByRole('button', { name: 'Retry' }).waitFor();
  expect(await page.locator('.notification-toast').allInnerTexts()).toEqual([]);
  expect(model.requests).toHaveLength(4);
  expect(JSON.stringify(model.requests[3].input)).toContain('Dura 56 días.');
  await editor.screenshot('program rerun');

  await button('Compare').click();
  const compare = await editor.frame('compare');
  await compare.getByText(/The first difference is at step 3. The tool's results differ./).waitFor();
  await editor.screenshot('program compare');

  model.reply({ text: 'Una.' }, { text: 'Otra.' });
  await chat.locator('.reply', { hasText: 'Dura 56 días.' }).getByRole('button', { name: 'Resample' }).click();
  const resample = await editor.frame('resample');
  await resample.getByLabel('Times').fill('2');
  await resample.getByRole('button', { name: 'Ask', exact: true }).click();
  await resample.getByText('2 of 2').first().waitFor();
  expect(model.requests[5].input.messages).toEqual(model.requests[3].input.messages);
  await editor.screenshot('program resample');

  await debugToolbar(editor)
    .getByRole('button', { name: /^Restart/ })
    .click();
  await editor.dialogButton('Rerun').click();
  await chat.locator('.banner', { hasText: 'Held before the model call' }).waitFor();
  await debugToolbar(editor).getByRole('button', { name: /^Stop/ }).click();
  await chat.getByText('The program was ended').waitFor();
});
