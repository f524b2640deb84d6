import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { givenIn, withContext } from '../../src/conversation/given-context';
import { open, openWith, outcomes, resultTexts } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { replaceIn } from '../support/gym';

const tools = [
  { name: 'who', description: 'Names the user.', sql: 'SELECT $user AS user', result: '{user}' },
  {
    name: 'enter',
    description: 'Enters.',
    sql: 'SELECT length($token)',
    authorize: { sql: "SELECT 1 WHERE $token = 'mias-key'" },
  },
];
const [who, enter] = [{ calls: [{ name: 'who' }] }, { calls: [{ name: 'enter' }] }];
const done = { text: 'Done.' };
const asTom = { context: { user: 'tom' } };
const openLab = (rest = {}) => openWith({ tools, context: { user: 'mia', token: 'mias-key' }, ...rest });

test('a given value holds for later questions and for reruns, after a restart too, until another is given', async () => {
  const { server, ask, file } = await openLab();
  server.reply(who, done, who, done, who, done, done, who, done, who, done);
  const { branch, steps } = await ask('One', undefined, asTom);
  const later = open(file);
  await later.ask('Two', branch);
  const whole = await later.ask('Three', branch, { context: { user: 'eva' } });
  expect(resultTexts(whole)).toEqual(['tom', 'tom', 'eva']);
  expect(resultTexts(await later.run({ kind: 'rerun', step: steps[1].id }))).toEqual(['tom']);
  const third = (await later.controller.open(branch)).tree.path(branch).findLast(({ type }) => type === 'question');
  expect(resultTexts(await later.run({ kind: 'rerun', step: third.id }))).toEqual(['tom', 'tom', 'eva']);
  expect(resultTexts(await later.ask('Anew'))).toEqual(['mia']);
});

test('a turn that was held or limited goes on as the same user', async () => {
  const { server, ask, answer, run } = await openLab({ limits: { modelCalls: 1 } });
  server.reply(who, who);
  const { branch } = await ask('One', undefined, { ...asTom, breakpoints: new Set(['who']) });
  expect((await answer(branch, { action: 'continue' })).status).toBe('limit');
  expect(resultTexts(await run({ kind: 'resume', branch }))).toEqual(['tom', 'tom']);
});

test("a given secret is not stored, and the agent file's never takes its place", async () => {
  const { server, ask, run, controller } = await openLab();
  server.reply(enter, done, done, done, done);
  const { branch, steps } = await ask('Enter', undefined, { context: { token: 'toms-key' } });
  const rerun = { kind: 'rerun', step: steps[1].id };
  expect(outcomes(await run(rerun))).toEqual(['unauthenticated']);
  expect(outcomes(await run(rerun, { context: { token: 'toms-key' } }))).toEqual(['unauthorized']);
  expect(outcomes(await run(rerun, { context: { token: 'mias-key' } }))).toEqual(['ok']);
  expect(readFileSync((await controller.open(branch)).file, 'utf8')).not.toMatch(/toms-key|"mias-key"/);
});

test('the command line says which values a branch keeps, and diff shows one that changed', async () => {
  const { server, file } = await openLab();
  const spotter = (command: string, ...rest: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), command, file, ...rest], {}).result;
  server.reply(who, done, done, who, done);
  const { branch, steps } = (await spotter('run', 'Who', '--set', 'user=tom', '--set', 'token=x', '--json')).json;
  const { stderr } = await spotter('rerun', steps[1].id);
  expect(stderr).toContain('This branch has its own context: user = "tom". This branch has no value for token.');
  replaceIn(file, 'user: mia', 'user: eva');
  const other = (await spotter('run', 'Who', '--json')).json.branch;
  expect((await spotter('diff', branch, other, '--json')).json.agentFile).toMatchObject([
    { part: 'context', diff: expect.stringMatching(/^- ?token: \(not stored\)\n- ?user: tom\n\+ ?user: eva$/) },
  ]);
});

test('an approval that is given as another user is authorized again', async () => {
  const authorize = { sql: "SELECT 1 WHERE $user = 'mia'" };
  const { server, ask, answer, rows } = await openLab({
    tools: [{ name: 'sign', authorize, sql: 'INSERT INTO notes (body) VALUES ($user)' }],
  });
  server.reply({ calls: [{ name: 'sign' }] }, done);
  const { branch } = await ask('Sign');
  expect(outcomes(await answer(branch, { action: 'approve' }, asTom))).toEqual(['unauthorized']);
  expect(await rows(branch, 'notes')).toEqual([]);
});

test('an approval for the conversation does not pass to another user', async () => {
  const { server, ask, answer, rows } = await openLab({
    tools: [{ name: 'sign', sql: 'INSERT INTO notes (body) VALUES ($user)' }],
  });
  const sign = { calls: [{ name: 'sign' }] };
  server.reply(sign, done, sign, done, sign);
  const { branch } = await ask('Sign');
  await answer(branch, { action: 'approve', forConversation: true });
  expect((await ask('Again', branch)).status).toBe('answered');
  expect((await ask('Now as Tom', branch, asTom)).held).toBe('approval');
  expect(await rows(branch, 'notes')).toEqual(['1|mia', '2|mia']);
});

test.for([
  ['user', '507f1f77bcf86cd799439011', true],
  ['user', 'acme-production-eu-west-1', true],
  ['max_tokens', '500', true],
  ['pin', '1234', false],
  ['user', 'Bearer abc', false],
  ['url', 'postgres://ana:pass@localhost/shop', false],
] as const)('%s = %s is stored: %s', ([name, value, isStored]) => {
  const { setup } = withContext({ setup: {}, context: {} }, { [name]: value });
  expect(givenIn(setup)).toEqual({ [name]: isStored ? value : null });
});
