import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { complete } from '../../src/agent-file/editing/completion';
import { enabledEdit, newToolEdit } from '../../src/agent-file/editing/edits';
import { hover } from '../../src/agent-file/editing/hover';
import { sqlSnippets } from '../../src/agent-file/editing/snippets';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { sqliteDialect } from '../../src/data/sqlite/dialect/dialect';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { copyGym } from '../support/gym';

const gym = readFileSync('resources/examples/gym/gimnasio.agent.yaml', 'utf8');
const source = (text: string) => new YamlSource('a.agent.yaml', text);
const apply = (text: string, { start, end, text: inserted }) => text.slice(0, start) + inserted + text.slice(end);

async function gymKnowledge() {
  const { file, check, controller } = open(copyGym(scratchFolder()));
  const database = controller.data;
  return { file, check, tables: (await check(gym)).tables, inspect: database.inspect.bind(database) };
}

describe('enabling and disabling a tool keeps comments and layout', () => {
  test.for([
    ['tools:\n  - name: a # first\n    sql: x\n', 'tools:\n  - name: a # first\n    enabled: false\n    sql: x\n'],
    ['tools:\r\n- sql: x\r\n  name: a\r\n', 'tools:\r\n- sql: x\r\n  name: a\r\n  enabled: false\r\n'],
    ['tools:\n  - name: a\n    enabled:   true # why\n', 'tools:\n  - name: a\n    enabled:   false # why\n'],
    ['tools: [{ name: a, sql: x }]', 'tools: [{ name: a, enabled: false, sql: x }]'],
    ['{"tools": [{\n\t"name": "a"\n}]}', '{"tools": [{\n\t"name": "a",\n\t"enabled": false\n}]}'],
  ])('%j', ([text, disabled]) => {
    expect(apply(text, enabledEdit(source(text), 'a', false))).toBe(disabled);
    const enabled = apply(disabled, enabledEdit(source(disabled), 'a', true));
    expect([text, disabled.replace('false', 'true')]).toContain(enabled);
  });

  test.for([
    ['tools:\n  - module: t.ts # mine\n', 'tools:\n  - module: t.ts # mine\n    tools: { a: { enabled: false } }\n'],
    [
      'tools:\n  - mcp:\n      url: x\n    tools:\n      b: {}\n',
      'tools:\n  - mcp:\n      url: x\n    tools:\n      b: {}\n      a: { enabled: false }\n',
    ],
    ['tools:\n  - python: t.py\n    tools:\n', 'tools:\n  - python: t.py\n    tools: { a: { enabled: false } }\n'],
    ['tools: [{ module: t.ts, tools: { a: {} } }]', 'tools: [{ module: t.ts, tools: { a: { enabled: false } } }]'],
    ['{"tools": [{"module": "t.ts"}]}', '{"tools": [{"module": "t.ts", "tools": { "a": { "enabled": false } }}]}'],
  ])('for a tool in code: %j', ([text, disabled]) => {
    expect(apply(text, enabledEdit(source(text), 'a', false, 0))).toBe(disabled);
    expect(apply(disabled, enabledEdit(source(disabled), 'a', true, 0))).toBe(disabled.replace('false', 'true'));
  });

  test('a broken file is not edited', () => {
    expect(() => enabledEdit(source('tools: [{ name: a'), 'a', false)).toThrow('syntax error');
  });
});

test('each snippet makes a working tool, in any layout of the file', async () => {
  const { check, tables } = await gymKnowledge();
  const head = gym.slice(0, gym.indexOf('tools:'));
  const { tools, ...rest } = parse(gym);
  const layouts = [
    gym,
    `${gym}\n# the end\nlimits: { rows: 5 }`,
    head,
    `${head}tools: # none yet\n`,
    `${head}tools: [] # none yet\nlimits: { rows: 5 }\n`,
    `${head}tools:\n- name: a\n  sql: |\n    SELECT 1\n\n`,
    ...[{ ...rest, tools }, { ...rest, tools: [] }, rest].map((entry) => JSON.stringify(entry, null, 2)),
  ];
  for (const text of layouts) {
    for (const snippet of sqlSnippets) {
      const tool = snippet.toolFor(tables[0], snippet.columnsOf(tables[0], sqliteDialect)[0], new Set(), sqliteDialect);
      const edit = newToolEdit(source(text), tool);
      const edited = apply(text, { ...edit, text: edit.text.replace(/\$\{\d+:([^}]*)\}/g, '$1') });
      const { agent, problems } = await check(edited);
      expect(problems).toEqual([]);
      expect(agent.setup.tools.map(({ name }) => `«${name}»`).slice(parse(text).tools?.length ?? 0)).toEqual([
        tool.name,
      ]);
      expect(edited.match(/#.*/g)).toEqual(text.match(/#.*/g));
    }
  }
});

test('completion offers what fits the place', async () => {
  const knowledge = await gymKnowledge();
  const columns = ['rutina_id', 'nombre', 'nivel', 'duracion_semanas'];
  const cases = [
    ['questions:', 'li‸\nquestions:', ['toolChoice', 'context', 'limits', 'ignoreAdvice', 'conversationManager']],
    [
      '  region: us-east-2',
      '  ‸',
      [
        'region',
        'profile',
        'topP',
        'stopSequences',
        'idleSeconds',
        'contextTokens',
        'baseUrl',
        'cache',
        'reasoningTokens',
        'reasoningEffort',
        'api',
        'guardrail',
        'price',
      ],
    ],
    ['provider: bedrock', 'provider: ‸', ['bedrock', 'anthropic', 'openai', 'vscode', 'local', 'script']],
    [
      '    # Un error en texto',
      '    ap‸\n    #',
      expect.arrayContaining(['enabled', 'approval', 'authorize', 'output']),
    ],
    ['    # Un error en texto', '    approval: ‸\n    #', ['never', 'ask', 'deny']],
    ['tools:', 'limits: { rows: 5, ‸ }\ntools:', ['modelCalls', 'toolSeconds', 'resultBytes', 'turnTokens']],
    ['tools:', 'toolChoice: { tool: c‸ }\ntools:', parse(gym).tools.map(({ name }) => name)],
    [
      '{ type: string, description',
      '{ type: ‸, description',
      ['string', 'integer', 'number', 'boolean', 'object', 'array', 'null'],
    ],
    ['required: [socio_id, rutina_id]', 'required: [‸]', ['socio_id', 'rutina_id']],
    ['FROM rutinas WHERE rutina_id', 'FROM ‸ WHERE rutina_id', ['asistencias', 'inscripciones', 'rutinas', 'socios']],
    ['= :rutina_id\n    result', '= :‸\n    result', ['rutina_id']],
    ['SELECT nombre, nivel, duracion_semanas FROM rutinas', 'SELECT r.‸ FROM rutinas AS r, socios', columns],
    ['GROUP BY socio_id', '‸', expect.arrayContaining(['socio_id', 'fecha', 'socios'])],
    ['Nivel: {nivel}', 'Nivel: {‸}', [...columns.slice(1), 'rutina_id']],
    ['son: {ids}', 'son: {‸}', ['ids', 'rutina_id']],
    ['Eres el asistente', '‸', []],
  ];
  for (const [from, to, expected] of cases) {
    const marked = gym.replace(from, to);
    const { items } = await complete(knowledge.file, marked.replace('‸', ''), marked.indexOf('‸'), knowledge);
    expect
      .soft(
        items.map(({ label }) => label),
        to,
      )
      .toEqual(expected);
  }
  const json = '{ "spotter": 1, "model": { "provider": "local", "" } }';
  expect((await complete(knowledge.file, json, json.indexOf('""') + 1, knowledge)).items[0]).toMatchObject({
    label: 'id',
    insert: 'id',
  });
});

test('hover explains keys, tables, columns and parameters', async () => {
  const { tables } = await gymKnowledge();
  const at = (text: string) => hover(source(gym), gym.indexOf(text) + 2, tables);
  expect(
    ['maxTokens', 'required:', 'socios LEFT', 'nivel, duracion_semanas FROM', ':rutina_id', 'Eres'].map(at),
  ).toEqual([
    expect.stringContaining('A longer reply is cut'),
    'The keys that must be given.',
    'Table socios\nsocio_id TEXT PRIMARY KEY\nnombre TEXT NOT NULL',
    'rutinas.nivel TEXT NOT NULL',
    'Argument (string), set by the model. ID de la rutina, como R001.',
    undefined,
  ]);
});
