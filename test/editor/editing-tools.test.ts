import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askR002, copyGym, lookUp, textR002, textR999 } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({
  prepare(folder) {
    copyGym(folder);
    writeFileSync(join(folder, 'other.agent.yaml'), 'name: another tool\nmodel: [1, 2]\n');
  },
});
const agentText = () => readFileSync(join(suite.folder, 'gimnasio.agent.yaml'), 'utf8');
const lens = (title: string) =>
  suite.editor.editor('gimnasio.agent').locator('.codelens-decoration a', { hasText: title }).first();

async function suggestions() {
  await suite.editor.page.keyboard.press('Control+Space');
  const rows = suite.editor.page.locator('.suggest-widget.visible .monaco-list-row .label-name');
  await rows.first().waitFor();
  return rows.allInnerTexts();
}

async function revert() {
  await suite.editor.page.keyboard.press('Escape');
  await suite.editor.command('File: Revert File');
}

test('the checkbox turns a tool off and on, and leaves the rest of the file as it was', async () => {
  const { editor, model } = suite;
  const original = agentText();
  await editor.showSidebar();
  const box = editor
    .pane('Tools')
    .locator('.monaco-list-row', { hasText: 'buscar_socios' })
    .locator('.monaco-checkbox');
  await box.click();
  await expect
    .poll(agentText)
    .toBe(original.replace('name: buscar_socios\n', 'name: buscar_socios\n    enabled: false\n'));
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await lens('Open chat').click();
  model.reply({ calls: [lookUp('R002')] }, { text: 'Ocho semanas.' });
  await editor.ask(askR002);
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Ocho semanas.' }).waitFor();
  expect(model.requests[0].input.toolConfig?.tools.map((tool) => tool.toolSpec.name)).toEqual([
    'consultar_rutina',
    'buscar_rutinas',
    'inscribir_socio',
    'cancelar_inscripcion',
  ]);
  await box.click();
  await expect.poll(agentText).toBe(original);
});

test('"Rerun last question" saves the file and asks again', async () => {
  const { editor, model } = suite;
  await editor.selectInAgentFile('Nivel: {nivel}. Dur');
  await editor.page.keyboard.insertText('Dificultad: {nivel}. Dur');
  model.reply({ calls: [lookUp('R002')] }, { text: 'Otra vez.' });
  await lens('Rerun last question').click();
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Otra vez.' }).waitFor();
  expect(model.requests.at(-1)?.input.messages[2].content[0].toolResult.content[0].text).toBe(
    textR002.replace('Nivel', 'Dificultad'),
  );
});

test('"Try" runs a tool from a form, with no model', async () => {
  const { editor, model } = suite;
  const sent = model.requests.length;
  await lens('Try').click();
  const form = await editor.frame('try');
  await form.getByRole('button', { name: 'Run' }).click();
  await form.getByText('rutina_id is required').waitFor();
  await form.getByLabel('rutina_id').fill('R999');
  await form.getByLabel('rutina_id').press('Enter');
  await form.getByText(textR999).waitFor();
  expect(await accessibilityFindings(form)).toEqual([]);
  await editor.screenshot('try');
  await editor.rowAction(editor.row(/^buscar_rutinas/, 'Tools'), 'Try Tool');
  await form.getByLabel('nivel').selectOption({ label: 'avanzado' });
  await form.getByRole('button', { name: 'Run' }).click();
  await form.getByText('R003: Powerlifting').waitFor();
  expect(model.requests).toHaveLength(sent);
  await editor.command('View: Close Editor');
});

test('the file has diagnostics, completion and hover as it is typed', async () => {
  const { editor } = suite;
  const { keyboard } = editor.page;
  await editor.selectInAgentFile(':rutina_id');
  await keyboard.insertText(':ru');
  await editor.editor('.agent.').locator('.squiggly-error').waitFor();
  expect(await suggestions()).toEqual(['rutina_id']);
  await revert();
  await editor.selectInAgentFile('rutinas WHERE rutina_id');
  await keyboard.insertText('inscr');
  expect(await suggestions()).toEqual(['inscripciones']);
  await editor.screenshot('completion');
  await revert();
  await editor.selectInAgentFile('ion_semanas FROM');
  await keyboard.press('ArrowLeft');
  await editor.command('Show or Focus Hover');
  await editor.page
    .locator('.monaco-hover', { hasText: /rutinas\.duracion_semanas\sINTEGER\sNOT\sNULL/ })
    .first()
    .waitFor();
  await keyboard.press('Escape');
});

test('a tool is added from a snippet, works as it is, and the list jumps to it', async () => {
  const { editor } = suite;
  const original = agentText();
  await editor.titleAction('Add Tool', 'Tools');
  await editor.pickRow('Look up one row').click();
  await expect.poll(() => editor.editorText('.agent.')).toContain('look_up');
  await editor.page.keyboard.type('ver_fila');
  await editor.screenshot('snippet');
  await editor.page.keyboard.press('Escape');
  await editor.page.keyboard.press('Control+s');
  await editor.row(/^ver_fila, reads/, 'Tools').waitFor();
  expect(agentText().startsWith(`${original}\n  - name: ver_fila\n`)).toBe(true);
  await editor.row(/^consultar_rutina/, 'Tools').click();
  await editor.page.locator('.statusbar', { hasText: 'Ln 29, Col 27 (16 selected)' }).waitFor();
});

test("another tool's agent file is left alone", async () => {
  const { editor } = suite;
  await editor.page.locator('.command-center-center').click();
  await editor.input.fill('other.agent');
  await editor.pickRow('other.agent.yaml').click();
  await editor.editor('other.agent').waitFor();
  // The diagnostics of Spotter's own file are made after those of a file that was opened before the edit.
  await editor.selectInAgentFile('maxTokens: 1024');
  await editor.page.keyboard.insertText('maxToken: 1024');
  await editor.page.locator('.statusbar').getByLabel('Errors: 1').first().waitFor();
  expect(await editor.row(/^other/).count()).toBe(0);
});
