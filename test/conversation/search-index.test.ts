import { expect, test } from 'vitest';
import { useCaseEnvironment } from '../cases/support';
import { shop } from '../database/index-support';
import { turnOf } from '../engines/signing-in';
import { openWith, outcomes, resultTexts } from '../support/agent';

test('an agent searches what its branch wrote, and its case replays; a missing module costs one tool', async () => {
  const tools = [
    { name: 'search', sql: "SELECT item FROM find WHERE find MATCH 'vase' ORDER BY rowid", result: '{item}' },
    { name: 'order', sql: "INSERT INTO orders(item, code) VALUES ('blue vase', 1)" },
    { name: 'similar', sql: 'SELECT * FROM vectors' },
  ];
  const vectors = `PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(a)')`;
  const agent = await openWith({ tools }, shop + vectors);
  agent.server.reply(...turnOf('order', 'search'), ...turnOf('similar'));
  const report = await agent.ask('Order one', undefined, { approvals: 'grant' });
  expect(resultTexts(report).at(-1)).toBe('red vase\nblue vase');
  const { entry, result } = await useCaseEnvironment().saveAndTry(agent, report.branch);
  expect([result.status, Object.keys(entry.expect.changes)]).toEqual(['passed', ['orders']]);
  const missing = await agent.ask('Similar?', undefined, { approvals: 'grant' });
  expect([outcomes(missing), resultTexts(missing)]).toEqual([['failed'], [expect.stringContaining('has no vec0')]]);
});
