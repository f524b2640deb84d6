import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { plainly } from '../postgres/support/databases';
import { adminPassword, startServer } from '../postgres/support/server';
import { haiku } from '../support/agent';
import { useEditor } from './suite';

let server: Awaited<ReturnType<typeof startServer>>;
beforeAll(async () => {
  server = await startServer();
  await plainly(server.adminUrl, `CREATE TABLE note AS SELECT 'Buy chalk' AS body`);
});
afterAll(() => server?.remove());

const suite = useEditor({
  prepare(folder) {
    mkdirSync(folder);
    const tools = [{ name: 'notes', description: 'Lists the notes of the gym.', sql: 'SELECT body FROM note' }];
    writeFileSync(
      join(folder, 'notes.agent.yaml'),
      stringify({ spotter: 1, model: haiku, database: { urlEnv: 'NOTES_URL' }, tools }),
    );
    writeFileSync(join(folder, '.env'), `NOTES_URL=postgres://admin@127.0.0.1:${server.port}/postgres\n`);
  },
});

test('a quick fix asks for the password, keeps only one that works, and it can be forgotten', async () => {
  const { editor, model, folder } = suite;
  const { page } = editor;
  const problem = page.locator('.markers-panel .monaco-list-row', { hasText: 'asks for the password of admin' });
  await editor.ready();
  await editor.command('Spotter: Open Agent File');
  await editor.editor('.agent.').waitFor();
  await editor.command('View: Focus Problems');
  await problem.dblclick();
  await expect.poll(() => editor.editor('.agent.').getAttribute('class')).toContain('focused');
  await editor.editor('.agent.').locator('[class*=lightbulb]:visible').first().waitFor();
  await page.keyboard.press('Control+.');
  await page.locator('.action-widget .monaco-list-row', { hasText: 'Set Database Password' }).waitFor();
  await editor.screenshot('postgres-password-fix');
  await page.keyboard.press('Enter');

  const box = page.locator('.quick-input-widget input[type=password]');
  await box.fill('dummy-wrong');
  await box.press('Enter');
  await page.locator('.quick-input-message', { hasText: 'refused the password of admin' }).waitFor();
  await editor.screenshot('postgres-password-wrong');
  await box.fill(adminPassword);
  await page.locator('.quick-input-message', { hasText: 'sent only to that server' }).waitFor();
  await editor.screenshot('postgres-password-prompt');
  await box.press('Enter');
  await problem.waitFor({ state: 'detached' });

  const chat = await editor.openChat();
  model.reply({ calls: [{ name: 'notes', input: {} }] }, { text: 'One note.' });
  await editor.ask('Any notes?');
  await chat.locator('.reply', { hasText: 'One note.' }).waitFor();
  expect(JSON.stringify(model.requests.at(-1).input.messages)).toContain('Buy chalk');
  expect(spawnSync('grep', ['-rl', adminPassword, folder], { encoding: 'utf8' })).toMatchObject({
    status: 1,
    stdout: '',
  });

  await editor.command('Spotter: Forget Database Password');
  const kept = editor.pickRow(`admin@127.0.0.1:${server.port}`);
  await kept.waitFor();
  await editor.screenshot('postgres-password-forget');
  await kept.click();
  await problem.waitFor();
});

test('an agent is created from a URL, whose password goes to secret storage', async () => {
  const { editor, folder } = suite;
  const { page } = editor;
  await editor.ready();
  await editor.command('View: Focus Problems');
  await editor.command('Spotter: Create Agent from a Database');
  await editor.pickRow('SQLite file').waitFor();
  await editor.screenshot('postgres-create-kind');
  await editor.pickRow('PostgreSQL URL').click();
  const box = page.locator('.quick-input-widget input[type=password]');
  await box.fill(server.adminUrl.replace(adminPassword, 'dummy-wrong'));
  await box.press('Enter');
  await page.locator('.quick-input-message', { hasText: 'refused the password of admin' }).waitFor();
  await editor.screenshot('postgres-create-wrong');
  await box.fill(server.adminUrl);
  await box.press('Enter');
  await editor.editor('postgres.agent.').waitFor();
  await page.locator('.markers-panel .monaco-list-row', { hasText: 'a superuser' }).waitFor();
  await editor.screenshot('postgres-create-done');
  expect(parse(readFileSync(join(folder, 'postgres.agent.yaml'), 'utf8')).database).toEqual({
    url: `postgres://admin@127.0.0.1:${server.port}/postgres`,
  });
});
