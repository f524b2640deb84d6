import { appendFileSync, linkSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { askR002, copyGym, lookUp, textR002 } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({
  prepare(folder) {
    copyGym(folder);
    writeFileSync(join(folder, 'other.agent.yaml'), 'name: another tool\nmodel: [1, 2]\n');
  },
  // So that a test can change the file behind the editor's back.
  settings: { 'files.watcherExclude': { '**/*.agent.yaml': true } },
});
beforeEach(async () => {
  await suite.editor.ready();
  await suite.editor.row(/^consultar_rutina/, 'Tools').waitFor();
});

const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');
const agentText = () => readFileSync(agentFile(), 'utf8');
const tool = (name: string) => suite.editor.row(new RegExp(`^${name}`), 'Tools');
const checkbox = (name: string) =>
  suite.editor.pane('Tools').locator('.monaco-list-row', { hasText: name }).locator('.monaco-checkbox');
const toast = (text: string) => suite.editor.page.locator('.notification-toast', { hasText: text });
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
  const box = checkbox('buscar_socios');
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

test('boxes that are clicked in a row all reach the file, and no other row is redrawn', async () => {
  const { editor } = suite;
  // A redraw makes a row's buttons anew.
  const button = await tool('consultar_rutina').getByLabel('Try Tool').elementHandle();
  const names = ['buscar_rutinas', 'buscar_socios', 'inscribir_socio'];
  for (const name of names) await checkbox(name).click();
  await expect.poll(() => agentText().match(/\w+(?=\n {4}enabled: false)/g)).toEqual(names);
  await editor.rowAction(tool('cancelar_inscripcion'), 'Toggle Breakpoint');
  await tool('cancelar_inscripcion.*breakpoint').waitFor();
  expect(await button.evaluate((element) => element.isConnected)).toBe(true);
  expect(await editor.pane('Tools').locator('.monaco-checkbox.checked').count()).toBe(2);
});

test('a box whose edit cannot be saved is put back, with the reason', async () => {
  const { editor } = suite;
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  // The editor does not hear of a change through a link outside its folder, and so refuses to save over it.
  const link = join(suite.folder, '..', 'link');
  linkSync(agentFile(), link);
  appendFileSync(link, '# changed elsewhere\n');
  await checkbox('buscar_socios').click();
  await toast('could not be saved, so buscar_socios is as it was').waitFor();
  await checkbox('buscar_socios').and(editor.page.locator('.checked')).waitFor();
  expect(agentText()).not.toContain('enabled: false');
});

test('a breakpoint follows its tool to a new name, and goes with it', async () => {
  const { editor } = suite;
  await editor.rowAction(tool('cancelar_inscripcion'), 'Toggle Breakpoint');
  await tool('cancelar_inscripcion.*breakpoint').waitFor();
  await editor.selectInAgentFile('name: cancelar_inscripcion');
  await editor.page.keyboard.insertText('name: dar_de_baja');
  await editor.page.keyboard.press('Control+s');
  await tool('dar_de_baja.*breakpoint').waitFor();

  await editor.page.keyboard.press('Control+Shift+End');
  await editor.page.keyboard.insertText('\n');
  await editor.page.keyboard.press('ArrowUp');
  await editor.page.keyboard.press('Control+Shift+k');
  await editor.page.keyboard.press('Control+s');
  await expect.poll(() => editor.rows('Tools')).toHaveLength(4);
  await editor.page.keyboard.press('Control+z');
  await editor.page.keyboard.press('Control+z');
  await editor.page.keyboard.press('Control+s');
  await expect.poll(() => editor.rows('Tools')).toHaveLength(5);
  expect((await editor.rows('Tools')).join()).not.toContain('breakpoint');
});

test('an agent file that opens as the chat takes the keyboard gets its actions', async () => {
  const { editor } = suite;
  await editor.command('Spotter: Create the Gym Example');
  await editor.frame('chat');
  await lens('Try').waitFor();
});

test('"Rerun last question" saves the file and asks again', async () => {
  const { editor, model } = suite;
  model.reply({ calls: [lookUp('R002')] }, { text: 'Ocho semanas.' });
  await editor.openChat();
  await editor.ask(askR002);
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Ocho semanas.' }).waitFor();
  await editor.selectInAgentFile('Nivel: {nivel}. Dur');
  await editor.page.keyboard.insertText('Dificultad: {nivel}. Dur');
  model.reply({ calls: [lookUp('R002')] }, { text: 'Otra vez.' });
  await lens('Rerun last question').click();
  await (await editor.frame('chat')).locator('.reply', { hasText: 'Otra vez.' }).waitFor();
  expect(model.requests.at(-1)?.input.messages[2].content[0].toolResult.content[0].text).toBe(
    textR002.replace('Nivel', 'Dificultad'),
  );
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
  await editor.pickRow('Change a row').click();
  await editor.pickRow('asistencias').waitFor();
  await editor.screenshot('snippet-table');
  await editor.pickRow('asistencias').click();
  await editor.page.getByPlaceholder('The column to change').waitFor();
  await editor.pickRow('fecha').click();
  await expect.poll(() => editor.editorText('.agent.')).toContain('set_asistencias_fecha');
  await editor.page.keyboard.type('mover_fecha');
  await editor.screenshot('snippet');
  await editor.page.keyboard.press('Escape');
  await editor.page.keyboard.press('Control+s');
  await editor.row(/^mover_fecha, writes/, 'Tools').waitFor();
  expect(agentText().startsWith(`${original}\n  - name: mover_fecha\n`)).toBe(true);
  expect(agentText()).toContain('SET fecha = :new_fecha WHERE inscripcion_id = :inscripcion_id AND fecha = :fecha');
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
  await editor.command('Spotter: Open Agent File');
  await editor.editor('gimnasio.agent').waitFor();
  await editor.selectInAgentFile('maxTokens: 1024');
  await editor.page.keyboard.insertText('maxToken: 1024');
  await editor.page.locator('.statusbar').getByLabel('Errors: 1').first().waitFor();
  expect(await editor.row(/^other/).count()).toBe(0);
});
