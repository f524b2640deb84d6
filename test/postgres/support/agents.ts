import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { haiku, open, useModelServer } from '../../support/agent';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { copyGym, replaceIn } from '../../support/gym';
import { createDatabase, createScratchRole } from './databases';

export const gymScript = readFileSync(join('resources', 'examples', 'gym', 'gimnasio.sql'), 'utf8');

/** A user's database in DATABASE_URL, and a place for copies in SCRATCH_URL, for this process and its children. */
export async function useDatabase(script: string) {
  const [user, scratch] = [await createDatabase(script), await createScratchRole()];
  vi.stubEnv('DATABASE_URL', user.url);
  vi.stubEnv('SCRATCH_URL', scratch.url);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await scratch.dropAll();
  });
  return { user, scratch };
}

export const onScratch = { urlEnv: 'DATABASE_URL', scratchUrlEnv: 'SCRATCH_URL' };

export function writePostgresAgent(folder: string, entry: object) {
  const file = join(folder, 'test.agent.yaml');
  writeFileSync(file, stringify({ spotter: 1, model: haiku, database: onScratch, ...entry }));
  return file;
}

/** The real product on an agent file, with the loopback stand-in for its model. */
export async function openOnPostgres(entry: object, script: string) {
  const [folder, databases] = [scratchFolder(), await useDatabase(script)];
  return { ...open(writePostgresAgent(folder, entry)), ...databases, folder, server: await useModelServer() };
}

/** The gym example with only its `database` changed. */
export function copyPostgresGym(folder: string, database: object = onScratch) {
  const file = copyGym(folder);
  replaceIn(file, 'database:\n  path: gimnasio.db\n  setup: gimnasio.sql', `database: ${JSON.stringify(database)}`);
  return file;
}

export function spotter(cwd: string, parameters: string[], env?: NodeJS.ProcessEnv) {
  return start(process.execPath, [join(dist, 'cli.js'), ...parameters], { cwd, env }).result;
}
