import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { testModelFile } from '../../scripts/test-model/location';
import { askR002, askR999, copyGym, replaceIn, textR002 } from '../support/gym';
import { useEditor } from './suite';

/** A stand-in for the model hub, which sends the beginning of a file and then waits. */
const downloads: Promise<unknown>[] = [];
const hub = createServer((request, response) => {
  if (request.method === 'GET') downloads.push(once(response, 'close'));
  response.writeHead(200, { 'content-length': 639_446_688 });
  if (request.method === 'GET') response.write(Buffer.alloc(20e6));
  else response.end();
});
beforeAll(() => once(hub.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void hub.close().closeAllConnections());

const suite = useEditor({
  prepare: copyGym,
  account: false,
  env: () => ({ HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}` }),
});

test("with no account the chat says so, keeps the file's model, and offers the others", async () => {
  const { editor } = suite;
  await editor.showSidebar();
  await editor.page.getByRole('button', { name: 'Open Chat', exact: true }).click();
  const chat = await editor.frame('chat');
  await chat.getByText('No AWS credentials were found').waitFor();
  expect(await chat.locator('.model').innerText()).toContain('bedrock');
  expect(await chat.locator('.offer').allInnerTexts()).toEqual([
    expect.stringMatching(/qwen3-1.7b[\s\S]*1.8 GB/),
    expect.stringMatching(/qwen3-0.6b[\s\S]*640 MB/),
    expect.stringContaining('scripted'),
  ]);
  await editor.screenshot('no-account');
});

test('a download waits for consent, shows progress, and can be cancelled', async () => {
  const { editor } = suite;
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: /qwen3-0.6b/ }).click();
  await editor.dialogButton('Download 640 MB').waitFor();
  await editor.screenshot('consent');
  expect(downloads).toHaveLength(0);
  await editor.dialogButton('Download 640 MB').click();
  const progress = editor.page.locator('.notification-toast', { hasText: /\d+ MB of 640 MB/ });
  await progress.getByRole('button', { name: 'Cancel' }).click();
  await downloads[0];
  await chat.getByText('The download was cancelled').waitFor();
  expect(await chat.locator('.model').innerText()).toContain('bedrock');
});

test('the scripted model is labelled in the chat and the tree, and its tools really run', async () => {
  const { editor, model } = suite;
  const chat = await editor.frame('chat');
  await chat.getByRole('button', { name: /^scripted/ }).click();
  await chat.getByText('The model is scripted').waitFor();
  await chat.getByRole('button', { name: askR002 }).click();
  await chat.locator('.reply', { hasText: textR002 }).getByText('scripted · end_turn').waitFor();
  await editor.row(/^4\. assistant, scripted/).waitFor();
  expect(await chat.locator('.model').innerText()).toContain('scripted');
  expect(model.requests).toEqual([]);
});

test('a failure is folded away once another model has taken the turn', async () => {
  const { editor } = suite;
  const chat = await editor.frame('chat');
  await editor.command('Spotter: New Conversation');
  await chat.locator('.model').click();
  await editor.pickRow('bedrock').click();
  await chat.locator('.model', { hasText: 'bedrock' }).waitFor();
  await editor.ask(askR002);
  const failure = chat.locator('.turn').getByText('No AWS credentials were found');
  await failure.waitFor();
  await chat.getByRole('button', { name: /^scripted/ }).click();
  await chat.locator('.model', { hasText: 'scripted' }).waitFor();
  await chat.getByRole('button', { name: 'Retry' }).click();
  await chat.locator('.reply', { hasText: textR002 }).waitFor();
  expect(await chat.locator('.turn').innerText()).toMatch(/Failed, and was retried\s+scripted/);
  await editor.screenshot('retried');
});

test('a real local model calls the tool from the installed package', async ({ skip, annotate }) => {
  skip(!existsSync(testModelFile), 'needs the test model, which `npm run test:model` makes');
  const { editor, folder } = suite;
  const file = join(folder, 'gimnasio.agent.yaml');
  // The test model is too small to choose a tool, so the call is forced: this tests the path, not the answer.
  replaceIn(file, 'tools:\n', 'toolChoice: { tool: consultar_rutina }\ntools:\n');
  replaceIn(file, 'maxTokens: 1024', 'maxTokens: 100');
  replaceIn(file, 'temperature: 0.3', 'temperature: 0');
  const chat = await editor.frame('chat');
  await chat.locator('.model').click();
  await editor.pickRow('A GGUF file').click();
  await editor.page.locator('.quick-input-title', { hasText: 'Local model' }).waitFor();
  await expect
    .poll(async () => {
      await editor.input.fill(testModelFile);
      return editor.pickRow('.gguf').isVisible();
    })
    .toBe(true);
  await editor.input.press('Enter');
  await chat.locator('.model', { hasText: 'local · SmolLM2' }).waitFor();
  for (const question of [askR002, askR999]) {
    await editor.command('Spotter: New Conversation');
    await chat.locator('.welcome').waitFor();
    await editor.ask(question);
    await chat.getByRole('button', { name: 'Retry' }).waitFor({ timeout: 50_000 });
    await annotate(await chat.locator('.turn').innerText());
    expect(await chat.locator('.card').first().innerText()).toMatch(/consultar_rutina\s+rutina_id: ".*"\s+(ok|empty)/);
    expect(await chat.locator('.facts-text').last().innerText()).toMatch(/^(end_turn|max_tokens) · [\d,]+ in/);
  }
  await editor.screenshot('local-model');
});

test('the reply can be written without a download, which is asked for when the model is to reply', async () => {
  const { editor, folder } = suite;
  const [chat, file] = [await editor.frame('chat'), join(folder, 'gimnasio.agent.yaml')];
  await editor.command('Spotter: New Conversation');
  await chat.locator('.model').click();
  await editor.pickRow('agent file').click();
  await chat.locator('.model', { hasText: 'bedrock' }).waitFor();
  writeFileSync(file, 'spotter: 1\nmodel: { provider: local }\n');
  await chat.locator('.model', { hasText: 'local' }).waitFor();
  await chat.getByRole('button', { name: /Step mode/i }).click();
  await editor.ask('Hola');
  await chat.getByRole('button', { name: 'Write the reply' }).waitFor();
  await chat.getByRole('button', { name: 'Step', exact: true }).click();
  await editor.dialogButton('Download 1.8 GB').waitFor();
  await editor.dialogButton('Cancel').click();
  await chat.getByRole('button', { name: 'Write the reply' }).waitFor();
  expect(downloads).toHaveLength(1);
});
