import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { haiku, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, expectSame, importedAgain, invalid, withoutErrorTexts } from './support';

const setup = `
  CREATE TABLE owners (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE pets (id INTEGER PRIMARY KEY, owner REFERENCES owners ON DELETE CASCADE, "the ""name""" TEXT);
  CREATE VIEW names AS SELECT name FROM owners;
  CREATE TRIGGER named INSTEAD OF INSERT ON names BEGIN INSERT INTO owners (name) VALUES (new.name); END;
  CREATE VIRTUAL TABLE find USING fts5(name);
  CREATE TRIGGER indexed AFTER INSERT ON pets BEGIN INSERT INTO find (name) VALUES ('pet ' || new.id); END;
  INSERT INTO owners VALUES (1, 'Ana'), (2, 'Luis');
  INSERT INTO pets VALUES (1, 1, 'Rex'), (2, 1, 'Miau');`;
const takes = (properties) => ({ type: 'object', properties });
const described = (tools) => tools.map((tool) => (tool.builtin ? tool : { description: 'A tool.', ...tool }));
const numbers = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
const values = `SELECT 9223372036854775807 a, 8.0 a, 0.1 + 0.2 b, 1e21 c, 1.5e-7 d, 1e20 e, -0.0 f, 1e999 g, NULL h,
  x'00ff' i, 'é"\\' || char(10, 1) j, 0.000001 k`;

test('values, limits, transactions, checks and built-in tools are as in Spotter', async () => {
  const folder = scratchFolder();
  const tools = described([
    { name: 'values', sql: values },
    { name: 'filled', sql: values, result: '{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {{a}} {"x": 1}' },
    {
      name: 'bound',
      input: takes({ v: { default: 7 }, user: { type: 'string' } }),
      sql: "SELECT typeof(:v) type, :v value, :user given, $user known, ':v' text -- :nothing",
      result: '{type} {value} {v} {given} {known} {text}',
    },
    { name: 'anonymous', sql: 'SELECT $tenant, $region' },
    { name: 'many', sql: `${numbers} SELECT i FROM n` },
    {
      name: 'wide',
      input: takes({ n: { type: 'integer' } }),
      sql: "SELECT replace(hex(zeroblob(:n)), '0', 'ñ') FROM pets",
    },
    { name: 'endless', sql: ['DELETE FROM pets', `${numbers} SELECT count(*) FROM n`] },
    { name: 'twice', sql: ["INSERT INTO owners (name) VALUES ('Eva')", "INSERT INTO owners (name) VALUES ('Ana')"] },
    {
      name: 'orphans',
      sql: `${numbers.replace('FROM n', 'FROM n LIMIT 9')} INSERT INTO pets (owner) SELECT i FROM n RETURNING id`,
    },
    { name: 'unnamed', sql: 'SELECT $user' },
    { name: 'orphan', sql: 'INSERT INTO pets (owner) VALUES (99)' },
    { name: 'wrong', sql: 'DELETE FROM pets RETURNING id', output: takes({ id: { type: 'string' } }) },
    { name: 'through_view', sql: "INSERT INTO names VALUES ('Iris')" },
    {
      name: 'linked',
      sql: ["INSERT INTO owners (name) VALUES ('Noa')", 'INSERT INTO pets (owner) VALUES (last_insert_rowid())'],
    },
    { name: 'cascade', sql: 'DELETE FROM owners WHERE id = 1' },
    { name: 'create', sql: 'CREATE TABLE IF NOT EXISTS more (x)' },
    { name: 'none', sql: 'SELECT name FROM owners WHERE 0', result: '{name}' },
    { name: 'off', sql: 'DELETE FROM pets', enabled: false },
    { name: 'never', sql: 'DELETE FROM pets', approval: 'deny' },
    { name: 'barred', sql: 'DELETE FROM pets', authorize: { sql: 'SELECT 1 WHERE 0' } },
    {
      name: 'shapes',
      sql: 'SELECT 1',
      input: takes({
        n: { type: 'integer', maximum: 5 },
        code: { type: 'string', pattern: '^[$]?\\d+$' },
        either: { anyOf: [{ type: 'string' }, { type: 'null' }] },
        list: { type: 'array', items: { ...takes({ at: { type: 'string', format: 'date-time' } }), required: ['at'] } },
      }),
    },
    { builtin: 'schema' },
    { builtin: 'query' },
  ]);
  const file = writeAgent(
    folder,
    { context: { user: 'ana' }, limits: { rows: 5, resultBytes: 600, toolSeconds: 2 }, tools },
    setup,
  );
  const queries = [
    'SELECT * FROM pets; -- all',
    'SELECT * FROM pet',
    'SELECT nmae FROM owners',
    'SELECT 1 WHERE 0',
    'DELETE FROM pets',
    'WITH x AS (SELECT 1) DELETE FROM pets',
    'SELECT 1; DELETE FROM pets',
    'SELECT $user',
    ' ',
  ];
  const { texts, projects } = await expectSame(
    file,
    [
      calls(
        ...[
          'values',
          'filled',
          'bound',
          'anonymous',
          'many',
          'endless',
          'twice',
          'orphan',
          'orphans',
          'unnamed',
          'wrong',
        ].map((name) => [name]),
        ...[true, 1.5, null, [1, { a: 'ñ' }], 1e300, "'; DROP TABLE pets"].map((v) => ['bound', { v, user: 'eve' }]),
        ...[80, 400].map((n) => ['wide', { n }]),
        ...['off', 'never', 'barred', 'none'].map((name) => [name]),
        ...[{ n: 6 }, { n: '1' }, { code: '1\n' }, { code: '٣' }, { code: '$1' }, { either: 1 }].map((input) => [
          'shapes',
          input,
        ]),
        ['shapes', { list: [{}, { at: 'ayer' }] }],
        ...queries.map((sql) => ['query', { sql }]),
        ['query', { sql: "SELECT rowid, name FROM find WHERE find MATCH 'pet'" }],
        ...[{}, { table: 'PETS' }, { table: 'ownrs' }].map((input) => ['schema', input]),
        ...['through_view', 'linked', 'cascade', 'cascade', 'create', 'create'].map((name) => [name]),
        ['query', { sql: 'SELECT name, (SELECT count(*) FROM pets) pets FROM owners ORDER BY name' }],
      ),
      { calls: [{ name: 'bound', json: '{"v": 2.0}' }] },
      done,
    ],
    {
      errors: [
        /must supply "tenant"/,
        /interrupted/,
        /UNIQUE/,
        /FOREIGN KEY/,
        /FOREIGN KEY/,
        /output schema/,
        /Unknown tool|not found/,
        /never allowed/,
        /not authorized/,
        ...invalid(6),
        /no such table/,
        /no such column/,
        /Only reading/,
        /readonly/,
        /one statement/,
        /parameter|binding/,
        /Only reading/,
      ],
    },
  );
  expect(texts[0]).toContain('{"a":9223372036854775807,"a_2":8,"b":0.30000000000000004,');
  expect(texts[5]).toContain('took longer than the limit of 2 seconds');
  expect(texts.at(-2)).toBe('success: [{"name":"Iris","pets":1},\n{"name":"Luis","pets":1},\n{"name":"Noa","pets":1}]');

  const refused = [
    `VACUUM INTO '${join(folder, 'x.db')}'`,
    `ATTACH '${join(folder, 'x.db')}' AS x`,
    ';PRAGMA query_only = 0',
  ];
  const runs = await Promise.all(
    projects.map((each) =>
      each.run([calls(...refused.map((sql) => ['query', { sql }])), { text: 'Cor', stopReason: 'max_tokens' }]),
    ),
  );
  for (const { results, status, stderr } of runs) {
    expect(results).toEqual(refused.map(() => expect.stringContaining('Only reading is allowed')));
    expect([status, stderr]).toEqual([1, expect.stringMatching(/max.*token/i)]);
  }
  expect(existsSync(join(folder, 'x.db'))).toBe(false);
});

test("users' text stays text, and the model's settings and a forced tool carry over", async () => {
  const texts = [
    `"""; ''' \\N{DASH} \\u0041 \`\${process.exit(3)}\` */ {0} %s $& \\`,
    `two\n  lines """ \` \${x} \\n\n\nend"`,
    'trailing \n\ttab\r\nnul\0 \u2028 \u202e \u{e0041} 𝒳 日本語 مرحبا',
    'ends in quotes\n"""""\n',
    '  indented\nfirst',
  ];
  const properties = Object.fromEntries(
    ['class', 'a-b', 'año', 'constructor', texts[1]].map((name) => [name, { enum: texts }]),
  );
  const file = writeAgent(scratchFolder(), {
    name: `${texts[0]}\nname`,
    system: texts[1] + texts[3],
    model: {
      ...haiku,
      temperature: 0,
      maxTokens: 99,
      stopSequences: [texts[0]],
      guardrail: { id: 'abc123', version: '1' },
    },
    toolChoice: { tool: 'import' },
    limits: { modelCalls: 3 },
    context: Object.fromEntries(texts.map((text, at) => [`c${at}`, text.replace('\0', '')])),
    tools: ['import', 'a-b', '1', 'None', 'db'].map((name, at) => ({
      name,
      description: texts[at],
      input: takes(properties),
      sql: `SELECT $c${at} AS v,\n'${texts[at].replace('\0', '').replaceAll("'", "''")}' AS w`,
      result: `{v}{w}${texts[at].replace(/\{/g, '{ ')}`,
    })),
  });
  const all = calls(['import', { class: texts[2] }], ['a-b'], ['1'], ['None'], ['db']);
  const {
    texts: sent,
    runs,
    projects,
    report,
  } = await expectSame(file, [all, all, all], { errors: Array(4).fill(/Only import may be called/) });
  expect([sent[1], report.status]).toEqual([expect.stringContaining('Only import may be called'), 'limit']);
  expect(sent[6]).toContain(texts[1] + texts[1]);
  for (const { stdout } of runs)
    expect(withoutErrorTexts(await importedAgain(file, stdout))).toEqual(withoutErrorTexts(report.messages));
  for (const each of projects) await expectClean(each, { types: false });
});
