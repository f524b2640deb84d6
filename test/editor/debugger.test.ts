import { beforeEach, expect, test } from 'vitest';
import { askR002, copyGym, enrol, lookUp } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });
beforeEach(async () => {
  await suite.editor.ready();
  await suite.editor.row(/^consultar_rutina/, 'Tools').waitFor();
});

const question = 'Inscribe a Ana en la rutina R003.';
const toolbar = (name: RegExp) => suite.editor.page.locator('.debug-toolbar').getByRole('button', { name });
/** Once its stop has been shown in full. */
const frame = (name: string | RegExp) =>
  suite.editor.page.locator('.debug-call-stack .stack-frame:not(.label)', { hasText: name });
const variable = (name: string) =>
  suite.editor.page.locator('.debug-variables .monaco-list-row', { hasText: name }).first();

/** The text of the line that the agent file marks as the current one. */
function currentLine() {
  return suite.editor.editor('.agent.').evaluate((editor) => {
    const top = editor.querySelector('.debug-top-stack-frame-line')?.parentElement.style.top;
    const lines = [...editor.querySelectorAll<HTMLElement>('.view-lines > .view-line')];
    return lines
      .find(({ style }) => style.top === top)
      ?.textContent.replaceAll('\u00a0', ' ')
      .trim();
  });
}

/** Read in one go, since the toolbar makes its buttons anew at each change. The first one is Continue or Pause. */
function toolbarPlaces() {
  return suite.editor.page
    .locator('.debug-toolbar')
    .evaluate((bar) =>
      [...bar.querySelectorAll('.action-label[aria-label]')]
        .slice(1)
        .map((button) => `${button.ariaLabel} at ${button.getBoundingClientRect().x}`),
    );
}

async function pressF5(asked: string) {
  await suite.editor.page.keyboard.press('F5');
  await suite.editor.pickRow(asked).click();
}

async function replyBegun() {
  await expect.poll(() => suite.model.requests).toHaveLength(1);
  await suite.model.stalled();
}

const unsavedTabs = () => suite.editor.page.locator('.tab.dirty').count();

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
  await frame('inscribir_socio("S001", "R002")').waitFor();
  await frame(`Turn 1: ${question}`).waitFor();

  await variable('rutina_id').dblclick();
  await page.locator('.debug-variables input').fill('"R003"');
  await page.keyboard.press('Enter');
  await frame('"R003"').waitFor();
  const chat = await editor.frame('chat');
  await chat.locator('.badge', { hasText: 'edited' }).waitFor();
  await editor.screenshot('debug-held');

  await page.keyboard.press('F10');
  await page.locator('.call-stack-state-message', { hasText: 'approval' }).waitFor();
  await editor.screenshot('debug-approval');
  const places = await toolbarPlaces();
  await toolbar(/^Approve/).click();
  await page.locator('.call-stack-state-message', { hasText: 'held after it ran' }).waitFor();
  // A second click finds the same button, and not Stop.
  await toolbar(/^Approve/)
    .and(page.locator('.disabled'))
    .waitFor();
  expect(await toolbarPlaces()).toEqual(places);
  const sql = "SELECT socio_id, rutina_id FROM inscripciones WHERE socio_id = 'S001';";
  expect(await inConsole(sql)).toMatch(/S001\s+R003/);
  await editor.screenshot('debug-console');

  await toolbar(/^Step Back/).click();
  await frame('consultar_rutina(').waitFor();
  expect(await inConsole(sql)).not.toContain('R003');
  await chat.locator('.place.selected', { hasText: 'consultar_rutina' }).waitFor();
  await editor.screenshot('debug-back');
  expect(model.requests).toHaveLength(1);

  await chat.getByRole('button', { name: 'Continue' }).click();
  await frame('Model reply 2: end_turn').waitFor();
  await variable('Ana queda inscrita').waitFor();
  await editor.screenshot('debug-end');
  await toolbar(/^Continue/).click();
  await page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
});

test('no stop takes the keyboard from the chat or the tree, and each shows its line and its variables', async () => {
  const { editor, model } = suite;
  const { keyboard } = editor.page;
  await editor.selectInAgentFile('INSERT INTO inscripciones');
  await keyboard.press('F9');
  await keyboard.press('Control+Home');
  model.reply({ text: 'Un momento. '.repeat(5), calls: [lookUp('R003'), enrol('S001', 'R003')], fault: 'stall' });
  await pressF5(question);
  await replyBegun();
  const box = (await editor.frame('chat')).getByRole('textbox', { name: 'Question' });
  await box.click();
  await keyboard.type('¿Y ');
  model.release();
  await expect.poll(currentLine).toBe('- name: inscribir_socio');
  await variable('"S001"').waitFor();
  await keyboard.type('Luis');
  await keyboard.press('F10');
  await expect.poll(currentLine).toBe('sql: |');
  await keyboard.type('?');
  await expect.poll(() => box.inputValue()).toBe('¿Y Luis?');

  for (const _ of [1, 2, 3]) await keyboard.press('Alt+ArrowUp');
  await expect.poll(currentLine).toBe('model:');
  await frame('Model reply 1').waitFor();
  await editor.page.locator('.call-stack-state-message', { hasText: 'Step 2 of 4' }).waitFor();
  await variable('stopReason').waitFor();
  await keyboard.press('Alt+ArrowUp');
  await expect.poll(currentLine).toMatch(/^system:/);

  await editor.page
    .locator('.activitybar')
    .getByRole('tab', { name: /^Spotter/ })
    .click();
  await editor.row(/^toolUse consultar_rutina/).click();
  await expect.poll(currentLine).toMatch(/^result:/);
  await keyboard.press('Space');
  expect(await editor.pane('Messages').locator('.monaco-list:focus').count()).toBe(1);
  expect(await unsavedTabs()).toBe(0);
});

test('a stop leaves the cursor of someone who is editing the agent file', async () => {
  const { editor, model } = suite;
  const { keyboard } = editor.page;
  await editor.selectInAgentFile('maxTokens');
  model.reply({ text: 'Un momento. '.repeat(5), calls: [lookUp(2)], fault: 'stall' });
  await pressF5(askR002);
  await replyBegun();
  await editor.selectInAgentFile('Eres el asistente');
  await keyboard.type('Eres ');
  model.release();
  await expect.poll(currentLine).toBe('input:');
  await keyboard.type('la ayudante');
  await expect.poll(() => editor.editorText('.agent.')).toContain('Eres la ayudante');
});

test('F5 in the agent file begins at the stop that the chat holds, where F10 steps and Shift+F5 stops', async () => {
  const { editor, model } = suite;
  const { keyboard } = editor.page;
  await editor.rowAction(editor.row(/^consultar_rutina/, 'Tools'), 'Toggle Breakpoint');
  const chat = await editor.openChat();
  model.reply({ calls: [lookUp('R001'), lookUp('R002')] });
  await editor.ask(askR002);
  await editor.row(/^held before it runs/).waitFor();
  await editor.selectInAgentFile('consultar_rutina');
  await keyboard.press('F10');
  await editor.row(/^held after it ran/).waitFor();
  await keyboard.press('F5');
  await frame('consultar_rutina("R001")').waitFor();
  await keyboard.press('F10');
  await frame('consultar_rutina("R002")').waitFor();
  await keyboard.press('Shift+F5');
  await chat.getByText('Stopped').first().waitFor();
  expect(model.requests).toHaveLength(1);
});

test('an invalid call is an exception, and its stop survives a reload', async () => {
  const { editor, model } = suite;
  model.reply({ calls: [lookUp(2)] });
  await editor.command('Spotter: Debug Agent');
  await editor.pickRow(askR002).click();
  await editor.page.locator('.repl .output.expression', { hasText: 'rutina_id must be a string' }).waitFor();
  await expect.poll(currentLine).toBe('input:');
  await editor.screenshot('debug-exception');
  await frame('consultar_rutina(').click();
  await editor.page.locator('.exception-widget', { hasText: 'rutina_id must be a string' }).waitFor();

  // An open panel would come back with a terminal, which takes the keyboard from the palette.
  await editor.page.keyboard.press('Control+j');
  await editor.page.locator('.part.panel').waitFor({ state: 'hidden' });
  await editor.reload();
  await editor.ready();
  await editor.frame('chat');
  await editor.command('Spotter: Debug Agent');
  await frame('consultar_rutina(2)').waitFor();
  await toolbar(/^Stop/).click();
  await (await editor.frame('chat')).getByText('Stopped').first().waitFor();
});
