import { describe, expect, test } from 'vitest';
import { typedCall } from '../../src/conversation/typed-call';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';

const setup = `
CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT UNIQUE, big INTEGER, photo BLOB);
CREATE TABLE pets (owner INTEGER REFERENCES people, name TEXT);
INSERT INTO people VALUES (1, 'Ana', 9007199254740993, x'00ff'), (2, '{id} $& ñ', NULL, NULL), (3, 'Eva', 0, NULL);`;
const takes = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });
const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';

/** Calls one tool, written as in an agent file. */
function tool(entry: object, rest: object = {}) {
  const { controller } = open(writeAgent(scratchFolder(), { tools: [{ name: 't', ...entry }], ...rest }, setup));
  return (input: unknown = {}, options: object = {}) =>
    controller.tryCall(
      typedCall('t', typeof input === 'string' ? input : JSON.stringify(input)),
      { approvals: 'grant', ...options },
      new AbortController().signal,
    );
}

describe('arguments', () => {
  test('are validated without coercion, in words that name the field, what was expected and what came', async () => {
    const properties = {
      id: { type: 'integer', minimum: 1 },
      level: { enum: ['basic', 'advanced'] },
      day: { type: 'string', format: 'date' },
      tags: { type: 'array', items: { type: 'string' } },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }] },
      constructor: { type: 'string' },
    };
    const call = tool({ input: { ...takes(properties, ['id']), additionalProperties: false }, sql: 'SELECT :id' });
    const cases: [unknown, string][] = [
      [{}, 'id is required, but it is missing. It must be an integer.'],
      [{ id: '1' }, 'id must be an integer, but it is the string "1".'],
      [{ id: 0 }, 'id must be >= 1, but it is the number 0.'],
      ['{"id": 9.007199254740993e15}', 'id is too large to be passed exactly as a JSON number.'],
      [
        { id: 1, level: 'advance' },
        'level must be one of "basic", "advanced", but it is the string "advance". Did you mean "advanced"?',
      ],
      [{ id: 1, day: '31/12/2026' }, 'day must match format "date", but it is the string "31/12/2026".'],
      [{ id: 1, tags: ['a', 2] }, 'tags[1] must be a string, but it is the number 2.'],
      [{ id: 1, note: false }, 'note must be a string, or null, but it is false.'],
      [
        { id: 1, levle: 'basic' },
        'levle is not a known key. Did you mean "level"? The known keys are: id, level, day, tags, note, constructor.',
      ],
    ];
    for (const [input, message] of cases) {
      const { outcome, text, sql } = await call(input);
      expect([outcome, text.split('\n').slice(1, -1), sql]).toEqual(['invalid_input', [`- ${message}`], undefined]);
    }
    expect((await call({ id: 1 })).outcome).toBe('ok');
  });

  test.for(['toString', 'valueOf', 'constructor'])('are compared as plain JSON when a key is %s', async (key) => {
    const value = { [key]: { a: 1 }, b: 2 };
    const reordered = { b: 2, [key]: { a: 1 } };
    const other = { ...value, [key]: 1 };
    const rules = [
      [{ enum: [value] }, reordered, other, 'x must be {'],
      [{ const: value }, reordered, other, 'x must be {'],
      [{ type: 'array', uniqueItems: true }, [value, other], [value, reordered], 'x must NOT have duplicate items'],
    ];
    for (const [x, valid, invalid, message] of rules) {
      const call = tool({ input: takes({ x }), sql: 'SELECT :x' });
      expect((await call({ x: valid })).outcome).toBe('ok');
      expect(await call({ x: invalid })).toMatchObject({
        outcome: 'invalid_input',
        text: expect.stringContaining(message),
      });
    }
  });

  test.for([
    { $schema: 'https://json-schema.org/draft-07/schema' },
    { $schema: 'http://json-schema.org/draft-07/schema#' },
    { $schema: 'https://json-schema.org/draft/2020-12/schema' },
    { $async: true },
  ])('are checked by a schema with %j', async (header) => {
    const call = tool({ input: { ...header, ...takes({ id: { type: 'integer' } }) }, sql: 'SELECT :id' });
    expect([(await call({ id: 'x' })).outcome, (await call({ id: 1 })).outcome]).toEqual(['invalid_input', 'ok']);
  });

  test('are bound as values, with defaults, and cannot stand in for the context', async () => {
    const input = takes({
      text: { type: 'string' },
      flag: { type: 'boolean' },
      list: { type: 'array' },
      size: { default: 5 },
      big: {},
      none: {},
    });
    const sql =
      "SELECT :text AS t, :flag AS f, json_array_length(:list) AS l, :size AS s, '' || :big AS b, :none AS n, $user AS u, ':text' AS q";
    const call = tool({ input, sql }, { context: { user: 'ana' } });
    const { text } = await call({
      text: "'; DROP TABLE people; --",
      flag: true,
      list: [1, 2],
      big: 3_000_000_000,
      size: 5,
      none: null,
      user: 'root',
      $user: 'root',
    });
    expect((await call({})).text).toContain('"s":5,"b":null');
    expect(JSON.parse(text)).toEqual([
      { t: "'; DROP TABLE people; --", f: 1, l: 2, s: 5, b: '3000000000', n: null, u: 'ana', q: ':text' },
    ]);
  });

  test('that make a pattern run for ever are a timeout, and the next call works', async () => {
    const call = tool(
      { input: takes({ text: { type: 'string', pattern: '^(a+)+$' } }), sql: 'SELECT :text' },
      { limits: { toolSeconds: 2 } },
    );
    expect((await call({ text: `${'a'.repeat(60)}!` })).outcome).toBe('timeout');
    expect((await call({ text: 'aa' })).outcome).toBe('ok');
  });
});

describe('results', () => {
  test.for([
    [
      'rows as exact JSON',
      { sql: 'SELECT * FROM people WHERE id = 1' },
      'ok',
      `[{"id":1,"name":"Ana","big":9007199254740993,"photo":"x'00ff'"}]`,
    ],
    [
      'columns of one name',
      { sql: 'SELECT a.name, b.name FROM people a, people b WHERE a.id = 1 AND b.id = 3' },
      'ok',
      '[{"name":"Ana","name_2":"Eva"}]',
    ],
    [
      'a template filled once, in one pass',
      { sql: 'SELECT id, name FROM people WHERE id < 3', result: '{name} is {id}' },
      'ok',
      'Ana is 1\n{id} $& ñ is 2',
    ],
    ['braces that are text', { sql: 'SELECT 1 AS id', result: '{"id": {id}} {{other}}' }, 'ok', '{"id": 1} {other}'],
    [
      'the count of changed rows',
      { sql: ['UPDATE people SET big = 1', "INSERT INTO pets VALUES (1, 'Rex')"] },
      'ok',
      '4 rows changed.',
    ],
    ['no row, as JSON', { sql: 'SELECT * FROM pets' }, 'empty', '[]'],
    ['no row, with a template', { sql: 'SELECT * FROM pets', result: '{name}' }, 'empty', 'No rows found.'],
    ['no change', { sql: 'DELETE FROM pets', result: 'Gone' }, 'empty', '0 rows changed.'],
    ['an empty text', { sql: 'DELETE FROM pets', empty: 'No pets' }, 'empty', 'No pets'],
    ['a schema change', { sql: 'CREATE TABLE more (x)', result: 'Made' }, 'ok', 'Made'],
  ])('%s', async ([, entry, outcome, text]) => {
    expect(await tool(entry)()).toMatchObject({ outcome, text });
  });

  test('a column comes before an argument of the same name', async () => {
    const call = tool({
      input: takes({ name: {}, id: {} }),
      sql: 'SELECT name FROM people WHERE id = :id',
      result: '{name} {id}',
    });
    expect((await call({ name: 'given', id: 3 })).text).toBe('Eva 3');
  });

  test('a list is one transaction, and an SQL error is text', async () => {
    const record = await tool({ sql: ["INSERT INTO pets VALUES (1, 'Rex')", "UPDATE people SET name = 'Ana'"] })();
    expect(record).toMatchObject({
      outcome: 'failed',
      text: expect.stringMatching(/UNIQUE constraint failed: people.name.*Nothing was changed/),
    });
    expect(record.changes).toBeUndefined();
  });

  test('foreign keys hold unless they are turned off', async () => {
    const entry = { sql: "INSERT INTO pets VALUES (99, 'Rex')" };
    expect((await tool(entry)()).text).toContain('FOREIGN KEY');
    expect(
      (await tool(entry, { database: { path: 'test.db', setup: 'test.sql', foreignKeys: false } })()).outcome,
    ).toBe('ok');
  });

  test('an endless result is cut at the row limit, and says so to both', async () => {
    expect(await tool({ sql: `${endless} SELECT i FROM n`, result: '{i}' }, { limits: { rows: 3 } })()).toMatchObject({
      outcome: 'ok',
      text: '1\n2\n3\n[Result cut: only the first 3 rows are shown. Ask for less to see the rest.]',
      cut: { limit: 'rows', at: 3 },
    });
  });

  test('a result of exactly the limit is whole', async () => {
    const record = await tool(
      { sql: 'SELECT id FROM people ORDER BY id', result: '{id}' },
      { limits: { rows: 3, resultBytes: 5 } },
    )();
    expect([record.text, record.cut]).toEqual(['1\n2\n3', undefined]);
  });

  test.for([`${endless} SELECT i, '😀😀😀' AS face FROM n`, "SELECT replace(hex(zeroblob(5000)), '0', '😀') AS face"])(
    'a large result is cut to the byte limit, between characters: %s',
    async (sql) => {
      const { text, cut } = await tool({ sql }, { limits: { resultBytes: 300 } })();
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(300);
      expect([text.isWellFormed(), text, cut]).toEqual([
        true,
        expect.stringMatching(/😀.*\n\[Result cut/s),
        { limit: 'resultBytes', at: 300 },
      ]);
    },
  );

  test('an endless query is a timeout', async () => {
    expect(await tool({ sql: `${endless} SELECT count(*) FROM n` }, { limits: { toolSeconds: 0.5 } })()).toMatchObject({
      outcome: 'timeout',
      text: expect.stringContaining('longer than the limit of 0.5 seconds'),
    });
  });
});

describe('the checks', () => {
  test('come in order, and the outcome is the first that fails', async () => {
    const call = tool({
      input: takes({ id: { type: 'integer' } }, ['id']),
      authorize: { sql: 'SELECT 1 FROM people WHERE name = $user', message: 'You may not touch {id}.' },
      sql: 'UPDATE people SET big = 1 / 2 + abs(:id * 0) WHERE id = :id RETURNING name',
      output: takes({ name: { type: 'string', maxLength: 3 } }),
    });
    const asAna = { context: { user: 'Ana' } };
    const records = [
      await call({}, { approvals: 'refuse' }),
      await call({ id: 1 }, { approvals: 'refuse' }),
      await call({ id: 1 }, { context: { user: 'Max' }, approvals: 'refuse' }),
      await call({ id: 99 }, { ...asAna, approvals: 'refuse' }),
      await call({ id: 2 }, asAna),
      await call({ id: 99 }, asAna),
      await call({ id: 1 }, asAna),
    ];
    expect(
      records.map(({ outcome, checks, changes }) => [
        outcome,
        checks.at(-1).name,
        checks.at(-1).state,
        changes !== undefined,
      ]),
    ).toEqual([
      ['invalid_input', 'input', 'failed', false],
      ['unauthenticated', 'authenticated', 'failed', false],
      ['unauthorized', 'authorized', 'failed', false],
      ['denied', 'approved', 'failed', false],
      ['invalid_output', 'output', 'failed', false],
      ['empty', 'output', 'passed', false],
      ['ok', 'output', 'passed', true],
    ]);
    expect(records[2].text).toBe('You may not touch 1.');
  });

  test.for([
    ['SELECT 1', undefined, 'ok'],
    ['SELECT 1', 'ask', 'denied'],
    ['WITH x AS (SELECT 1) DELETE FROM people WHERE id IN x', undefined, 'denied'],
    ['/* SELECT */ DROP TABLE pets', undefined, 'denied'],
    ['DELETE FROM people', 'never', 'ok'],
  ])('with nobody to ask, %s with approval %s is %s', async ([sql, approval, outcome]) => {
    expect((await tool({ sql, approval })({}, { approvals: 'refuse' })).outcome).toBe(outcome);
  });

  test('nothing overrides approval: deny', async () => {
    expect(await tool({ sql: 'SELECT 1', approval: 'deny' })()).toMatchObject({
      outcome: 'denied',
      text: expect.stringContaining('never allowed'),
    });
  });
});
