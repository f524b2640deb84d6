import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../../scripts/start/editors';
import { callsIn } from '../../src/core/log/turns';
import { openWith } from '../support/agent';
import { replaceIn } from '../support/gym';
import { useCaseEnvironment, verdicts, writeCases } from './support';

const module = `
const basket = [];
export const add = {
  description: 'Adds an item.',
  effects: 'database',
  run: () => 'Items: ' + basket.push('item'),
};
export const sign = {
  description: 'Signs a note, and sends it.',
  run: async (_, { db, context }) => ({ changed: await db.execute('INSERT INTO notes (body) VALUES (?)', [context.user]) }),
};
`;
const [add, sign] = [{ calls: [{ name: 'add' }] }, { calls: [{ name: 'sign' }] }];
const done = { text: 'Done.' };
const granted = { approvals: 'grant' };

async function withModule() {
  const agent = await openWith({ tools: [{ module: 'tools.ts' }], context: { user: 'mia' } });
  writeFileSync(join(agent.folder, 'tools.ts'), module);
  return { ...agent, ...useCaseEnvironment() };
}

test("a module's variables last through one run, and reach no other", async () => {
  const { server, folder, file, runFile } = await withModule();
  server.reply(add, add, done, add, done);
  const entries = ['twice', 'once'].map((name) => ({ name, ask: name, approve: true }));
  const results = await runFile(writeCases(folder, entries, file), { mode: 'live', concurrency: 1 });
  const texts = results.map(({ caseRun }) => callsIn(caseRun.turns).map(({ record }) => record.text));
  expect(texts).toEqual([['Items: 1', 'Items: 2'], ['Items: 1']]);
});

test('a result that depends on those variables is recorded whole, so that a change to it is noticed', async () => {
  const agent = await withModule();
  agent.server.reply(add, done);
  const { branch } = await agent.ask('Add', undefined, granted);
  const { result, file } = await agent.saveAndTry(agent, branch);
  replaceIn(join(agent.folder, 'tools.ts'), "basket.push('item')", '7');
  expect(verdicts([result, ...(await agent.runFile(file))])).toEqual(['passed', 'execution']);
});

test('a saved case keeps a given value that only code reads, and has no value for a secret', async () => {
  const agent = await withModule();
  agent.server.reply(sign, done);
  const { branch } = await agent.ask('Sign', undefined, { ...granted, context: { user: 'tom', token: 'hidden' } });
  const { entry, file } = await agent.saveAndTry(agent, branch);
  const [result] = await agent.runFile(file, { runsOutside: true });
  expect([entry.context, result.status]).toEqual([{ user: 'tom', token: null }, 'passed']);
});

test('a saved case fails when what acts outside the database is called twice', async () => {
  const { server, folder, file, ...agent } = await openWith({ tools: [{ module: 'tools.ts' }] });
  writeFileSync(join(folder, 'tools.ts'), "export const sign = { description: 'Mails.', run: () => 'Sent.' };");
  const { saveAndTry, runFile } = useCaseEnvironment();
  server.reply(sign, done, sign, sign, done);
  const saved = await saveAndTry({ ...agent, file }, (await agent.ask('Sign', undefined, granted)).branch);
  const twice = await runFile(saved.file, { mode: 'live', runsOutside: true });
  expect(verdicts([saved.result, ...twice])).toEqual(['passed', 'selection']);
});

test.for([undefined, 'Not now'])('a run that was approved and had its rows denied (%s) replays so', async (reason) => {
  const agent = await withModule();
  agent.server.reply(sign, done);
  const { branch } = await agent.ask('Sign');
  await agent.answer(branch, { action: 'approve' });
  await agent.answer(branch, { action: 'deny', reason });
  const { entry, file } = await agent.saveAndTry(agent, branch);
  const [result] = await agent.runFile(file, { runsOutside: true });
  expect([entry.approve, result.status]).toEqual([[{ deny: reason ?? '', afterRun: true }], 'passed']);
});

test.for([
  ['outside', undefined],
  ['database', 1],
] as const)('code that holds a port (effects: %s) has one process at a time', async ([effects, concurrency]) => {
  const { server, folder, file } = await openWith({ tools: [{ module: 'tools.ts' }] });
  writeFileSync(
    join(folder, 'tools.ts'),
    `import { createServer } from 'node:net';
     createServer().listen(${await freePort()}, '127.0.0.1');
     export const add = { description: 'Adds.', effects: '${effects}', run: () => new Promise((done) => setTimeout(done, 100, 'Added')) };`,
  );
  server.reply(add, done, add, done);
  const cases = writeCases(
    folder,
    [{ name: 'add', ask: 'Add', approve: true, expect: { calls: [{ tool: 'add' }] } }],
    file,
  );
  expect(
    await useCaseEnvironment().runFile(cases, { mode: 'live', repeat: 2, concurrency, runsOutside: true }),
  ).toMatchObject([{ passes: 2 }]);
});
