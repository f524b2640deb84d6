import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openProgram } from '../../conversation/program/support';

test("a program that makes its database anew reruns from each step, and the user's file stays", async () => {
  const agent = await openProgram(`const fs = require('node:fs');
if (fs.existsSync('shop.db')) fs.rmSync('shop.db');
database().exec("CREATE TABLE notes (id TEXT PRIMARY KEY, body TEXT); INSERT INTO notes VALUES ('1', 'seed')");
await ask('add:a add:b');`);
  const file = join(agent.folder, 'shop.db');
  const bytes = readFileSync(file);
  const first = await agent.launch();
  const runs = [first];
  for (const step of [...first.questions, ...first.steps]) runs.push(await agent.rerun(step));
  for (const { status, branch } of runs)
    expect([status, (await agent.bodies(branch)).sort()]).toEqual(['answered', ['a', 'b', 'seed']]);
  expect(readFileSync(file).equals(bytes)).toBe(true);
});
