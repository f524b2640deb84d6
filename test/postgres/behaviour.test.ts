import pg from 'pg';
import { afterAll, expect, test } from 'vitest';
import { testBehaviour } from '../engines/behaviour';
import { testDisabledTools } from '../engines/disabled';
import type { EngineKit } from '../engines/kit';
import { testRewind } from '../engines/rewind-property';
import { testSigningIn, turnOf } from '../engines/signing-in';
import { jobOf, within } from '../engines/steps';
import { resultTexts } from '../support/agent';
import { openOnPostgres } from './support/agents';
import { adminUrl, createDatabase } from './support/databases';
import { newEngine, sourceAt } from './support/engine';
import { allRows, jobs, schemas, trigger } from './support/random-writes';

const kit: EngineKit = {
  open: newEngine,
  async create(script) {
    const { url, sql } = await createDatabase(script);
    return { source: sourceAt(url), sql };
  },
  sql: {
    id: 'int GENERATED ALWAYS AS IDENTITY PRIMARY KEY',
    random: '(random() * 1e15)::bigint',
    endless: 'SELECT pg_sleep(3600)',
    trigger,
  },
};

const plain = new pg.Client({ connectionString: adminUrl });
await plain.connect();
afterAll(() => plain.end());

/** A whole history from an empty database, in a transaction that is rolled back, tables and sequences included. */
async function replay(script: string) {
  try {
    const rows = (await plain.query({ text: `BEGIN; ${script}; ${allRows}`, rowMode: 'array' })).at(-1).rows;
    return { script, rows };
  } catch (error) {
    if (!/^(23|P0|55006)/.test(error.code)) throw error;
    return undefined;
  } finally {
    await plain.query('ROLLBACK');
  }
}

/** What a commit would check. */
const endOfStep = 'SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS promise_parent_fkey DEFERRED';

testBehaviour(kit);
testSigningIn(kit, async (entry, script) => {
  const agent = await openOnPostgres(entry, script);
  return { ...agent, sql: agent.user.sql };
});
test('a set uuid or numeric finds its own row again', async () => {
  const tools = [
    { name: 'enter', sql: 'SELECT id, code FROM member WHERE code > 0.1', sets: { member: 'id', code: 'code' } },
    { name: 'who', sql: 'SELECT name FROM member WHERE id = $member AND code = $code', result: '{name}' },
  ];
  const { server, ask } = await openOnPostgres(
    { tools },
    `CREATE TABLE member (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), code numeric, name text);
    INSERT INTO member (code, name) VALUES (0.1, 'Near'), (0.10000000000000000001, 'Exact')`,
  );
  server.reply(...turnOf('enter', 'who'));
  expect(resultTexts(await ask('Who?')).at(-1)).toBe('Exact');
});
testDisabledTools(kit, openOnPostgres);
testRewind(kit, {
  schemas,
  jobs,
  runs: 20,
  mustSee: [],
  start: (schema) => replay(`${schema}; ${endOfStep}`),
  async run(before, statements) {
    const after = await replay([before.script, ...statements, endOfStep].join(';'));
    // A step that changes no row is not recorded, and so draws no id.
    return after && JSON.stringify(after.rows) === JSON.stringify(before.rows) ? before : after;
  },
  async expectSame(engine, state, { rows }) {
    expect(await engine.run(state, jobOf(allRows, { readOnly: true }), within(30))).toMatchObject({ rows: { rows } });
  },
});
