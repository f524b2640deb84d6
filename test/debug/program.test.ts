import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { planResample } from '../../src/features/resample/plan';
import { resampleResult } from '../../src/features/resample/report';
import { chatTurns } from '../../src/views/chat/chat';
import { callerOf, conversationsBeside } from '../../src/views/program-run';
import { openProgram } from '../conversation/program/support';
import { debug } from './support';

test("a breakpoint on a program's tool is set before the tool is known, and its condition holds", async () => {
  const agent = await openProgram(`await ask('add:a add:b');`);
  const session = await debug(agent);
  const breakpoints = [{ name: 'add', condition: "body = 'b'" }];
  expect((await session.send('setFunctionBreakpoints', { breakpoints })).breakpoints).toMatchObject([
    { verified: true },
  ]);
  expect(await session.launch({})).toMatchObject({ reason: 'function breakpoint', name: 'add("b")', line: 'program:' });

  await expect(session.set(['Arguments', 'body'], '7')).rejects.toThrow('must be a string');
  await expect(session.set(['Result', 'text'], 'Mine.')).rejects.toThrow('A program runs its own tools');
  await session.stopAfter(() => session.set(['Arguments', 'body'], '"z"'));
  expect(await session.move('continue')).toMatchObject({ reason: 'end' });
  expect(await agent.bodies(session.branch())).toEqual(expect.arrayContaining(['a', 'z']));
  expect(session.output.at(-1)).toBe('The program ended (exit status 0).');

  for (const _ of ['call', 'reply']) await session.move('stepBack');
  expect(await session.evaluate('SELECT count(*) FROM notes')).toBe('1');
});

test('Pause holds a program at its next step, and Stop ends it', async () => {
  const agent = await openProgram(
    `await ask('Hello'); while (!require('node:fs').existsSync('go')) await new Promise(setImmediate); await ask('Bye');`,
  );
  const session = await debug(agent);
  await Promise.all([session.send('launch', { agent: agent.file }), session.send('configurationDone')]);
  await expect.poll(() => session.output).toContain('assistant: Done: Hello');
  await session.send('pause');
  const stop = await session.stopAfter(() => writeFile(join(agent.folder, 'go'), ''));
  expect(stop.why).toBe('held before the model call');
  await session.send('terminate');
  expect([agent.controller.runningProgram(), agent.service.requests.length]).toEqual([undefined, 1]);
});

test('a call that runs a sub-agent is no longer held, leads to it, and a step there goes to the stop', async () => {
  const agent = await openProgram(`await ask('list+helper:Inner');`);
  const session = await debug(agent);
  await session.launch({ stopOnEntry: true });
  const outer = session.branch();
  for (const _ of ['model', 'list', 'helper']) await session.move('next');
  const inner = session.branch();

  const { tree } = await agent.controller.open(outer);
  const [, list, helper] = chatTurns(tree, outer, undefined)[0].items;
  expect([list.subAgents, helper.subAgents]).toEqual([undefined, [{ branch: inner, question: 'Inner' }]]);
  expect([helper.stop, helper.state.text]).toEqual([undefined, 'waiting']);
  expect(callerOf(tree, inner)).toEqual({ branch: outer, key: helper.key, name: 'helper' });
  expect(conversationsBeside(tree, inner).map(({ branch }) => branch)).toEqual([outer, inner]);

  await session.stopAfter(async () => session.debuggee.select({ branch: outer }));
  expect(await session.move('next')).toMatchObject({ why: 'held before the model call' });
  expect([session.branch(), agent.service.requests.length]).toEqual([inner, 1]);
});

test("the request at a stop is the program's own, and a resample says when the program rewrote its history", async () => {
  const agent = await openProgram(
    `const history = []; await ask('add:a', history); await ask('Bye', history, (messages) => messages.slice(2));`,
  );
  const { branch } = await agent.launch({ stepping: true });
  const { tree } = await agent.controller.open(branch);
  const held = agent.controller.requestOf(tree, await agent.stop(branch));
  const { steps } = await agent.answer(branch, { action: 'continue' });
  expect(held).toEqual(agent.service.requests[0]);

  const cautionsAt = async ({ id }) =>
    resampleResult(await planResample(agent.controller, id, undefined), new Map()).cautions;
  expect(await cautionsAt(steps[2])).toEqual([]);
  expect(await cautionsAt(steps[3])).toEqual([expect.stringContaining('rewrote its history')]);
});
