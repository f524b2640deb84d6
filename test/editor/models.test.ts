import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, afterEach, expect, test } from 'vitest';
import { askR002, copyGym, replaceIn, textR002 } from '../support/gym';
import { startOpenAiServer } from '../support/openai-server';
import { useEditor } from './suite';

const key = 'dummy-first-key';
const [first, second, listing] = await Promise.all([startOpenAiServer(), startOpenAiServer(), startOpenAiServer()]);
// Anthropic lists its models in the same form.
const anthropicUrl = new URL(listing.url).origin;
const logs = mkdtempSync(join(tmpdir(), 'spotter-scripted-'));
const log = join(logs, 'requests.jsonl');
afterEach(() => expect([...first.refusals, ...second.refusals]).toEqual([]));
afterAll(async () => {
  await Promise.all([first.close(), second.close(), listing.close()]);
  rmSync(logs, { recursive: true, force: true });
});

const suite = useEditor({
  prepare: copyGym,
  companion: resolve('test', 'editor', 'fake-provider'),
  env: () => ({ SCRIPTED_MODEL_LOG: log, ANTHROPIC_BASE_URL: anthropicUrl }),
});

const chat = () => suite.editor.frame('chat');
const step = (title: string) => suite.editor.page.locator('.quick-input-title', { hasText: title }).waitFor();
const toast = (text: RegExp) => suite.editor.page.locator('.notification-toast', { hasText: text }).waitFor();
const modelIs = async (label: string) => (await chat()).locator('.model', { hasText: label }).waitFor();

/** The list draws only the rows that fit, so it is filtered first. */
async function pick(row: string, filter = row) {
  await (await chat()).locator('.model').click();
  await step('Model for');
  await suite.editor.input.fill(filter);
  await suite.editor.pickRow(row).click();
}

async function type(prompt: string, text: string) {
  await suite.editor.page.locator('.quick-input-message', { hasText: prompt }).waitFor();
  const box = suite.editor.page.locator('.quick-input-box input');
  await box.fill(text);
  await box.press('Enter');
}

async function answered(text: string) {
  const reply = (await chat()).locator('.reply', { hasText: text });
  await reply.getByText('end_turn').waitFor();
}

test("one of the editor's models answers with a tool call", async () => {
  const { editor } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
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
  await editor.screenshot('editor-model');
});

test("a connection test gives the cause of the editor's refusal", async () => {
  await pick('Test the connection');
  await toast(/Scripted coach is blocked: The script knows only routines/);
  await suite.editor.command('Notifications: Clear All Notifications');
});

test('the picker sets up an endpoint, tests it, and the conversation goes on there', async () => {
  const { editor } = suite;
  await pick('An OpenAI-compatible endpoint');
  await step('Endpoint (1/3)');
  await editor.input.fill(`${first.url}/`);
  await editor.pickRow('as typed').click();
  await editor.page.locator('.quick-input-message', { hasText: first.url }).waitFor();
  expect(first.connections).toBe(0);
  await type(first.url, key);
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
  expect(question.body.messages.map(({ role }) => role).join(' ')).toBe('system user assistant tool assistant user');
  expect(first.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`, `Bearer ${key}`]);

  await (await chat()).locator('.model').click();
  await editor.pickRow('openai · test-model').waitFor();
  await editor.page.locator('.notification-toast', { hasText: 'Testing' }).waitFor({ state: 'hidden' });
  await editor.screenshot('model-picker');
  await editor.input.press('Escape');
});

test('Anthropic is set up by key and model', async () => {
  const { editor } = suite;
  await pick('Anthropic…');
  await type(anthropicUrl, 'dummy-anthropic-key');
  await step('Anthropic (2/2)');
  await editor.pickRow('test-model').click();
  await modelIs('anthropic · test-model');
  expect(listing.listings.map((headers) => headers['x-api-key'])).toEqual(['dummy-anthropic-key']);
});

test('Bedrock is set up by profile, region and model', async () => {
  const { editor, model } = suite;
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

test("an agent file's address gets nothing until it is accepted, and never another's key", async () => {
  const { editor, folder } = suite;
  await pick("the agent file's", 'bedrock · us.');
  await modelIs('bedrock · us.');
  replaceIn(
    join(folder, 'gimnasio.agent.yaml'),
    'provider: bedrock\n  id: us.anthropic.claude-haiku-4-5-20251001-v1:0\n  region: us-east-2',
    `provider: openai\n  id: other-model\n  baseUrl: ${second.url}`,
  );
  await modelIs('openai · other-model');
  await editor.ask('¿Hola?');
  await editor.page.locator('.monaco-dialog-box', { hasText: second.url }).waitFor();
  await editor.screenshot('endpoint-consent');
  await editor.page.locator('.monaco-dialog-box .monaco-button:focus').waitFor();
  await editor.page.keyboard.press('Enter');
  await (await chat()).getByText(`Nothing was sent to ${second.url}`).waitFor();
  expect(second.connections).toBe(0);

  second.reply({ text: 'Buenas.' });
  await editor.ask('¿Hola?');
  await editor.dialogButton(/^Accept$/).click();
  await answered('Buenas.');
  expect(second.requests).toHaveLength(1);
  expect(second.requests[0].headers.authorization).toBeUndefined();
  expect(JSON.stringify(second.requests)).not.toContain(key);
});

test('a forgotten address has to be accepted again', async () => {
  const { editor } = suite;
  await pick('Forget an endpoint');
  await step('Forget an endpoint');
  await editor.pickRow(second.url).click();
  await (await chat()).getByRole('button', { name: 'More models' }).waitFor();
  await editor.ask('¿Sigues ahí?');
  await editor.dialogButton('Cancel').click();
  await (await chat()).getByText(`Nothing was sent to ${second.url}`).waitFor();
  expect(second.requests).toHaveLength(1);
});
