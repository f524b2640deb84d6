import { formatNames } from 'ajv-formats/dist/formats';
import { expect, test } from 'vitest';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';
import { calls, done, expectClean, expectSame, formats, invalid, project } from './support';

const takes = (properties) => ({ type: 'object', properties });
const tool = (name, properties, sql, rest = {}) => ({
  name,
  description: 'A tool.',
  input: takes(properties),
  sql,
  ...rest,
});

test('misnamed arguments, divisions and quoted typos are as in Spotter', async () => {
  const [text, number, integer] = ['string', 'number', 'integer'].map((type) => ({ type }));
  const tools = [
    tool('note', { id: integer, body: text }, 'UPDATE notes SET body = :body WHERE id = :id'),
    tool('half', { a: number, b: integer, c: number }, "SELECT :a / 2, :b / 2, 'n' || :c", {
      authorize: { sql: 'SELECT 1 WHERE :a / 2 <= 4' },
    }),
    { builtin: 'query' },
    { builtin: 'schema' },
  ];
  const setup = `CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'a');
    CREATE VIEW old AS SELECT "text" AS word;`;
  const { texts } = await expectSame(
    writeAgent(scratchFolder(), { tools }, setup),
    [
      calls(
        ['note', { id: 1, bodi: 'b' }],
        ['schema', { tabel: 'notes' }],
        ['note', { id: 1, body: 'b', more: 1 }],
        ['half', { a: 7, b: 7, c: 7 }],
        ['half', { a: 9, b: 7, c: 7 }],
        ...[
          'SELECT id FROM notes WHERE "bodi" > 1',
          '/* a */ SELECT count("body"), "word" FROM notes, old',
          'SELECT 1 FROM "nots"',
        ].map((sql) => ['query', { sql }]),
      ),
      done,
    ],
    { errors: [...invalid(2), /not authorized/, /no such column: bodi/, /no such table/] },
  );
  expect(texts.map((each) => each[0]).join('')).toBe('eesseese');
  expect(texts[3]).toContain('{":a / 2":3.5,":b / 2":3,');
  expect(texts[5]).toContain('Double quotes name a column');
});

test.each(formats)('%s: a 64-bit id is exact or refused', async (format) => {
  const properties = {
    a: { type: 'integer' },
    b: { type: 'number' },
    c: {},
    d: { type: 'array' },
    e: { type: 'string' },
  };
  const tools = [tool('id', properties, 'SELECT coalesce(:a, :b, :c, :d ->> 0, :e + 0) AS id')];
  const exported = await project(open(writeAgent(scratchFolder(), { tools })), format);
  const id = '9007199254740993';
  const inputs = [`{"e":"${id}"}`, `{"a":${id}}`, `{"b":${id}}`, `{"c":${id}}`, `{"d":[${id}]}`, `{"a":${id}.0}`];
  const { results } = await exported.run([{ calls: inputs.map((json) => ({ name: 'id', json })) }, done]);
  const [exact, refused] = [`success: [{"id":${id}}]`, expect.stringContaining('too large to be passed exactly')];
  expect(results).toEqual([exact, ...Array(4).fill(format === 'strands-python' ? exact : refused), refused]);
});

/** For each format, a value that meets it, and then those that do not. */
const samples = {
  date: ['2024-02-29', '2023-02-29', '2024-04-31', '20240101', '2024-01-01\n'],
  time: ['23:59:60Z', '10:00', '24:00:00Z'],
  'date-time': ['2000-02-29 10:00:00.5+02:00', '1900-02-29T10:00:00Z', '2024-01-01'],
  'iso-time': ['10:00:00', '10:60:00'],
  'iso-date-time': ['2024-01-01T10:00:00', '2024-01-01'],
  duration: ['P1DT2H', 'P', 'P1.5D'],
  uri: ['mailto:a@b.example', '/relative', 'a:', 'a:b"c'],
  'uri-reference': ['../a?b', 'a b'],
  'uri-template': ['/a/{b}', '/a/{b'],
  url: ['https://año.example/a', 'not a url', 'http://127.0.0.1/', 'https://a.example/b\u00a0c'],
  email: ['A@b.example', 'a@b'],
  hostname: ['a.example', '-a.example'],
  ipv4: ['192.0.2.1', '192.0.2.256'],
  ipv6: ['2001:db8::1', '2001:db8:::1'],
  regex: ['^a+$', '(a'],
  uuid: ['123e4567-e89b-12d3-a456-426614174000', '123e4567e89b12d3a456426614174000'],
  'json-pointer': ['/a~0', 'a'],
  'json-pointer-uri-fragment': ['#/a', '/a'],
  'relative-json-pointer': ['1/a', '/a'],
  byte: ['YQ==', 'YQ='],
  int32: [2 ** 31 - 1, 2 ** 31, 1.5],
  int64: [2 ** 40, 1.5],
  float: [1.5],
  double: [1.5],
  password: ['any'],
  binary: ['any'],
};

test('every format that Spotter checks is checked', async () => {
  expect(Object.keys(samples).sort()).toEqual([...formatNames].sort());
  const properties = Object.fromEntries(formatNames.map((format) => [format, { format }]));
  const all = Object.entries(samples).flatMap(([format, values]) =>
    values.map((value, at) => ({ input: { [format]: value }, isGood: at === 0 })),
  );
  const file = writeAgent(scratchFolder(), { tools: [tool('check', properties, 'SELECT 1')] });
  const { texts, projects } = await expectSame(file, [calls(...all.map(({ input }) => ['check', input])), done], {
    errors: invalid(all.filter(({ isGood }) => !isGood).length),
  });
  expect(texts.map((text) => text.startsWith('success'))).toEqual(all.map(({ isGood }) => isGood));
  await expectClean(projects[0], { types: false });
});
