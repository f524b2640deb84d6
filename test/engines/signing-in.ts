import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useCaseEnvironment } from '../cases/support';
import { open, type openWith, outcomes, resultTexts } from '../support/agent';
import type { EngineKit } from './kit';

type Opened = Awaited<ReturnType<typeof openWith>> & { sql(text: string): Promise<unknown> };

const big = '9007199254740993';
const email = { type: 'object', properties: { email: { type: 'string' } }, required: ['email'] };
const sets = { customer: 'id' };
export const shopTools = [
  { name: 'sign_in', input: email, sql: 'SELECT id, name FROM customer WHERE email = :email', result: 'Hello.', sets },
  { name: 'sign_out', sql: 'SELECT NULL AS id', result: 'Bye.', sets },
  { name: 'who', sql: 'SELECT name FROM customer WHERE id = $customer', result: '{name}' },
  { name: 'buy', sql: 'INSERT INTO sale (customer) VALUES ($customer)', result: 'Sold.' },
  {
    name: 'register',
    input: email,
    sql: "INSERT INTO customer (id, name, email) SELECT max(id) + 1, 'New', :email FROM customer WHERE id < 100 RETURNING id",
    sets,
  },
];
export const shopScript = `
  CREATE TABLE customer (id BIGINT PRIMARY KEY, name TEXT, email TEXT, api_token TEXT);
  CREATE TABLE sale (customer BIGINT PRIMARY KEY REFERENCES customer);
  INSERT INTO customer VALUES (1, 'Ana', 'ana', 'dummy-of-ana'), (2, 'Luis', 'luis', 'dummy-of-luis'),
    (3, 'Twin', 'twins', NULL), (4, 'Twin', 'twins', NULL), (${big}, 'Big', 'big', NULL), (9007199254740992, 'Near', 'near', NULL);`;

/** One reply, whose calls are written as `tool` or `tool email`, and then an answer. */
export function turnOf(...calls: string[]) {
  const toCall = ([name, email]: string[]) => ({ name, input: email ? { email } : {} });
  return [{ calls: calls.map((call) => toCall(call.split(' '))) }, { text: 'Done.' }];
}

export function textsUnder(folder: string, ending: RegExp) {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => ending.test(name));
  expect(files).not.toEqual([]);
  return files.map((name) => readFileSync(join(folder, name), 'utf8')).join('\n');
}

/** `sets`, through the whole agent. */
export function testSigningIn({ noApply }: EngineKit, openOn: (entry: object, script: string) => Promise<Opened>) {
  const granted = { approvals: 'grant' };

  describe('a tool that sets a value', () => {
    test('sets it for later calls, turns and processes, keeps every digit, and rewinds', async () => {
      const { server, ask, run, file } = await openOn({ tools: shopTools }, shopScript);
      server.reply(...turnOf('who', 'sign_in big', 'who'), ...turnOf('sign_in nobody', 'sign_in twins', 'who'));
      const first = await ask('One');
      expect(resultTexts(first)).toEqual([expect.stringMatching(/Call sign_in or register first/), 'Hello.', 'Big']);
      const later = open(file);
      const second = await later.ask('Two', first.branch);
      expect(outcomes(second)).toEqual(['unauthenticated', 'ok', 'ok', 'empty', 'failed', 'ok']);
      expect(resultTexts(second).slice(-2)).toEqual([expect.stringMatching(/several rows/), 'Big']);
      server.reply(...turnOf('sign_out', 'who'), { text: 'Done.' }, { text: 'Done.' }, { text: 'Done.' });
      expect(outcomes(await later.ask('Three', first.branch)).at(-1)).toBe('unauthenticated');

      const [, before, signIn, after] = first.steps.map(({ id }) => id);
      expect(resultTexts(await run({ kind: 'rerun', step: signIn, input: { email: 'luis' } })).at(-1)).toBe('Luis');
      expect(resultTexts(await run({ kind: 'rerun', step: after })).at(-1)).toBe('Big');
      expect(outcomes(await run({ kind: 'rerun', step: before }))).toEqual(['unauthenticated', 'ok', 'ok']);
    });

    test.skipIf(noApply)('has each step applied with the value of its time', async () => {
      const { server, ask, controller, sql } = await openOn({ tools: shopTools, context: { customer: 3 } }, shopScript);
      server.reply(...turnOf('sign_in ana', 'buy', 'sign_in big', 'buy', 'sign_out'));
      const { branch } = await ask('Buy', undefined, granted);
      await sql("UPDATE customer SET name = 'Other' WHERE id = 4");
      expect(await controller.apply(branch)).toEqual({ kind: 'applied', rows: 2 });
      expect(await sql('SELECT CAST(customer AS TEXT) FROM sale ORDER BY customer')).toEqual([['1'], [big]]);
    });

    test('has each step redone with the value of its time, and a new row with its new id', async () => {
      const { server, ask, run, rows, sql } = await openOn({ tools: shopTools }, shopScript);
      server.reply(...turnOf('sign_in ana', 'buy', 'register eva', 'buy'), ...turnOf('who'));
      const { branch } = await ask('Buy', undefined, granted);
      await sql("INSERT INTO customer VALUES (5, 'Stranger', 'stranger', NULL)");
      const redone = await run({ kind: 'redo', branch });
      expect(await rows(redone.branch, 'sale')).toEqual(['1', '6']);
      expect(resultTexts(await ask('Who?', redone.branch)).at(-1)).toBe('New');
    });

    test('keeps a secret out of the log, the requests and a saved case, and still binds it', async () => {
      const tools = [
        {
          name: 'enter',
          input: email,
          sql: 'SELECT * FROM customer WHERE email = :email',
          sets: { token: 'api_token' },
        },
        { name: 'name_it', sql: 'SELECT api_token FROM customer WHERE id = 1', sets: { session: 'api_token' } },
        {
          name: 'who',
          sql: 'SELECT name, api_token AS copy FROM customer WHERE api_token IN ($token, $session) ORDER BY id',
        },
      ];
      const agent = await openOn({ tools }, shopScript);
      agent.server.reply(...turnOf('enter luis', 'name_it'), ...turnOf('who'));
      const { branch } = await agent.ask('Enter');
      const report = await open(agent.file).ask('Who?', branch);
      expect(JSON.parse(resultTexts(report)[2])).toEqual(['Ana', 'Luis'].map((name) => ({ name, copy: '[hidden]' })));
      expect((await useCaseEnvironment().saveAndTry(agent, branch)).result.status).toBe('passed');
      expect(textsUnder(agent.folder, /\.(jsonl|yaml)$(?<!conversations.test.agent.yaml)/)).not.toContain('dummy-of');
    });
  });
}
