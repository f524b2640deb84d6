import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callsIn, repliesIn } from '../../../src/core/log/turns';
import { outcomes, results } from '../../support/agent';
import { kinds, openProgram, questions } from './support';

const notesIn = (changes) => changes?.tables.find(({ table }) => table === 'notes').rows;

test('a run has the steps, the exact requests and the rows of each step, and leaves the file alone', async () => {
  const agent = await openProgram(`await ask('add:a list add:b');`);
  const before = readFileSync(join(agent.folder, 'shop.db'));
  const report = await agent.launch();
  expect(report).toMatchObject({
    status: 'answered',
    exitCode: 0,
    branches: [report.branch],
    model: 'openai · stand-in',
  });
  expect(report.usage).toMatchObject({ inputTokens: 40, outputTokens: 8 });
  expect(kinds(report)).toEqual(['model', 'add', 'model', 'list', 'model', 'add', 'model']);
  const { turns } = await agent.state(report.branch);
  expect(callsIn(turns).map(({ record }) => notesIn(record.changes)?.[0].after[1])).toEqual(['a', undefined, 'b']);
  const { tree, file } = await agent.controller.open(report.branch);
  expect(repliesIn(turns).map(({ event }) => agent.controller.requestOf(tree, event))).toEqual(agent.service.requests);
  expect(readFileSync(file, 'utf8')).not.toContain('dummy-key');
  expect(readFileSync(join(agent.folder, 'shop.db'))).toEqual(before);
  expect((await agent.controller.agent()).database.name).toBe('shop.db');
});

test('parallel calls share their rows, and say so', async () => {
  const agent = await openProgram(`await ask('add:a+add:b');`);
  const { branch } = await agent.launch();
  const records = callsIn((await agent.state(branch)).turns).map(({ record }) => record);
  expect(records.map(({ shared, changes }) => [shared, notesIn(changes)?.length])).toEqual([
    ['calls', 2],
    ['calls', undefined],
  ]);
});

test('a call that breaks its schema is marked, and keeps what the program made of it', async () => {
  const agent = await openProgram(`await ask('add:7');`);
  const report = await agent.launch();
  expect(outcomes(report)).toEqual(['invalid_input']);
  expect(results(report.messages)[0].status).toBe('success');
  expect(report.provenance[0].calls[0].fate).toBe('made');
  expect(await agent.bodies(report.branch)).toEqual(['7']);
});

test("a sub-agent has a branch of its own, and its rows are its caller's too", async () => {
  const agent = await openProgram(`await ask('add:a helper:add:b_list');`);
  const report = await agent.launch();
  expect(kinds(report)).toEqual(['model', 'add', 'model', 'helper', 'model']);
  const [inner, outer] = report.branches;
  expect(outer).toBe(report.branch);
  expect(kinds(await agent.report(inner))).toEqual(['model', 'add', 'model', 'list', 'model']);
  for (const branch of report.branches) {
    expect(await agent.bodies(branch)).toEqual(['a', 'b']);
    expect(callsIn((await agent.state(branch)).turns).filter(({ record }) => record.shared)).toEqual([]);
  }
});

test('concurrent conversations stay apart, although their calls have the same ids', async () => {
  const agent = await openProgram(`await Promise.all([ask('list list A'), ask('list list B'), ask('add:c')]);`);
  const { branches, branch } = await agent.launch();
  const reports = await Promise.all(branches.map(agent.report));
  expect(reports.map((each) => [...questions(each), each.steps.length, each.status]).sort()).toEqual([
    ['add:c', 3, 'answered'],
    ['list list A', 5, 'answered'],
    ['list list B', 5, 'answered'],
  ]);
  expect(await agent.bodies(branch)).toEqual(['c']);
});

test('a history that is trimmed, under a prompt with the time in it, is one conversation in a log that grows evenly', async () => {
  const agent = await openProgram(`
    const history = [];
    const rewrite = (messages) => [{ role: 'system', content: 'It is ' + performance.now() }, ...messages.slice(-41)];
    for await (const line of lines()) await ask(line, history, rewrite);`);
  const sizes = [];
  for (const turns of [10, 40]) {
    const asked = Array.from({ length: turns }, (_, at) => `Q${at} ${'X'.repeat(2000)}`);
    const report = await agent.launch({}, asked);
    expect([report.branches.length, questions(report)]).toEqual([1, asked]);
    const { tree, file } = await agent.controller.open(report.branch);
    const last = repliesIn((await agent.state(report.branch)).turns).at(-1).event;
    expect(agent.controller.requestOf(tree, last)).toEqual(agent.service.requests.at(-1));
    sizes.push(statSync(file).size);
  }
  expect(sizes[1] / sizes[0]).toBeLessThan(4.5);
});

test('a history that the program brings is labelled, and costs nothing', async () => {
  const agent = await openProgram(
    `await ask('list', [{ role: 'user', content: 'Hi' }, { role: 'assistant', content: 'Hello' }]);`,
  );
  const report = await agent.launch();
  expect([questions(report), kinds(report)]).toEqual([
    ['Hi', 'list'],
    ['program', 'model', 'list', 'model'],
  ]);
  expect(report.usage.inputTokens).toBe(20);
});

test("the program's own retry takes no step, and a failure that it gives up on is the turn's", async () => {
  const agent = await openProgram(`await ask('list');`);
  agent.service.failures = 1;
  const report = await agent.launch();
  expect([report.status, report.branches.length, ...kinds(report)]).toEqual(['answered', 1, 'model', 'list', 'model']);
  agent.service.failures = 2;
  const failed = await agent.launch();
  expect(failed).toMatchObject({ status: 'failed', exitCode: 1, branches: [failed.branch], steps: [] });
  expect(failed.error.message).toContain('Busy.');
});

test('rows written before the first call, by a last tool and at exit are all found', async () => {
  const agent = await openProgram(`
    tools.add({ body: 'first' });
    await ask('list');
    tools.add({ body: 'between' });
    await complete([{ role: 'user', content: 'add:last' }]);
    tools.add({ body: 'last' });`);
  const report = await agent.launch();
  expect([report.status, ...kinds(report), report.messages.length]).toEqual(['answered', 'model', 'add', 2]);
  expect(await agent.bodies(report.branch)).toEqual(['first', 'between', 'last']);
  expect(callsIn((await agent.state(report.branch)).turns)[0].record).toMatchObject({ unseen: true, changes: {} });
  expect((await agent.notes(report.branches[0])).map(({ type }) => type)).toEqual(['changes']);
});

test('a crash in a tool, a hang and a runaway each end with the cause and the steps so far', async () => {
  const agent = await openProgram('', { limits: { toolSeconds: 8, modelCalls: 3 } });
  agent.write(`tools.list = () => process.exit(3); await ask('add:a list');`);
  const crashed = await agent.launch();
  expect([crashed.status, crashed.exitCode, ...outcomes(crashed)]).toEqual(['failed', 3, 'ok', 'cancelled']);
  expect(crashed.error.message).toContain('exit status 3');
  expect(await agent.bodies(crashed.branch)).toEqual(['a']);

  agent.write(`tools.list = () => new Promise(() => setInterval(() => {}, 1000)); await ask('list');`);
  expect((await agent.launch()).error.message).toMatch(/in 8 seconds.*limits.toolSeconds/);

  agent.write(`await ask('list list list list');`);
  expect(await agent.launch()).toMatchObject({ status: 'limit', steps: { length: 6 } });
});

test('an empty file is a new database, on every run', async () => {
  const agent = await openProgram(`database().exec('CREATE TABLE notes (id, body)'); await ask('add:a');`);
  writeFileSync(join(agent.folder, 'shop.db'), '');
  for (const report of [await agent.launch(), await agent.launch()])
    expect(await agent.bodies(report.branch)).toEqual(['a']);
  expect(statSync(join(agent.folder, 'shop.db')).size).toBe(0);
});

test('a question that the program ignores is named', async () => {
  const agent = await openProgram(`await ask('list');`);
  const { branch } = await agent.ask('Something else');
  expect(await agent.notes(branch)).toMatchObject([{ notice: { code: 'question_unused' } }]);
});
