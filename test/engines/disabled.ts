import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useCaseEnvironment } from '../cases/support';
import { type openWith, outcomes } from '../support/agent';
import type { EngineKit } from './kit';
import { turnOf } from './signing-in';

export function testDisabledTools({ sql }: EngineKit, openOn: typeof openWith) {
  test('whatever is wrong with a disabled tool is a warning, and the other tools and their cases run', async () => {
    const broken = [
      { name: 'dropped', sql: 'SELECT * FROM gone' },
      { name: 'unbound', sql: 'SELECT :missing AS one', result: '{other}' },
      { name: 'schema', sql: 'SELECT 1', input: { type: 'objekt' }, authorize: { sql: 'DELETE FROM item' } },
      { name: 'shape', sql: 5, input: 'text', effects: 'database' },
      { name: 'endless', sql: `CREATE TABLE never AS ${sql.endless}` },
      { name: 'count', sql: 'SELEC' },
      { builtin: 'query', reveal: ['no.column'] },
      { module: 4 },
    ];
    const tools = [
      ...broken.map((tool) => ({ ...tool, enabled: false })),
      { name: 'count', sql: 'SELECT count(*) FROM item' },
    ];
    const agent = await openOn({ tools }, 'CREATE TABLE item (id INTEGER PRIMARY KEY);');
    const { problems } = await agent.check(readFileSync(agent.file, 'utf8'));
    expect(problems).toContainEqual(
      expect.objectContaining({ severity: 'warning', message: expect.stringMatching(/gone/) }),
    );
    agent.server.reply(
      ...turnOf('dropped', 'unbound', 'schema', 'shape', 'endless', 'query', 'count'),
      ...turnOf('count'),
    );
    expect(outcomes(await agent.ask('All'))).toEqual([...Array(6).fill('disabled'), 'ok']);
    const { result } = await useCaseEnvironment().saveAndTry(agent, (await agent.ask('Count')).branch);
    expect(result.status).toBe('passed');
  });
}
