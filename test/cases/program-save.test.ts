import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { later } from '../support/cli';
import { chat, passed, programProject, withPrompt } from './program-support';

vi.setConfig({ testTimeout: 120_000 });

const outside = { effects: 'outside' };
const noted = (body: string) => ({ notes: { inserted: [{ id: '{{any}}', body }] } });

test.for([
  ['names no database', {}],
  ['names its database', { database: 'shop.db' }],
])('a run replays in a fresh clone, when the agent file %s', async ([, entry]) => {
  const project = await programProject(chat, {}, entry);
  const saved = await project.save(['add:a list', 'add:b']);
  expect(saved.case.ask).toMatchObject([
    { ask: 'add:a list', expect: { calls: [{ tool: 'add' }, { tool: 'list' }], changes: noted('a') } },
    { ask: 'add:b', expect: { calls: [{ tool: 'add', input: { body: 'b' } }], changes: noted('b') } },
  ]);
  expect(project.recording().turns[0].replies[0].calls[0].result).toBe('Added {{new1}}.');
  const asked = project.service.requests.length;
  expect(await project.testInClone(later)).toMatchObject([{ ...passed, replayed: true }]);
  expect([asked, project.service.requests.length]).toEqual([5, 5]);
});

test('without leave to start it, a program is saved by the look of its ids and times, and is not run', async () => {
  const body = `tools.add = ({ body }) => {
    const [id, at] = [crypto.randomUUID(), new Date().toISOString()];
    database().prepare('INSERT INTO notes VALUES (?, ?)').run(id, body + ' ' + at);
    return JSON.stringify({ id, at, ms: Date.now() });
  };
  for await (const line of lines()) await ask(line, [], ${withPrompt('[crypto.randomUUID(), new Date(), new Date().toISOString()].join(" ")')});`;
  const project = await programProject(body, outside);
  const saved = await project.save(['add:a']);
  expect(saved.result).toMatchObject({ status: 'stale', message: expect.stringContaining('--run-outside') });
  for (const flags of [[], ['--live'], ['--record']])
    expect(await project.test(...flags)).toMatchObject([{ status: 'stale', runs: 0 }]);
  expect(project.ran()).toEqual(['add']);
  expect(await project.test('--run-outside')).toMatchObject([passed]);
  expect(project.ran()).toEqual(['add', 'add']);
});

test('a change to the prompt, a description or a result is reported, and a clock or an id in the prompt is not', async () => {
  const program = (prompt: string, more = '') =>
    `${more}; for await (const line of lines())
      await ask(line, [], ${withPrompt(`\`${prompt} \${crypto.randomUUID()} \${new Date().toLocaleString('en-US')}\``)});`;
  const project = await programProject(program('Be brief.'));
  await project.save(['add:a']);
  expect(await project.testInClone(later)).toMatchObject([passed]);

  project.write(program('Be kind.'));
  const [stale] = await project.test();
  expect(stale).toMatchObject({ status: 'stale', message: expect.stringContaining('The prompt has changed.') });
  expect(stale.difference).toMatch(/-.*Be brief\..*\+.*Be kind\./s);

  const describing = `const send = fetch; globalThis.fetch = (url, options) =>
    send(url, { ...options, body: options.body.replace('"name":"add",', '"name":"add","description":"Adds.",') })`;
  project.write(program('Be brief.', describing));
  expect((await project.test())[0].message).toContain('Stale. The description of add has changed.');

  project.write(
    program('Be brief.', 'const { add } = tools; tools.add = (input) => add(input).replace("Added", "Lost")'),
  );
  expect(await project.test()).toMatchObject([
    { status: 'failed', stage: 'execution', message: expect.stringContaining('add gives other rows') },
  ]);
});

test.for([
  ['sampled', {}, 'crypto.randomUUID()'],
  ['sampled, and no uuid', {}, '"N" + crypto.randomInt(1e9, 1e10)'],
  ['not sampled', outside, 'crypto.randomUUID()'],
])('a reply that passes on a new id gets the id of this run (%s)', async ([, program, id]) => {
  const body = (added: string) => `const crypto = require('node:crypto');
    tools.add = ({ body }) => {
      const id = ${id};
      database().prepare('INSERT INTO notes VALUES (?, ?)').run(id, body);
      return ${added};
    };
    tools.drop = ({ body }) => 'Dropped ' + database().prepare('DELETE FROM notes WHERE id = ?').run(body).changes;
    const history = [];
    await ask('add:a add:b', history);
    await ask('drop:' + history[2].content.split(' ')[1], history);`;
  const project = await programProject(
    body('"Added " + id + " at " + new Date().toISOString().replace(".000", "")'),
    program,
  );
  const saved = await project.save([]);
  expect(saved.case.ask[1].expect.calls).toEqual([{ tool: 'drop', outcome: 'ok' }]);
  expect(project.recording().turns[1].replies[0].calls[0]).toMatchObject({
    input: { body: '{{new1}}' },
    result: 'Dropped 1',
  });
  expect(await project.test('--run-outside')).toMatchObject([passed]);

  project.write(body('"Made " + id'));
  const before = project.ran().length;
  expect((await project.test('--run-outside'))[0].status).not.toBe('passed');
  expect(project.ran().slice(before)).not.toContain('drop');
});

test('sub-agents and concurrent conversations are recorded, and replay in any order', async () => {
  const body = (questions: string[]) => `await Promise.all(${JSON.stringify(questions)}.map((each) => ask(each)));`;
  const project = await programProject(body(['helper:add:inner', 'add:a']));
  const saved = await project.save([]);
  expect(project.recording().others).toHaveLength(2);
  expect(saved.case.expect.anyOrder).toBe(true);
  expect(saved.case.expect.calls).toHaveLength(3);
  expect(saved.case.expect.changes.notes.inserted.map(({ body }) => body).sort()).toEqual(['a', 'inner']);

  project.write(`await ask('add:a'); await ask('helper:add:inner');`);
  expect(await project.test()).toMatchObject([passed]);
  project.write(body(['add:a', 'helper:add:inner', 'list']));
  expect((await project.test())[0].message).toContain('Stale. The program asks a question that was not recorded: list');
});

test('an earlier turn is saved without the later ones', async () => {
  const project = await programProject(chat);
  const { branch, questions } = await project.launch(['add:a', 'add:b']);
  const { json } = await project.spotter('save-case', 'main.agent.yaml', branch, '--turn', questions[0].id, '--json');
  expect(json).toMatchObject({ case: { ask: 'add:a', expect: { changes: noted('a') } }, result: passed });
});

test('a handoff has its own prompt and tools', async () => {
  const body = (second: string) => `let prompt = 'Triage.';
    tools.transfer = () => { prompt = '${second}'; delete tools.transfer; return 'Transferred.'; };
    await ask('transfer add:a', [], ${withPrompt('prompt')});`;
  const project = await programProject(body('Sell.'));
  await project.save([]);
  const { system, turns } = project.recording();
  expect([system, ...turns[0].replies.map(({ settings }) => settings?.system)]).toEqual([
    'Triage.',
    undefined,
    'Sell.',
    undefined,
  ]);
  project.write(body('Upsell.'));
  expect((await project.test())[0].difference).toMatch(/-.*Sell\..*\+.*Upsell\./s);
});

test('no credential and no path enters a recording, and a replay needs neither', async () => {
  vi.stubEnv('SHOP_TOKEN', 'token/of+the=shop');
  const body = `const dotenv = require('node:fs').existsSync('.env') ? 'kept-in-dotenv' : 'other';
    tools.list = () => [process.env.SHOP, dotenv, process.env.OPENAI_API_KEY, process.cwd()].join(' ');
    await ask('list', [], ${withPrompt('process.cwd() + " and " + process.env.SHOP')});`;
  const project = await programProject(body, { env: { SHOP: `\${SHOP_TOKEN}` } });
  writeFileSync(join(project.folder, '.env'), 'DB_PASSWORD=kept-in-dotenv\n');
  await project.save([]);
  const saved = project.read('main.cases/saved.recording.yaml') + project.read('main.cases.yaml');
  for (const text of ['token/of', 'kept-in-dotenv', 'dummy-key', project.folder]) expect(saved).not.toContain(text);
  expect(await project.testInClone({ SHOP_TOKEN: undefined })).toMatchObject([passed]);
});

test('a database that the program makes is pinned as empty', async () => {
  const project = await programProject(`database().exec('CREATE TABLE IF NOT EXISTS notes (id, body)'); ${chat}`);
  rmSync(join(project.folder, 'shop.db'));
  const saved = await project.save(['add:a']);
  expect(saved.case.expect.changes).toMatchObject({ notes: { schema: expect.any(String), ...noted('a').notes } });
  expect(await project.testInClone()).toMatchObject([passed]);
});
