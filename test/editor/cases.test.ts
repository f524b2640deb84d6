import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cancelLuis, copyGym, enrol, replaceIn } from '../support/gym';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

const suite = useEditor({ prepare: copyGym });
const path = (...names: string[]) => join(suite.folder, ...names);
const conversations = () => readdirSync(path('.spotter', 'conversations', 'gimnasio.agent.yaml'));
const name = 'Marta entra en R001';
const testRow = (label: string | RegExp) =>
  suite.editor.page.locator('.test-explorer').getByRole('treeitem', { name: label });
const [goodSql, badSql] = [
  'SELECT socio_id, rutina_id FROM socios, rutinas',
  "SELECT socio_id, 'R003' FROM socios, rutinas",
];
const enrolMarta = [{ calls: [enrol('S003', 'R001')] }, { calls: [cancelLuis] }, { text: 'Marta queda inscrita.' }];

const resultRow = (text: string) =>
  suite.editor.page.locator('.test-output-peek-tree .monaco-list-row', { hasText: text }).first();

async function runWith(profile: string) {
  await suite.editor.rowMenu(testRow(name), 'Execute Using Profile');
  await suite.editor.pickRow(profile).click();
}

test('a turn is saved as a case, after its data has been shown, and runs green in the Testing view', async () => {
  const { editor, model } = suite;
  await editor.command('Spotter: Open Chat');
  model.reply(...enrolMarta);
  await editor.ask('Inscribe a S003 en R001');
  const chat = await editor.frame('chat');
  for (const tool of ['inscribir_socio', 'cancelar_inscripcion'])
    await chat.locator('.call', { hasText: tool }).getByRole('button', { name: 'Approve', exact: true }).click();
  await chat.locator('.reply', { hasText: 'Marta queda inscrita.' }).waitFor();
  const before = readFileSync(path('gimnasio.cases.yaml'), 'utf8');
  await editor.command('Spotter: Save as Test');

  const page = await editor.frame('saveCase');
  await page.getByRole('row', { name: 'asistencias 4' }).waitFor();
  await editor.typeInto(page.getByLabel('Name'), 'inscribir a Ana');
  await page.getByText('Another case has this name').waitFor();
  await editor.typeInto(page.getByLabel('Name'), name);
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

test('with the SQL broken it is red, and names its stage', async () => {
  const { editor } = suite;
  replaceIn(path('gimnasio.agent.yaml'), goodSql, badSql);
  await editor.rowAction(testRow(name), 'Run Test');
  await testRow(`${name} (Failed)`).waitFor();
  await editor.screenshot('cases-red-0');
  await testRow(name).click();
  await editor.page.waitForTimeout(3000);
  await editor.screenshot('cases-peek');
  await resultRow('Failed at execution').click();
  await editor.page.locator('.monaco-diff-editor .view-line', { hasText: 'R003' }).first().waitFor();
  await editor.screenshot('cases-red');
});

test('the failed run opens in the chat', async () => {
  const { editor } = suite;
  await resultRow('Open this run').click({ position: { x: 8, y: 8 } });
  await editor.page.locator('.preview-text a', { hasText: 'Open this run in the chat' }).first().click();
  await editor.row(/^Test: Marta entra/).waitFor();
  await (await editor.frame('chat')).getByText('Marta queda inscrita.').first().waitFor();
  await editor.screenshot('cases-opened');
  expect(conversations()).toHaveLength(2);
});

test('the Debug profile stands at the call that failed', async () => {
  const { editor } = suite;
  await editor.command('Testing: Focus on Test Explorer View');
  await editor.rowAction(testRow(name), 'Debug Test');
  await editor.page.locator('.debug-call-stack .stack-frame', { hasText: 'inscribir_socio' }).first().waitFor();
  await editor.screenshot('cases-debug');
  await editor.page.locator('.debug-toolbar').getByRole('button', { name: /^Stop/ }).click();
});

test('a new description makes it stale, and the Record profile renews it', async () => {
  const { editor, model } = suite;
  replaceIn(path('gimnasio.agent.yaml'), badSql, goodSql);
  replaceIn(path('gimnasio.agent.yaml'), 'Inscribe a un socio', 'Apunta a un socio');
  await editor.command('Testing: Focus on Test Explorer View');
  await editor.rowAction(testRow(name), 'Run Test');
  await resultRow('Stale. The description of inscribir_socio').waitFor();
  await editor.screenshot('cases-stale');
  model.reply(...enrolMarta);
  await runWith('Record');
  await testRow(`${name} (Passed)`).waitFor();
  expect(readFileSync(path('gimnasio.cases', 'marta-entra-en-r001.recording.yaml'), 'utf8')).toContain(
    'Apunta a un socio',
  );
});

test('a live run can be cancelled', async () => {
  const { editor, model } = suite;
  model.reply({ text: 'Un momento', fault: 'stall' });
  await runWith('Live');
  await model.stalled();
  await testRow(name).locator('.codicon-modifier-spin').waitFor();
  await editor.page.locator('.sidebar').getByRole('button', { name: 'Cancel Test Run' }).click();
  await testRow(name).locator('.codicon-testing-skipped-icon').waitFor();
});

test('a mistake in the cases file is marked on its line', async () => {
  const { editor } = suite;
  replaceIn(path('gimnasio.cases.yaml'), 'never:', 'nevr:');
  await editor.command('Problems: Focus on Problems View');
  await editor.page.getByRole('treeitem', { name: /nevr is not a known key.*line 30/ }).waitFor();
});
