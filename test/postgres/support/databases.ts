import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { lockRoles } from '../../../src/data/postgres/server/owner-role';

export const adminUrl = process.env.SPOTTER_TEST_POSTGRES;
/** It needs escaping in a URL, and is easy to search for. */
export const password = 'dummy p@ss/w0rd#sésamo';

/** Runs a script with plain `pg`, and gives the last statement's rows as the server's text. */
export async function plainly(url: string, sql: string) {
  const client = new pg.Client({ connectionString: url, types: { getTypeParser: () => (text) => text } });
  await client.on('error', () => undefined).connect();
  try {
    return [await client.query({ text: sql, rowMode: 'array' })].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

export function urlWith(url: string, parts: { username?: string; password?: string; pathname?: string }) {
  return Object.assign(new URL(url), parts).href;
}

/** A user's database for one test. `url` is that of its owner, an ordinary role, and `readerUrl` has SELECT alone. */
export async function createDatabase(script: string, server = adminUrl) {
  const name = `app_${randomBytes(5).toString('hex')}`;
  const as = (username: string) =>
    urlWith(server, { username, password: encodeURIComponent(password), pathname: name });
  await plainly(
    server,
    `CREATE ROLE ${name} LOGIN PASSWORD '${password}';
    CREATE ROLE ${name}_reader LOGIN PASSWORD '${password}' IN ROLE pg_read_all_data`,
  );
  await plainly(server, `CREATE DATABASE ${name} OWNER ${name}`);
  if (server === adminUrl) onTestFinished(() => plainly(server, `DROP DATABASE IF EXISTS ${name} WITH (FORCE)`));
  await plainly(as(name), script);
  return {
    name,
    url: as(name),
    readerUrl: as(`${name}_reader`),
    adminUrl: urlWith(server, { pathname: name }),
    /** As another program of the user's. */
    sql: (sql: string) => plainly(as(name), sql),
  };
}

/** A role that may keep copies on the shared server, which is quicker than a private server for each test. */
export async function createScratchRole(server = adminUrl) {
  const name = `scratch_${randomBytes(5).toString('hex')}`;
  await plainly(
    server,
    `${lockRoles}; CREATE ROLE ${name} LOGIN CREATEDB PASSWORD '${password}';
    GRANT SET ON PARAMETER session_replication_role TO ${name}`,
  );
  const databases = async () =>
    (await plainly(server, `SELECT datname FROM pg_database WHERE datdba = '${name}'::regrole ORDER BY 1`)).flat();
  return {
    url: urlWith(server, { username: name, password: encodeURIComponent(password) }),
    databases,
    async dropAll() {
      for (const each of await databases()) await plainly(server, `DROP DATABASE "${each}" WITH (FORCE)`);
    },
  };
}
