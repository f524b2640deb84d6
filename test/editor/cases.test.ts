import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cancelLuis, copyGym, enrol, replaceIn } from '../support/gym';
import { answered } from './pages';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym });
const path = (...names: string[]) => join(suite.folder, ...names);
const conversations = () => readdirSync(path('.spotter', 'conversations', 'gimnasio.agent.yaml'));
const name = 'Marta entra en R001';
const testRow = (label: string | RegExp) =>
  suite.editor.page.locator('.test-explorer').getByRole('treeitem', { name: label });
const [goodSql, badSql] = ['inscripciones), socio_id, rutina_id', "inscripciones), socio_id, 'R003'"];
const enrolMarta = [{ calls: [enrol('S003', 'R001')] }, { calls: [cancelLuis] }, { text: 'Marta queda inscrita.' }];

const peek = () => suite.editor.page.locator('.editor-instance .zone-widget');
const resultRow = (text: string) =>
  suite.editor.page.locator('.test-output-peek-tree .monaco-list-row', { hasText: text }).first();

async function runWith(profile: string) {
  await suite.editor.rowMenu(testRow(name), 'Execute Using Profile');
  await suite.editor.pickRow(profile).click();
}

async function showTesting() {
  await suite.editor.page.locator('.activitybar .action-label[aria-label^="Testing"]').click();
  await testRow(/^gimnasio\.cases\.yaml/).waitFor();
}

async function enrolInChat() {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  model.reply(...enrolMarta);
  await editor.ask('Inscribe a S003 en R001');
  // Two quicker clicks would count as a double click.
  for (const tool of ['inscribir_socio', 'cancelar_inscripcion'])
    await chat
      .locator('.card.held', { hasText: tool })
      .getByRole('button', { name: 'Approve', exact: true })
      .click({ delay: 700 });
  await answered(editor, 'Marta queda inscrita.');
}

async function saveAndShow() {
  await enrolInChat();
  await suite.editor.command('Spotter: Save as Test');
  const page = await suite.editor.frame('saveCase');
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Name').press('Enter');
  await page.getByRole('button', { name: 'Show in Testing' }).click();
  await testRow(`${name} (Passed)`).waitFor();
}

test('a turn is saved as a case, after its data has been shown, and runs green in the Testing view', async () => {
  const { editor, model } = suite;
  await enrolInChat();
  const before = readFileSync(path('gimnasio.cases.yaml'), 'utf8');
  await editor.command('Spotter: Save as Test');

  const page = await editor.frame('saveCase');
  await page.getByText('asistencias 4 rows').waitFor();
  await page.getByLabel('Name').fill('inscribir a Ana');
  await page.getByText('Another case has this name').waitFor();
  await page.getByLabel('Name').fill(name);
  await page.locator('.case-yaml', { hasText: `name: ${name}` }).waitFor();
  expect(readFileSync(path('gimnasio.cases.yaml'), 'utf8')).toBe(before);
  expect(await accessibilityFindings(page)).toEqual([]);
  await editor.screenshot('cases-save');
  await page.getByRole('button', { name: 'Save and Run' }).click();
  await page.getByText('It was run once, and it passed.').waitFor();
  expect(readFileSync(path('gimnasio.cases.yaml'), 'utf8')).toContain(`${before}\n  - name: ${name}\n`);

  await page.getByRole('button', { name: 'Show in Testing' }).click();
  await editor.rowAction(testRow(/^gimnasio\.cases\.yaml/), 'Run Test');
  await testRow(/^gimnasio\.cases\.yaml \(Passed\)/).waitFor();
  await testRow(/^inscribir a Ana \(Passed\)/).waitFor();
  await testRow(`${name} (Passed)`).waitFor();
  await editor.screenshot('cases-green');
  expect(model.requests).toHaveLength(3);
  expect(conversations()).toHaveLength(1);
});

test('a half-typed name outlasts a reload, and so does the news that the case is saved', async () => {
  const { editor } = suite;
  await enrolInChat();
  await editor.command('Spotter: Save as Test');
  await (await editor.frame('saveCase')).getByLabel('Name').fill('Marta ent');
  await editor.reload();
  const page = await editor.frame('saveCase');
  await page.locator('.case-yaml', { hasText: 'name: Marta ent' }).waitFor();
  await page.getByLabel('Name').press('Enter');
  await page.getByText('It was run once, and it passed.').waitFor();
  await editor.screenshot('cases-saved');
  await editor.reload();
  const saved = await editor.frame('saveCase');
  await saved.getByText('It was run once, and it passed.').waitFor();
  await saved.getByRole('button', { name: 'Open the Cases File' }).click();
  await expect.poll(() => editor.editorText('cases.yaml')).toContain('name: Marta ent');
});

test('with the SQL broken a case is red, and its run can be read and debugged, but not applied', async () => {
  const { editor } = suite;
  await saveAndShow();
  await editor.command('View: Close All Editors');
  replaceIn(path('gimnasio.agent.yaml'), goodSql, badSql);
  await editor.rowAction(testRow(name), 'Run Test');
  await testRow(`${name} (Failed)`).click();
  await peek().getByText('inscripciones.rutina_id is "R003", and the case expects "R001".').first().waitFor();
  await peek().locator('.editor.original .view-line', { hasText: 'R001' }).first().waitFor();
  await peek().locator('.editor.modified .view-line', { hasText: 'R003' }).first().waitFor();
  const line = readFileSync(path('gimnasio.cases.yaml'), 'utf8')
    .split('\n')
    .findIndex((text) => text.includes('{ inscripcion_id: 4'));
  await editor.page.locator('.statusbar', { hasText: `Ln ${line + 1},` }).waitFor();
  await editor.screenshot('cases-red');

  await peek().getByText('Open Failed Run in Chat').click();
  await editor
    .row(/^Test: Marta entra/)
    .first()
    .waitFor();
  await (await editor.frame('chat')).getByText('Marta queda inscrita.').first().waitFor();
  await editor.screenshot('cases-opened');
  expect(conversations()).toHaveLength(2);
  await editor.command('Spotter: Apply');
  const apply = await editor.frame('apply');
  await apply.getByText('This is the run of a test, so it cannot be applied.').waitFor();
  expect(await apply.getByRole('button', { name: 'Apply', exact: true }).isDisabled()).toBe(true);

  // It stands at the faulty write, and not at the last.
  await editor.command('Testing: Focus on Test Explorer View');
  await editor.rowAction(testRow(name), 'Debug Test');
  await editor.page.locator('.debug-call-stack .stack-frame', { hasText: 'inscribir_socio' }).first().waitFor();
  await editor.page.locator('.repl').getByText('Failed at execution. inscripciones.rutina_id').waitFor();
  await editor.page.locator('.debug-variables .monaco-list-row', { hasText: 'S003' }).first().waitFor();
  await editor.screenshot('cases-debug');
  await editor.page.locator('.debug-toolbar').getByRole('button', { name: /^Stop/ }).click();
  await editor.page.locator('.debug-toolbar').waitFor({ state: 'hidden' });
  await editor.command('Testing: Focus on Test Explorer View');
  await editor.rowMenu(testRow(name), 'Debug Failed Run');
  await editor.page.locator('.debug-toolbar').getByRole('button', { name: /^Stop/ }).click();
});

test('a new description makes a case stale, the Record profile renews it, and a live run can be cancelled', async () => {
  const { editor, model } = suite;
  await saveAndShow();
  replaceIn(path('gimnasio.agent.yaml'), 'Inscribe a un socio', 'Apunta a un socio');
  await editor.rowAction(testRow(name), 'Run Test');
  await resultRow('Stale. The description of inscribir_socio').waitFor();
  await editor.screenshot('cases-stale');
  model.reply(...enrolMarta);
  await runWith('Record');
  await testRow(`${name} (Passed)`).waitFor();
  expect(readFileSync(path('gimnasio.cases', 'marta-entra-en-r001.recording.yaml'), 'utf8')).toContain(
    'Apunta a un socio',
  );

  model.reply({ text: 'Un momento', fault: 'stall' });
  await runWith('Live');
  await model.stalled();
  await testRow(name).locator('.codicon-modifier-spin').waitFor();
  await editor.page.locator('.sidebar').getByRole('button', { name: 'Cancel Test Run' }).click();
  await testRow(name).locator('.codicon-testing-skipped-icon').waitFor();
});

test('a case whose data is gone keeps no green tick', async () => {
  const { editor } = suite;
  await showTesting();
  await testRow(/^gimnasio\.cases\.yaml/)
    .locator('.monaco-tl-twistie')
    .click();
  await editor.rowAction(testRow(/^gimnasio\.cases\.yaml/), 'Run Test');
  await testRow(/^gimnasio\.cases\.yaml \(Passed/).waitFor();
  await testRow(/^una rutina que no existe \(Passed/).waitFor();
  renameSync(path('gimnasio.sql'), path('moved.sql'));
  await editor.rowAction(testRow(/^gimnasio\.cases\.yaml/), 'Run Test');
  await testRow(/^una rutina que no existe \(Errored/).waitFor();
  expect(await testRow(/\(Passed/).count()).toBe(0);
  await editor.screenshot('cases-not-run');
});

test('a mistake in the cases file is marked on its line', async () => {
  const { editor } = suite;
  await showTesting();
  replaceIn(path('gimnasio.cases.yaml'), 'never:', 'nevr:');
  await editor.command('Problems: Focus on Problems View');
  await editor.page.getByRole('treeitem', { name: /nevr is not a known key.*line 30/ }).waitFor();
});
