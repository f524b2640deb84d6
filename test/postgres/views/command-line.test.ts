import { join } from 'node:path';
import { expect, test } from 'vitest';
import { later, start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { askCancel, askR002, replaceIn } from '../../support/gym';
import { copyPostgresGym, gymScript, spotter, useDatabase } from '../support/agents';
import { plainly } from '../support/databases';

const scripted = ['--model', 'script', '--approve', '--json'];

async function gym(script = gymScript) {
  const [folder, databases] = [scratchFolder(), await useDatabase(script)];
  const file = copyPostgresGym(folder);
  const command = (name: string, parameters: string[], env?: NodeJS.ProcessEnv) =>
    spotter(folder, [name, file, ...parameters], env);
  return { ...databases, folder, file, command };
}

test('a copy says how old it is, --fresh takes another, and the branches of both are compared', async () => {
  const { command, user } = await gym();
  const first = await command('run', [askCancel, ...scripted]);
  expect(first.stderr).toMatch(/^Copying the database\n(.*%\n)*Database copied just now\.\n/m);
  const old = await command('call', ['consultar_rutina', '{"rutina_id": "R002"}'], later);
  expect(old.stderr).toMatch(/^Database copied \d+ days? ago\. --fresh takes a new copy\.\n$/);

  const second = await command('run', [askR002, '--fresh', ...scripted]);
  expect(second.stderr).toMatch(/^Copying the database\n/m);
  await plainly(user.adminUrl, `ALTER ROLE ${user.name} NOLOGIN`);
  const { json, status } = await command('diff', [first.json.branch, second.json.branch, '--json']);
  expect(status).toBe(0);
  expect(json.data).toMatchObject({
    sameStart: false,
    tables: [
      { table: 'asistencias', onlySecond: 2 },
      { table: 'inscripciones', onlySecond: 1 },
    ],
  });
  const shown = await command('show', [first.json.branch]);
  expect(shown).toMatchObject({ status: 0, stderr: expect.stringMatching(/^Database copied/) });
  expect(shown.stdout).toContain('- inscripciones: inscripcion_id: 2');
  expect((await command('run', ['--fresh', '--continue', first.json.branch])).stderr).toContain('cannot be used with');
});

test("an agent that only reads says that a rerun sees today's data", async () => {
  const { command, file, scratch } = await gym();
  for (const tool of ['inscribir_socio', 'cancelar_inscripcion'])
    replaceIn(file, `name: ${tool}\n`, `name: ${tool}\n    enabled: false\n`);
  const { json, stderr } = await command('run', [askR002, '--fresh', ...scripted]);
  expect(stderr).toMatch(/^Live data: no copy is taken/m);
  const rerun = await command('rerun', [json.steps[1].id, ...scripted]);
  expect(rerun.stderr).toMatch(/^Live data: a rerun sees the database as it is today/m);
  const { stdout } = await command('diff', [json.branch, rerun.json.branch]);
  expect(stdout).toContain('The rows were not compared: a branch that reads the database live');
  expect(stdout).not.toContain('same rows');
  expect(await scratch.databases()).toEqual([]);
});

test('Ctrl+C during a copy leaves no conversation and no database', async () => {
  // On the copy alone, this row's check takes a minute.
  const { command, folder, file, scratch } = await gym(`${gymScript};
    CREATE TABLE slow (n int CHECK (pg_sleep(CASE WHEN current_database() LIKE 'app%' THEN 0 ELSE 60 END) IS NOT NULL));
    INSERT INTO slow VALUES (1)`);
  const { child, result } = start(process.execPath, [join(dist, 'cli.js'), 'run', file, askCancel, ...scripted], {
    cwd: folder,
  });
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  await expect.poll(scratch.databases, { timeout: 30_000 }).toHaveLength(1);
  await expect.poll(() => said).toContain('Copying the database');
  child.kill('SIGINT');
  const { stderr, json } = await result;
  expect(stderr).toContain('Stopped before the database was copied. Nothing was changed.');
  expect(json.error.message).toMatch(/^Stopped/);
  expect((await command('show', ['--json'])).json.branches).toEqual([]);
  expect(await scratch.databases()).toEqual([]);
});

test('check warns of what would stop the first copy, and takes none', async () => {
  const { command, file, folder, scratch } = await gym();
  const warnings = async (env?) =>
    (await command('check', ['--json'], env)).json.problems.map(({ message }) => message);
  expect(await warnings()).toEqual([]);
  expect(await warnings({ SPOTTER_POSTGRES: folder })).toEqual([expect.stringContaining('pg_dump')]);
  replaceIn(file, '"urlEnv"', '"maxCopyGB":0.00001,"urlEnv"');
  expect(await warnings()).toEqual([expect.stringContaining('Raise database.maxCopyGB')]);
  expect(await scratch.databases()).toEqual([]);
});
