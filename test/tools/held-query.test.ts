import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { adviceOn } from '../../src/agent-file/editing/advice';
import { complete } from '../../src/agent-file/editing/completion';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { typedCall } from '../../src/conversation/typed-call';
import { dialectOf } from '../../src/data/dialects';
import { isPlain } from '../../src/data/sql/plain-query';
import { dataNeededBy } from '../../src/features/cases/data/needed-data';
import {
  agentFor,
  expectHeldInSpotter,
  narrowed,
  shopTables,
  sqliteShop,
  sqliteShopWith,
} from '../engines/held-tables';
import { open, writeAgent } from '../support/agent';
import { scratchFolder } from '../support/files';

const shopWith = (tools: object[]) => writeAgent(scratchFolder(), { context: { customer: 'ana' }, tools }, shopTables);

test.each([
  ['fts4', sqliteShopWith('fts4')],
  ['fts5', narrowed(sqliteShop, /MATCH|_content|sqlite_master|FROM customer$|receipt/)],
])('query reads only the listed tables and rows, with %s', async (_, shop) => {
  await expectHeldInSpotter(shop, open(writeAgent(scratchFolder(), agentFor(shop), shop.script)));
});

test('tables with nothing listed is warned of, and lets nothing be read', async () => {
  const agent = open(shopWith([{ builtin: 'query', tables: { item: false } }]));
  expect((await agent.loadOnce()).problems).toMatchObject([{ message: expect.stringMatching(/^No table is listed/) }]);
  const call = typedCall('query', '{"sql":"SELECT * FROM item"}');
  expect((await agent.controller.tryCall(call, {}, new AbortController().signal)).text).toMatch(/no table can be read/);
});

test.each([
  ['SELECT * FROM orders WHERE id = 5', true],
  [
    "select o.id, count(*) n from orders o left join line l on l.order_id = o.id where (total >= 1.5 or note in ('a', 'b')) group by o.id order by n desc limit 5",
    true,
  ],
  ["SELECT * FROM orders WHERE note LIKE 'a'", false],
  ['SELECT abs(total) AS n FROM orders WHERE n = 1', false],
  ['SELECT * FROM orders o WHERE o = o', false],
  ['SELECT * FROM orders o WHERE o."hash_record" = 1', false],
  ['SELECT * FROM orders "LIMIT" WHERE total = (SELECT 1)', false],
  ['SELECT note FROM orders GROUP BY note HAVING json(note)', false],
])('whether a query may be merged with a rule: %s', (sql, expected) => {
  for (const engine of ['sqlite', 'postgres'] as const) expect(isPlain(dialectOf(engine).tokenize(sql))).toBe(expected);
});

test('check reports each fault of tables at its line', async () => {
  const tables = {
    ordrs: true,
    item: 'nme = $customer',
    line: 'WHERE order_id = 1',
    offer: 'title = :sql',
    orders: 'customer = $custmer',
    ORDERS: true,
    customer: false,
  };
  const file = shopWith([
    { builtin: 'query', tables },
    { builtin: 'schema', tables: { item: true } },
  ]);
  const lines = readFileSync(file, 'utf8').split('\n');
  const { problems } = await open(file).loadOnce();
  expect(problems.map(({ line, message }) => `${lines[line - 1].trim().split(':')[0]}: ${message}`)).toEqual(
    [
      /^ordrs: There is no table named "ordrs". Did you mean "orders"/,
      /^item: .*no such column: nme. Did you mean "name"/,
      /^line: A rule is one condition/,
      /^offer: A rule cannot use :sql/,
      /^orders: \$custmer has no value.*Did you mean "customer"/,
      /^ORDERS: orders is listed twice/,
      /^tables: Only query has "tables"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  ['SELECT id FROM orders WHERE customer = $customer', {}, 1],
  ['SELECT id FROM orders WHERE customer = $customer', { tables: { item: true } }, 0],
  ['SELECT id FROM orders WHERE customer = $customer', { ignoreAdvice: ['tables'] }, 0],
  ['INSERT INTO offer VALUES ($customer)', {}, 0],
])('advice points to tables beside %s, with %j', async (sql, query, count) => {
  const file = shopWith([
    { name: 'mine', description: 'Lists your purchases.', sql },
    { builtin: 'query', ...query },
  ]);
  const advice = adviceOn(YamlSource.of(file, readFileSync(file, 'utf8')), await open(file).controller.agent());
  expect(advice.filter(({ rule }) => rule === 'tables')).toHaveLength(count);
});

test("completion offers tables, and in a rule its table's columns and the context", async () => {
  const file = shopWith([]);
  const { tables } = await open(file).loadOnce();
  const labelsAt = async (entry: string) => {
    const text = `spotter: 1\ncontext: { customer: ana }\ntools:\n  - builtin: query\n    tables:${entry}\n`;
    const { items } = await complete(file, text.replace('|', ''), text.indexOf('|'), { tables, inspect: undefined });
    return items.map(({ label }) => label);
  };
  for (const entry of ['\n      item: true\n      |', ' { item: true, or| }']) {
    expect(await labelsAt(entry)).toContain('orders');
    expect(await labelsAt(entry)).not.toContain('item');
  }
  expect((await labelsAt('\n      line: |')).slice(0, 3)).toEqual(['order_id', 'item_id', 'note']);
  expect(await labelsAt(' { orders: customer = $| }')).toEqual(['customer']);
});

test('a case pins only what the listed tables and their rules read', async () => {
  const { controller } = open(shopWith([{ builtin: 'query', tables: { line: sqliteShop.tables.line } }]));
  const agent = await controller.agent();
  const { statements } = await dataNeededBy(agent, [], []);
  const [facts] = (await controller.data.inspect(agent.database, [statements])).facts;
  expect(facts.flatMap(({ reached }) => reached).sort()).toEqual(['line', 'orders']);
});

test("a disabled query's tables hold neither schema nor the query that replaces it", async () => {
  const tools = [
    { builtin: 'query', tables: { orders: true }, enabled: false },
    { builtin: 'query', tables: { item: true } },
    { builtin: 'schema' },
  ];
  const { setup } = await open(shopWith(tools)).controller.agent();
  expect(setup.tools.filter(({ enabled }) => enabled).map(({ tables }) => tables)).toEqual([
    { item: true },
    { item: true },
  ]);
});
