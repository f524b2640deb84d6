import { expect, test } from 'vitest';
import { askCancel, cancelLuis, copyGym, enrol, lookUp } from '../support/gym';
import { useEditor } from './suite';

const suite = useEditor({ prepare: copyGym });
const chat = () => suite.editor.frame('chat');
const box = async () => (await chat()).getByRole('textbox', { name: 'Question' });
const conversation = (title: string) => suite.editor.row(new RegExp(`^${title}, .*\\d\\d:\\d\\d`));

async function converse(question: string, answer: string, calls = []) {
  suite.model.reply(...(calls.length > 0 ? [{ calls }] : []), { text: answer });
  await suite.editor.ask(question);
  await suite.editor.selectedRow().filter({ hasText: answer }).waitFor();
}

async function newConversation() {
  await suite.editor.titleAction('New Conversation');
  await (await chat()).locator('.welcome').waitFor();
}

test('at the default width, calls of one tool can be told apart, and a held call says what it needs', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  const lookUps = ['R001', 'R002', 'R999'].map(lookUp);
  model.reply({ calls: [...lookUps, enrol('S001', 'R002'), enrol('S001', 'R003')] });
  await editor.ask('Mira las tres, e inscribe a Ana');
  const stop = editor.row(/^needs approval$/);
  await stop.waitFor();
  await editor.screenshot('tree-held');
  const calls = await Promise.all((await editor.row(/^toolUse/).all()).map((row) => editor.legible(row)));
  expect(calls.sort()).toEqual([
    'consultar_rutina R001',
    'consultar_rutina R002',
    'consultar_rutina R999 · empty',
    expect.stringMatching(/^inscribir_socio R002/),
    expect.stringMatching(/^inscribir_socio R003/),
  ]);
  expect(await editor.legible(stop)).toBe('needs approval');
  const buttons = editor.selectedRow().getByRole('button');
  expect(await buttons.evaluateAll((all) => all.map((button) => button.ariaLabel))).toEqual(['Approve', 'Deny']);
});

test('the newest row stays in sight once the tree is full', async () => {
  const { editor } = suite;
  await editor.openChat();
  for (const turn of [1, 2, 3, 4, 5]) await converse(`Pregunta ${turn}`, `Respuesta ${turn}`, [lookUp('R001')]);
  const [row, tree] = await Promise.all([editor.selectedRow().boundingBox(), editor.pane('Messages').boundingBox()]);
  expect(row.y + row.height).toBeLessThanOrEqual(tree.y + tree.height + 1);
  expect(await editor.row('text, Respuesta 1').count()).toBe(0);
  await editor.screenshot('tree-full');
});

test('a conversation that waits for approval has a badge, and the title bar acts on what the chat shows', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  model.reply({ text: ['Un ', 'momento'], calls: [cancelLuis], fault: 'stall' }, { calls: [enrol('S001', 'R003')] });
  await editor.ask(askCancel);
  await model.stalled();
  await newConversation();
  model.release();
  const waiting = editor.row(/^Cancela.*, needs approval · /);
  await waiting.waitFor();
  const badge = editor.page.locator('.activitybar .action-item', { has: editor.page.locator('[aria-label^=Spotter]') });
  await expect.poll(() => badge.innerText()).toBe('1');
  await editor.screenshot('tree-badge');

  // The row that has the keyboard stays that of the first conversation's call.
  await editor.row(/^toolUse cancelar_inscripcion/).click();
  await (await chat()).locator('.card.held').waitFor();
  await newConversation();
  await editor.ask('Inscribe a Ana');
  await expect.poll(() => badge.innerText()).toBe('2');
  await editor.selectedRow().filter({ hasText: 'inscribir_socio' }).waitFor();
  model.reply({ text: 'Inscrita.' });
  await editor.titleAction('Approve');
  await (await chat()).locator('.reply', { hasText: 'Inscrita.' }).waitFor();
  expect(JSON.stringify(model.requests.at(-1).input.messages)).not.toContain('cancelar_inscripcion');
  await expect.poll(() => badge.innerText()).toBe('1');
});

test('F2 and a menu act on their own row, and a click on the selected row goes back to it', async () => {
  const { editor } = suite;
  const { keyboard } = editor.page;
  await editor.openChat();
  await converse('Primera', 'Uno');
  await newConversation();
  await converse('Segunda', 'Dos');
  expect(await conversation('Primera').getAttribute('aria-expanded')).toBe('false');
  await conversation('Primera').click();
  await (await chat()).locator('.reply', { hasText: 'Uno' }).waitFor();
  await keyboard.press('Home');
  await keyboard.press('F2');
  await editor.page.locator('.quick-input-title', { hasText: 'Rename' }).waitFor();
  expect(await editor.input.inputValue()).toBe('Segunda');
  await editor.input.fill('Otra');
  await keyboard.press('Enter');

  await editor.rowMenu(conversation('Otra'), 'Delete Conversation');
  await editor.dialogButton('Delete').click();
  await conversation('Otra').waitFor({ state: 'detached' });
  await conversation('Primera').click();
  await newConversation();
  await conversation('Primera').click();
  await (await chat()).locator('.reply', { hasText: 'Uno' }).waitFor();
});

test('the tree does not come back over another view of the sidebar', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  await editor.command('View: Show Explorer');
  await editor.pane('Messages').waitFor({ state: 'hidden' });
  model.reply({ calls: [lookUp('R002')] }, { text: 'Ocho semanas.' }, { text: 'De nada.' });
  await editor.ask('¿La R002?');
  await (await chat()).locator('.reply', { hasText: 'Ocho semanas.' }).waitFor();
  await (await chat())
    .getByRole('button', { name: /^consultar_rutina/ })
    .first()
    .click();
  await (await chat()).locator('.place.selected').waitFor();
  await editor.command('Spotter: Show Database');
  await editor.frame('database');
  expect(await editor.pane('Messages').isVisible()).toBe(false);
  await editor.showSidebar();
  await editor.selectedRow().filter({ hasText: 'consultar_rutina' }).waitFor();
});

test('a question is typed into the box that was clicked, though the tree ends a redraw just then', async () => {
  const { editor, model } = suite;
  const { page } = editor;
  await editor.openChat();
  model.reply({ text: ['Un ', 'momento'], fault: 'stall' });
  await editor.ask('Hola');
  await editor.row(/^1\. user/).click();
  await editor.row('text, Hola').waitFor();
  // VS Code tells the tree by a timer that the keyboard has left it. On a busy machine a redraw ends first.
  await page.evaluate(() => {
    const { setTimeout } = window;
    const tree = document.activeElement.closest('.customview-tree');
    const withTimer = (timer) => () => Object.assign(window, { setTimeout: timer });
    window.addEventListener(
      'blur',
      withTimer(() => 0),
      { capture: true, once: true },
    );
    window.addEventListener('focusout', withTimer(setTimeout), { once: true });
    tree.addEventListener('focusin', () => Object.assign(window, { wasTakenBack: true }));
  });
  await (await box()).click();
  model.release();
  await page.waitForFunction(() => window.wasTakenBack);
  await page.keyboard.type('¿Y la R003?');
  await expect.poll(async () => (await box()).inputValue()).toBe('¿Y la R003?');
});

// At a reload the view and the reveal of the held row ask for the same rows. Their order varies, so it is done often.
test('a held conversation has its rows, and its stop selected, after every reload', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  model.reply({ calls: [enrol('S001', 'R002')] });
  await editor.ask('Inscribe a Ana');
  const stop = editor.selectedRow().filter({ hasText: 'needs approval' });
  await stop.waitFor();
  for (let reloads = 0; reloads < 10; reloads++) {
    await editor.reload();
    await stop.waitFor();
    await chat();
    expect(await editor.rows()).toContainEqual(expect.stringMatching(/^toolUse.*S001.*R002/));
  }
});
