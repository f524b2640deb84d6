import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { chat, passed, programProject } from './program-support';

vi.setConfig({ testTimeout: 120_000 });

const inserted = (rows) => ({ notes: { inserted: rows }, audit: { inserted: rows.length ?? rows } });

test('a written case is recorded, replayed and run live, turn by turn', async () => {
  const project = await programProject('for await (const line of lines()) await ask("Question: " + line);');
  project.writeCases({
    before: "INSERT INTO notes VALUES ('old', 'first')",
    ask: [
      { ask: 'add:a', expect: { changes: inserted([{ body: 'a' }]) } },
      {
        ask: 'helper:add:b',
        expect: { calls: [{ tool: 'helper' }, { tool: 'add' }], changes: inserted([{ body: 'b' }]) },
      },
      { ask: 'list', expect: { changes: {}, answer: { contains: ['old'] } } },
    ],
    expect: { changes: inserted(2), database: [{ sql: 'SELECT count(*) FROM notes', rows: [[3]] }] },
  });
  expect((await project.test())[0].message).toContain('no recording yet');
  expect(await project.test('--record')).toMatchObject([{ ...passed, usage: { inputTokens: 80 } }]);
  project.service.requests.length = 0;
  expect(await project.test()).toMatchObject([{ ...passed, replayed: true }]);
  expect(project.service.requests).toEqual([]);
  expect(await project.test('--live', '--repeat', '2')).toMatchObject([{ ...passed, passes: 2, replayed: false }]);
});

test('never and changes see sub-agents and rows outside any call, and the run can be kept', async () => {
  const project = await programProject(`await ask('helper:add:a'); tools.add({ body: 'last' });`);
  project.writeCases(
    { expect: { never: ['add'] } },
    { expect: { changes: inserted(1) } },
    { ask: 'ignored', expect: { changes: inserted(2), never: ['ad'], answer: { contains: ['Done: Done'] } } },
  );
  const [never, changes, both] = await project.test('--live', '--keep', '--junit', 'out.xml');
  expect([never.stage, changes.stage]).toEqual(['selection', 'execution']);
  expect(both).toMatchObject({ ...passed, warnings: [expect.stringContaining('never names ad')] });
  expect(project.read('out.xml')).toContain('tests="3" failures="2"');
  const shown = await project.spotter('show', 'main.agent.yaml', never.branch, '--json');
  expect(shown.json.branches).toHaveLength(2);
});

test('--model, data and now reach a program that has no key', async () => {
  const project = await programProject(
    `tools.list = () => new Date().toISOString() + database().prepare('SELECT body FROM notes').get().body; ${chat}`,
  );
  const script = {
    spotter: 1,
    turns: [{ ask: 'Hi', replies: [{ calls: [{ tool: 'list' }] }, { text: '{result}' }] }],
  };
  writeFileSync(join(project.folder, 'script.yaml'), stringify(script));
  writeFileSync(
    join(project.folder, 'data.sql'),
    "CREATE TABLE notes (id, body); INSERT INTO notes VALUES (1, ' own')",
  );
  const answer = { contains: ['2020-03-01T09:00:00.000Z own'] };
  project.writeCases({ ask: 'Hi', data: 'data.sql', now: '2020-03-01T09:00:00Z', expect: { answer } });
  expect(await project.test('--record', '--model', 'script:script.yaml')).toMatchObject([passed]);
  expect(await project.testInClone()).toMatchObject([{ ...passed, replayed: true }]);
  expect(project.service.requests).toEqual([]);
});

test('now holds while the program calls its own service', async () => {
  const project = await programProject(`tools.list = () => new Date().toISOString(); ${chat}`);
  project.writeCases({
    ask: 'list',
    now: '2020-03-01',
    expect: { answer: { contains: ['2020-03-01T00:00:00.000Z'] } },
  });
  expect(await project.test('--record')).toMatchObject([passed]);
  expect(await project.test()).toMatchObject([passed]);
});

test.for([
  [
    'crashes',
    `await ask('list'); throw new Error('Out of ' + process.env.OPENAI_API_KEY);`,
    /exit status 1.*Out of \[hidden\]/s,
  ],
  ['hangs', `await ask('list'); console.log('Waiting'); setInterval(() => {}, 1000);`, /neither called.*Waiting/s],
  ['calls no model', `console.log('Nothing to do');`, /without calling a model.*Nothing to do/s],
])('a program that %s fails the case, with the end of its output', async ([, body, message]) => {
  const project = await programProject(`await ask('list');`, {}, { limits: { toolSeconds: 5 } });
  project.writeCases({});
  expect(await project.test('--record')).toMatchObject([passed]);
  project.write(body);
  expect(await project.test()).toMatchObject([{ status: 'failed', message: expect.stringMatching(message) }]);
});

test('a replay passes on no other request either', async () => {
  const project = await programProject(`await ask('list');`);
  project.writeCases({});
  await project.test('--record');
  project.service.requests.length = 0;
  project.write(`const reply = await fetch(process.env.OPENAI_BASE_URL + '/embeddings', { method: 'POST', body: '{}' });
    throw new Error(await reply.text());`);
  expect((await project.test())[0].message).toContain('A replay reaches no service');
  expect(project.service.requests).toEqual([]);
});

test('what a program cannot obey is refused', async () => {
  const project = await programProject(`await ask('list');`);
  project.writeCases(
    { context: { user: 1 }, approve: false },
    { ask: ['list', { ask: 'add:a', expect: { changes: {} } }] },
  );
  const { status, stderr, json } = await project.spotter('test', '--live', '--json');
  expect([status, stderr]).toEqual([2, expect.stringMatching(/takes no context.*cannot be denied/s)]);
  expect(json.cases[1].message).toContain('Question 2 never reached the model');
});

test('only a program can do without ask', async () => {
  const project = await programProject(chat, {}, { program: undefined, model: { provider: 'bedrock', id: 'unused' } });
  project.writeCases({});
  expect((await project.test())[0].message).toContain('This case has no ask');
});

test('a wrong before is reported, also on a database that is found late', async () => {
  const project = await programProject(chat);
  project.writeCases({ ask: 'list', before: 'DELETE FROM nowhere' });
  expect((await project.test('--live'))[0].message).toContain('no such table: nowhere');
});

test("a replay gives the program a call's numbers as the model wrote them", async () => {
  const project = await programProject(`
    const messages = [{ role: 'user', content: 'add:{"id":9007199254740993,"price":1.0}' }];
    const { tool_calls: [call] } = await complete(messages);
    require('node:fs').appendFileSync('ran.txt', call.function.arguments + '\\n');
    await complete([...messages, { role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content: 'ok' }]);`);
  project.writeCases({ ask: 'ignored', expect: { calls: [{ tool: 'add' }] } });
  await project.test('--record');
  expect(await project.test()).toMatchObject([{ ...passed, replayed: true }]);
  expect(new Set(project.ran())).toEqual(new Set(['{"id":9007199254740993,"price":1.0}']));
});
