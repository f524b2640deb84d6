import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { hasSpotterKey } from '../../src/agent-file/names';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { copyGym } from '../support/gym';

const gym = readFileSync('resources/examples/gym/gimnasio.agent.yaml', 'utf8');

/** Each problem with the text that it points at. */
async function problemsIn(text: string, check = open(copyGym(scratchFolder())).check) {
  const { agent, problems } = await check(text);
  const lines = text.split('\n');
  expect(agent === undefined).toBe(problems.some(({ severity, code }) => severity === 'error' && code !== 'leftOut'));
  return problems.map(({ line, column, length, severity, message }) => ({
    severity,
    message,
    at: lines[line - 1].substr(column - 1, length),
  }));
}

describe('a wrong agent file gives the place, the cause and a likely fix', () => {
  const errors = [
    ['spotter: 1', 'spotter: 2', '2', /format 2.*Update Spotter/],
    ['spotter: 1\n', '', 'name: gimnasio', /Begin it with "spotter: 1"/],
    ['temperature:', 'temprature:', 'temprature', /model.temprature is not a known key. Did you mean "temperature"\?/],
    ['maxTokens:', 'max_tokens:', 'max_tokens', /Did you mean "maxTokens"\?/],
    ['provider: bedrock', 'provider: bedrok', 'bedrok', /Did you mean "bedrock"\?/],
    ['temperature: 0.3', 'temperature: 0,3', '0,3', /must be a number, but it is the string "0,3"/],
    ['  id: us.anthropic.claude-haiku-4-5-20251001-v1:0\n', '', 'model', /model.id is required/],
    ['maxTokens: 1024', 'maxTokens: "1024"', '"1024"', /Remove the quotes/],
    ['spotter: 1', 'spotter:\u00a01', /^spotter/, /no-break space/],
    ['# El asistente', '```yaml\n#', '`', /Remove the ``` lines/],
    ['  region:', '\tregion:', '\t', /Indent with spaces/],
    ['name: gimnasio', 'name: gimnasio\nname: otro', 'n', /Remove one of the two/],
    ['description: Devuelve el nombre,', 'description: Devuelve: el nombre,', 'D', /Put the text in quotes/],
    [
      'result: "{socio_id}: {nombre}. Rutinas: {rutinas}."',
      'result: {nombre}',
      'result',
      /must be a string.*Put it in quotes/,
    ],
    ['name: buscar_rutinas', 'name: consultar_rutina', 'consultar_rutina', /already a tool named/],
    ['name: cancelar_inscripcion', 'name: cancelar inscripción', 'cancelar inscripción', /Try "cancelar_inscripcion"/],
    ['rutina_id: { type: string,', 'rutina_id: { type: strng,', 'strng', /Did you mean "string"\?/],
    ['required: [rutina_id]', 'required: rutina_id', 'rutina_id', /required must be a list/],
    ['minLength: 1', 'pattern: "(a"', '"(a"', /as a regular expression/],
    ['      type: object\n', '      type: string\n', 'string', /"type: object"/],
    [
      'FROM rutinas WHERE rutina_id',
      'FROM rutina WHERE rutina_id',
      'rutina',
      /Did you mean "rutinas"\? The tables are: /,
    ],
    ['SELECT nombre, nivel', 'SELECT nombre, nivle', 'nivle', /Did you mean "nivel"\? rutinas has: rutina_id, nombre/],
    ['SELECT nombre, nivel', 'SELEC nombre, nivel', 'SELEC', /syntax error/],
    ['= :rutina_id\n    result', '= :rutina\n    result', ':rutina', /Did you mean "rutina_id"\?/],
    ['= :rutina_id\n    result', '= ?\n    result', '?', /Write :name/],
    ['= :rutina_id\n    result', '= :rutina_id; DELETE FROM rutinas\n    result', /^SELECT nombre/, /list/],
    ['{duracion_semanas} semanas."', '{duracion} semanas."', '{duracion}', /Did you mean "duracion_semanas"\?/],
    ['son: {ids}.', 'son: {nivel}.', '{nivel}', /The fields are: ids, rutina_id/],
    [
      "SELECT string_agg(rutina_id, ', ' ORDER BY rutina_id) AS ids FROM rutinas",
      'DELETE FROM socios',
      'DELETE FROM socios',
      /may only read/,
    ],
    ['tools:', 'toolChoice: { tool: consultar }\ntools:', 'consultar', /Did you mean "consultar_rutina"\?/],
    ['tools:', 'tools:\n  - { builtin: query, sql: SELECT 1 }', 'sql', /An entry with "builtin" cannot have "sql"/],
    ['tools:', 'tools:\n  - { mcp: { args: [a] } }', 'mcp', /either \{ command/],
    ['tools:', 'tools:\n  - { name: lonely }', '{ name: lonely }', /sql is required/],
    ['tools:', 'toolChoice: any\ntools:', 'any', /one of "auto", "none", "required", or an object/],
    ['tools:', 'limits: { rows: 0 }\ntools:', '0', /limits.rows must be >= 1/],
    ['path: gimnasio.db\n  setup: gimnasio.sql', 'path: nada.db', 'nada.db', /does not exist/],
    ['path: gimnasio.db', 'path: gimnasio.sql', 'gimnasio.sql', /not a SQLite database/],
  ];
  const warnings = [
    ['required: [rutina_id]', 'requierd: [rutina_id]', 'requierd', /Did you mean "required"\?/],
    ['required: [rutina_id]', 'required: [rutina]', 'rutina', /not among the properties/],
    ['"ID de la rutina, como R001."', 'ID de la rutina, como R001.', 'como R001.', /put that text in quotes/],
    ['= :rutina_id\n    result', '= $rutina_id\n    result', '$rutina_id', /For the argument, write :rutina_id/],
    ['Rutina: {nombre}', 'Rutina: {{nombre}}', '{nombre}', /For the value, write \{nombre\}/],
  ];

  test.for([
    ['error', errors],
    ['warning', warnings],
  ])('as an %s', async ([severity, cases]) => {
    const { check } = open(copyGym(scratchFolder()));
    for (const [from, to, at, message] of cases) {
      const found = await problemsIn(
        gym.replace(from, () => to),
        check,
      );
      const place = typeof at === 'string' ? at : expect.stringMatching(at);
      expect.soft(found, to).toEqual([{ severity, at: place, message: expect.stringMatching(message) }]);
    }
  });

  test.for([
    ['empty', '', /not a Spotter file/],
    ['an alias that contains itself', 'spotter: 1\na: &a [*a]\n', /alias/],
    [
      'aliases that multiply',
      `spotter: 1\na0: &a0 [x]\n${[1, 2, 3, 4, 5, 6].map((n) => `a${n}: &a${n} [${Array(9).fill(`*a${n - 1}`)}]\n`).join('')}`,
      /alias/,
    ],
  ])('%s', async ([, text, message]) => {
    expect(await problemsIn(text)).toMatchObject([{ message: expect.stringMatching(message) }]);
  });
});

describe('a file as people save it reads like a clean one', () => {
  const utf16 = (text: string) => Buffer.from(text, 'utf16le');
  test('in any encoding and line ending, or as JSON', async () => {
    const folder = scratchFolder();
    const file = copyGym(folder);
    const { controller } = open(file);
    const load = () => controller.check();
    const clean = await load();
    expect(clean.problems).toEqual([]);
    const forms = [
      `\ufeff${gym}`,
      gym.replaceAll('\n', '\r\n'),
      gym.replaceAll('\n', '\r'),
      utf16(`\ufeff${gym.replaceAll('\n', '\r\n')}`),
      utf16(`\ufeff${gym}`).swap16(),
      Buffer.from(gym, 'latin1'),
      `---\n${gym}\n\n`,
      gym
        .replace('tools:', 'limits:\n  # rows: 5\ntools:')
        .replace('    sql: DELETE', '    approval:\n    sql: DELETE'),
      JSON.stringify(parse(gym), null, '\t'),
      gym.replace('setup: gimnasio.sql', 'setup: .\\gimnasio.sql'),
    ];
    for (const form of forms) {
      writeFileSync(file, form);
      expect(await load()).toEqual(clean);
    }
    rmSync(file);
    expect((await load()).problems).toMatchObject([
      { file: join(folder, 'gimnasio.agent.yaml'), message: expect.stringContaining('does not exist') },
    ]);
  });
});

test.for([
  ['# note\nspotter: 1\ntools: [', true],
  ['  spotter: 1\n  name: x', true],
  ['{\n  "spotter": 1,', true],
  ['name: other\ntools:\n  spotter: yes', false],
  ['name: spotter\n# spotter: 1', false],
])("%j is Spotter's: %s", ([text, expected]) => {
  expect(hasSpotterKey(text)).toBe(expected);
});
