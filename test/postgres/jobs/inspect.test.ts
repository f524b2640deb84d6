import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { complete } from '../../../src/agent-file/editing/completion';
import { sqlSnippets } from '../../../src/agent-file/editing/snippets';
import { dataOn } from '../../../src/core/log/data-state';
import { dialectOf } from '../../../src/data/dialects';
import { secretColumns } from '../../../src/data/secret-columns';
import { adminUrl, createDatabase, plainly, urlWith } from '../support/databases';
import { database, run, sourceAt } from '../support/engine';
import { startServer } from '../support/server';
import { share } from './shared-database';

const script = `
  CREATE TYPE state AS ENUM ('open', 'paid');
  CREATE TABLE "User" (id uuid PRIMARY KEY, "fullName" varchar(40), spot point, endpoint_key interval, tags text[]);
  CREATE SCHEMA sales;
  CREATE TABLE sales."order" (id serial PRIMARY KEY, "user" uuid REFERENCES "User" ON DELETE CASCADE, state state,
    total numeric CHECK (total > 0), at timestamptz DEFAULT '2026-01-01Z', refund bool, update int);
  CREATE UNIQUE INDEX one_open ON sales."order" ("user") WHERE state = 'open';
  CREATE TABLE audit (id bigint GENERATED ALWAYS AS IDENTITY (CACHE 20), what text) PARTITION BY RANGE (id);
  CREATE TABLE audit_rest PARTITION OF audit DEFAULT;
  CREATE TABLE apart (n int CHECK (n BETWEEN 1 AND 9 AND n <> 5), size varchar(2) CHECK (size IN ('S', 'M')));
  CREATE INDEX small ON apart (n) WHERE size IN ('S', 'XS');
  CREATE VIEW sized AS SELECT n FROM apart WHERE size NOT IN ('S', 'M');
  CREATE POLICY some_rows ON apart USING (n > 0);
  CREATE VIEW paid AS SELECT * FROM sales."order" WHERE state = 'paid';
  CREATE MATERIALIZED VIEW totals AS SELECT sum(total) FROM paid;
  CREATE FUNCTION note(text) RETURNS void LANGUAGE sql AS $$ INSERT INTO audit (what) VALUES ($1) $$;
  CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM note(TG_OP); RETURN NULL; END $$;
  CREATE TRIGGER noted AFTER INSERT OR UPDATE OR DELETE ON sales."order" FOR EACH ROW EXECUTE FUNCTION noted();
  ALTER TABLE sales."order" ENABLE ALWAYS TRIGGER noted;
  CREATE FUNCTION refund(int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    IF $1 > 0 THEN UPDATE sales."order" o SET refund = true WHERE id = $1; END IF; END $$;
  CREATE FUNCTION counted() RETURNS bigint VOLATILE LANGUAGE plpgsql AS $$ BEGIN
    -- DELETE FROM apart
    RAISE NOTICE 'DELETE FROM apart'; RETURN (SELECT count(*) FROM apart); END $$;
  CREATE FUNCTION empty(name) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('DELETE FROM %I', $1); END $$;
  CREATE FUNCTION atomic() RETURNS void BEGIN ATOMIC DELETE FROM apart; END;
  CREATE VIEW next_id AS SELECT nextval('sales.order_id_seq')`;
const { source, readerUrl, url } = await share(script, { copy: false });
const all = ['User', 'apart', 'audit', 'sales.order', 'totals'];

test('what a statement writes and reaches is known to a role with SELECT alone, and nothing runs', async () => {
  const facts = (written: string[], reached: string[], writes = written.length > 0) => ({ writes, written, reached });
  const orders = ['User', 'audit', 'sales.order'];
  const expected = {
    'SELECT * FROM paid FOR UPDATE': facts([], ['sales.order']),
    'SELECT o.refund, update FROM sales."order" o': facts([], ['sales.order']),
    'SELECT counted()': facts([], ['apart']),
    'UPDATE paid SET total = :total RETURNING id, total AS now': {
      ...facts(['audit', 'sales.order'], orders),
      columns: ['id', 'now'],
    },
    'DELETE FROM "User"': { ...facts(orders, orders), columns: [] },
    'WITH a AS (INSERT INTO apart VALUES (1)) SELECT 1': facts(['apart'], ['apart']),
    'SELECT refund(:id)': facts(['audit', 'sales.order'], orders),
    'SELECT atomic()': facts(['apart'], ['apart']),
    "SELECT empty('apart')": facts(all, all),
    'DO $$ BEGIN TRUNCATE apart; END $$': facts(['apart'], ['apart']),
    "SELECT setval('sales.order_id_seq', 9)": facts([], [], true),
    'SELECT * FROM next_id': facts([], [], true),
    'SELECT nothing FROM apart': { error: 'column "nothing" does not exist' },
    'DROP TABLE apart': { error: expect.stringContaining('DROP is not allowed') },
  };
  const inspection = await database.inspect(sourceAt(readerUrl), [Object.keys(expected)]);
  expect(Object.fromEntries(Object.keys(expected).map((sql, at) => [sql, inspection.facts[0][at]]))).toMatchObject(
    expected,
  );
  expect(inspection.warnings).toBeUndefined();
  expect(await plainly(url, 'SELECT is_called FROM sales.order_id_seq')).toEqual([['f']]);
});

test('a source and its dump have the same schema', async () => {
  const setup = await database.exportSnapshot(await database.takeSnapshot(source));
  const { schema } = await database.inspect(source, []);
  expect((await database.inspect({ ...source, url: undefined, setup }, [])).schema).toEqual(schema);
  const ofOrders = schema.filter(({ table }) => table === 'sales.order').map(({ sql }) => sql);
  expect(ofOrders).toEqual([
    expect.stringMatching(
      /^CREATE TABLE sales."order" \(id integer NOT NULL DEFAULT nextval.*'open', 'paid'.*PRIMARY KEY \(id\)\)$/,
    ),
    expect.stringMatching(/^CREATE TRIGGER noted .*PERFORM note/),
    expect.stringMatching(/^CREATE UNIQUE INDEX one_open/),
  ]);
});

test('tables that tools cannot use are named, and so is a superuser', async () => {
  const user = await createDatabase('CREATE TABLE own (); CREATE MATERIALIZED VIEW kept AS SELECT 1');
  await plainly(
    user.adminUrl,
    `CREATE TABLE closed (n int); CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
    CREATE FOREIGN TABLE remote (n int) SERVER far; GRANT SELECT ON remote TO PUBLIC`,
  );
  const { tables } = await database.inspect(sourceAt(user.url), []);
  expect(Object.fromEntries(tables.map(({ name, unusable }) => [name, unusable]))).toMatchObject({
    own: undefined,
    closed: { cannot: 'read', reason: expect.stringContaining('no grant') },
    remote: { cannot: 'read', reason: expect.stringContaining('foreign table') },
    kept: { cannot: 'write' },
  });
  expect((await database.inspect(sourceAt(urlWith(adminUrl, { pathname: user.name })), [])).warnings).toEqual([
    { onlyFor: 'query', message: expect.stringContaining('a superuser') },
  ]);
});

test('a lock stops only the checking of what needs that table', async () => {
  const other = new pg.Client({ connectionString: url });
  await other.connect();
  try {
    await other.query('BEGIN; LOCK sales."order"');
    const [apart, locked] = await Promise.all([
      database.inspect(source, [['SELECT n FROM apart']]),
      database.inspect(source, [['SELECT * FROM paid']]).catch((error) => error),
    ]);
    expect(apart).toMatchObject({
      facts: [[{ columns: ['n'] }]],
      schemaError: expect.stringContaining('holds a lock'),
    });
    expect(locked.message).toContain('holds a lock');
  } finally {
    await other.end();
  }
});

test('a standby checks writes, and masks hidden columns', async () => {
  const server = await startServer();
  onTestFinished(server.remove);
  await plainly(server.adminUrl, "CREATE TABLE login AS SELECT 'TOKEN' AS token");
  await plainly(server.adminUrl, 'CHECKPOINT');
  await server.stop();
  writeFileSync(join(server.folder, 'data', 'standby.signal'), '');
  await server.start();
  const standby = sourceAt(server.adminUrl);
  const { facts } = await database.inspect(standby, [['UPDATE login SET token = :token RETURNING *']]);
  expect(facts).toEqual([[{ columns: ['token'], writes: true, reached: ['login'], written: ['login'] }]]);
  const state = dataOn(await database.takeSnapshot(standby, { need: 'reading' }));
  const options = { readOnly: true, hidden: { login: ['token'] } };
  expect(await run(state, 'TABLE login', options)).toMatchObject({ rows: { rows: [['[hidden]']] } });
});

test('snippets and completions are written for PostgreSQL', async () => {
  const [dialect, { tables }] = [dialectOf('postgres'), await database.inspect(source, [])];
  const tools = tables.flatMap((table) =>
    sqlSnippets.flatMap((snippet) =>
      snippet.columnsOf(table, dialect).map((column) => snippet.toolFor(table, column, new Set(), dialect)),
    ),
  );
  const { facts } = await database.inspect(source, [tools.map(({ sql }) => String(sql))]);
  expect(facts[0].flatMap(({ error }) => error ?? [])).toEqual([]);
  expect(tools.find(({ name }) => name === '«set_sales_order_state»').input).toMatchObject({
    properties: { id: { type: 'integer' }, new_state: { type: 'string', enum: ['open', 'paid'] } },
  });
  expect(tools.find(({ name }) => name === '«set_user_spot»').input).toMatchObject({
    properties: { new_spot: { type: 'string' } },
  });
  expect(secretColumns(tables)).toEqual({ User: ['endpoint_key'] });

  const offered = async (sql: string) => {
    const text = `spotter: 1\ndatabase: { urlEnv: URL }\ntools:\n  - name: a\n    sql: ${sql}\n`;
    const { items } = await complete('a.agent.yaml', text.replace('|', ''), text.indexOf('|'), {
      tables,
      inspect: undefined,
    });
    return items.map(({ insert }) => insert);
  };
  expect(await offered('SELECT * FROM |')).toEqual(expect.arrayContaining(['"User"', 'apart', '"sales"."order"']));
  expect(await offered('SELECT * FROM sales.|')).toEqual(['"order"']);
  expect(await offered('SELECT o.| FROM sales."order" o')).toEqual(expect.arrayContaining(['id', '"user"']));
  expect(await offered('SELECT 1::|')).toEqual([]);
});
