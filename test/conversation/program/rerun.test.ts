import { expect, test } from 'vitest';
import { outcomes, resultTexts } from '../../support/agent';
import { kinds, openProgram, questions } from './support';

test('a rerun asks no model before its step, and goes on from the recorded rows and results', async () => {
  const agent = await openProgram(`await ask('add:a list');`);
  const first = await agent.launch();
  const [row] = await agent.rows(first.branch, 'notes');
  const [id] = row.split('|');
  agent.service.requests.length = 0;
  agent.write(`const { list } = tools; tools.list = () => 'Now ' + list(); await ask('add:a list');`);

  const again = await agent.rerun(first.steps[3]);
  expect(again).toMatchObject({ status: 'answered', branches: [again.branch] });
  expect(again.steps.slice(0, 3)).toEqual(first.steps.slice(0, 3));
  expect(resultTexts(again)).toEqual([`Added ${id}.`, `Now [{"id":"${id}"}]`]);
  expect(agent.service.requests.map(({ messages }) => messages[2].content)).toEqual([`Added ${id}.`]);
  expect(await agent.rows(again.branch, 'notes')).toEqual([row]);
  expect(await agent.report(first.branch)).toEqual(first);

  const third = await agent.rerun(again.steps[4]);
  expect([resultTexts(third), await agent.rows(third.branch, 'notes')]).toEqual([resultTexts(again), [row]]);
  expect(agent.service.requests).toHaveLength(2);
});

test('every step of a program with a sub-agent, and after another conversation, reruns to the same rows', async () => {
  const agent = await openProgram(`await ask('add:a'); await ask('add:b helper:add:c_add:d add:e');`);
  const first = await agent.launch();
  const reports = await Promise.all(first.branches.map(agent.report));
  for (const step of reports.flatMap((each) => [...each.questions, ...each.steps])) {
    const again = await agent.rerun(step);
    expect([step.id, again.status, again.branches.length, kinds(again)]).toEqual([
      step.id,
      'answered',
      3,
      kinds(first),
    ]);
    expect((await agent.bodies(again.branch)).join('')).toBe('abcde');
    const ids = (await agent.rows(again.branch, 'notes')).map((row) => `Added ${row.split('|')[0]}.`);
    expect([resultTexts(again)[0], resultTexts(again)[2]]).toEqual([ids[1], ids[4]]);
  }
});

test('every step of concurrent conversations reruns with each row written once', async () => {
  const agent = await openProgram(`await Promise.all([ask('add:a add:b'), ask('add:c list')]);`);
  const first = await agent.launch();
  const reports = await Promise.all(first.branches.map(agent.report));
  for (const step of reports.flatMap((each) => each.steps)) {
    const again = await agent.rerun(step);
    const bodies = (await agent.bodies(again.branch)).sort().join('');
    expect([step.id, again.status, again.branches.length, bodies]).toEqual([step.id, 'answered', 2, 'abc']);
  }
});

test('a call among parallel ones is rerun with new arguments', async () => {
  const agent = await openProgram(`await ask('add:a+add:b');`);
  const again = await agent.rerun((await agent.launch()).steps[2], { input: { body: 'z' } });
  expect(await agent.bodies(again.branch)).toEqual(['a', 'z']);
});

test('a chat is given its questions again, with new words for one, or one more', async () => {
  const agent = await openProgram(`const history = []; for await (const line of lines()) await ask(line, history);`);
  const first = await agent.launch({}, ['add:a', 'add:b']);
  const edited = await agent.rerun(first.questions[1], { question: 'add:z' });
  expect([questions(edited), await agent.bodies(edited.branch)]).toEqual([
    ['add:a', 'add:z'],
    ['a', 'z'],
  ]);
  const rows = await agent.rows(first.branch, 'notes');
  const longer = await agent.ask('list', first.branch);
  expect([longer.branch, longer.status, ...questions(longer)]).toEqual([
    first.branch,
    'answered',
    'add:a',
    'add:b',
    'list',
  ]);
  expect(await agent.rows(first.branch, 'notes')).toEqual(rows);
});

test.for([
  [`await ask('add:other list');`, 'it asked “add:other list” instead'],
  [`delete tools.add; await ask('add:a list');`, 'it no longer offers the tool add'],
  [`await complete([{ role: 'user', content: 'add:a list' }]);`, 'it ended first'],
])('a program that takes another path is stopped, with no model call: %s', async ([code, how]) => {
  const agent = await openProgram(`await ask('add:a list');`);
  const first = await agent.launch();
  agent.service.requests.length = 0;
  agent.write(code);
  const again = await agent.rerun(first.steps[4]);
  expect(again.status).toBe('failed');
  expect(again.error.message).toMatch(new RegExp(`another path at step ${first.branch}-\\d+: ${how}`));
  expect(agent.service.requests).toEqual([]);
  expect(await agent.rows(again.branch, 'notes')).toEqual(await agent.rows(first.branch, 'notes'));
});

test('the time in a question is no other path', async () => {
  const agent = await openProgram(`await ask('list ' + new Date().toISOString());`);
  expect((await agent.rerun((await agent.launch()).steps[2])).status).toBe('answered');
});

test('a turn that crashed is retried from its last step', async () => {
  const agent = await openProgram(`tools.list = () => process.exit(3); await ask('add:a list');`);
  const crashed = await agent.launch();
  agent.write(`await ask('add:a list');`);
  const again = await agent.run({ kind: 'resume', branch: crashed.branch });
  expect([again.status, ...outcomes(again)]).toEqual(['answered', 'ok', 'ok']);
  expect(await agent.rows(again.branch, 'notes')).toEqual(await agent.rows(crashed.branch, 'notes'));
});
