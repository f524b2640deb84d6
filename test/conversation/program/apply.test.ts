import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openProgram } from './support';

const sqlite = process.getBuiltinModule?.('node:sqlite');

function bodiesIn(folder: string, table: string) {
  const database = new sqlite.DatabaseSync(join(folder, 'shop.db'));
  const rows = database.prepare(`SELECT body FROM ${table} ORDER BY rowid`).all();
  database.close();
  return rows.map(({ body }) => body);
}

describe.skipIf(!sqlite)('apply (needs node:sqlite)', () => {
  test("writes the rows of a program's tools and its own, with each trigger's once", async () => {
    const agent = await openProgram(
      `tools.add({ body: 'first' }); await ask('helper:add:a'); tools.add({ body: 'last' });`,
    );
    const { branch, branches } = await agent.launch();
    expect(await agent.controller.apply(branch)).toMatchObject({ kind: 'applied' });
    expect([bodiesIn(agent.folder, 'notes'), bodiesIn(agent.folder, 'audit')]).toEqual(
      Array(2).fill(['first', 'a', 'last']),
    );
    await expect(agent.controller.apply(branches[0])).rejects.toThrow('Another branch');
    await expect(agent.run({ kind: 'redo', branch })).rejects.toThrow('Only the program');
  });

  test('asks before it writes a rerun on top of an applied run', async () => {
    const agent = await openProgram(`await ask('helper:add:a');`);
    const { branch, branches } = await agent.launch();
    await agent.controller.apply(branch);
    const again = await agent.rerun((await agent.report(branches[0])).steps[2]);
    await expect(agent.controller.apply(again.branch)).rejects.toThrow('Another branch');
    expect(bodiesIn(agent.folder, 'notes')).toEqual(['a']);
  });
});
