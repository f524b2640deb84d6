import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verdictMessage } from '../../src/features/cases/results';
import { openWith } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const setup = `CREATE TABLE customer (id INTEGER PRIMARY KEY, mail TEXT, fax TEXT, tier TEXT DEFAULT 'basic');
  CREATE TABLE city (name TEXT, zip TEXT);
  CREATE TABLE shelf (place);
  CREATE TABLE payroll (cents);
  CREATE VIEW towns AS SELECT name FROM city;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
  INSERT INTO customer (mail) SELECT 'C' || i || '@example.com' FROM n;
  INSERT INTO payroll VALUES (1);`;
const tools = [
  { name: 'first', sql: 'SELECT mail AS address FROM customer WHERE id = 1' },
  { name: 'join', sql: "INSERT INTO customer (mail) VALUES ('new@example.com')" },
  { name: 'tidy', sql: 'UPDATE customer SET mail = lower(mail)' },
  { name: 'places', sql: 'SELECT * FROM towns, shelf' },
];

async function savedShop() {
  const agent = await openWith({ tools }, setup);
  const environment = useCaseEnvironment();
  const { folder, server } = agent;
  const save = async (...names: string[]) => {
    server.reply({ calls: names.map((name) => ({ name })) }, { text: 'Done.' });
    return environment.saveAndTry(agent, (await agent.ask(names.join(), undefined, { approvals: 'grant' })).branch);
  };
  const { file } = await save('first', 'tidy', 'join');
  return {
    ...agent,
    save,
    cases: file,
    run: () => environment.runFile(file),
    /** As if the app had run it. */
    async migrateReal(sql: string) {
      writeFileSync(join(folder, 'up.sql'), sql);
      writeFileSync(join(folder, 'test.sql'), `${setup}\n${sql}`);
      rmSync(join(folder, 'test.db'));
      await agent.controller.data.takeSnapshot({
        path: join(folder, 'test.db'),
        setup: join(folder, 'test.sql'),
      });
    },
    spotter: (...words: string[]) =>
      start(process.execPath, [join(dist, 'cli.js'), 'test', ...words], { cwd: folder }).result,
    stored: () =>
      readdirSync(join(folder, 'test.cases')).map((name) => [
        name,
        readFileSync(join(folder, 'test.cases', name), 'base64'),
      ]),
  };
}

const rebuilt = (columns: string) => `CREATE TABLE next (${columns}); INSERT INTO next SELECT * FROM customer;
  DROP TABLE customer; ALTER TABLE next RENAME TO customer;`;

test('a migration is noticed if it touches what the agent uses, and only then', async () => {
  const { migrateReal, run } = await savedShop();
  const table = [
    ['ALTER TABLE customer RENAME mail TO email', 'first does not work on it (no such column: mail)'],
    ["CREATE TRIGGER no BEFORE INSERT ON customer BEGIN SELECT RAISE(ABORT, 'No'); END", 'uses: no.'],
    ['CREATE UNIQUE INDEX one ON customer (mail)', 'uses: one.'],
    ['ALTER TABLE shelf ADD height', 'uses: the columns of places.'],
    ['DROP VIEW towns; CREATE VIEW towns AS SELECT zip AS name FROM city', 'uses: towns.'],
    [rebuilt("id INTEGER PRIMARY KEY, mail TEXT, fax TEXT, tier TEXT DEFAULT 'gold'"), 'uses: customer.tier.'],
    [
      rebuilt("id INTEGER PRIMARY KEY, mail TEXT, fax TEXT, tier TEXT DEFAULT 'basic', CHECK (id < 31)"),
      'uses: customer.',
    ],
    [rebuilt(`"id" integer primary key, /* theirs */ [mail] text, fax text, tier text default 'basic'`), 'Passed.'],
    ['ALTER TABLE customer ADD phone TEXT; ALTER TABLE city DROP zip; CREATE INDEX fast ON customer (mail)', 'Passed.'],
    ['CREATE TABLE other (a); ALTER TABLE payroll RENAME TO wages; DELETE FROM customer', 'Passed.'],
    ['CREATE TRIGGER watch AFTER INSERT ON city BEGIN SELECT 1; END', 'Passed.'],
  ];
  for (const [sql, said] of table) {
    await migrateReal(sql);
    expect.soft(verdictMessage((await run())[0]), sql).toContain(said);
  }
});

test('--migrate brings the data and the expected rows forward, and leaves newer data alone', async () => {
  const { migrateReal, spotter, file, cases, save, run, stored, folder } = await savedShop();
  replaceIn(cases, '  - name:', '  # Mine.\n  - name:');
  await migrateReal(`BEGIN; ALTER TABLE customer RENAME mail TO email; ALTER TABLE customer DROP fax;
    ALTER TABLE customer RENAME TO client; COMMIT;`);
  expect((await spotter()).status).toBe(1);
  writeFileSync(file, readFileSync(file, 'utf8').replaceAll('mail', 'email').replaceAll('customer', 'client'));
  expect(await spotter()).toMatchObject({ status: 1, stdout: expect.stringContaining('--migrate') });
  await save('first');
  const real = readFileSync(join(folder, 'test.db'));

  expect(await spotter('--migrate', 'up.sql')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('2 passed'),
  });
  const text = readFileSync(cases, 'utf8');
  expect(text).toContain('  # Mine.\n');
  expect(text).toMatch(/client:\n +inserted:\n +- \{ id: 31, email: "new@example.com", tier: "basic" \}\n/);
  expect(
    stored().filter(([name]) => /^(data|rows)/.test(name) && !text.includes(name.replace('.sqlite.json', ''))),
  ).toEqual([]);
  expect(readFileSync(join(folder, 'test.db')).equals(real)).toBe(true);
  replaceIn(file, 'lower(email)', 'upper(email)');
  expect(verdicts(await run())).toEqual(['execution', 'passed']);
});

test('a script that fails on any of the data changes nothing', async () => {
  const { spotter, folder, stored, cases } = await savedShop();
  writeFileSync(join(folder, 'small.sql'), 'CREATE TABLE customer (id, mail)');
  writeCases(folder, [{ name: 'a', ask: 'a', data: 'small.sql' }], 'test.agent.yaml');
  writeFileSync(join(folder, 'up.sql'), 'CREATE TABLE log (a);\nALTER TABLE city ADD country;');
  const before = [stored(), readFileSync(cases, 'utf8')];
  const { status, stderr } = await spotter('--migrate', 'up.sql');
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/up\.sql:2:1: no such table: city.*small\.sql, and no data/s),
  ]);
  expect([stored(), readFileSync(cases, 'utf8')]).toEqual(before);
});

test("a script of the user's is left as it is, and the cases name a longer one", async () => {
  const { spotter, folder, migrateReal, server } = await savedShop();
  writeFileSync(join(folder, 'seed.sql'), `${setup.slice(0, -1)} -- The end`);
  const own = writeCases(folder, [{ name: 'a', ask: 'a', data: 'seed.sql' }], 'test.agent.yaml');
  server.reply({ text: 'Hello.' });
  await spotter(own, '--record');
  await migrateReal('ALTER TABLE shelf ADD height');
  expect([(await spotter(own)).status, (await spotter(own, '--migrate', 'up.sql')).status]).toEqual([1, 0]);
  expect(readFileSync(join(folder, 'seed.sql'), 'utf8')).not.toContain('height');
  expect(readFileSync(own, 'utf8')).toMatch(/data: own\.cases\/data-\w{12}\.sql\n/);
});

test('a script runs once on any data, and --case chooses the data', async () => {
  const { spotter, folder, stored, migrateReal, save, cases } = await savedShop();
  await migrateReal('ALTER TABLE payroll ADD note');
  await save('first');
  const named = () => readFileSync(cases, 'utf8').match(/data-\w+/g);
  const before = named();
  writeFileSync(join(folder, 'rows.sql'), "UPDATE customer SET fax = coalesce(fax, '') || '0' WHERE id = 2");
  await spotter('--migrate', 'rows.sql', '--case', 'tidy');
  const once = stored();
  expect(named().map((name, at) => name === before[at])).toEqual([false, true]);
  expect(await spotter('--migrate', 'rows.sql')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('already'),
  });
  expect(stored()).toEqual(once);
});

test.for(['\n', '\r\n', '\r'])('a file with anchors and %j at its line ends keeps its layout', async (end) => {
  const { spotter, folder, migrateReal } = await savedShop();
  const lines = (data: string, column: string) =>
    [
      'spotter: 1',
      'agent: test.agent.yaml',
      'cases:',
      `  - &base { name: a, ask: a, data: ${data} } # Shared`,
      '  - <<: *base',
      '    name: b',
      `    expect: { changes: { city: { inserted: [{ ${column}: "1" }] } } }`,
    ].join(end);
  const file = join(folder, 'own.cases.yaml');
  writeFileSync(join(folder, 'seed.sql'), setup);
  writeFileSync(file, lines('seed.sql', 'zip'));
  await migrateReal('ALTER TABLE city RENAME zip TO code');
  await spotter(file, '--migrate', 'up.sql');
  const [data] = readdirSync(join(folder, 'own.cases'));
  expect(readFileSync(file, 'utf8')).toBe(lines(`own.cases/${data}`, 'code'));
});
