import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { candidatesFor } from '../../src/features/compare/candidates';
import { compareBranches, compareData, comparisonReport } from '../../src/features/compare/comparison';
import { rowsView } from '../../src/features/compare/rows-view';
import { reportedChange, setupChanges } from '../../src/features/compare/setup-changes';
import { comparisonView } from '../../src/features/compare/view';
import { reportOf } from '../../src/views/report';
import { openGym, openWith } from '../support/agent';
import { start } from '../support/cli';
import { dist } from '../support/files';
import { askR002, enrol, lookUp, replaceIn } from '../support/gym';

const grant = { approvals: 'grant' } as const;
const usage = { inputTokens: 1000, outputTokens: 100 };

async function compare({ controller }, first: string, second: string) {
  const comparison = await compareBranches(controller, first, second);
  const data = await compareData(controller.data, comparison);
  return {
    json: comparisonReport(comparison, data),
    view: comparisonView(comparison),
    rows: rowsView(comparison, data),
  };
}
const outline = ({ steps }) =>
  steps.map(({ first, second, differences }) => `${first?.kind ?? '-'} ${second?.kind ?? '-'} ${differences}`.trim());

test('diff shows an edit to the SQL, where it first mattered, the answers and the cost', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002')], usage }, { text: 'Dura 8 semanas.', usage });
  const before = await gym.ask(askR002);
  replaceIn(gym.file, 'duracion_semanas FROM', 'duracion_semanas * 7 AS duracion_semanas FROM');
  gym.server.reply({ text: 'Dura 56 \u001b[2Jsemanas.', usage: { ...usage, inputTokens: 3000 } });
  const after = await gym.run({ kind: 'rerun', step: before.steps[1].id });
  const diff = (...rest: string[]) =>
    start(process.execPath, [join(dist, 'cli.js'), 'diff', gym.file, before.branch, ...rest], { cwd: gym.folder })
      .result;

  const [{ status, json }, plain, wrong] = await Promise.all([
    diff(after.branch, '--json'),
    diff(after.branch),
    diff('nope'),
  ]);
  expect([status, plain.status, wrong.status]).toEqual([0, 0, 2]);
  expect(outline(json)).toEqual(['question question', 'model model', 'tool tool result', 'model model text']);
  expect(json).toMatchObject({
    first: {
      answer: 'Dura 8 semanas.',
      usage: { inputTokens: 2000, outputTokens: 200 },
      cost: expect.closeTo(0.0033, 6),
    },
    second: { modelCalls: 2, toolCalls: 1, cost: expect.closeTo(0.0055, 6) },
    agentFile: [{ part: 'tool', tool: 'consultar_rutina', from: 2, diff: expect.stringMatching(/^\+ .*\* 7 AS/m) }],
    firstDifference: 2,
    data: { sameStart: true, tables: [] },
  });
  expect(plain.stdout).toContain("3 ≠ The tool's results differ.  ← first difference");
  expect(plain.stdout).toMatch(/Cost +\$0\.0033 +\$0\.0055 +\+\$0\.0022/);
  expect(plain.stdout).toContain('Dura 56 \\u001b[2Jsemanas.');
  expect(wrong.stderr).toContain('has no branch "nope"');
});

test('across conversations an extra call or turn shifts nothing, and each side has its own rows', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [enrol('S001', 'R003')] }, { text: 'Hecho.' });
  const first = await gym.ask('Inscribe a Ana', undefined, grant);
  const reordered = { name: 'inscribir_socio', input: { rutina_id: 'R003', socio_id: 'S001' } };
  gym.server.reply(
    { text: 'Hola.' },
    { calls: [lookUp('R003')] },
    { calls: [reordered] },
    { calls: [enrol('S002', 'R003')] },
    { text: 'Hecho.' },
  );
  const second = await gym.ask('Inscribe a Ana', (await gym.ask('Hola')).branch, grant);
  const { json, rows } = await compare(gym, first.branch, second.branch);
  expect(outline(json)).toEqual([
    ...['- question', '- model', 'question question', '- model', '- tool'],
    ...['model model', 'tool tool', '- model', '- tool', 'model model'],
  ]);
  expect(rows.tables).toMatchObject([{ table: 'inscripciones', summary: '1 row only in B' }]);
  expect((await compare(gym, first.branch, first.branch)).json.firstDifference).toBeNull();
});

test('an edit is shown although both branches end with the same file', async () => {
  const gym = await openGym();
  gym.server.reply({ text: 'Uno.' }, { text: 'Dos.' }, { text: 'Tres.' });
  const first = await gym.ask('Hola');
  replaceIn(gym.file, 'temperature: 0.3', 'temperature: 0.9');
  const second = await gym.run({ kind: 'rerun', step: first.steps[0].id });
  await gym.ask('¿Y ahora?', first.branch);
  expect((await compare(gym, first.branch, second.branch)).json.agentFile).toEqual([
    { part: 'model', from: 1, diff: expect.stringContaining('- temperature: 0.3\n+ temperature: 0.9') },
  ]);
});

test('every part of a setup is compared', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name }));
  const changes = setupChanges(
    { system: 'x', limits: { rows: 1 }, toolChoice: 'auto', tools: [a, { ...b, input: { default: 1 } }, c] },
    { limits: { rows: 2 }, toolChoice: 'none', tools: [{ ...b, input: { default: '1' } }, a, { name: 'd' }] },
  );
  expect(changes.map((change) => [change.title, reportedChange(change).diff])).toEqual([
    ['Prompt', '- x'],
    ['Limits', '- rows: 1\n+ rows: 2'],
    ['Other settings', '- toolChoice: auto\n+ toolChoice: none'],
    ['Tool b', '  name: b\n  input:\n-   default: 1\n+   default: "1"'],
    ['Tool c, removed', '- name: c'],
    ['Tool d, added', '+ name: d'],
    ['Order of the tools', '- - a\n  - b\n+ - a'],
  ]);
});

test('a reply that the user wrote is labelled and is no model call, and a preview is not in the rows', async () => {
  const gym = await openGym();
  const written = await gym.ask('Hola', undefined, { stepping: true });
  await gym.answer(written.branch, { action: 'playModel', text: 'Buenas.' });
  gym.server.reply({ calls: [enrol('S001', 'R003')], usage });
  const held = await gym.ask('Hola', undefined, { approvals: 'ask' });
  const { json, view } = await compare(gym, written.branch, held.branch);
  expect(json).toMatchObject({
    first: { author: 'user', modelCalls: 0, cost: 0 },
    second: { status: null },
    data: { tables: [] },
  });
  expect([view.sides[0].author, view.steps[1].first.title]).toEqual(Array(2).fill('Written by you, not by a model'));
  expect(json.steps[2].second).toMatchObject({ outcome: 'needs approval', result: undefined });
});

test('an imported reply is labelled, and a notice says what its steps leave out', async () => {
  const gym = await openGym();
  const history = join(gym.folder, 'history.json');
  writeFileSync(
    history,
    JSON.stringify([
      { role: 'user', content: 'Hola' },
      { role: 'assistant', content: 'Buenas.' },
    ]),
  );
  const imported = await start(process.execPath, [join(dist, 'cli.js'), 'import', gym.file, history, '--json'], {
    cwd: gym.folder,
  }).result;
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Buenas.' });
  const { view } = await compare(gym, imported.json.branch, (await gym.ask('Hola')).branch);
  expect(view).toMatchObject({
    sides: [{ author: 'Imported, not made by a model here' }, { author: expect.stringContaining('bedrock') }],
    verdict: 'The first difference is at step 2. Only B asks for consultar_rutina here.',
    notices: [expect.stringContaining('Imported steps did not run here')],
  });
});

test('a schema change is compared with its rows, and a lost snapshot takes only the rows away', async () => {
  const sql = ['ALTER TABLE notes ADD COLUMN tag', "UPDATE notes SET tag = 'x', body = 1.0 WHERE id = 2"];
  const agent = await openWith(
    { tools: [{ name: 'alter', description: 'Alters.', sql }] },
    "CREATE TABLE notes(id INTEGER PRIMARY KEY, body); INSERT INTO notes VALUES (1, 'a'), (2, 1);",
  );
  agent.server.reply({ text: 'No.' }, { calls: [{ name: 'alter', input: {} }] }, { text: 'Sí.' });
  const [first, second] = [await agent.ask('Hazlo'), await agent.ask('Hazlo', undefined, grant)];
  const { rows } = await compare(agent, first.branch, second.branch);
  expect(rows).toMatchObject({ notices: [], schema: [{ title: 'Schema: notes' }] });
  expect(rows.tables[0].rows.flat().map(({ cells }) => cells.map(({ text }) => text))).toEqual([
    ['2', '1', null],
    ['2', '1.0', 'x'],
  ]);
  rmSync(join(agent.folder, '.spotter', 'images'), { recursive: true });
  expect((await compare(agent, first.branch, second.branch)).json).toMatchObject({
    firstDifference: 1,
    data: { error: expect.stringContaining('is missing') },
  });
});

test('the likeliest branch to compare with comes first', async () => {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002')] }, ...Array(5).fill({ text: 'Ya.' }));
  const own = await gym.ask(askR002);
  const late = await gym.run({ kind: 'rerun', step: own.steps[2].id });
  const early = await gym.run({ kind: 'rerun', step: own.steps[0].id });
  const [alike, other] = [await gym.ask(askR002), await gym.ask('Otra')];
  const trees = await Promise.all(
    [own, other, alike].map(async ({ branch }) => (await gym.controller.open(branch)).tree),
  );
  expect(candidatesFor(trees[0], own.branch, trees).map(({ branch }) => branch)).toEqual(
    [late, early, alike, other].map(({ branch }) => branch),
  );
});

test('a failure that was retried is no step, so steps have the numbers that the chat gives them', async () => {
  const gym = await openGym();
  gym.server.reply({ error: { status: 403, name: 'AccessDeniedException', message: 'No.' } });
  const { branch } = await gym.ask(askR002);
  gym.server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' }, { text: 'Nueve.' });
  const { steps } = await gym.run({ kind: 'resume', branch });
  const other = await gym.run({ kind: 'rerun', step: steps[2].id });
  const { view } = await compare(gym, branch, other.branch);
  expect(view.steps.map(({ step }) => step)).toEqual([1, undefined, 2, 3, 4]);
  expect(view.verdict).toContain('at step 4.');
});

test('an imported turn and its rerun do not differ, though only the rerun changed rows', async () => {
  const agent = await openWith(
    { tools: [{ name: 'add', description: 'Adds.', sql: 'INSERT INTO notes VALUES (1)', result: 'Added.' }] },
    'CREATE TABLE notes(body);',
  );
  const history = join(agent.folder, 'history.json');
  const messages = [
    { role: 'user', content: [{ text: 'Add' }] },
    { role: 'assistant', content: [{ toolUse: { toolUseId: 'a', name: 'add', input: {} } }] },
    { role: 'user', content: [{ toolResult: { toolUseId: 'a', status: 'success', content: [{ text: 'Added.' }] } }] },
    { role: 'assistant', content: [{ text: 'Done.' }] },
  ];
  writeFileSync(history, JSON.stringify(messages));
  const { json: imported } = await start(
    process.execPath,
    [join(dist, 'cli.js'), 'import', agent.file, history, '--json'],
    {
      cwd: agent.folder,
    },
  ).result;
  agent.server.reply({ calls: [{ name: 'add', input: {} }] }, { text: 'Done.' });
  const { steps } = reportOf((await agent.controller.open(imported.branch)).tree, imported.branch);
  const rerun = await agent.run({ kind: 'rerun', step: steps[0].id }, grant);
  expect((await compare(agent, imported.branch, rerun.branch)).view.verdict).toBe(
    'Both branches took the same steps, with the same results.',
  );
});

test('two writes show their values and their types, and no step repeats the arguments or the answer', async () => {
  const input = { type: 'object', properties: { body: {} } };
  const agent = await openWith(
    { tools: [{ name: 'set', description: 'Sets.', input, sql: 'UPDATE notes SET body = :body', result: 'Set.' }] },
    'CREATE TABLE notes(id INTEGER PRIMARY KEY, body); INSERT INTO notes VALUES (7, 1);',
  );
  const set = async (body: unknown) => {
    agent.server.reply({ calls: [{ name: 'set', input: { body } }] }, { text: 'Done.' });
    return agent.ask('Set it', undefined, grant);
  };
  const texts = ({ fields }) => fields.map(({ parts }) => parts.map(({ text }) => text).join(''));
  const [number, text] = [await set(2), await set('1')];
  const { view } = await compare(agent, number.branch, text.branch);
  expect(view.steps.map(({ first, second }) => [texts(first), texts(second)]).slice(1)).toEqual([
    [['set {"body":2}'], ['set {"body":"1"}']],
    [
      ['ok', 'Set.', '1 row changed\n~ notes: id: 7, body: 1 → 2'],
      ['ok', 'Set.', '1 row changed\n~ notes: id: 7, body: 1 (INTEGER) → "1" (TEXT)'],
    ],
    [[], []],
  ]);
  expect(view.steps[2].difference).toBe('The tool changed other rows.');
  const typed = (await compare(agent, (await set(1)).branch, text.branch)).rows.tables[0].rows.flat();
  expect(typed.map(({ cells }) => cells[1].type)).toEqual(['INTEGER', 'TEXT']);

  agent.server.reply({ text: 'Done.' });
  const edited = await agent.run({ kind: 'rerun', step: number.steps[1].id, input: { body: 3 } }, grant);
  const [, reply, call] = (await compare(agent, edited.branch, number.branch)).view.steps;
  expect([texts(reply.first), texts(call.first)[0], texts(call.second)[0]]).toEqual([
    ['set {"body":2}'],
    '{"body":3}',
    '{"body":2}',
  ]);
});
