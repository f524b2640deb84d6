import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { DataState } from '../../../src/core/log/data-state';
import type { Reach } from '../../../src/core/ports/engine';
import { createDatabase } from '../support/databases';
import { database, snapshotFolder } from '../support/engine';
import { programs } from '../support/server';

export async function scriptOf(state: DataState, reach?: Reach) {
  const path = join(snapshotFolder, `${randomUUID()}.sql`);
  await database.saveAs(state, path, reach);
  return readFileSync(path, 'utf8');
}

/** A new database of an ordinary role, filled by psql. */
export async function loaded(script: string, server?: string, bin = programs) {
  const user = await createDatabase('', server);
  const { status, stderr } = spawnSync(join(bin, 'psql'), ['-Xq', '-v', 'ON_ERROR_STOP=1', '-f', '-', user.url], {
    input: script,
    encoding: 'utf8',
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return user;
}
