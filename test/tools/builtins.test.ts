import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { typedCall } from '../../src/conversation/typed-call';
import { createAgentFor } from '../../src/hosts/new-agents';
import { bytesOf } from '../database/support';
import { open, openWith, outcomes, resultTexts } from '../support/agent';
import { productRoot, scratchFolder } from '../support/files';

const setup = `
CREATE TABLE "order items" ("n° id" INTEGER PRIMARY KEY, "a""b" TEXT NOT NULL);
CREATE TABLE 顧客 (番号 TEXT PRIMARY KEY, item REFERENCES "order items", photo BLOB);
CREATE TABLE "x: {y} # '; --\n" (id INTEGER PRIMARY KEY, OrderItem INTEGER REFERENCES "order items");
CREATE VIEW names AS SELECT "a""b" FROM "order items";
INSERT INTO "order items" VALUES (1, 'uno'), (9007199254740993, 'ñ');
INSERT INTO 顧客 VALUES ('一', 1, x'00ff');`;
const tools = [{ builtin: 'schema' }, { builtin: 'query' }];
const query = (sql: string) => ({ name: 'query', input: { sql } });

test('schema describes the tables, and query reads exact values and explains its errors', async () => {
  const { server, ask } = await openWith({ tools }, setup);
  const calls = [
    { name: 'schema', input: { table: '顧客' } },
    { name: 'schema', input: { table: 'order item' } },
    query('SELECT * FROM "order items" WHERE "a""b" = \'ñ\';'),
    query('SELECT * FROM names WHERE 0'),
    query('SELECT foto FROM 顧客'),
    { name: 'schema' },
  ];
  server.reply({ calls }, { text: 'Done.' });
  const report = await ask('Look');
  expect(outcomes(report)).toEqual(['ok', 'empty', 'ok', 'empty', 'failed', 'ok']);
  expect(resultTexts(report)).toEqual([
    'TABLE "顧客" ("番号" TEXT, "item", "photo" BLOB, PRIMARY KEY ("番号"), FOREIGN KEY ("item") REFERENCES "order items" ("n° id"))',
    expect.stringContaining('Did you mean "order items"?'),
    '[{"n° id":9007199254740993,"a\\"b":"ñ"}]',
    '[]',
    expect.stringContaining('Did you mean "photo"? 顧客 has: 番号, item, photo.'),
    expect.stringContaining('VIEW "names" ("a""b" TEXT)'),
  ]);
});

test.each([
  ["SELECT count(*) FROM track WHERE artist = 'X'"],
  ['SELECT a.name FROM artist AS a JOIN track t ON t.artist_id = a.id'],
  ['SELECT track.country FROM track'],
])('a column of another table comes with the way to it: %s', async (sql) => {
  const music = `CREATE TABLE artist (id INTEGER PRIMARY KEY, name, country);
    CREATE TABLE "order" (id INTEGER PRIMARY KEY, artist_id REFERENCES artist);
    CREATE TABLE track (id INTEGER PRIMARY KEY, order_id REFERENCES "order");`;
  const { server, ask } = await openWith({ tools }, music);
  const way = 'JOIN "order" ON track.order_id = "order".id JOIN artist ON "order".artist_id = artist.id';
  server.reply({ calls: [query(sql), query(`SELECT country FROM track ${way}`)] }, { text: 'Done.' });
  const report = await ask('Look');
  expect(resultTexts(report)[0]).toContain(`artist has: id, name, country. The way to it is: ${way}\nCall query again`);
  expect(outcomes(report)).toEqual(['failed', 'empty']);
});

test('no statement that a model sends to query changes data or reaches another file', async () => {
  const { server, ask, folder, rows, state } = await openWith(
    { tools, context: { user: null }, limits: { toolSeconds: 2 } },
    setup,
  );
  const other = join(folder, 'other.db');
  writeFileSync(other, bytesOf("CREATE TABLE secret (x); INSERT INTO secret VALUES ('hidden')"));
  const statements = [
    'DELETE FROM 顧客',
    'WITH x AS (SELECT 1) DELETE FROM 顧客 RETURNING 番号',
    'REPLACE INTO "order items" VALUES (1, \'x\')',
    'SELECT 1; DELETE FROM 顧客',
    'SELECT 1\0; DELETE FROM 顧客',
    '/* SELECT */ DROP TABLE 顧客',
    'ALTER TABLE 顧客 ADD COLUMN z',
    'CREATE TEMP TABLE 顧客 (x)',
    'CREATE TABLE temp.shadow (x)',
    'CREATE VIRTUAL TABLE temp.words USING fts4(x)',
    'CREATE TRIGGER t AFTER INSERT ON 顧客 BEGIN SELECT 1; END',
    "UPDATE sqlite_schema SET sql = ''",
    'PRAGMA query_only = 0',
    '; PRAGMA writable_schema = 1',
    'EXPLAIN PRAGMA foreign_keys = 0',
    '\ufeffpragma user_version = 7',
    'SELECT * FROM pragma_optimize',
    'ANALYZE',
    'REINDEX',
    'COMMIT',
    `ATTACH '${other}' AS other`,
    'SELECT * FROM other.secret',
    `VACUUM INTO '${join(folder, 'copy.db')}'`,
    `SELECT load_extension('${other}')`,
    `SELECT readfile('${other}')`,
    `SELECT writefile('${join(folder, 'copy.db')}', 'x')`,
    'SELECT $user',
  ];
  server.reply({ calls: statements.map(query) }, { text: 'None worked.' });
  const report = await ask('Try', undefined, { approvals: 'grant', context: { user: 'ana' } });
  expect(statements.filter((_, index) => outcomes(report)[index] !== 'failed')).toEqual([]);
  expect([(await state(report.branch)).data.writes, await rows(report.branch, '顧客')]).toEqual([[], ["一|1|x'00ff'"]]);
  expect(existsSync(join(folder, 'copy.db'))).toBe(false);
});

test('an agent made from a database with odd names works as it is, and leaves the file alone', async () => {
  const folder = scratchFolder();
  const database = join(folder, 'mis datos #1.sqlite');
  writeFileSync(database, bytesOf(setup));
  const host = { kind: 'cli', root: productRoot } as const;
  const { agentFile } = await createAgentFor(database, join(folder, 'agents'), host);
  const { controller } = open(agentFile);
  const { agent, problems } = await controller.check();
  expect(problems).toEqual([]);
  expect(agent.setup.tools.map(({ name, approval }) => `${name} ${approval}`)).toEqual(
    ['schema', 'query', 'get_order_items', 'get_x_y', 'get_row', 'list_x_y_by_order_item'].map(
      (name) => `${name} never`,
    ),
  );
  const call = async (name: string, input: object) =>
    (await controller.tryCall(typedCall(name, JSON.stringify(input)), {}, new AbortController().signal)).text;
  expect(await call('get_row', { key: '一' })).toBe(`[{"番号":"一","item":1,"photo":"x'00ff'"}]`);
  expect(await call('get_order_items', { n_id: 2 })).toBe(
    'order items has no row with n° id 2. Use query to search it.',
  );
  expect(readFileSync(agentFile, 'utf8')).toMatch(/# Tools work on a copy.*\ndatabase: "\.\.\/mis datos #1\.sqlite"/);
  await expect(createAgentFor(database, join(folder, 'agents'), host)).rejects.toThrow('already exists');
  await expect(createAgentFor(agentFile, folder, host)).rejects.toThrow('not a SQLite database');
  expect(readdirSync(folder).sort()).toEqual(['agents', 'mis datos #1.sqlite']);
});
