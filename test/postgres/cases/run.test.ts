import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { useCaseEnvironment, verdicts, writeCases } from '../../cases/support';
import { open } from '../../support/agent';
import { scratchFolder } from '../../support/files';
import { replaceIn } from '../../support/gym';
import { copyPostgresGym, gymScript, onScratch, spotter, useDatabase, writePostgresAgent } from '../support/agents';
import { buy, shop, who, writeShopScript } from './shop';

const now = '2020-03-01T09:00:00Z';
const big = '1234567890123456.78';
const bought = { ask: 'Buy 12.50', approve: true, data: 'shop.sql', now };

async function openShop(tools: object[] = [buy, who]) {
  const [folder, databases] = [scratchFolder(), await useDatabase(shop)];
  writeFileSync(join(folder, 'shop.sql'), shop);
  const file = writePostgresAgent(folder, { model: writeShopScript(folder, '12.50', big), tools });
  const { runFile, environment } = useCaseEnvironment();
  const write = (cases: object[]) =>
    writeCases(
      folder,
      cases.map((each, at) => ({ name: `case ${at}`, ...each })),
      file,
    );
  return {
    ...databases,
    folder,
    file,
    environment,
    runFile,
    write,
    run: (cases, plan?) => runFile(write(cases), plan),
  };
}

const problemsIn = (results) =>
  results.map(({ error, failure, difference }) => error ?? (failure ?? difference)?.message);

test("the gym's cases pass unchanged, and leave no database on the scratch server", async () => {
  const [folder, { user, scratch }] = [scratchFolder(), await useDatabase(gymScript)];
  copyPostgresGym(folder);
  const { status, stdout, stderr } = await spotter(folder, ['test', '--repeat', '2']);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain('5 passed');
  expect(await scratch.databases()).toEqual([]);
  expect(await user.sql('SELECT count(*) FROM inscripciones')).toEqual([['3']]);
});

test('a case with data needs no source, and leaves nothing of its private server', async () => {
  const [folder, temporary] = [scratchFolder(), scratchFolder()];
  const file = writePostgresAgent(folder, {
    database: { urlEnv: 'DATABASE_URL' },
    model: writeShopScript(folder, '12.50'),
    tools: [buy],
  });
  writeFileSync(join(folder, 'shop.sql'), shop);
  const database = [{ sql: 'SELECT count(*) FROM sale', rows: [[1]] }];
  writeCases(folder, [{ name: 'buys', ...bought, expect: { database } }], file);
  chmodSync(temporary, 0o755);
  const { status, stdout, stderr } = await spotter(folder, ['test'], { DATABASE_URL: undefined, TMPDIR: temporary });
  expect(status, stdout + stderr).toBe(0);
  expect(readdirSync(temporary)).toEqual([]);
});

test('rows are expected as people write them in YAML, and a wrong one fails', async () => {
  const { run, scratch } = await openShop();
  const sale = {
    ...{ id: '9007199254740993', price: 12.5, paid: false, tags: ['new', 'a b'], facts: { a: null, b: [1] } },
    ...{ at: '2020-03-01T10:00:00+01:00', code: '{{any}}' },
  };
  const changesWith = (values: object) => ({
    sale: { inserted: [{ ...sale, ...values }] },
    'books.entry': { inserted: [{ day: '2020-03-01' }] },
    basket: { deleted: [{ item: 'tea' }] },
  });
  const query = (sql: string, row: unknown[]) => ({ ...bought, expect: { database: [{ sql, rows: [row] }] } });
  const right = [
    { ...bought, expect: { changes: changesWith({}) } },
    { ...bought, expect: { changes: changesWith({ price: '12.50', at: '2020-03-01 {{time}}', tags: '{new,"a b"}' }) } },
    { ...bought, ask: `Buy ${big}`, expect: { changes: changesWith({ price: big, at: '{{date}}' }) } },
    query('SELECT sum(price), avg(price / 3), CURRENT_DATE, bool_or(paid) FROM sale', [
      12.5,
      12.5 / 3,
      '2020-03-01',
      false,
    ]),
    query(`SELECT '{{1.50,NULL},{3,4}}'::numeric[], '{t}'::bool[], '"a"'::json, '[1]'::json`, [
      [
        [1.5, null],
        [3, 4],
      ],
      [true],
      'a',
      [1],
    ]),
  ];
  const wrong = [
    ...[{ paid: true }, { tags: ['a b', 'new'] }, { facts: { b: [1] } }, { at: '2020-03-01T09:00:00.000001Z' }].map(
      (values) => ({ ...bought, expect: { changes: changesWith(values) } }),
    ),
    { ...bought, ask: `Buy ${big}`, expect: { changes: changesWith({ price: '1234567890123456.79' }) } },
    query(`SELECT '1.50'::text`, ['1.5']),
    query(`SELECT '5'::text`, [5]),
  ];
  const results = await run([...right, ...wrong]);
  expect(problemsIn(results.slice(0, right.length))).toEqual(right.map(() => undefined));
  expect(verdicts(results)).toEqual([...right.map(() => 'passed'), ...wrong.map(() => 'execution')]);
  // One without a time, on which the agent is checked, and one that all the runs share.
  expect((await scratch.databases()).length).toBeLessThanOrEqual(2);
});

test("before, a script's own rows and each turn see the case's time, and faults are placed", async () => {
  const { run, folder } = await openShop();
  writeFileSync(join(folder, 'dated.sql'), `${shop} INSERT INTO books.entry VALUES (CURRENT_DATE - 1, 1)`);
  writeFileSync(join(folder, 'old.sqlite'), 'SQLite format 3\0');
  const days = (...rows: string[]) => ({
    database: [{ sql: 'SELECT day FROM books.entry ORDER BY 1', rows: rows.map((day) => [day]) }],
  });
  const results = await run([
    {
      ...{
        ...bought,
        data: 'dated.sql',
        before: ['INSERT INTO books.entry DEFAULT VALUES -- today', 'CREATE TABLE more ()'],
      },
      ask: ['Buy 12.50', { ask: 'Buy 12.50', now: '2020-04-01' }],
      expect: days('2020-02-29', '2020-03-01', '2020-03-01', '2020-04-01'),
    },
    {
      ...bought,
      data: undefined,
      before: 'INSERT INTO books.entry VALUES (now()::date + 1)',
      expect: days('2020-03-01', '2020-03-02'),
    },
    { ...bought, before: ['SELECT\n1', 'DELETE FROM nothing'] },
    { ...bought, data: 'old.sqlite' },
  ]);
  expect(problemsIn(results)).toEqual([
    undefined,
    undefined,
    expect.stringMatching(/own\.cases\.yaml:\d+:\d+: This SQL could not be run: relation "nothing" does not exist/),
    expect.stringMatching(/own\.cases\.yaml:\d+:\d+: The agent is on PostgreSQL, .*old\.sqlite is not one/),
  ]);
  const lines = readFileSync(join(folder, 'own.cases.yaml'), 'utf8').split('\n');
  expect(lines[results[2].problems[0].line - 1]).toContain('DELETE FROM nothing');
});

test('an agent that only reads is tested on the source, and its run can be kept', async () => {
  const { run, user, scratch, environment, file, folder } = await openShop([who]);
  const [{ recorded }] = await run([{ ask: 'Who?' }], { mode: 'record' });
  const first = readFileSync(recorded, 'utf8');
  const [result] = await run([{ ask: 'Who?' }], { mode: 'record' });
  expect([readFileSync(recorded, 'utf8'), statSync(recorded).mode & 0o777]).toEqual([first, 0o600]);
  expect(await scratch.databases()).toEqual([]);
  await user.sql(`INSERT INTO customer VALUES (2, 'Luis')`);
  expect(verdicts(await run([{ ask: 'Who?' }]))).toEqual(['stale']);
  const agent = open(file);
  const { branch } = await environment.keep(result.caseRun, 'a', agent);
  expect(await agent.rows(branch, 'customer')).toHaveLength(2);
  expect(readdirSync(folder)).toContain('.spotter');
});

test('a recording is steady and shows a broken tool, and a kept run outlives the environment', async () => {
  const { run, file, environment } = await openShop();
  const [{ recorded }] = await run([bought], { mode: 'record' });
  const first = readFileSync(recorded, 'utf8');
  const [result] = await run([bought], { mode: 'record' });
  expect(readFileSync(recorded, 'utf8')).toBe(first);
  expect(first).not.toMatch(/journal|sequences|scratch_/);

  const agent = open(file);
  const { branch } = await environment.keep(result.caseRun, 'a', agent);
  replaceIn(file, 'VALUES (1, :price) RETURNING id,', 'VALUES (1, :price) RETURNING id + 1 AS id,');
  expect(verdicts(await run([bought]))).toEqual(['execution']);
  await environment.dispose();
  await agent.ask('Buy 12.50', branch, { approvals: 'grant' });
  expect(await agent.rows(branch, 'books.entry')).toEqual(['2020-03-01|12.50', '2020-03-01|12.50']);
});

test('data behind the source is stale until it is migrated', async () => {
  const { run, user, folder, file, write } = await openShop();
  const cases = [
    {
      ...bought,
      expect: {
        changes: { sale: { inserted: [{ paid: false }] }, basket: { deleted: 1 }, 'books.entry': { inserted: 1 } },
      },
    },
  ];
  const migration = 'ALTER TABLE sale RENAME paid TO settled; ALTER TABLE sale ADD CHECK (price > 0)';
  await user.sql(migration);
  const [stale] = await run(cases);
  expect([stale.status, stale.error]).toEqual(['stale', expect.stringMatching(/in what the agent uses: .*sale/)]);
  writeFileSync(join(folder, 'next.sql'), migration);
  const { status, stdout, stderr } = await spotter(folder, ['test', write(cases), '--migrate', 'next.sql']);
  expect(status, stdout + stderr).toBe(0);
  expect(readFileSync(join(folder, 'own.cases.yaml'), 'utf8')).toMatch(
    /data: own\.cases\/data-\w{12}\.sql[\s\S]*settled: false/,
  );

  // With no source, the agent's own script says what today's schema is.
  vi.stubEnv('DATABASE_URL', undefined);
  writeFileSync(join(folder, 'today.sql'), `${shop} ${migration}`);
  writePostgresAgent(folder, { ...parse(readFileSync(file, 'utf8')), database: { ...onScratch, setup: 'today.sql' } });
  expect(verdicts(await run(cases))).toEqual(['stale']);
});

test('rows that come in another order make a case stale only if its SQL asks for an order', async () => {
  const { run, user, file } = await openShop([{ ...who, sql: 'SELECT name FROM customer' }]);
  await user.sql(`INSERT INTO customer VALUES (2, 'Luis')`);
  await run([{ ask: 'Who?' }], { mode: 'record' });
  await user.sql('UPDATE customer SET id = id WHERE id = 1');
  expect(await user.sql('SELECT name FROM customer')).toEqual([['Luis'], ['Ana']]);
  expect(verdicts(await run([{ ask: 'Who?' }]))).toEqual(['passed']);
  replaceIn(file, 'FROM customer', 'FROM customer ORDER BY id DESC');
  expect(verdicts(await run([{ ask: 'Who?' }]))).toEqual(['stale']);
});
