import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from './suite';

const suite = useEditor({ account: false });

const copy = 'data/User/globalStorage/spotter.spotter/walkthrough/gimnasio/gimnasio.agent.yaml';
const agentText = () => readFileSync(join(suite.server.home, copy), 'utf8');
const stepOf = (id: string) => suite.editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
const isDone = async (id: string) => (await stepOf(id).getByRole('checkbox').getAttribute('aria-checked')) === 'true';
const done = (id: string) => expect.poll(() => isDone(id)).toBe(true);
const chat = () => suite.editor.frame('chat');
const says = async (text: string | RegExp) => (await chat()).getByText(text).last().waitFor();

/** A click needs its button in sight, so each one also shows that nothing has covered the walkthrough. */
async function press(id: string, name: string) {
  if ((await stepOf(id).getAttribute('aria-expanded')) !== 'true') await stepOf(id).locator('.step-title').click();
  await stepOf(id).locator('a', { hasText: name }).click();
}

/** Waits for a text of a step's media. */
async function shows(text: string) {
  const isIn = (frame) =>
    frame
      .getByText(text)
      .isVisible()
      .catch(() => false);
  await expect.poll(() => Promise.all(suite.editor.page.frames().map(isIn))).toContain(true);
}

async function wholeJson(name: string) {
  const { editor } = suite;
  await editor.editor(name).click();
  await editor.page.keyboard.press('Control+a');
  await editor.page.keyboard.press('Control+c');
  return JSON.parse(await editor.page.evaluate(() => navigator.clipboard.readText()));
}

test("in a new profile's first window, it is Spotter's walkthrough that opens", async () => {
  const { editor } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open the Walkthrough' }).click();
  await shows('Instructions for the model');
  expect(await editor.page.locator('.tabs-container .tab').allInnerTexts()).toEqual([
    expect.not.stringContaining('Setup'),
  ]);
});

test('with no folder and no account, the sidebar leads to the walkthrough', async () => {
  const { editor, server } = suite;
  await editor.page.goto(`http://${server.address}/?ew=true`);
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open the Walkthrough' }).click();
  await shows('Instructions for the model');
  await stepOf('loop').locator('.step-title').click();
  await shows('The application runs the tool');
  await editor.screenshot('walkthrough-start');
});

test('a late step works first', async () => {
  const { editor } = suite;
  await press('error', 'Ask About Routine R999');
  await done('error');
  await says(/Las rutinas disponibles son: R001, R002, R003/);
  await says(/^scripted$/);
  expect(await isDone('example')).toBe(false);
  await editor.screenshot('walkthrough-error');
});

test('the loop, its messages and its context', async () => {
  const { editor } = suite;
  await press('example', 'Open the Example');
  await done('example');
  await press('loop', 'Ask About Routine R002');
  await done('loop');
  await says(/Duración: 8 semanas/);
  await editor.screenshot('walkthrough-loop');
  await press('messages', 'Open agent.messages');
  await done('messages');
  await expect.poll(() => wholeJson('agent.messages')).toHaveLength(4);
  await press('context', 'Ask Twice');
  await done('context');
  await expect.poll(async () => (await wholeJson('request')).messages).toHaveLength(7);
  await editor.screenshot('walkthrough-context');
});

test('a new tool really runs, and the limit is lowered and put back', async () => {
  const { editor } = suite;
  await press('tool', 'Add a Tool');
  await done('tool');
  await says('Asistencias de S002: 2.');
  await editor.editor('.agent.').locator('.codelens-decoration', { hasText: 'Try' }).last().waitFor();
  await editor.screenshot('walkthrough-tool');
  await press('limit', 'Lower maxTokens');
  await says(/cut at the limit of 20 tokens/);
  await done('limit');
  expect(agentText()).toContain('maxTokens: 20 #');
  await editor.screenshot('walkthrough-limit');
  await press('cycle', 'Take One Step');
  await expect.poll(agentText).toContain('maxTokens: 1024');
});

test('stepping and playing the model complete only when the learner has done them', async () => {
  const { editor } = suite;
  await says('Held before the model call');
  expect(await isDone('cycle')).toBe(false);
  for (let stop = 0; stop < 4; stop++) await press('cycle', 'Take One Step');
  await done('cycle');
  await press('play', "Write the Model's Reply");
  const page = await chat();
  await page.getByRole('button', { name: 'Add a tool call' }).click();
  expect(await isDone('play')).toBe(false);
  await editor.screenshot('walkthrough-play');
  await page.getByRole('button', { name: 'Use this reply' }).click();
  await done('play');
  await editor.row(/^Arguments, .*"rutina_id": ""/).waitFor();
});

test('a write is denied in the chat, a call is refused, and a row goes when its step does', async () => {
  const { editor } = suite;
  await press('deny', 'Ask to Cancel');
  await says('If you approve: 3 rows deleted');
  expect(await isDone('deny')).toBe(false);
  await (await chat()).getByRole('button', { name: 'Deny', exact: true }).click();
  await done('deny');
  await press('refuse', 'Ask for a Restricted Document');
  await done('refuse');
  await says(/Acceso no autorizado: DOC-030/);
  await editor.screenshot('walkthrough-refuse');

  await press('rewind', 'Enrol Ana');
  const row = (await editor.frame('database')).getByRole('row', { name: /S001\s+R003/ });
  await row.waitFor();
  expect(await isDone('rewind')).toBe(false);
  await editor.row(/^toolUse inscribir_socio/).waitFor();
  await editor.screenshot('walkthrough-write');
  await press('rewind', 'Go Back a Step');
  await row.waitFor({ state: 'detached' });
  await (await editor.frame('database')).getByRole('row', { name: /S003\s+R002/ }).waitFor();
  await done('rewind');
});

test('the copy can be restored, and outlives a reload', async () => {
  const { editor, model } = suite;
  const added = editor.row(/^contar_asistencias/, 'Tools');
  await added.waitFor();
  await press('example', 'restore it');
  await editor.dialogButton('Restore').click();
  await added.waitFor({ state: 'detached' });
  await editor.reload();
  await editor.row(/^consultar_rutina/, 'Tools').waitFor({ timeout: 90_000 });
  await says('Inscribe a Ana en la rutina R003.');
  expect(model.requests).toEqual([]);
});
