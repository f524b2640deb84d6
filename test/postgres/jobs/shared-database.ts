import { afterAll } from 'vitest';
import { dataOn } from '../../../src/core/log/data-state';
import { adminUrl, plainly, urlWith } from '../support/databases';
import { database, sourceAt } from '../support/engine';

/** A user's database for a whole test file, with a state on the database itself and one on a copy. */
export async function share(script: string, { copy = true } = {}) {
  const name = `jobs_${crypto.randomUUID().slice(0, 8)}`;
  const as = (username: string) => urlWith(adminUrl, { username, password: 'dummy', pathname: name });
  await plainly(
    adminUrl,
    `CREATE ROLE ${name} LOGIN PASSWORD 'dummy'; CREATE ROLE ${name}_reader LOGIN PASSWORD 'dummy' IN ROLE pg_read_all_data`,
  );
  await plainly(adminUrl, `CREATE DATABASE ${name} OWNER ${name}`);
  afterAll(() => plainly(adminUrl, `DROP DATABASE ${name} WITH (FORCE)`));
  await plainly(as(name), script);
  const source = sourceAt(as(name));
  return {
    url: as(name),
    readerUrl: as(`${name}_reader`),
    source,
    live: dataOn(await database.takeSnapshot(source, { need: 'reading' })),
    state: copy ? dataOn(await database.takeSnapshot(source)) : undefined,
  };
}
