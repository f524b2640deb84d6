import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { bestTarget } from '../../scripts/vsix';
import { bytesOf } from '../database/support';
import { askR002, copyGym, textR002 } from '../support/gym';
import { startOpenAiServer } from '../support/openai-server';
import { useEditor } from './suite';
import { accessibilityFindings } from './workbench';

/** A stand-in for the model hub, which sends the beginning of a file and then waits. */
const downloads: Promise<unknown>[] = [];
const hub = createServer((request, response) => {
  if (request.method === 'GET') downloads.push(once(response, 'close'));
  response.writeHead(200, { 'content-length': 3_275_574_624 });
  if (request.method === 'GET') response.write(Buffer.alloc(20e6));
  else response.end();
});
beforeAll(() => once(hub.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void hub.close().closeAllConnections());
const local = await startOpenAiServer();
afterAll(() => local.close());
beforeEach(() => {
  local.reset();
  downloads.length = 0;
});

const suite = useEditor({
  prepare: copyGym,
  account: false,
  target: bestTarget(),
  env: () => ({ HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`, SPOTTER_LOCAL_SERVERS: local.url }),
});

const offers = async () => (await suite.editor.frame('chat')).locator('.offer').allInnerTexts();

test('with no account the chat offers what is there with no warning, and a download waits for consent', async () => {
  const { editor } = suite;
  const chat = await editor.openChat();
  await chat.getByText('is not set up here').waitFor();
  expect(await offers()).toEqual([
    expect.stringMatching(/test-model[\s\S]*Running on this computer/),
    expect.stringMatching(/smollm3-3b[\s\S]*3.3 GB/),
    expect.stringContaining('scripted'),
    expect.stringContaining('Play the model'),
  ]);
  expect([await chat.locator('.banner').count(), await accessibilityFindings(chat)]).toEqual([0, []]);
  await editor.screenshot('no-account');
  await chat.getByText('is not set up here').click();
  await chat.getByText('No AWS credentials were found').waitFor();

  await chat.getByRole('button', { name: /smollm3-3b/ }).click();
  await editor.dialogButton('Download 3.3 GB').waitFor();
  expect(downloads).toHaveLength(0);
  await editor.dialogButton('Download 3.3 GB').click();
  const progress = editor.page.locator('.notification-toast', { hasText: /\d+ MB of 3.3 GB/ });
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await downloads[0];
  await chat.getByText('The download was cancelled').waitFor();
  expect(await chat.locator('.model').innerText()).toContain('bedrock');
});

test('a question waits for the choice, which leaves out a script that lacks it and is remembered', async () => {
  const { editor } = suite;
  const chat = await editor.openChat();
  await editor.ask('¿Cuánto dura la rutina R002?');
  await editor.pickRow('Play the model').waitFor();
  expect(await editor.pickRow('scripted').count()).toBe(0);
  await editor.input.press('Escape');
  await chat.getByText('Choose a model, then ask again.').waitFor();
  expect(await chat.getByRole('textbox', { name: 'Question' }).inputValue()).toBe('¿Cuánto dura la rutina R002?');

  local.reply({ text: 'Dura 12 semanas.' });
  await editor.ask('¿Cuánto dura la rutina R002?');
  await editor.pickRow('test-model').click();
  await chat.locator('.no-tool', { hasText: 'No tool was called' }).waitFor();
  expect(await chat.locator('.banner').count()).toBe(0);
  await editor.reload();
  await (await editor.frame('chat')).locator('.model', { hasText: 'test-model' }).waitFor();
});

test('the model that was chosen in the walkthrough is offered first to the next agent', async () => {
  const { editor } = suite;
  await editor.ready();
  await editor.page.locator('.sidebar a', { hasText: 'walkthrough' }).click();
  const lesson = await editor.frame('lesson');
  await lesson.getByRole('button', { name: /^13\./ }).click();
  await lesson.getByRole('button', { name: 'Choose a Model' }).click();
  await editor.pickRow('test-model').click();
  await lesson.getByRole('button', { name: /^13\..*done$/ }).waitFor();
  await editor.command('Spotter: Create the Contracts Example');
  await expect.poll(async () => (await offers())[0]).toMatch(/test-model[\s\S]*Your last choice/);
});

test('Create Agent ends in a chat that offers models, also on a database that has an agent', async () => {
  const { editor, folder } = suite;
  writeFileSync(join(folder, 'shop.sqlite'), bytesOf('CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT);'));
  const create = async () => {
    await editor.command('View: Show Explorer');
    await editor.rowMenu(editor.page.getByRole('treeitem', { name: 'shop.sqlite' }), 'Create Agent from a Database');
    await (await editor.frame('chat')).getByRole('heading', { name: 'shop' }).waitFor();
    await editor.editor('shop.agent.yaml').waitFor();
    await expect.poll(async () => (await offers())[0]).toContain('test-model');
  };
  await (await editor.openChat()).getByText('is not set up here').waitFor();
  await create();
  await editor.screenshot('created-agent');
  await editor.command('View: Close All Editors');
  await editor.editor('shop.agent.yaml').waitFor({ state: 'detached' });
  await create();
  expect(await editor.page.locator('.notification-toast .codicon-error').count()).toBe(0);
  expect(readdirSync(folder).filter((name) => name.startsWith('shop'))).toEqual(['shop.agent.yaml', 'shop.sqlite']);
});

test("the script is labelled, its tools really run, and another question is met with the script's own", async () => {
  const { editor, model } = suite;
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: /^scripted/ }).click();
  await chat.getByText('The model is scripted').waitFor();
  await editor.ask('¿Cuánto dura la rutina R002?');
  await chat.locator('.turn').getByText('Not in the script').waitFor();
  await chat.getByRole('button', { name: askR002 }).waitFor();
  expect(await chat.getByRole('button', { name: 'Retry' }).count()).toBe(0);
  await editor.screenshot('unscripted');
  await chat.getByRole('button', { name: askR002 }).click();
  await chat.locator('.reply', { hasText: textR002 }).getByText('scripted').waitFor();
  // The question that was not in the script is withdrawn, and has no number.
  await editor.row(/^4\. assistant, scripted/).waitFor();
  expect(model.requests).toEqual([]);
});

test('a failure leaves the chat once another model has taken the turn', async () => {
  const { editor } = suite;
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: /test-model/ }).click();
  await chat.locator('.model', { hasText: 'test-model' }).waitFor();
  local.reply({ error: { status: 404, message: 'model not found' } });
  await editor.ask(askR002);
  await chat.locator('.turn').getByText('has no model test-model').waitFor();
  await chat.getByRole('button', { name: /^scripted/ }).click();
  await chat.locator('.model', { hasText: 'scripted' }).waitFor();
  await chat.getByRole('button', { name: 'Retry' }).click();
  await chat.locator('.reply', { hasText: textR002 }).waitFor();
  expect(await chat.locator('.turn').innerText()).not.toContain('has no model test-model');
});

test('playing the model takes a whole turn with no model', async () => {
  const { editor } = suite;
  const chat = await editor.openChat();
  await chat.getByRole('button', { name: /^Play the model/ }).click();
  await chat.getByRole('button', { name: askR002 }).click();
  await chat.getByRole('button', { name: 'Add a tool call' }).click();
  await chat.getByRole('button', { name: 'Use this reply' }).click();
  await chat.locator('.card', { hasText: 'consultar_rutina' }).waitFor();
  await chat.locator('fieldset textarea').fill('No la encuentro.');
  await chat.getByRole('button', { name: 'Use this reply' }).click();
  await editor.row(/^4\. assistant, written by you · end_turn/).waitFor();
});

test('the reply can be written without a download, which is asked for when the model is to reply', async () => {
  const { editor, folder } = suite;
  const chat = await editor.openChat();
  writeFileSync(join(folder, 'gimnasio.agent.yaml'), 'spotter: 1\nmodel: { provider: local }\n');
  await chat.locator('.model', { hasText: 'local' }).waitFor();
  await chat.getByRole('button', { name: /Step mode/i }).click();
  await chat.getByRole('button', { name: /Step mode/i, pressed: true }).waitFor();
  await editor.ask('Hola');
  await chat.getByRole('button', { name: 'Write the reply' }).waitFor();
  await chat.getByRole('button', { name: 'Step', exact: true }).click();
  await editor.dialogButton('Download 3.3 GB').waitFor();
  await editor.dialogButton('Cancel').click();
  await chat.getByRole('button', { name: 'Write the reply' }).waitFor();
  expect(downloads).toHaveLength(0);
});
