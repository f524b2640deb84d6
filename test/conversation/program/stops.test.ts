import { expect, test } from 'vitest';
import { answersAt } from '../../../src/core/loop/gate';
import { resultTexts } from '../../support/agent';
import { kinds, openProgram } from './support';

test('stepping holds the request, the call before the program sees it, and the result; each takes an edit', async () => {
  const agent = await openProgram(`await ask('add:a');`);
  const { branch, held } = await agent.launch({ stepping: true });
  expect([held, agent.service.requests]).toEqual(['model', []]);

  expect((await agent.answer(branch, { action: 'step' })).held).toBe('call');
  expect(answersAt((await agent.stop(branch)).stop)).toEqual(['step', 'continue', 'editInput']);
  await expect(agent.answer(branch, { action: 'deny' })).rejects.toThrow('takes one of these answers');
  expect((await agent.answer(branch, { action: 'editInput', input: { body: 'z' } })).held).toBe('call');
  expect(agent.ran()).toEqual([]);

  expect((await agent.answer(branch, { action: 'step' })).held).toBe('result');
  await agent.answer(branch, { action: 'setResult', text: 'Mine.' });
  const report = await agent.answer(branch, { action: 'continue' });
  expect(report).toMatchObject({ status: 'answered', answer: 'Done: Mine.', exitCode: 0 });
  expect([agent.ran(), await agent.bodies(branch)]).toEqual([['add'], ['z']]);

  const again = await agent.rerun(report.steps[2]);
  expect([again.answer, await agent.bodies(again.branch)]).toEqual(['Done: Mine.', ['z']]);
});

test('the user plays the model, and no service is asked', async () => {
  const agent = await openProgram(`await ask('Hello');`);
  const options = { breaksAt: ({ at }) => at === 'model' };
  const { branch } = await agent.launch(options);
  await agent.answer(branch, { action: 'playModel', calls: [{ name: 'list', json: '{}' }] }, options);
  const report = await agent.answer(branch, { action: 'playModel', text: 'None.' }, options);
  expect([report.answer, kinds(report), resultTexts(report)]).toEqual(['None.', ['user', 'list', 'user'], ['[]']]);
  expect(agent.service.requests).toEqual([]);
});

test('a breakpoint in a sub-agent holds its branch, and only the first answer counts', async () => {
  const agent = await openProgram(`await ask('helper:add:a');`);
  const inner = await agent.launch({ breakpoints: new Set(['add']) });
  expect([inner.held, inner.questions[0].text]).toEqual(['call', 'add:a']);
  const answer = { kind: 'answer', stop: (await agent.stop(inner.branch)).id, answer: { action: 'step' } };
  await Promise.all([agent.controller.run(answer), agent.controller.run(answer)]);
  expect((await agent.report(inner.branch)).held).toBe('result');
  const outer = await agent.answer(inner.branch, { action: 'continue' });
  expect([outer.status, outer.branches]).toEqual(['answered', [inner.branch, outer.branch]]);
});

test('a held program keeps its conversation to itself, and Stop ends it without running the call', async () => {
  const agent = await openProgram(`console.log(process.pid); await ask('add:a');`);
  let output = '';
  const terminal = { kind: 'piped', write: (text) => (output += text) };
  const { branch, steps } = await agent.launch({ breakpoints: new Set(['add']), terminal });
  await expect(agent.rerun(steps[0])).rejects.toThrow('still running');
  await expect(agent.controller.apply(branch)).rejects.toThrow('still running');
  await agent.controller.stop(branch);
  expect(await agent.report(branch)).toMatchObject({ status: 'cancelled', held: null, exitCode: null });
  expect(() => process.kill(Number.parseInt(output, 10), 0)).toThrow('ESRCH');
  expect(agent.ran()).toEqual([]);
});

test('a program that hangs up at a stop and asks again gets the reply that was held', async () => {
  const agent = await openProgram(`
    const real = fetch;
    const abort = new AbortController();
    globalThis.fetch = async (url, options) => {
      const whole = async (signal) => new Response(await (await real(url, { ...options, signal })).text());
      return abort.signal.aborted ? whole() : whole(abort.signal).catch(() => new Promise((go) => setImmediate(go)).then(() => { console.log('again'); return whole(); }));
    };
    process.stdin.once('data', () => { abort.abort(); process.stdin.destroy(); });
    await ask('add:a');`);
  const { PassThrough } = await import('node:stream');
  const input = new PassThrough();
  let output = '';
  const terminal = { kind: 'piped', input, write: (text) => (output += text) };
  const { branch } = await agent.launch({ breakpoints: new Set(['add']), terminal });
  input.write('\n');
  await expect.poll(() => output, { timeout: 60_000 }).toContain('again');
  const report = await agent.answer(branch, { action: 'continue' });
  expect([report.status, report.branches, kinds(report)]).toEqual(['answered', [branch], ['model', 'add', 'model']]);
  expect(agent.service.requests).toHaveLength(2);
});
