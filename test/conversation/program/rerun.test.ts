import { expect, test } from 'vitest';
import { callsIn } from '../../../src/core/log/turns';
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

test('every step of concurrent conversations reruns with each row written once, or is refused', async () => {
  const agent = await openProgram(`await Promise.all([ask('add:a add:b'), ask('add:c list')]);`);
  agent.service.together = 2;
  const first = await agent.launch();
  const reports = await Promise.all(first.branches.map(agent.report));
  for (const { steps } of reports) {
    for (const step of steps) {
      const again = await agent.rerun(step).catch((error) => {
        // Which steps overlap is up to the scheduler.
        if (!error.message.includes('cannot be told apart')) throw error;
      });
      if (!again) continue;
      const bodies = (await agent.bodies(again.branch)).sort().join('');
      expect([step.id, again.status, again.branches.length, bodies]).toEqual([step.id, 'answered', 2, 'abc']);
    }
  }
});

test('a step in the middle of rows that two conversations share is not rerun, and one before or after them is', async () => {
  // The call that writes c begins before a is written, and returns only after b is.
  const agent = await openProgram(
    `const { add } = tools;
    const [c, b] = [0, 1].map(() => { let open; return Object.assign(new Promise((go) => (open = go)), { open }); });
    tools.add = async ({ body }) => {
      if (body === 'a') await c;
      const result = add({ body });
      if (body === 'c') await (c.open(), b);
      if (body === 'b') b.open();
      return result;
    };
    await Promise.all([ask('add:a add:b'), ask('add:c')]);`,
  );
  agent.service.together = 2;
  const first = await agent.launch();
  const { steps, branch } = (await Promise.all(first.branches.map(agent.report))).find(
    (each) => each.steps.length === 5,
  );
  expect(callsIn((await agent.state(branch)).turns)[0].record.shared).toBe('conversations');
  await expect(agent.rerun(steps[2])).rejects.toThrow('cannot be told apart');
  for (const step of [steps[0], steps[4]])
    expect((await agent.bodies((await agent.rerun(step)).branch)).sort()).toEqual(['a', 'b', 'c']);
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

test('a tool that no longer calls its sub-agent has taken another path', async () => {
  const agent = await openProgram(`await ask('helper:list');`);
  const inner = await agent.report((await agent.launch()).branches[0]);
  agent.write(`tools.helper = () => 'No.'; await ask('helper:list');`);
  expect((await agent.rerun(inner.steps[2])).error.message).toContain('it did not come to that step');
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
