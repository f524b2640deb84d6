import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { start } from '../../support/cli';
import { dist, scratchFolder } from '../../support/files';
import { onScratch, spotter, useDatabase, writePostgresAgent } from '../support/agents';
import { createDatabase } from '../support/databases';
import { startProxy } from './proxy';
import { trigger } from './trigger';

const tables = `CREATE TABLE note (id serial PRIMARY KEY, who text, at timestamptz DEFAULT now());
  INSERT INTO note (who) VALUES ('seed');`;
const tools = [{ name: 'add', sql: "INSERT INTO note (who) VALUES ('agent')" }];

/** An agent whose scripted model calls `add` once in each turn. */
async function openNotes(script = tables, database = {}, entries: object[] = tools) {
  const [folder, { user }] = [scratchFolder(), await useDatabase(script)];
  const replies = [{ calls: [{ tool: 'add' }] }, { text: '{result}' }];
  writeFileSync(join(folder, 'script.yaml'), stringify({ spotter: 1, turns: [{ replies }] }));
  writeFileSync(join(folder, 'setup.sql'), tables);
  const model = { provider: 'script', id: 'script.yaml' };
  const file = writePostgresAgent(folder, { model, tools: entries, database: { ...onScratch, ...database } });
  const cli = async (command: string, words: string[], env?: NodeJS.ProcessEnv) => {
    const { json, stderr, status } = await spotter(folder, [command, file, ...words, '--json'], env);
    return { ...json, stderr, exit: status };
  };
  return {
    user,
    folder,
    file,
    cli,
    run: (...flags: string[]) => cli('run', ['Go', '--approve', ...flags]),
    apply: (...words: string[]) => cli('apply', words),
    notes: async () => (await user.sql("SELECT id || ' ' || who FROM note ORDER BY id")).flat(),
  };
}

test('a conflict is redone and applied, to its own database only, and a second branch needs --keep-both', async () => {
  const { user, cli, run, apply, notes } = await openNotes();
  const { branch, steps } = await run();
  expect(await apply(branch, '--dry-run')).toMatchObject({ status: 'pending', rows: 1 });
  const elsewhere = await cli('apply', [branch], { DATABASE_URL: (await createDatabase(tables)).url });
  expect(elsewhere.error.message).toMatch(new RegExp(`began on postgres://\\S+/${user.name},`));

  await user.sql("INSERT INTO note (who) VALUES ('app')");
  const refused = await apply(branch);
  expect(refused).toMatchObject({ exit: 1, status: 'conflict', conflicts: [{ step: steps[1].id, table: 'note' }] });
  expect(refused.stderr).not.toContain('file');
  const redone = await apply(branch, '--redo');
  expect(await apply(redone.branch)).toMatchObject({ exit: 0, rows: 1 });
  expect(await notes()).toEqual(['1 seed', '2 app', '3 agent']);
  expect((await apply(branch)).stderr).toContain('--keep-both');
  expect((await apply(branch, '--keep-both')).status).toBe('conflict');

  await user.sql('DELETE FROM note WHERE id = 3');
  expect((await apply(redone.branch)).stderr).toContain('the database no longer has those rows');
});

test('code with its own connection is applied to an unchanged source, and to a changed one by its rows', async () => {
  const { user, folder, run, apply, notes } = await openNotes(tables, {}, [{ module: 'tools.mjs' }]);
  writeFileSync(
    join(folder, 'tools.mjs'),
    `import pg from ${JSON.stringify(pathToFileURL(resolve('node_modules/pg/lib/index.js')))};
    export const add = { description: 'Adds a note.', async run() {
      const client = new pg.Client(process.env.DATABASE_URL);
      await client.connect();
      await client.query(${JSON.stringify(tools[0].sql)});
      await client.end();
      return 'Added.';
    } };`,
  );
  const { branch } = await run('--apply');
  expect((await run('--continue', branch)).stderr).toContain('1 row added');
  await user.sql("UPDATE note SET who = 'app' WHERE id = 1");
  expect((await apply(branch)).stderr).toMatch(/--rows-only.*ran SQL that cannot be checked/s);
  expect(await apply(branch, '--rows-only')).toMatchObject({ exit: 0, rows: 1 });
  expect(await notes()).toEqual(['1 app', '2 agent', '3 agent']);
});

test('the first apply runs the setup script, and the conversation goes on', async () => {
  const { user, run, apply, notes } = await openNotes('SELECT', { setup: 'setup.sql' });
  const { branch } = await run();
  expect(await user.sql("SELECT to_regclass('note')")).toEqual([[null]]);
  expect(await apply(branch)).toMatchObject({ exit: 0, rows: 1 });
  expect(await run('--continue', branch, '--apply')).toMatchObject({ exit: 0 });
  expect(await notes()).toEqual(['1 seed', '2 agent', '3 agent']);
});

test('seed rows keep the times and uuids that the branch saw, and their triggers fire once', async () => {
  const sql = ["UPDATE team SET name = 'b'", 'INSERT INTO player (team) SELECT id FROM team'];
  const { user, folder, run, apply } = await openNotes('SELECT', { setup: 'setup.sql' }, [{ name: 'add', sql }]);
  writeFileSync(
    join(folder, 'setup.sql'),
    `CREATE TABLE team (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text, at timestamptz DEFAULT now());
    CREATE TABLE player (id int GENERATED ALWAYS AS IDENTITY, team uuid REFERENCES team) PARTITION BY HASH (team);
    CREATE TABLE all_players PARTITION OF player FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE TABLE audit (id serial, what text);
    ${trigger('joined', 'AFTER INSERT ON player FOR EACH ROW', "INSERT INTO audit (what) VALUES (NEW.id || ' it''s \\')")}
    INSERT INTO team (name) VALUES ('a');
    INSERT INTO player (team) SELECT id FROM team;`,
  );
  const { branch, stderr } = await run();
  expect(await apply(branch)).toMatchObject({ exit: 0, rows: 3 });
  const [[team, name, players]] = await user.sql('SELECT id, name, (SELECT count(*) FROM player) FROM team');
  expect([name, players]).toEqual(['b', '2']);
  expect(stderr).toContain(team);
  expect((await user.sql('SELECT what FROM audit ORDER BY id')).flat()).toEqual(["1 it's \\", "2 it's \\"]);
});

test("apply: auto and mcp --apply write each step at once, and follow the app's rows", async () => {
  const { user, file, run, notes } = await openNotes(tables, { apply: 'auto' });
  const { branch } = await run();
  await user.sql("INSERT INTO note (who) VALUES ('app')");
  expect(await run('--continue', branch)).toMatchObject({ exit: 0 });

  writePostgresAgent(join(file, '..'), { tools });
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const args = [join(dist, 'cli.js'), 'mcp', file, '--approve', '--apply'];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: process.env, stderr: 'ignore' }),
  );
  for (const _ of [1, 2]) expect(await client.callTool({ name: 'add' })).not.toMatchObject({ isError: true });
  expect(await notes()).toEqual(['1 seed', '2 agent', '3 app', '4 agent', '5 agent', '6 agent']);
});

test('an apply that is killed at its commit is finished by the next, whether the commit arrived or not', async () => {
  const { user, folder, file, cli, notes } = await openNotes();
  const proxy = await startProxy(user.url);
  const env = { DATABASE_URL: proxy.url };
  const { branch } = await cli('run', ['Go', '--approve'], env);
  for (const arrives of [false, true]) {
    const held = proxy.nextCommit();
    const { child, result } = start(process.execPath, [join(dist, 'cli.js'), 'apply', file, branch], {
      cwd: folder,
      env,
    });
    const commit = await held;
    child.kill('SIGKILL');
    await result;
    if (arrives) await commit.pass();
    commit.cut();
    expect(await notes()).toHaveLength(arrives ? 2 : 1);
  }
  expect(await cli('apply', [branch], env)).toMatchObject({ exit: 0, status: 'applied', rows: 0 });
  expect(await notes()).toEqual(['1 seed', '2 agent']);
});
