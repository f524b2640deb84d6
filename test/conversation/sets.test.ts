import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { complete } from '../../src/agent-file/editing/completion';
import { hover } from '../../src/agent-file/editing/hover';
import { YamlSource } from '../../src/agent-file/yaml/yaml-source';
import { Secrets } from '../../src/base/secrets';
import { callsIn } from '../../src/core/log/turns';
import { loadNodeSqlite } from '../../src/data/sqlite/files/live-file';
import { alignSteps, stepsOf } from '../../src/features/compare/steps';
import { ClientSession } from '../../src/features/mcp/session';
import { runOptionsOf } from '../../src/hosts/cli/options';
import { markBigIntegers } from '../../src/tools/mcp/big-integers';
import { outcomeOfResult } from '../../src/tools/mcp/content';
import { takeFromJson } from '../../src/tools/sets';
import { chatCall } from '../../src/views/chat/chat-call';
import { useCaseEnvironment, verdicts } from '../cases/support';
import { debug } from '../debug/support';
import { shopScript, shopTools, textsUnder, turnOf } from '../engines/signing-in';
import { openWith, outcomes, resultTexts } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';

const openShop = (entry = {}, ...tools: object[]) =>
  openWith({ tools: [...shopTools, ...tools], ...entry }, shopScript);
const last = (report) => resultTexts(report).at(-1);
const granted = { approvals: 'grant' };
const setNow = ({ controller }, branch: string) => runOptionsOf(controller, { set: ['customer=1'] }, branch);
const done = { text: 'Done.' };
const sqlite = loadNodeSqlite();
function writeTo(folder: string, sql: string) {
  const database = new sqlite.DatabaseSync(join(folder, 'test.db'));
  database.exec(sql);
  database.close();
}

test('a set value replaces those given before it, and one given later replaces it, also in a rerun', async () => {
  const agent = await openShop({ context: { customer: 3 } });
  const { server, ask, run, state } = agent;
  const chat = { context: { customer: 1 } };
  server.reply(...turnOf('who', 'sign_in luis'), ...turnOf('who'), ...turnOf('who'), ...turnOf('who'));
  const { branch } = await ask('One', undefined, chat);
  await ask('Two', branch, chat);
  const later = await setNow(agent, branch);
  await ask('Three', branch, later);
  expect(resultTexts(await ask('Four', branch))).toEqual(['Ana', 'Hello.', 'Luis', 'Ana', 'Ana']);
  server.reply(...turnOf('who'), ...turnOf('who'), ...turnOf('sign_in luis', 'who'));
  const [, second, third] = (await state(branch)).turns;
  expect(last(await run({ kind: 'rerun', step: third.key }))).toBe('Ana');
  expect(last(await run({ kind: 'rerun', step: second.key }))).toBe('Luis');
  expect(last(await ask('Five', branch, later))).toBe('Luis');
});

test('a value that is given while a sign-in is held at its result replaces it, unless it is run again', async () => {
  const agent = await openShop();
  agent.server.reply(...turnOf('sign_in luis', 'who'));
  const { branch } = await agent.ask('Who?', undefined, { breaksAt: ({ at }) => at === 'result' });
  const options = await setNow(agent, branch);
  expect(options.context).toEqual({ customer: 1 });
  const report = await agent.answer(branch, { action: 'continue' }, options);
  expect(last(report)).toBe('Ana');
  agent.server.reply(done);
  expect(last(await agent.run({ kind: 'rerun', step: report.steps[1].id }, options))).toBe('Luis');
});

test('a call that is denied, supplied, stopped halfway or withheld sets nothing, and an edited text still does', async () => {
  const sets = { customer: 'id' };
  const { server, ask, answer } = await openShop(
    { context: { customer: 1 } },
    { name: 'halt', sql: ['SELECT 2 AS id', { sql: 'SELECT 1 WHERE 0', orElse: 'No.' }], sets },
    { name: 'odd', sql: 'SELECT 2 AS id', output: { type: 'object', required: ['name'] }, sets },
  );
  const breaksAt = ({ at, call }) =>
    call?.name === 'sign_in' && at === (call.input.email === 'big' ? 'call' : 'result');
  server.reply(...turnOf('halt', 'odd', 'register eva', 'sign_in big', 'who', 'sign_in luis', 'who'));
  const { branch } = await ask('Try');
  const [write, goOn] = [{ action: 'setResult', text: 'Mine.' }, { action: 'continue' }];
  for (const each of [{ action: 'deny' }, write, goOn, write]) await answer(branch, each, { breaksAt });
  const report = await answer(branch, goOn);
  expect(outcomes(report).slice(0, 3)).toEqual(['empty', 'invalid_output', 'denied']);
  expect(resultTexts(report).slice(3)).toEqual(['Mine.', 'Ana', 'Mine.', 'Luis']);
});

test('a standing approval ends when the customer changes, and not when the same one signs in again', async () => {
  const { server, ask, answer, stop } = await openShop(
    {},
    { name: 'touch', sql: "UPDATE customer SET name = name || '!'" },
  );
  server.reply(turnOf('sign_in ana', 'touch', 'sign_in ana', 'touch', 'sign_in luis', 'touch')[0]);
  const { branch } = await ask('Touch');
  expect(outcomes(await answer(branch, { action: 'approve', forConversation: true }))).toHaveLength(5);
  expect((await stop(branch)).stop.at).toBe('approval');
});

test('a call that is made again after signing in is no repeat', async () => {
  const { server, ask, state } = await openShop();
  server.reply(turnOf('who', 'sign_in ana')[0], turnOf('who')[0], ...turnOf('who'));
  const { turns } = await state((await ask('Who?')).branch);
  expect(callsIn(turns).map(({ repeats }) => repeats)).toEqual([0, 0, 0, 1]);
});

test('a withdrawn turn that signed in stays in the messages, and a dropped one signs nobody out', async () => {
  const { server, ask, controller } = await openShop({ conversationManager: { window: 1 } });
  server.reply(turnOf('sign_in luis', 'buy')[0], ...turnOf('who'));
  const { branch } = await ask('Buy');
  await controller.stop(branch);
  expect(resultTexts(await ask('Who?', branch))).toEqual(['Hello.', expect.stringMatching(/not run/), 'Luis']);
});

test('a redo stops before it acts for whoever has the id of a new row now', async ({ skip }) => {
  skip(!sqlite, 'needs node:sqlite, from Node 22.16');
  const { server, ask, run, rows, folder } = await openShop({}, { ...shopTools[4], name: 'add', sets: undefined });
  server.reply(...turnOf('add eva', 'sign_in eva', 'buy'));
  const { branch } = await ask('Buy', undefined, granted);
  writeTo(folder, "INSERT INTO customer VALUES (5, 'Stranger', 'stranger', NULL)");
  const redone = await run({ kind: 'redo', branch });
  expect([redone.status, await rows(redone.branch, 'sale')]).toEqual(['failed', []]);
});

test('with apply: auto the value outlives a new start, and a case that begins there has it', async ({ skip }) => {
  skip(!sqlite, 'needs node:sqlite, from Node 22.16');
  const agent = await openShop({ database: { path: 'test.db', setup: 'test.sql', apply: 'auto' } });
  agent.server.reply(...turnOf('sign_in luis'), ...turnOf('who'));
  const { branch } = await agent.ask('Enter');
  writeTo(agent.folder, "UPDATE customer SET name = 'Luisa' WHERE id = 2");
  expect(last(await agent.ask('Who?', branch))).toBe('Luisa');
  expect((await useCaseEnvironment().draftOf(agent, branch)).entry.context).toEqual({ customer: 2 });
});

test("an MCP client stays signed in over its server's --set, and after a write that was not applied", async ({
  skip,
}) => {
  skip(!sqlite, 'needs node:sqlite, from Node 22.16');
  const { controller, file, folder } = await openShop();
  const options = { file, context: { customer: 1 }, approve: false, apply: true, onCall() {} };
  const session = new ClientSession(controller, options);
  const confirm = async () => writeTo(folder, 'INSERT INTO sale VALUES (2)') ?? true;
  const call = (name: string, input = {}) =>
    session.call(name, input, { client: 'test', signal: new AbortController().signal, confirm });
  await call('sign_in', { email: 'luis' });
  expect((await call('who')).text).toBe('Luis');
  expect((await call('buy')).text).toMatch(/applying it failed/);
  expect((await call('who')).text).toBe('Luis');
});

describe('code', () => {
  const module = `
    const input = { type: 'object', properties: { email: { type: 'string' } } };
    export const enter = { description: 'Enters.', input, async run({ email }, { db }) {
      const rows = await db.all('SELECT id, api_token AS token FROM customer WHERE email = ?', [email]);
      return rows.length ? rows : 'Nobody has that address.';
    } };
    export const see = { description: 'Sees.', effects: 'database', run: (_, { context }) => [context.customer, context.token?.length] };`;

  test('sets fields of its result, reads what was set, and has it in a replay that does not run it', async () => {
    const entry = {
      module: 'tools.mjs',
      approval: 'never',
      tools: { enter: { sets: { customer: 'id', token: 'token' } } },
    };
    const agent = await openShop({}, entry, {
      name: 'type',
      sql: 'SELECT typeof($customer) AS type',
      result: '{type}',
    });
    writeFileSync(join(agent.folder, 'tools.mjs'), module);
    agent.server.reply(
      ...turnOf('enter luis', 'enter nobody', 'enter twins', 'see'),
      ...turnOf('enter luis', 'who', 'enter big', 'who', 'type'),
    );
    const first = await agent.ask('One');
    expect([outcomes(first), last(first)]).toEqual([['ok', 'ok', 'failed', 'ok'], '[2,13]']);
    const second = await agent.ask('Two');
    expect(resultTexts(second).slice(-2)).toEqual(['Big', 'integer']);
    const { result } = await useCaseEnvironment().saveAndTry(agent, second.branch);
    expect(verdicts([result])).toEqual(['passed']);
    expect(textsUnder(agent.folder, /\.(jsonl|recording\.yaml|cases\.yaml)$/)).not.toContain('dummy-of');
  });

  test("a server's structured result keeps its digits, and one with only some of the fields fails", () => {
    const wire = '{"content":[{"type":"text","text":"Hello."}],"structuredContent":{"id":9007199254740993}}';
    const { json } = outcomeOfResult(JSON.parse(markBigIntegers(wire)), new Secrets());
    const take = (sets: object) => takeFromJson({ sets }, json, new Secrets());
    expect(take({ customer: 'id' }).values).toEqual({ customer: { integer: '9007199254740993' } });
    expect(take({ customer: 'id', role: 'role' })).toEqual({ problem: expect.stringContaining('no "role"') });
  });
});

test('the debugger, the chat and a comparison show what a step set, and a condition can name it', async () => {
  const agent = await openShop();
  const session = await debug(agent);
  agent.server.reply(...turnOf('sign_in ana', 'who', 'sign_in luis', 'who'), done);
  await session.breakAt({ at: 'name: who', condition: '$customer = 2' });
  await session.launch({ question: 'Who?' });
  expect(await session.values('Context values')).toEqual({ $customer: '2' });
  await session.move('stepBack');
  expect([await session.values('Context values'), await session.evaluate('SELECT $customer')]).toEqual([
    { $customer: '1' },
    '1',
  ]);
  const [signIn] = callsIn((await agent.state(session.branch())).turns);
  expect(chatCall(signIn, undefined).set).toBe('sets $customer = 1');
  const other = await agent.run({ kind: 'rerun', step: signIn.step, input: { email: 'big' } });
  const { tree } = await agent.controller.open(other.branch);
  const pairs = alignSteps(stepsOf(tree, session.branch()), stepsOf(tree, other.branch));
  expect(pairs.find(({ first }) => first?.kind === 'tool').differences).toContain('set');
});

test('check, completion and hover know the names and the columns', async () => {
  const { check, file, controller } = await openShop();
  const text = (sets: string, more = '') =>
    `spotter: 1\nmodel: { provider: script }\ndatabase: { path: test.db, setup: test.sql }\ntools:\n  - name: sign_in\n    sql: SELECT id, name FROM customer\n    sets: { ${sets} }\n${more}  - { name: who, sql: SELECT $customer }\n`;
  const problems = async (...parts) =>
    (await check(text(...parts))).problems.map(({ line, message }) => `${line}: ${message}`);
  expect(await problems('customer: id')).toEqual([]);
  expect(await problems('customer: nmae')).toEqual([
    expect.stringMatching(/^7: .* not return "nmae". Did you mean "?name/),
  ]);
  expect(await problems('customer: id', '    enabled: false\n')).toEqual([expect.stringMatching(/has no value/)]);
  const whole = text('customer: id');
  const offered = async (after: string) => {
    const facts = { tables: [], inspect: (...given) => controller.data.inspect(...given) };
    return (await complete(file, whole, whole.indexOf(after) + after.length, facts)).items.map(({ label }) => label);
  };
  expect([await offered('customer: id'), await offered('$customer')]).toEqual([['id', 'name'], ['customer']]);
  expect(hover(new YamlSource(file, whole), whole.indexOf('$customer') + 2, [])).toBe('Set by sign_in.');
});

test('the command line says what a step set, and how to try a tool that needs it', async () => {
  const { server, ask, file, folder } = await openShop();
  server.reply(...turnOf('sign_in luis'));
  const { branch } = await ask('Enter', undefined, { context: { customer: 1 } });
  const spotter = (command: string, ...rest: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), command, file, ...rest], { cwd: folder }).result;
  const [shown, refused] = await Promise.all([spotter('show', branch), spotter('call', 'who')]);
  expect(shown.stdout).toContain('sets $customer = 2');
  expect(shown.stderr).not.toContain('customer = 1');
  expect(refused.stderr).toContain('--set customer=VALUE');
});
