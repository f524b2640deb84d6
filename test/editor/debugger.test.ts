import { expect, test } from 'vitest';
import { askR002, copyGym, enrol, lookUp } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });
const question = 'Inscribe a Ana en la rutina R003.';
const toolbar = (name: RegExp) => suite.editor.page.locator('.debug-toolbar').getByRole('button', { name });
const frame = (name: string | RegExp) => suite.editor.page.locator('.debug-call-stack .stack-frame', { hasText: name });
const variable = (name: string) =>
  suite.editor.page.locator('.debug-variables .monaco-list-row', { hasText: name }).first();

async function inConsole(sql: string) {
  const { page } = suite.editor;
  const results = page.locator('.repl .evaluation-result');
  await page.locator('.part.panel').getByRole('button', { name: 'Clear Console' }).click();
  await results.first().waitFor({ state: 'hidden' });
  await page.locator('.repl-input-wrapper .monaco-editor').click();
  await page.keyboard.insertText(sql);
  await page.keyboard.press('Enter');
  await expect.poll(() => results.last().innerText()).not.toBe('');
  return results.last().innerText();
}

test('F5 stops at a conditional breakpoint; a variable is set, a write stepped over, and stepping back undoes it', async () => {
  const { editor, model } = suite;
  const { page } = editor;
  await editor.selectInAgentFile('INSERT INTO inscripciones');
  await editor.command('Debug: Add Conditional Breakpoint');
  await page.locator('.breakpoint-widget .monaco-editor.focused').waitFor();
  await page.keyboard.insertText('socio_id == "S001"');
  await page.keyboard.press('Enter');
  await editor.editor('.agent.').locator('.codicon-debug-breakpoint-conditional').waitFor();

  model.reply({ calls: [lookUp('R003'), enrol('S001', 'R002')] }, { text: 'Ana queda inscrita en R003.' });
  await page.keyboard.press('F5');
  await editor.pickRow(question).waitFor();
  await editor.screenshot('debug-question');
  await editor.pickRow(question).click();
  await frame('inscribir_socio(socio_id: "S001", rutina_id: "R002")').waitFor();
  await frame(`Turn 1: ${question}`).waitFor();

  await variable('rutina_id').dblclick();
  await page.locator('.debug-variables input').fill('"R003"');
  await page.keyboard.press('Enter');
  await frame('rutina_id: "R003"').waitFor();
  const chat = await editor.frame('chat');
  await chat.locator('.badge', { hasText: 'edited' }).waitFor();
  await editor.screenshot('debug-held');

  await page.keyboard.press('F10');
  await toolbar(/^Approve/).waitFor();
  await editor.screenshot('debug-approval');
  await toolbar(/^Approve/).click();
  await page.locator('.call-stack-state-message', { hasText: 'held after it ran' }).waitFor();
  const sql = "SELECT socio_id, rutina_id FROM inscripciones WHERE socio_id = 'S001';";
  expect(await inConsole(sql)).toMatch(/S001\s+R003/);
  await editor.screenshot('debug-console');

  await toolbar(/^Step Back/).click();
  await frame('consultar_rutina(').waitFor();
  expect(await inConsole(sql)).not.toContain('R003');
  await chat.locator('.place.selected', { hasText: 'consultar_rutina' }).waitFor();
  await editor.screenshot('debug-back');
  expect(model.requests).toHaveLength(1);
});

test('a step in the chat moves the debugger, and Continue after the answer ends the session', async () => {
  const { editor } = suite;
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: 'Continue' }).click();
  await frame('Model reply 2: end_turn').waitFor();
  await editor.screenshot('debug-end');
  await toolbar(/^Continue/).click();
  await editor.page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
});

test('an invalid call is an exception, and its stop survives a reload', async () => {
  const { editor, model } = suite;
  model.reply({ calls: [lookUp(2)] });
  await editor.command('Spotter: Debug Agent');
  await editor.pickRow(askR002).click();
  await editor.page.locator('.exception-widget', { hasText: 'rutina_id must be a string' }).waitFor();
  await editor.screenshot('debug-exception');

  await editor.reload();
  await editor.command('Spotter: Debug Agent');
  await frame('consultar_rutina(rutina_id: 2)').waitFor();
  await toolbar(/^Stop/).click();
  await (await editor.frame('chat')).locator('strong', { hasText: 'Stopped.' }).waitFor();
});
