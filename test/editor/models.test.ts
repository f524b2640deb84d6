import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, afterEach, beforeEach, expect, test } from 'vitest';
import { askR002, copyGym, replaceIn, textR002 } from '../support/gym';
import { startOpenAiServer } from '../support/openai-server';
import { useEditor } from './suite';

const key = 'dummy-first-key';
const servers = await Promise.all([startOpenAiServer(), startOpenAiServer(), startOpenAiServer()]);
const [first, second, listing] = servers;
// Anthropic lists its models in the same form.
const anthropicUrl = new URL(listing.url).origin;
const logs = mkdtempSync(join(tmpdir(), 'spotter-scripted-'));
const log = join(logs, 'requests.jsonl');
beforeEach(() => {
  for (const server of servers) Object.assign(server, { connections: 0 }).reset();
  first.key = key;
  rmSync(log, { force: true });
});
afterEach(() => expect([...first.refusals, ...second.refusals]).toEqual([]));
afterAll(async () => {
  await Promise.all(servers.map((server) => server.close()));
  rmSync(logs, { recursive: true, force: true });
});

const suite = useEditor({
  prepare: copyGym,
  companion: resolve('test', 'editor', 'fake-provider'),
  env: () => ({ SCRIPTED_MODEL_LOG: log, ANTHROPIC_BASE_URL: anthropicUrl, SPOTTER_LOCAL_SERVERS: '' }),
});

const fileModel = 'us.anthropic.claude-haiku-4-5-20251001-v1:0';
const agentFile = () => join(suite.folder, 'gimnasio.agent.yaml');
const chat = () => suite.editor.frame('chat');
const step = (title: string) => suite.editor.page.locator('.quick-input-title', { hasText: title }).waitFor();
const message = (text: string) => suite.editor.page.locator('.quick-input-message', { hasText: text });
const toast = (text: RegExp) => suite.editor.page.locator('.notification-toast', { hasText: text }).waitFor();
const modelIs = async (label: string) => (await chat()).locator('.model', { hasText: label }).waitFor();
const answered = async (text: string) =>
  (await chat()).locator('.reply', { hasText: text }).getByText('end_turn').waitFor();

/** The list draws only the rows that fit, so it is filtered first. */
async function pick(row: string, filter = row) {
  await (await chat()).locator('.model').click();
  await step('Model for');
  await suite.editor.input.fill(filter);
  await suite.editor.pickRow(row).click();
}

/** Types at a step as fast as keys can come, with Enter right behind them. */
async function enter(title: string, text: string) {
  const { page } = suite.editor;
  await step(title);
  await page.locator('.quick-input-box input:focus').waitFor();
  await page.keyboard.press('Control+a');
  await page.keyboard.type(`${text}\n`);
}

async function beginSetUp(address: string, typedKey: string) {
  await pick('An OpenAI-compatible endpoint');
  await enter('Endpoint (1/3)', address);
  // Had the address been lost, the key would be tried on another server.
  await message(`${address} will be sent`).waitFor();
  await enter('Endpoint (2/3)', typedKey);
}

async function setUpFirst() {
  await beginSetUp(first.url, key);
  await enter('Endpoint (3/3)', 'test-model');
  await modelIs('openai · test-model');
}

test("one of the editor's models answers with a tool call, and a connection test gives the cause of its refusal", async () => {
  const { editor } = suite;
  await editor.openChat();
  await pick('vscode · scripted-coach');
  await modelIs('vscode · scripted-coach');
  await editor.ask(askR002);
  await answered(`Scripted: ${textR002}`);
  const requests = readFileSync(log, 'utf8').trim().split('\n');
  expect(requests).toHaveLength(2);
  expect(JSON.parse(requests[1])).toEqual({
    tools: expect.arrayContaining(['consultar_rutina']),
    messages: [
      { role: 'User', content: [{ text: expect.stringContaining('Eres el asistente') }, { text: askR002 }] },
      { role: 'Assistant', content: [{ call: 'call_1', input: { rutina_id: 'R002' } }] },
      { role: 'User', content: [{ result: 'call_1', text: textR002 }] },
    ],
  });
  await editor.row(/^4\. assistant, end_turn · 321 in, 12 out/).waitFor();
  await pick('Test the connection');
  await toast(/Scripted coach is blocked: The script knows only routines/);
});

test('a conversation goes on at an endpoint that the picker set up, which stays in the picker', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  model.reply({ text: 'Hola.' });
  await editor.ask('Buenas.');
  await answered('Hola.');
  await pick('An OpenAI-compatible endpoint');
  await step('Endpoint (1/3)');
  await editor.input.fill(`${first.url}/`);
  await editor.screenshot('endpoint-address');
  await editor.pickRow('as typed').click();
  await message(first.url).waitFor();
  expect(first.connections).toBe(0);
  await enter('Endpoint (2/3)', key);
  await editor.pickRow('test-model').click();
  await modelIs('openai · test-model');

  first.reply({ text: 'OK' }, { text: 'De nada.' });
  await pick('Test the connection');
  await toast(/openai · test-model answered in [\d.]+ m?s/);
  await editor.command('Notifications: Clear All Notifications');
  await editor.ask('Gracias.');
  await answered('De nada.');
  const [probe, question] = first.requests;
  expect([probe.body.messages.length, probe.body.tools.length]).toEqual([1, 1]);
  expect(question.body.messages.map(({ role }) => role).join(' ')).toBe('system user assistant user');

  await pick('vscode · scripted-coach');
  await modelIs('vscode · scripted-coach');
  await pick("the agent file's", 'bedrock · us.');
  await modelIs('bedrock · us.');
  await (await chat()).locator('.model').click();
  await editor.pickRow('openai · test-model').waitFor();
  await editor.screenshot('model-picker');
  await editor.pickRow('openai · test-model').click();
  await modelIs('openai · test-model');
});

test('a wrong key is refused at its step, and a set-up that is left changes nothing', async () => {
  const { editor } = suite;
  await editor.openChat();
  await beginSetUp(first.url, 'dummy-wrong-key');
  await message('does not accept this key').waitFor();
  await editor.page.locator('.quick-input-box .monaco-inputbox.error').waitFor();
  await editor.screenshot('wrong-key');
  await enter('Endpoint (2/3)', key);
  await enter('Endpoint (3/3)', 'test-model');
  await modelIs('openai · test-model');

  // A server that takes any key lets a wrong one reach the last step.
  first.key = undefined;
  await beginSetUp(first.url, 'dummy-wrong-key');
  await step('Endpoint (3/3)');
  await editor.page.keyboard.press('Escape');
  first.reply({ text: 'Sigo aquí.' });
  await editor.ask('¿Hola?');
  await answered('Sigo aquí.');
  expect(first.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`]);
});

test('what is typed fast is taken whole, also beside a longer address and on a server with no list', async () => {
  const { editor } = suite;
  await editor.openChat();
  await editor.slowDown(6);
  await beginSetUp(`${second.url}/longer`, '');
  await message('lists no models').waitFor();
  await editor.screenshot('no-model-list');
  await enter('Endpoint (3/3)', 'unlisted-model');
  await modelIs('openai · unlisted-model');

  await beginSetUp(second.url, '');
  await editor.pickRow('test-model').waitFor();
  await enter('Endpoint (3/3)', 'test-model-2');
  await modelIs('openai · test-model-2');
  second.reply({ text: 'Buenas.' });
  await editor.ask('¿Hola?');
  await answered('Buenas.');
  expect(second.requests[0].body.model).toBe('test-model-2');
});

test('Anthropic is set up by key and model, and Bedrock by profile, region and model', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  await pick('Anthropic…');
  await message(anthropicUrl).waitFor();
  await enter('Anthropic (1/2)', 'dummy-anthropic-key');
  await step('Anthropic (2/2)');
  await editor.pickRow('test-model').click();
  await modelIs('anthropic · test-model');
  expect(listing.listings.map((headers) => headers['x-api-key'])).toEqual(['dummy-anthropic-key']);

  await pick('Another Bedrock model');
  await editor.pickRow('Default credentials').click();
  await editor.pickRow('eu-central-1').click();
  await editor.pickRow('eu.anthropic.claude-haiku').click();
  await modelIs('bedrock · eu.anthropic');
  model.reply({ text: 'Hasta luego.' });
  await editor.ask('Adiós.');
  await answered('Hasta luego.');
  expect(model.requests[0].headers.authorization).toContain('/eu-central-1/');
});

test('a model that the file names after a choice wins, also when it was written with the editor closed', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  await pick('vscode · scripted-coach');
  await modelIs('vscode · scripted-coach');
  await editor.selectInAgentFile(fileModel);
  await editor.page.keyboard.insertText('us.amazon.nova-pro-v1:0');
  await editor.page.keyboard.press('Control+s');
  await modelIs('bedrock · us.amazon.nova-pro');

  await pick('vscode · scripted-coach');
  await modelIs('vscode · scripted-coach');
  // A setting is no other model.
  replaceIn(agentFile(), 'temperature: 0.3', 'temperature: 0.5');
  await editor.reload();
  await modelIs('vscode · scripted-coach');

  const address = editor.page.url();
  await editor.page.goto('about:blank');
  replaceIn(agentFile(), 'nova-pro', 'nova-lite');
  await editor.page.goto(address);
  await modelIs('bedrock · us.amazon.nova-lite');
  model.reply({ text: 'Hola.' });
  await editor.ask('Buenas.');
  await answered('Hola.');
  expect(model.requests[0].input.modelId).toBe('us.amazon.nova-lite-v1:0');
});

test('the choice follows a file that is renamed', async () => {
  const { editor, model } = suite;
  await editor.openChat();
  await setUpFirst();
  first.reply({ text: 'Hola.' }, { text: 'Sigo aquí.' });
  await editor.ask('Buenas.');
  await answered('Hola.');
  await editor.command('View: Show Explorer');
  // The rows move when the Explorer learns of the files that the turn made.
  for (const name of ['.spotter', 'gimnasio.db']) await editor.page.getByRole('treeitem', { name }).waitFor();
  await editor.page.getByRole('treeitem', { name: 'gimnasio.agent.yaml' }).click({ button: 'right' });
  await editor.page.getByRole('menuitem', { name: 'Rename' }).click({ delay: 300 });
  const name = editor.page.locator('.explorer-item input');
  await name.fill('club.agent.yaml');
  await name.press('Enter');
  await expect
    .poll(() => readdirSync(suite.folder).filter((file) => file.includes('.agent.')))
    .toEqual(['club.agent.yaml']);
  await editor.showSidebar();
  await editor.pane('Tools').locator('.pane-header', { hasText: 'club' }).waitFor();
  await editor.command('Spotter: Open Chat');
  await answered('Hola.');
  await editor.ask('¿Sigues ahí?');
  await answered('Sigo aquí.');
  expect([first.requests[1].body.messages.length, model.requests]).toEqual([4, []]);
});

test("an agent file's address gets nothing until it is accepted, never another's key, and nothing once forgotten", async () => {
  const { editor } = suite;
  await editor.openChat();
  await setUpFirst();
  replaceIn(
    agentFile(),
    `provider: bedrock\n  id: ${fileModel}\n  region: us-east-2`,
    `provider: openai\n  id: other-model\n  baseUrl: ${second.url}`,
  );
  await modelIs('openai · other-model');
  await editor.ask('¿Hola?');
  await editor.page.locator('.monaco-dialog-box', { hasText: second.url }).waitFor();
  await editor.page.locator('.monaco-dialog-box .monaco-button:focus').waitFor();
  await editor.page.keyboard.press('Enter');
  await (await chat()).getByText(`Nothing was sent to ${second.url}`).waitFor();
  expect(second.connections).toBe(0);

  second.reply({ text: 'Buenas.' });
  await editor.ask('¿Hola?');
  await editor.dialogButton(/^Accept$/).click();
  await answered('Buenas.');
  expect(second.requests[0].headers.authorization).toBeUndefined();
  expect(JSON.stringify(second.requests)).not.toContain(key);

  await pick('Forget an endpoint');
  await step('Forget an endpoint');
  await editor.pickRow(second.url).click();
  await (await chat()).getByRole('button', { name: 'More models' }).waitFor();
  await editor.ask('¿Sigues ahí?');
  await editor.dialogButton('Cancel').click();
  await (await chat()).getByText(`Nothing was sent to ${second.url}`).waitFor();
  expect(second.requests).toHaveLength(1);
});
