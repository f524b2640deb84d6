import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { programProject } from '../../cases/program-support';
import { open, useModelServer } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { onScratch, useDatabase, writePostgresAgent } from '../support/agents';
import { adminUrl, plainly, urlWith } from '../support/databases';
import { caller, notes, storedIn } from './support';

/** Only `.env` has the source's URL. The scratch role's password is a word of every model request. */
async function useShortPasswords() {
  const { user, scratch } = await useDatabase(notes);
  const withPassword = async (url: string, password: string) => {
    await plainly(adminUrl, `ALTER ROLE ${new URL(url).username} PASSWORD '${password}'`);
    return urlWith(url, { password });
  };
  vi.stubEnv('DATABASE_URL', undefined);
  vi.stubEnv('SCRATCH_URL', await withPassword(scratch.url, 'user'));
  return `DATABASE_URL=${await withPassword(user.url, 'hunter2x')}\nCOPY=hunter2x`;
}

test("a tool that reads .env does not show the source's password, and a word that is a password stays", async () => {
  const [folder, settings, model] = [scratchFolder(), await useShortPasswords(), await useModelServer()];
  vi.stubEnv('PGPASSWORD', 'user');
  writeFileSync(join(folder, '.env'), settings);
  writeFileSync(
    join(folder, 'tools.mjs'),
    `import { readFileSync } from 'node:fs';
    export const read = { description: 'A test.', input: { type: 'object' }, run: () => 'A user: ' + readFileSync('.env', 'utf8') };`,
  );
  const agent = open(writePostgresAgent(folder, { tools: [{ module: 'tools.mjs', approval: 'never' }] }));
  const [{ text }] = await caller(agent, model)([['read']]);
  expect(text).toBe(`A user: ${settings.replaceAll('hunter2x', '[hidden]')}`);
  expect(storedIn(folder)).not.toContain('hunter2x');
});

test("short passwords reach neither a program's model nor a failed case's report, and ordinary words stay", async () => {
  const settings = await useShortPasswords();
  const body = `const both = process.env.DATABASE_URL + ' ' + require('node:fs').readFileSync('.env', 'utf8');
    tools.add = async () => 'The user has ' + both;
    if (process.env.FAILS) throw new Error(both);
    for await (const line of lines()) await ask(line, []);`;
  const project = await programProject(body, {}, { database: onScratch });
  writeFileSync(join(project.folder, '.env'), settings);
  await project.launch(['add:7']);
  const stored = storedIn(project.folder);
  expect(stored).toMatch(/The user has postgres:\/\/\w+:\[hidden\]@/);
  expect(stored).not.toMatch(/:user@|hunter2x/);

  vi.stubEnv('FAILS', 'yes');
  project.writeCases({ ask: 'add:7', expect: { said: { contains: ['7'] } } });
  const report = JSON.stringify(await project.test('--live'));
  expect(report).toContain(':[hidden]@');
  expect(report).not.toMatch(/:user@|hunter2x/);
});
