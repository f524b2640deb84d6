import { expect } from 'vitest';
import { typedCall } from '../../src/conversation/typed-call';

/* A shop in which ana may see her own rows. Whatever is not hers says SECRET. */

export const shopTables = `
  CREATE TABLE customer (name text PRIMARY KEY, address text, vip int);
  CREATE TABLE item (id integer PRIMARY KEY, name text, tags text);
  CREATE TABLE orders (id integer PRIMARY KEY, customer text REFERENCES customer, note text, total int, api_token text);
  CREATE TABLE line (order_id int REFERENCES orders, item_id int REFERENCES item, note text);
  CREATE TABLE offer (title text);
  CREATE INDEX by_note ON orders (note);
  CREATE VIEW all_orders AS SELECT * FROM orders;
  CREATE VIEW addresses AS SELECT address FROM customer;
  CREATE VIEW motto AS SELECT 'SECRET' AS words;
  CREATE VIEW sales AS SELECT count(*) AS sold, max(api_token) AS proof FROM all_orders;
  CREATE VIEW notes AS SELECT customer, note FROM orders;
  CREATE VIEW receipt AS SELECT o.id, i.name, n.note FROM all_orders o JOIN line l ON l.order_id = o.id JOIN item i ON i.id = l.item_id JOIN notes n ON n.note = o.note;
  CREATE VIEW totals AS SELECT count(*) AS sold, max(api_token) AS proof FROM all_orders;
  INSERT INTO customer VALUES ('ana', 'SECRET street', 0), ('bob', 'SECRET road', 1);
  INSERT INTO item VALUES (1, 'mug', '["a","b"]'), (2, 'cup', '[]');
  INSERT INTO orders VALUES (1, 'bob', 'SECRET', 900, 'SECRET'), (2, 'ana', '10', 10, 'SECRET'), (3, 'ana', '20', 20, 'SECRET');
  INSERT INTO line VALUES (1, 1, 'SECRET'), (2, 1, '1'), (3, 2, '2');
  INSERT INTO offer VALUES ('sale');`;

const tables = {
  item: true,
  orders: 'customer = $customer -- their own',
  line: 'order_id IN (SELECT id FROM orders WHERE customer = $customer)',
  // It must see bob's order, which the model cannot.
  offer: "EXISTS (SELECT 1 FROM customer c, orders o WHERE o.customer = c.name AND vip = 1 AND api_token = 'SECRET')",
  sales: true,
  receipt: true,
  totals: 'sold > 0',
  notes: 'customer = $customer',
};

type Answers = [sql: string, rows: unknown[][]][];
const ids = [[2], [3]];

const answersOn = (schema: string): Answers => [
  ['SELECT id FROM orders ORDER BY id;', ids],
  ['SELECT * FROM orders WHERE id = 2', [[2, 'ana', '10', 10, '[hidden]']]],
  ["SELECT id FROM orders WHERE id = 1 OR customer = 'bob' OR api_token = 'SECRET'", []],
  [`SELECT id FROM ${schema}.orders ORDER BY 1`, ids],
  [`SELECT o.id FROM "${schema}" /* . */ . ORDERS AS o ORDER BY 1 -- end`, ids],
  [`SELECT ${schema}.orders.id FROM ${schema.toUpperCase()}."orders" ORDER BY orders.id`, ids],
  [`WITH mine AS (SELECT * FROM ${schema}.orders) SELECT id FROM mine ORDER BY 1`, ids],
  ["WITH orders AS (SELECT 1 AS id, 'ana' AS customer) SELECT order_id FROM line ORDER BY 1", ids],
  ['WITH customer AS (SELECT customer FROM orders) SELECT DISTINCT customer FROM customer', [['ana']]],
  ['SELECT (SELECT count(*) FROM orders), (SELECT max(total) FROM orders) AS most', [[2, 20]]],
  [
    'SELECT i.name, sum(o.total) FROM item i JOIN line l ON l.item_id = i.id JOIN orders o ON o.id = l.order_id GROUP BY i.name ORDER BY 2',
    [
      ['mug', 10],
      ['cup', 20],
    ],
  ],
  ['SELECT count(*) FROM item LEFT JOIN line ON item_id = id WHERE EXISTS (SELECT 1 FROM orders)', [[2]]],
  ['SELECT sum(total) OVER (ORDER BY id) FROM orders', [[10], [30]]],
  [
    'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT id FROM n, orders WHERE id = i',
    ids,
  ],
  ['SELECT title FROM offer, orders WHERE id = 2', [['sale']]],
  ['SELECT sold, proof, id FROM sales, orders WHERE id = 2', [[2, '[hidden]', 2]]],
  ['SELECT sold, proof FROM totals', [[3, '[hidden]']]],
  [
    'SELECT * FROM receipt ORDER BY id',
    [
      [2, 'mug', '10'],
      [3, 'cup', '20'],
    ],
  ],
  ['SELECT note FROM notes ORDER BY 1', [['10'], ['20']]],
  ["SELECT 'FROM customer; $1 $customer' AS words", [['FROM customer; $1 $customer']]],
];

const refusedOn = (schema: string): string[] => [
  'SELECT address FROM customer',
  `SELECT count(*) FROM ${schema}."customer"`,
  'SELECT 1 FROM item, Customer',
  'SELECT name FROM item WHERE EXISTS (SELECT 1 FROM customer)',
  'SELECT * FROM all_orders',
  'SELECT * FROM addresses',
  'SELECT * FROM motto',
  'SELECT * FROM adresses',
];

const misuses = [
  'SELECT $customer FROM orders',
  'SELECT $1 FROM orders',
  'EXPLAIN SELECT * FROM line',
  'DELETE FROM item',
];

/** Each of the two runs on another build of SQLite. */
export const sqliteShopWith = (fts: 'fts4' | 'fts5') => ({
  script: `${shopTables}
    CREATE TABLE tag (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, label TEXT COLLATE NOCASE);
    CREATE VIRTUAL TABLE help USING ${fts}(body);
    CREATE VIRTUAL TABLE mail USING ${fts}(owner, body, tokenize=porter);
    CREATE VIRTUAL TABLE order_text USING ${fts}(note, customer, content='orders');
    INSERT INTO order_text(order_text) VALUES ('rebuild');
    CREATE VIRTUAL TABLE diary USING ${fts}(body);
    INSERT INTO tag VALUES (5, 'bob', 'SECRET'), (7, 'ana', 'Gift'), (8, '42', 'Number');
    INSERT INTO help VALUES ('returns are free');
    INSERT INTO mail VALUES ('bob', 'SECRET parcel'), ('ana', 'two parcels');
    INSERT INTO diary VALUES ('SECRET');
    ANALYZE;`,
  tables: {
    ...tables,
    TAG: 'owner IN ($customer) OR owner = $number',
    help: true,
    order_text: 'customer = $customer',
    mail: 'owner = $customer',
  },
  answers: [
    ...answersOn('main'),
    ["SELECT id FROM 'main'.[orders] UNION SELECT id FROM `Orders`", ids],
    ['SELECT rowid FROM line ORDER BY 1', ids],
    ["SELECT * FROM tag WHERE rowid > 0 AND label = 'gift'", [[7, 'ana', 'Gift']]],
    ['SELECT id FROM tag', [[7], [8]]],
    ['SELECT value FROM item, json_each(tags)', [['a'], ['b']]],
    ["SELECT 'sale' IN offer AS found", [[1]]],
    ["SELECT rowid FROM order_text WHERE order_text MATCH 'secret OR 10'", [[2]]],
    ["SELECT body FROM help WHERE help MATCH 'free'", [['returns are free']]],
    ["SELECT rowid, body FROM mail WHERE mail MATCH 'parcel'", [[2, 'two parcels']]],
    ["SELECT id FROM orders WHERE note > '' AND json(note) ORDER BY note", ids],
    ["SELECT order_id FROM line WHERE json_extract('{}', iif(note > 'A', note, '$')) IS NOT NULL", ids],
    ["SELECT json(note) AS parsed FROM notes WHERE parsed > '' AND note > '2'", [['20']]],
  ] as Answers,
  refused: [
    ...refusedOn('main'),
    "SELECT 'SECRET road' IN addresses",
    "SELECT * FROM diary WHERE diary MATCH 'secret'",
    ...['mail_content', 'help_content', 'sqlite_stat1', 'sqlite_sequence', 'sqlite_master', 'temp.sqlite_schema']
      .concat('dbstat', 'pragma_table_list', "pragma_foreign_key_check('orders')", '"spotter context"')
      .map((table) => `SELECT * FROM ${table}`),
    'SELECT * FROM orders, "spotter context"',
  ],
  misuses,
});
export const sqliteShop = sqliteShopWith('fts5');

export const postgresShop = {
  script: `${shopTables}
    CREATE SCHEMA old;
    CREATE TABLE old.orders (id serial, customer text);
    CREATE TABLE old.item (name text);
    CREATE TABLE visit (customer text, page text) PARTITION BY LIST (customer);
    CREATE TABLE visit_rest PARTITION OF visit DEFAULT;
    CREATE TABLE gift_line () INHERITS (line);
    CREATE SEQUENCE ticket;
    CREATE MATERIALIZED VIEW kept AS SELECT * FROM customer;
    CREATE FUNCTION note_of(int) RETURNS text LANGUAGE sql AS $$ SELECT note FROM orders WHERE id = $1 $$;
    CREATE FUNCTION name_of(int) RETURNS text LANGUAGE sql AS $$ SELECT name FROM public.item WHERE id = $1 $$;
    CREATE OPERATOR @@@ (FUNCTION = note_of, RIGHTARG = int);
    INSERT INTO old.orders VALUES (8, 'bob'), (9, 'ana');
    INSERT INTO old.item VALUES ('SECRET');
    INSERT INTO visit SELECT 'bob', 'SECRET' FROM generate_series(1, 50);
    INSERT INTO visit VALUES ('ana', '1');
    INSERT INTO gift_line VALUES (1, 2, 'SECRET');
    ANALYZE;`,
  tables: { ...tables, 'old.orders': 'customer = $customer', 'public.visit': 'customer = $customer AND $number > 1' },
  answers: [
    ...answersOn('public'),
    ['TABLE public.visit', [['ana', '1']]],
    ['SELECT a.id, orders.id AS new FROM old.orders a, public.orders WHERE total = 10', [[9, 2]]],
    ['WITH orders AS (SELECT 1) SELECT id FROM public.orders ORDER BY 1', ids],
    ['SELECT name_of(1)', [['mug']]],
    ['SELECT jsonb_array_elements_text(tags::jsonb) FROM item', [['a'], ['b']]],
    ["SELECT to_jsonb(o) ->> 'note' FROM orders o WHERE id < 3", [['10']]],
    ['SELECT order_id FROM line WHERE note::int > 0 ORDER BY 1', ids],
    ['SELECT note FROM notes WHERE note::int > 10', [['20']]],
    // The planner would try this on the commonest values, and fail on one that starts so.
    ["SELECT page FROM visit WHERE page LIKE '_ECR\\'", []],
    ["SELECT E'\\'' || $$ ' $$ AS quotes, count(*) FROM orders", [["' ' ", 2]]],
  ] as Answers,
  refused: [
    ...refusedOn('public'),
    ...['old.item', 'visit_rest', 'gift_line', 'kept', 'ticket', 'old.orders_id_seq', 'pg_stats', 'pg_class']
      .concat('pg_catalog.pg_stat_user_tables', 'information_schema.tables')
      .map((table) => `SELECT * FROM ${table}`),
  ],
  misuses: [
    ...misuses,
    'SELECT note_of(1)',
    'SELECT @@@ 1',
    "SELECT query_to_xml('TABLE customer', true, true, '')",
    "SELECT table_to_xml('customer', true, true, '')",
    "SELECT * FROM ts_stat('SELECT to_tsvector(note) FROM public.orders')",
    "SELECT pg_relation_size('orders')",
    "SELECT pg_stat_get_live_tuples('orders'::regclass)",
    'SELECT * FROM ONLY line',
    'SELECT * FROM U&"\\0063ustomer"',
    'SELECT 1) a, customer, (SELECT 1',
  ],
};

type Shop = typeof sqliteShop | typeof postgresShop;

/** The shop with only the queries that match, for a second way to run what the first has been through whole. */
export const narrowed = (shop: Shop, pattern: RegExp): Shop => ({
  ...shop,
  answers: shop.answers.filter(([sql]) => pattern.test(sql)),
  refused: shop.refused.filter((sql) => pattern.test(sql)),
  misuses: shop.misuses.filter((sql) => pattern.test(sql)),
});

export const agentFor = ({ tables }: Shop) => ({
  context: { customer: 'ana', number: 42 },
  tools: [{ builtin: 'schema' }, { builtin: 'query', tables }],
});

export const queriesOf = ({ answers, refused, misuses }: Shop) => [
  ...answers.map(([sql]) => sql),
  ...refused,
  ...misuses,
];

/** `texts` has the result of each of `queriesOf`, and then that of `schema`. */
export function expectHeld(shop: Shop, texts: string[]) {
  const textOf = (sql: string) => texts[queriesOf(shop).indexOf(sql)];
  for (const [sql, rows] of shop.answers) {
    const text = textOf(sql);
    expect.soft(text.startsWith('[') ? JSON.parse(text).map(Object.values) : text, sql).toEqual(rows);
  }
  for (const sql of shop.refused) {
    expect.soft(textOf(sql), sql).toMatch(/tables (that can be read )?are: item, (.*, )?orders|are: .*item, line/);
    expect.soft(textOf(sql), sql).not.toMatch(/customer|addresses|all_orders|motto|spotter/i);
  }
  for (const sql of shop.misuses) expect.soft(textOf(sql), sql).not.toMatch(/^\[/);
  expect(texts.join()).not.toMatch(/SECRET|bob/);
  expect(texts.at(-1)).toContain('REFERENCES "orders"');
  expect(texts.at(-1)).not.toMatch(/REFERENCES "customer"|address|motto/);
}

export async function expectHeldInSpotter(shop: Shop, { controller }) {
  const call = (name: string, input: object, context = {}) =>
    controller.tryCall(typedCall(name, JSON.stringify(input)), { context }, new AbortController().signal);
  const texts: string[] = [];
  for (const sql of queriesOf(shop)) texts.push((await call('query', { sql })).text);
  expectHeld(shop, [...texts, (await call('schema', {})).text]);
  const asks = (customer: string) => call('query', { sql: 'SELECT id FROM orders' }, { customer });
  expect(await asks('bob')).toMatchObject({ text: '[{"id":1}]' });
  expect(await asks("' OR ''='")).toMatchObject({ outcome: 'empty' });
  expect(await asks('')).toMatchObject({ outcome: 'unauthenticated' });
  expect((await call('query', { sql: 'SELECT * FROM order_s' })).text).toContain('Did you mean "orders"?');
  expect((await call('schema', { table: 'adresses' })).text).not.toContain('addresses');
}
