import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { scratchFolder } from '../../support/files';
import { spotter } from '../support/agents';
import { createDatabase, password, plainly, urlWith } from '../support/databases';
import { freePort } from '../support/server';

const id = '0b0e7c1e-3c57-4a55-9f0d-6a1c7f1d2e3f';
const script = `
  CREATE SCHEMA "Sales"; CREATE TYPE tier AS ENUM ('free', 'paid');
  CREATE TABLE plan (tier tier PRIMARY KEY);
  CREATE TABLE "user" (id uuid PRIMARY KEY, "fullName" text, password_hash text, tier tier REFERENCES plan);
  CREATE TABLE "Sales"."Order" (id bigint PRIMARY KEY, "userId" uuid REFERENCES "user");
  CREATE TABLE vault (id int PRIMARY KEY);
  INSERT INTO plan VALUES ('paid'); INSERT INTO "user" VALUES ('${id}', 'Ana', 'dummy-hash', 'paid');
  INSERT INTO "Sales"."Order" VALUES (9007199254740993, '${id}')`;

async function init(url: string, env = {}, folder = scratchFolder()) {
  const result = await spotter(folder, ['init', '--database', url], env);
  const file = readdirSync(folder).find((name) => name.endsWith('.agent.yaml'));
  const text = file ? readFileSync(join(folder, file), 'utf8') : '';
  expect(text + result.stdout + result.stderr).not.toMatch(/w0rd/);
  return Object.assign(result, { folder, file, agent: parse(text) });
}

test('with SELECT alone, it writes an agent whose names and lookups work', async () => {
  const { name, url, readerUrl, adminUrl } = await createDatabase(script);
  await plainly(
    adminUrl,
    `REVOKE pg_read_all_data FROM ${name}_reader; GRANT USAGE ON SCHEMA "Sales" TO ${name}_reader;
    GRANT SELECT ON plan, "user", "Sales"."Order" TO ${name}_reader`,
  );
  const env = { REPORTS_URL: readerUrl, DATABASE_URL: url };
  const { status, stderr, folder, file, agent } = await init(readerUrl, env);
  expect(status, stderr).toBe(0);
  expect(readdirSync(folder)).toEqual([`${name}.agent.yaml`]);
  expect(stderr).toContain('Tools cannot read vault');
  expect(stderr).not.toContain('can write');
  expect(agent.database).toEqual({ urlEnv: 'REPORTS_URL' });
  expect(agent.system).toContain('a PostgreSQL database');
  expect(agent.system).toContain(
    'plan(tier)\n"user"(id, "fullName", tier REFERENCES plan)\n"Sales"."Order"(id, "userId" REFERENCES "user")\n',
  );
  const call = (tool: string, input: string) => spotter(folder, ['call', file, tool, input, '--json'], env);
  const [checked, ...called] = await Promise.all([
    spotter(folder, ['check', file], env),
    call('get_user', `{"id":"${id}"}`),
    call('get_user', '{"id":"Ana"}'),
    call('get_plan', '{"tier":"gold"}'),
    call('get_sales_order', '{"id":9007199254740993}'),
  ]);
  expect(checked.status, checked.stderr).toBe(0);
  expect(called.map(({ json }) => json.outcome)).toEqual(['ok', 'invalid_input', 'invalid_input', 'ok']);
  expect(called[0].json.text).not.toContain('dummy-hash');
});

test('the file names a variable or a URL without its password, and the output says what to set', async () => {
  const { url, readerUrl } = await createDatabase('CREATE TABLE note (id int PRIMARY KEY)');
  const withEnvFile = scratchFolder();
  writeFileSync(join(withEnvFile, '.env'), `NOTES_URL=${url}\n`);
  const made = await Promise.all([
    init(url),
    init(readerUrl, { DATABASE_URL: url }),
    init(url, { PGPASSWORD: password }),
    init(url, {}, withEnvFile),
  ]);
  expect(made.map(({ agent }) => agent.database)).toEqual([
    { urlEnv: 'DATABASE_URL' },
    { urlEnv: 'AGENT_DATABASE_URL' },
    { url: urlWith(url, { password: '' }) },
    { urlEnv: 'NOTES_URL' },
  ]);
  expect(made.map(({ stderr }) => /Set (\w+) to the URL/.exec(stderr)?.[1])).toEqual([
    'DATABASE_URL',
    'AGENT_DATABASE_URL',
    undefined,
    undefined,
  ]);
  expect(made[0].stderr).toContain('a role that can write');
  expect((await init(url, {}, withEnvFile)).stderr).toContain('already exists');
});

test('no mistake shows the password, or leaves a file', async () => {
  const url = `postgres://ana:dummy-w0rd@127.0.0.1:${await freePort()}/shop`;
  const folder = scratchFolder();
  const mistakes = [
    ['--database', url],
    [url],
    ['--database', url.replace('postgres', 'mysql')],
    ['.', url],
    [`--databse=${url}`],
  ];
  for (const { status, stdout, stderr } of await Promise.all(
    mistakes.map((words) => spotter(folder, ['init', ...words])),
  )) {
    expect(status, stderr).toBe(2);
    expect.soft(stdout + stderr).not.toContain('w0rd');
  }
  expect(readdirSync(folder)).toEqual([]);
});
