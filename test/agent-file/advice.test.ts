import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { agentOf } from '../../src/agent-file/definition';
import { adviceOn } from '../../src/agent-file/editing/advice';
import { ignoreAdviceEdit } from '../../src/agent-file/editing/edits';
import { agentTextFor } from '../../src/agent-file/editing/from-database';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { open } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { copyGym, replaceIn } from '../support/gym';

const good = {
  name: 'find_order',
  description: 'Gives the status of an order.',
  input: { type: 'object', properties: { id: { type: 'integer', description: "The order's number." } } },
  sql: 'SELECT status FROM orders WHERE id = :id',
  empty: 'No order has the number {id}.',
};

function rulesFor(changes: object[], top = {}) {
  const tools = changes.map((change, index) => ({ ...good, name: `find_order${index || ''}`, ...change }));
  const entry = { spotter: 1, model: { provider: 'script' }, ...top, tools };
  const declared = tools.map((tool, index) => ({ kind: 'sql', ...tool, rules: [], origin: { entry: index } }));
  const agent = agentOf(
    'a.agent.yaml',
    entry,
    undefined,
    declared,
    tools.map(({ sql }) => !String(sql).startsWith('SELECT')),
  );
  return adviceOn(new YamlSource('a.agent.yaml', stringify(entry)), agent).map(({ rule }) => rule);
}

test.for([
  [undefined, 'description'],
  ['Find order', 'description'],
  ['TODO: write this', 'description'],
  ['What it is for, and when to use it.', 'description'],
  ['Hace POST /v2/pedidos con el cuerpo en JSON.', 'purpose'],
  ['Runs SELECT * FROM orders WHERE id = ?', 'purpose'],
  ['select id, status from orders', 'purpose'],
  ['Ejecuta una consulta SQL sobre pedidos.', 'purpose'],
  ['Consulta la tabla rutinas.', 'purpose'],
  ['Queries the orders table by id.', 'purpose'],
  ['Calls the billing API.', 'purpose'],
  ['Llama a la función obtener_pedido.', 'purpose'],
  ['Select a seat from those that are free.'],
  ['Reserva una mesa, o consulta la carta del día.'],
  ['Todo lo que se sabe de un pedido.'],
  ['Lists the API keys of a customer.'],
  ['Consulta la tabla de pedidos para saber si uno ya salió.'],
  ['Gives the status of an order. Runs a SQL query.'],
])('the description %j', ([description, rule]) => {
  expect(rulesFor([{ description }])).toEqual(rule ? [rule] : []);
});

test.for([
  ['Busca los pedidos de un cliente.', 'Devuelve el pedido del cliente.', true],
  ['Gets information about an order.', 'Looks up details about orders.', true],
  ['Busca datos.', 'Busca datos.', true],
  [
    'Finds the signed contracts and annexes of a supplier.',
    'Finds all signed contracts and annexes of a supplier.',
    true,
  ],
  ['Finds the open orders of a customer.', 'Finds the sent orders of a customer.', false],
  ['Busca un socio por su nombre.', 'Busca un socio por su correo.', false],
  ['Returns an order.', 'Cancels an order.', false],
  ['Lista los socios que han pagado la cuota del mes.', 'Lista los socios que no han pagado la cuota del mes.', false],
])('%j beside %j', ([one, other, isAlike]) => {
  expect(rulesFor([{ description: one }, { description: other }])).toEqual(isAlike ? ['similar'] : []);
});

test.for([
  [{ empty: undefined }, ['empty']],
  [{ empty: 'Error 404' }, ['empty']],
  [{ empty: 'No se encontraron resultados.' }, ['empty']],
  [{ empty: { result: 'Not found.' } }, ['empty']],
  [{ empty: 'No hay pedidos. Busca por cliente.' }, []],
  [{ empty: undefined, sql: 'SELECT count(*) FROM orders WHERE id > :id' }, []],
  [{ empty: undefined, sql: 'SELECT count(*) FROM orders WHERE id > :id GROUP BY status' }, ['empty']],
  [{ empty: undefined, sql: 'SELECT * FROM orders' }, []],
  [{ empty: undefined, sql: 'DELETE FROM orders WHERE id = :id' }, []],
  [{ input: { properties: { id: {}, user_id: { description: 'User id' } } } }, ['parameters', 'parameters']],
  [{ description: '', empty: undefined, enabled: false }, []],
  [{ description: '', empty: undefined, ignoreAdvice: ['empty'] }, ['description']],
])('a tool with %j', ([change, rules]) => {
  expect(rulesFor([change])).toEqual(rules);
});

test('the agent can silence a kind for every tool', () => {
  expect(rulesFor([{ empty: undefined }, { empty: undefined }], { ignoreAdvice: ['empty'] })).toEqual(['similar']);
});

test.for([
  'tools:\n  - name: a # note\n    sql: x\n',
  'tools:\r\n  - name: a\r\n    ignoreAdvice:\r\n      - similar # why\r\n    sql: x\r\n',
  'tools:\n  - { name: a, ignoreAdvice: [similar], sql: x }\n',
  'tools:\n  - name: a\n    ignoreAdvice: []\n    sql: x\n',
  '{ "tools": [{ "name": "a", "sql": "x" }] }',
])('the quick fix silences advice in %j', (text) => {
  const edit = ignoreAdviceEdit(new YamlSource('a', text), text.indexOf('sql'), 'empty');
  const edited = text.slice(0, edit.start) + edit.text + text.slice(edit.end);
  const [tool] = parse(text).tools;
  expect((text.startsWith('{') ? JSON.parse : parse)(edited).tools).toEqual([
    { ...tool, ignoreAdvice: [...(tool.ignoreAdvice ?? []), 'empty'] },
  ]);
});

const [charge, take] = ['INSERT INTO charge VALUES (:id)', 'UPDATE item SET stock = stock - 1 WHERE id = :id'];
test.for([
  [[charge, take], ['halfway']],
  [[take, take], ['halfway']],
  [[charge, 'DELETE FROM coupon WHERE id = :id'], ['halfway']],
  [['INSERT INTO sale SELECT id FROM item WHERE stock > 0', charge], ['halfway']],
  [[charge, { sql: take, orElse: 'Sold out.' }], []],
  [['DELETE FROM line WHERE sale = :id', 'DELETE FROM sale WHERE id = :id'], []],
  [['DELETE FROM charge WHERE id = :id', charge], []],
  [[take, 'SELECT stock FROM item WHERE id = :id'], []],
])('a list that can go half through is pointed to orElse: %j', ([sql, rules]) => {
  expect(rulesFor([{ sql }])).toEqual(rules);
});

test.for([
  ['gym', 'gimnasio'],
  ['contracts', 'contratos'],
  ['shop', 'shop'],
])('there is none for the %s example, nor for an agent written for its database', async ([example, name]) => {
  const folder = scratchFolder();
  cpSync(join('resources', 'examples', example), folder, { recursive: true });
  const file = join(folder, `${name}.agent.yaml`);
  const { check, controller } = open(file);
  const text = readFileSync(file, 'utf8');
  const { agent, tables } = await check(text);
  expect(adviceOn(new YamlSource(file, text), agent)).toEqual([]);
  await controller.takeSnapshot(agent);
  const written = agentTextFor(name, `${name}.db`, tables);
  expect(adviceOn(new YamlSource(file, written), (await check(written)).agent)).toEqual([]);
});

test('there is none for an agent written for tables whose names are alike, or are the words of SQL', async () => {
  const folder = scratchFolder();
  const file = join(folder, 'a.agent.yaml');
  const { check, controller } = open(file);
  for (const [index, names] of [
    ['order', 'orders', 'order_details'],
    ['data', 'info', 'a'],
    ['UPDATE', 'api', 'SELECT'],
    ['shop_order_line', 'shop_order_line_tax', '注文'],
  ].entries()) {
    const columns = `id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES "${names[0]}"`;
    writeFileSync(join(folder, 'a.sql'), names.map((name) => `CREATE TABLE "${name}" (${columns});`).join(''));
    const empty = `spotter: 1\nmodel: { provider: script }\ndatabase: { path: ${index}.db, setup: a.sql }`;
    const { agent, tables } = await check(empty);
    await controller.takeSnapshot(agent);
    const written = agentTextFor('a', `${index}.db`, tables);
    expect(adviceOn(new YamlSource(file, written), (await check(written)).agent)).toEqual([]);
  }
});

test('check gives advice, for code too, and still says that the agent is ready', async () => {
  const cwd = scratchFolder();
  const file = copyGym(cwd);
  replaceIn(file, '    empty: No hay rutinas de ese nivel.', '    empty: Nada.');
  replaceIn(file, '\ntools:\n', '\ntools:\n  - module: t.mjs\n    tools: { b: { ignoreAdvice: [description] } }\n');
  const tool = (name) => `export const ${name} = { name: '${name}', description: 'TODO', run: () => 1 };`;
  writeFileSync(join(cwd, 't.mjs'), tool('a') + tool('b'));
  const parameters = [join(dist, 'cli.js'), 'check', 'gimnasio.agent.yaml', '--json'];
  const { status, json, stderr } = await start(process.execPath, parameters, { cwd }).result;
  expect([status, json.ok, json.problems]).toEqual([0, true, []]);
  const lines = readFileSync(file, 'utf8').split('\n');
  expect(
    json.advice.map((each) => [
      each.file,
      each.tool,
      each.rule,
      lines[each.line - 1].substr(each.column - 1, each.length),
    ]),
  ).toEqual([
    ['gimnasio.agent.yaml', 'a', 'description', 't.mjs'],
    ['gimnasio.agent.yaml', 'buscar_rutinas', 'empty', 'Nada.'],
  ]);
  expect(stderr).toMatch(/^gimnasio\.agent\.yaml:\d+:\d+: advice: When buscar_rutinas finds nothing.* \[empty\]$/m);
});
