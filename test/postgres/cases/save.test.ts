import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { useCaseEnvironment, verdicts } from '../../cases/support';
import { replaceIn } from '../../support/gym';
import { openOnPostgres } from '../support/agents';
import { buy, shop, who } from './shop';

const done = { text: 'Done.' };
const granted = { approvals: 'grant' };

test('a saved case has a script of what the tools reach, with no secrets, and passes with no source', async () => {
  const agent = await openOnPostgres({ tools: [buy, who] }, shop);
  const { saveAndTry, runFile } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'buy', input: { price: '12.50' } }] }, done);
  const { branch } = await agent.ask('Buy', undefined, granted);
  const { entry, data, result, file } = await saveAndTry(agent, branch);
  expect([result.status, result.error]).toEqual(['passed', undefined]);
  expect(entry.expect.changes).toEqual({
    basket: { deleted: [{ customer: 1, item: 'tea' }] },
    sale: {
      inserted: [expect.objectContaining({ id: '9007199254740993', price: 12.5, paid: false, code: '{{any}}' })],
    },
    'books.entry': { inserted: [{ day: expect.stringMatching(/^\d{4}-/), amount: 12.5 }] },
  });
  expect(entry.data).toMatch(/^test\.cases\/data-[\da-f]{12}\.sql$/);
  expect([data.leftOut, data.secrets.replaced]).toEqual([['team'], ['customer.password']]);
  expect(readFileSync(data.file, 'utf8')).not.toMatch(/hunter2|Out of reach|spotter/i);
  const folder = join(agent.folder, 'test.cases');
  for (const each of [file, ...readdirSync(folder).map((name) => join(folder, name))])
    expect(statSync(each).mode & 0o777, each).toBe(0o600);

  vi.stubEnv('DATABASE_URL', undefined);
  // As git can on Windows.
  writeFileSync(data.file, readFileSync(data.file, 'utf8').replaceAll('\n', '\r\n'));
  expect((await saveAndTry(agent, branch)).data).toMatchObject({ file: data.file, isShared: true });
  replaceIn(agent.file, 'RETURNING id,', 'RETURNING id + 1 AS id,');
  expect(verdicts(await runFile(file))).toEqual(['execution', 'execution']);
});

test('a live conversation is saved from a copy and stays live, and a copy that is refused names a way on', async () => {
  const agent = await openOnPostgres({ tools: [who] }, shop);
  const { saveAndTry, draftOf } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'who' }] }, done);
  const { branch } = await agent.ask('Who?');
  expect((await saveAndTry(agent, branch)).result.status).toBe('passed');
  await agent.user.sql(`INSERT INTO customer VALUES (2, 'Luis')`);
  expect(await agent.rows(branch, 'customer')).toHaveLength(2);
  replaceIn(agent.file, 'database:', 'database:\n  maxCopyGB: 0.00001');
  await expect(draftOf(agent, branch)).rejects.toThrow(/maxCopyGB[\s\S]*with no "data"/);
});

test("a code tool's case holds the time, also on the tool's own connection", async () => {
  const agent = await openOnPostgres({ tools: [{ module: 'tools.mjs' }] }, shop);
  writeFileSync(
    join(agent.folder, 'tools.mjs'),
    `import pg from ${JSON.stringify(import.meta.resolve('pg'))};
    export const sell = {
      description: 'Sells.',
      effects: 'database',
      async run(_, { db }) {
        await db.execute('INSERT INTO books.entry VALUES (CURRENT_DATE, 1)');
        return 'Sold.';
      },
    };
    export const own = {
      description: 'Sells by itself.',
      effects: 'database',
      async run() {
        if (!process.env.DATABASE_URL) throw new Error('DATABASE_URL is not set.');
        const client = new pg.Client(process.env.DATABASE_URL);
        await client.connect();
        await client.query('INSERT INTO sale (price) VALUES (extract(year FROM now()))').finally(() => client.end());
        return 'Sold.';
      },
    };`,
  );
  const { saveAndTry, runFile } = useCaseEnvironment();
  agent.server.reply({ calls: [{ name: 'sell' }, { name: 'own' }] }, done);
  const { branch } = await agent.ask('Sell', undefined, granted);
  const { result, file, entry } = await saveAndTry(agent, branch);
  expect([result.status, result.error]).toEqual(['passed', undefined]);

  vi.stubEnv('DATABASE_URL', undefined);
  const database = [
    {
      sql: 'SELECT * FROM books.entry ORDER BY 2',
      rows: [
        ['2020-03-01', 1],
        ['2020-03-01', 2020],
      ],
    },
  ];
  const moved = { ...entry, now: '2020-03-01T12:00:00Z', expect: { database } };
  writeFileSync(file, JSON.stringify({ spotter: 1, agent: agent.file, cases: [moved] }));
  const [again] = await runFile(file);
  expect([again.status, again.error ?? again.failure]).toEqual(['passed', undefined]);
  expect(await agent.user.sql('SELECT count(*) FROM sale')).toEqual([['0']]);
});
