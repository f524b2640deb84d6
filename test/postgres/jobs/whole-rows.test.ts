import { expect, test } from 'vitest';
import { scratchFolder } from '../../support/files';
import { spotter, writePostgresAgent } from '../support/agents';
import { share } from './shared-database';

const { readerUrl } = await share(
  `CREATE TABLE account (id int PRIMARY KEY, password_hash text, credit numeric);
  INSERT INTO account VALUES (1, 'HASH "OF", IDA', 12345678901234567890.10);
  CREATE TABLE post (id int, data jsonb);
  INSERT INTO post VALUES (1, '{"password_hash": "a word"}')`,
  { copy: false },
);

function agentWith(statements: string[]) {
  const folder = scratchFolder();
  const tools = statements.map((sql, at) => ({ name: `tool${at}`, description: 'Reads.', sql }));
  const file = writePostgresAgent(folder, { database: { urlEnv: 'DATABASE_URL' }, tools });
  return (command: string, ...rest: string[]) =>
    spotter(folder, [command, file, ...rest], { ...process.env, DATABASE_URL: readerUrl });
}

test('a row that a SQL tool returns as JSON has its secret columns hidden, and the rest exact', async () => {
  const run = agentWith([
    `SELECT to_jsonb(a) AS one, (SELECT json_agg(t)::text FROM (SELECT * FROM account) t) AS many
    FROM account a WHERE password_hash IS NOT NULL`,
    'SELECT to_jsonb(data) AS data, p, a.password_hash FROM post p, account a',
  ]);
  const [accounts, posts] = await Promise.all([run('call', 'tool0', '--json'), run('call', 'tool1', '--json')]);
  expect(accounts.json.text).toContain('{"id": 1, "credit": 12345678901234567890.10, "password_hash": "[hidden]"}');
  expect(accounts.json.text).not.toContain('IDA');
  expect(posts.json.text).toContain('{"password_hash": "a word"}');
  // The tool names it, which lets it through.
  expect(posts.json.text).toContain('IDA');
});

test('a SQL tool may not return a row with a secret column as text', async () => {
  const { stderr } = await agentWith([
    'SELECT a FROM account a',
    'SELECT array_agg(account) FROM account',
    'SELECT a::text AS line FROM account AS a',
    'SELECT t FROM (SELECT * FROM account) t',
    'SELECT a.id::text, (id, credit) FROM account a',
  ])('check');
  expect(stderr.match(/could show the model account\.password_hash/g)).toHaveLength(4);
});
