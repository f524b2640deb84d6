import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { askCancel, askR002, cancelLuis, copyGym, enrol, lookUp, replaceIn, textR003 } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym });
const lastResult = () => suite.model.requests.at(-1)?.input.messages.at(-1).content[0].toolResult;

async function enrolments() {
  const database = await suite.editor.frame('database');
  await database.getByRole('button', { name: /^inscripciones/ }).click();
  await database.getByRole('region', { name: 'Rows of inscripciones' }).waitFor();
  return database
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => `${row.classList[0] ?? ''} ${row.cells[2].textContent}`.trim()));
}

test('the whole trip: stop at the call, change it, continue, edit the SQL, save, rerun, and see both branches', async () => {
  const { editor, model } = suite;
  await editor.ready();
  await editor.rowAction(editor.row(/^consultar_rutina/, 'Tools'), 'Toggle Breakpoint');
  await editor.row(/^consultar_rutina.*breakpoint/, 'Tools').waitFor();
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await editor.command('Spotter: Open Chat');
  model.reply({ calls: [lookUp('R002')] }, { text: 'Dura 12 semanas.' }, { text: 'Dura 84 días.' });
  await editor.ask(askR002);

  const held = editor.row(/^toolUse consultar_rutina, held before it runs/);
  await editor.rowMenu(held, 'Edit Arguments');
  await editor.input.fill('{"rutina_id":3}');
  await editor.page.getByText('rutina_id must be a string, but it is the number 3').waitFor();
  await editor.input.fill('{"rutina_id":"R003"}');
  await editor.page.getByText('rutina_id must be a string').waitFor({ state: 'hidden' });
  await editor.input.press('Enter');
  await editor.row(/^Proposed by the model.*R002/).waitFor();
  await editor.screenshot('held');
  await editor.titleAction(/^Continue/);
  const chat = await editor.frame('chat');
  await chat.locator('.reply', { hasText: 'Dura 12 semanas.' }).waitFor();
  expect(lastResult().content[0].text).toBe(
    `[The user changed the arguments of this call to {"rutina_id":"R003"}.]\n${textR003}`,
  );

  await editor.rowAction(editor.row(/^consultar_rutina/, 'Tools'), 'Toggle Breakpoint');
  await editor.selectInAgentFile('duracion_semanas FROM');
  await editor.page.keyboard.insertText('duracion_semanas * 7 AS duracion_semanas FROM');
  await editor.page.keyboard.press('Control+s');
  await editor.row(/^toolUse.*tool changed since/).waitFor();
  await chat.locator('.badge', { hasText: 'tool changed' }).waitFor();
  await editor.screenshot('stale');
  await chat.getByRole('button', { name: 'Rerun from the first changed step' }).click();
  await chat.locator('.reply', { hasText: 'Dura 84 días.' }).waitFor();
  expect(lastResult().content[0].text).toContain('Duración: 84 semanas.');
  expect(model.requests).toHaveLength(3);

  await editor.row(/^Branch 1, original/).waitFor();
  await editor.row(/^Branch 2, in the chat · rerun of consultar_rutina/).waitFor();
  expect(await chat.locator('.branch-switch').innerText()).toContain('2 / 2');
  await editor.screenshot('branches');
  await chat.getByRole('button', { name: 'Previous branch' }).click();
  await chat.locator('.reply', { hasText: 'Dura 12 semanas.' }).waitFor();
  expect(await chat.locator('.branch-switch').innerText()).toContain('1 / 2');
});

test('a cancelled enrolment is back on the rerun, still gone on the old branch, and the file never changes', async () => {
  const { editor, model, folder } = suite;
  const chat = await editor.openChat();
  model.reply({ calls: [cancelLuis] }, { text: 'Cancelada.' }, { text: 'La dejo como estaba.' });
  await editor.ask(askCancel);
  await chat.getByText('If you approve: 3 rows deleted').waitFor();
  expect(await chat.locator('.table-name').allInnerTexts()).toEqual(['inscripciones', 'asistencias']);
  const file = readFileSync(join(folder, 'gimnasio.db'));
  expect(await accessibilityFindings(chat)).toEqual([]);
  await editor.screenshot('approval');
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Cancelada.' }).waitFor();

  await editor.command('Spotter: Show Database');
  await expect.poll(enrolments).toEqual(['S001', 'S003']);
  const call = editor.row(/^toolUse cancelar_inscripcion, ok/);
  await call.click();
  await expect.poll(enrolments).toEqual(['S001', 'deleted S002', 'S003']);
  expect(await accessibilityFindings(await editor.frame('database'))).toEqual([]);
  await editor.screenshot('database');

  await editor.rowAction(call, 'Rerun from Here');
  await chat.getByRole('button', { name: 'Deny with a reason' }).click();
  await chat.getByRole('textbox', { name: 'Reason' }).fill('Luis sigue viniendo');
  await chat.getByRole('textbox', { name: 'Reason' }).press('Enter');
  await chat.locator('.reply', { hasText: 'La dejo como estaba.' }).waitFor();
  expect(lastResult()).toMatchObject({
    status: 'error',
    content: [{ text: expect.stringContaining('Luis sigue viniendo') }],
  });
  await expect.poll(enrolments).toEqual(['S001', 'S002', 'S003']);
  await chat.getByRole('button', { name: 'Previous branch' }).click();
  await expect.poll(enrolments).toEqual(['S001', 'S003']);
  expect(readFileSync(join(folder, 'gimnasio.db')).equals(file)).toBe(true);
});

test('walking back moves the chat, the tree and the database together, with no model call', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply({ calls: [cancelLuis] }, { text: 'Cancelada.' });
  await editor.ask(askCancel);
  await chat.getByRole('button', { name: 'Approve', exact: true }).click();
  await editor.row('text, Cancelada.').waitFor();
  await editor.command('Spotter: Show Database');
  await expect.poll(enrolments).toEqual(['S001', 'S003']);
  for (const step of [4, 3, 2]) {
    await editor.titleAction(/^Previous Step/);
    await chat.getByText(`Step ${step} of 4`).waitFor();
  }
  await expect.poll(enrolments).toEqual(['S001', 'S002', 'S003']);
  await expect
    .poll(() => editor.pane('Messages').locator('[aria-selected=true]').getAttribute('aria-label'))
    .toMatch(/^2\. assistant/);
  await editor.screenshot('walk');
  await chat.getByRole('button', { name: 'Next step' }).click();
  await expect.poll(enrolments).toEqual(['S001', 'deleted S002', 'S003']);
  expect(model.requests).toHaveLength(2);
});

test('step mode holds at each stop, from the keyboard, and a stop survives a reload', async () => {
  const { editor, model } = suite;
  let chat = await editor.openChat();
  await chat.getByRole('button', { name: /^Step mode/ }).click();
  await chat.locator('[aria-pressed=true]').waitFor();
  model.reply({ calls: [lookUp('R001')] }, { text: 'Eso me dices.' });
  await editor.ask('¿Y la R001?');
  await editor.row(/^Held before the model call/).waitFor();
  expect(model.requests).toHaveLength(0);
  await editor.screenshot('held-model');
  await editor.page.keyboard.press('F10');
  await editor.rowMenu(editor.row(/^toolUse.*held before it runs/), 'Step');
  await editor.row(/^toolUse.*held after it ran/).waitFor();

  await editor.reload();
  await editor.rowMenu(editor.row(/^toolUse.*held after it ran/), 'Supply or Edit Result');
  chat = await editor.frame('chat');
  const result = chat.getByRole('textbox', { name: 'Result' });
  expect(await result.inputValue()).toContain('Fuerza full body');
  await result.fill('Rutina retirada.');
  await editor.screenshot('edit-result');
  await result.press('Control+Enter');
  await editor.row(/^Returned by the tool.*Fuerza/).waitFor();
  await chat.getByRole('button', { name: /^Step mode/ }).click();
  await editor.page.keyboard.press('F5');
  await chat.locator('.reply', { hasText: 'Eso me dices.' }).waitFor();
  expect(lastResult().content).toEqual([{ text: 'Rutina retirada.' }]);
});

test('each call of one reply gets its own decision, from either view', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply(
    { calls: [enrol('S001', 'R002'), enrol('S001', 'R003'), enrol('S002', 'R003')] },
    { text: 'Dos de tres.' },
  );
  await editor.ask('Inscríbelos');
  await editor.rowAction(editor.row(/needs approval.*S001.*R002/), 'Deny');
  await chat
    .locator('.card.held', { hasText: 'R003' })
    .getByRole('button', { name: 'Approve for this conversation' })
    .click();
  await chat.locator('.reply', { hasText: 'Dos de tres.' }).waitFor();
  expect(await chat.locator('.card .state').allInnerTexts()).toEqual(['denied', 'ok', 'ok']);
});

test('a question can be edited and rerun from the chat', async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply({ text: '¿A quiénes?' }, { text: 'Nadie, de acuerdo.' });
  await editor.ask('Inscríbelos');
  await chat.locator('.reply', { hasText: '¿A quiénes?' }).waitFor();
  await chat.getByRole('button', { name: 'Edit and rerun this question' }).click();
  await chat.locator('.inline-editor textarea').fill('No inscribas a nadie');
  await chat.getByRole('button', { name: 'Rerun', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Nadie, de acuerdo.' }).waitFor();
  expect(await chat.locator('.question-row').innerText()).toMatch(/2 \/ 2\s+No inscribas a nadie/);
  expect(model.requests.at(-1)?.input.messages).toEqual([
    { role: 'user', content: [{ text: 'No inscribas a nadie' }] },
  ]);
});

test('a run takes the agent file as it is seen, or does not begin', async () => {
  const { editor, model, folder } = suite;
  const chat = await editor.openChat();
  const edit = async (from: string, to: string) => {
    await editor.selectInAgentFile(from);
    await editor.page.keyboard.insertText(to);
    await editor.command('Spotter: Open Chat');
    await chat.getByText('unsaved changes').waitFor();
  };
  await editor.command('View: New Editor Group to the Left');
  model.reply({ text: 'Hola.' }, { text: 'Buenas.' });
  await edit('temperature: 0.3', 'temperature: 0.5');
  await editor.ask('Hola');
  await editor.selectedRow().filter({ hasText: 'Hola.' }).waitFor();
  await edit('temperature: 0.5', 'temperature: 0.7');
  await editor.rowAction(editor.row(/^2\. assistant/), 'Rerun from Here');
  await chat.locator('.reply', { hasText: 'Buenas.' }).waitFor();
  expect(model.requests.map(({ input }) => input.inferenceConfig.temperature)).toEqual([0.5, 0.7]);

  await edit('temperature: 0.7', 'temperature: 0.9');
  replaceIn(join(folder, 'gimnasio.agent.yaml'), 'temperature: 0.7', 'temperature: 0.75');
  await editor.ask('¿Sigues ahí?');
  await chat.getByText('gimnasio.agent.yaml could not be saved').waitFor();
  expect(await chat.getByRole('textbox', { name: 'Question' }).inputValue()).toBe('¿Sigues ahí?');
  expect(model.requests).toHaveLength(2);
});
