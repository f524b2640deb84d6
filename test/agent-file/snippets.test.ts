import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newToolEdit } from '../../src/agent-file/editing/edits';
import { sqlSnippets } from '../../src/agent-file/editing/snippets';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { typedCall } from '../../src/conversation/typed-call';
import { dialectOf } from '../../src/data/dialects';
import { quoteIdentifier } from '../../src/data/sql/tokens';
import { open, openGym, openWith } from '../support/agent';

/** Inserts every snippet for every table and column, as the editor would with no placeholder changed. */
async function insertAll({ file, controller }) {
  const { tables } = await controller.check();
  const taken = new Set<string>();
  let text = readFileSync(file, 'utf8');
  const inserted = tables.flatMap((table) =>
    sqlSnippets.flatMap((snippet) =>
      snippet
        .columnsOf(table, dialectOf('sqlite'))
        .slice(0, snippet.columnPrompt ? undefined : 1)
        .map((column) => {
          const {
            start,
            end,
            text: body,
          } = newToolEdit(new YamlSource(file, text), snippet.toolFor(table, column, taken, dialectOf('sqlite')));
          const plain = body.replace(/\$\{\d+:((?:\\.|[^}])*)\}/g, '$1').replace(/\\(.)/g, '$1');
          text = text.slice(0, start) + plain + text.slice(end);
          return { name: [...taken].at(-1), kind: snippet.label, table, column };
        }),
    ),
  );
  writeFileSync(file, text);
  return inserted;
}

/** Calls each with the values of its table's first row, and gives the tables and snippets that were covered. */
async function expectAllToWork(agent) {
  const inserted = await insertAll(agent);
  const { controller } = open(agent.file);
  expect((await controller.check()).problems).toEqual([]);
  const { setup } = await controller.agent();
  const call = (name, input) =>
    controller.tryCall(typedCall(name, JSON.stringify(input)), {}, new AbortController().signal);
  for (const { name, kind, table, column } of inserted) {
    const key = table.columns.filter(({ primaryKey }) => primaryKey).map((each) => quoteIdentifier(each.name));
    const value = quoteIdentifier(column.name);
    const wanted = kind === 'Search' ? [`${value} || ''`] : [...(key.length > 0 ? key : ['rowid']), value];
    const sql = `SELECT ${wanted} FROM ${quoteIdentifier(table.name)} ORDER BY ${value} IS NULL LIMIT 1`;
    const [row] = (await call('query', { sql })).rows.rows;
    const { required } = setup.tools.find((tool) => tool.name === name).input;
    const result = await call(name, Object.fromEntries(required.map((each, at) => [each, row[at]])));
    expect([name, result.outcome], result.text).toEqual([name, 'ok']);
    if (kind === 'Look up one row') expect(result.rows.rows).toHaveLength(1);
  }
  return [...new Set(inserted.map(({ kind, table }) => `${table.name}: ${kind}`))];
}

test('every snippet works as inserted on every table of the gym', async () => {
  const gym = await openGym();
  writeFileSync(gym.file, `${readFileSync(gym.file, 'utf8')}  - builtin: query\n`);
  expect(await expectAllToWork(gym)).toHaveLength(4 * 3);
});

test('and on tables with odd names, keys and types, for which only those that can work are offered', async () => {
  const setup = `
    CREATE TABLE "order" ("2nd key" TEXT, "Año" INT, "año_" REAL, "a}: #b$" DATETIME, PRIMARY KEY ("2nd key", "Año"));
    INSERT INTO "order" VALUES ('007', 1, 1.5, '2020-01-01'), ('007', 2, 2.5, '2020-01-02');
    CREATE TABLE keyless (body, picture BLOB);
    INSERT INTO keyless VALUES ('same', x'00'), ('same', x'00');
    CREATE TABLE hashed (hash BLOB PRIMARY KEY, label TEXT);
    INSERT INTO hashed VALUES (x'01', 'one');
    CREATE VIEW labels AS SELECT label FROM hashed;`;
  const covered = await expectAllToWork(await openWith({ tools: [{ builtin: 'query' }] }, setup));
  const all = (table: string) => sqlSnippets.map(({ label }) => `${table}: ${label}`);
  expect(covered.sort()).toEqual([...all('order'), ...all('keyless'), 'hashed: Search', 'labels: Search'].sort());
});
