import { existsSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { allPrograms, clientPrograms } from '../../../src/data/postgres/server/programs/programs';
import { scratchFolder } from '../../support/files';
import { createScratchRole } from '../support/databases';
import { programs } from '../support/server';
import { major, majorIn, serversOf } from './support';

const [old, recent] = ['/usr/lib/postgresql/15/bin', resolve('.cache/postgres-18/bin')];
afterEach(() => vi.unstubAllEnvs());

function only(names: string[], from = programs) {
  const folder = scratchFolder();
  for (const name of names) symlinkSync(join(from, name), join(folder, name));
  vi.stubEnv('SPOTTER_POSTGRES', folder);
  return folder;
}

test.for(allPrograms)('a missing %s is named, with how to install it', async (missing) => {
  const folder = only(allPrograms.filter((name) => name !== missing));
  const servers = serversOf(scratchFolder());
  const { message } = await servers.placeFor({}, 13).catch((error) => error);
  expect(message).toContain(`PostgreSQL 15 or later (${allPrograms.join(', ')})`);
  expect(message).toContain(`Version ${major} in ${folder} lacks ${missing}.`);
  expect(message).toContain('conda install -c conda-forge postgresql=15');
  symlinkSync(join(programs, missing), join(folder, missing));
  expect(await servers.placeFor({}, 13)).toEqual({ major });
});

test('no programs, or only older ones, are refused', async () => {
  const empty = only([]);
  await expect(serversOf(scratchFolder()).placeFor({})).rejects.toThrow(
    `None was found. Spotter looked only in ${empty}`,
  );
  const folder = only(allPrograms);
  await expect(serversOf(scratchFolder()).placeFor({}, major + 1)).rejects.toThrow(`${folder} has version ${major}.`);
});

test('a scratch server needs only the client programs, and must be no older than the source', async () => {
  const { url } = await createScratchRole();
  const folder = only(clientPrograms);
  const [servers, place] = [serversOf(scratchFolder(), { scratchUrl: url }), { scratchUrlEnv: 'SCRATCH' }];
  expect(await servers.placeFor(place, major)).toEqual(place);
  expect((await servers.open(place)).program('psql')).toBe(join(folder, 'psql'));
  await expect(servers.placeFor(place, major + 1)).rejects.toThrow(
    `is PostgreSQL ${major}, and this copy needs ${major + 1}`,
  );
});

test("the source's own version is chosen, else the nearest newer", async ({ skip }) => {
  skip(!existsSync(old) || !existsSync(recent), "It needs Debian's PostgreSQL 15, and 18 in .cache.");
  vi.stubEnv('SPOTTER_POSTGRES', '');
  vi.stubEnv('PATH', `${recent}:/usr/bin`);
  const servers = serversOf(scratchFolder());
  const chosen = await Promise.all([13, 15, 18].map(async (source) => (await servers.placeFor({}, source)).major));
  expect(chosen).toEqual([15, 15, 18]);

  // The dumps of 18 do not restore on 15, and 15 cannot dump 18.
  only(allPrograms, majorIn(programs) === 15 ? recent : old);
  const onScratch = serversOf(scratchFolder(), { scratchUrl: (await createScratchRole()).url });
  await expect(onScratch.placeFor({ scratchUrlEnv: 'SCRATCH' })).rejects.toThrow('needs the programs of PostgreSQL');
});
