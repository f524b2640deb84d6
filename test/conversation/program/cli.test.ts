import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { command, programFolder, questions } from './support';

const launch = ['launch', '--json', '--', ...command];

test('launch writes the agent file, keeps JSON apart from the output, and a rerun asks first', async () => {
  const { folder, spotter, ran } = await programFolder(`console.log('Said:', await ask('add:a list'));`);
  const { status, json, stderr } = await spotter(launch).result;
  expect([status, json.status, json.exitCode]).toEqual([0, 'answered', 0]);
  expect(stderr).toContain('Said: Done');
  expect(parse(readFileSync(join(folder, 'main.agent.yaml'), 'utf8'))).toEqual({
    spotter: 1,
    name: 'main',
    program: { command },
  });
  expect((await spotter(['show', 'main.agent.yaml', json.branch, '--json']).result).json).toEqual(json);

  const rerun = ['rerun', 'main.agent.yaml', json.steps[3].id, '--json'];
  const refused = await spotter(rerun).result;
  expect([refused.status, refused.json.status, ran()]).toEqual([1, 'failed', ['add', 'list']]);
  expect(refused.json.error.message).toContain('--approve');
  const again = await spotter([...rerun, '--approve']).result;
  expect([again.status, again.json.answer]).toEqual([0, json.answer]);
  expect((await spotter(['diff', 'main.agent.yaml', json.branch, again.json.branch]).result).status).toBe(0);
});

test('what was typed to a program is given to it again, and so are arguments that the file lacks', async () => {
  const { spotter, folder } = await programFolder(
    `const history = []; for await (const line of lines()) await ask(line + (process.argv[2] ? ' MORE' : ''), history);`,
  );
  const typed = (await spotter(launch, 'add:a\nlist\n').result).json;
  const again = await spotter(['rerun', 'main.agent.yaml', typed.steps.at(-1).id, '--approve', '--json']).result;
  expect([again.json.answer, questions(again.json)]).toEqual([typed.answer, ['add:a', 'list']]);

  writeFileSync(
    join(folder, 'main.cjs'),
    readFileSync(join(folder, 'main.cjs'), 'utf8').replace('lines())', "['list'])"),
  );
  const other = (await spotter([...launch, 'a-secret-argument']).result).json;
  const rerun = await spotter(['rerun', 'main.agent.yaml', other.steps[2].id, '--approve', '--json']).result;
  expect([rerun.json.status, ...questions(rerun.json)]).toEqual(['answered', 'list MORE']);
  const log = join(folder, '.spotter', 'conversations', 'main.agent.yaml', `${other.branch}.jsonl`);
  expect(readFileSync(log, 'utf8')).not.toContain('a-secret-argument');
});

test.for([
  ['its lines', 'for await (const line of lines()) await onLine(line);'],
  [
    'a question',
    `const reader = require('node:readline/promises').createInterface({ input: process.stdin });
    await onLine(await reader.question('> '));`,
  ],
])('a program that reads %s, checks each and adds to it is given the lines themselves again', async ([, read]) => {
  const { spotter } = await programFolder(`
    const history = [];
    const onLine = async (line) => { await ask('SAFE? ' + line.toUpperCase()); await ask('CONTEXT ' + line, history); };
    ${read}`);
  const first = (await spotter(launch, 'add:a\nlist\n').result).json;
  const again = await spotter(['rerun', 'main.agent.yaml', first.steps.at(-1).id, '--approve', '--json']).result;
  expect([again.json.answer, questions(again.json)]).toEqual([first.answer, questions(first)]);
});

test('a short answer is typed again too, and a line that no model was sent is not logged', async () => {
  const { spotter, folder } = await programFolder(`
    let isSure;
    for await (const line of lines()) {
      if (line === 'y') isSure = true;
      else if (isSure) await ask(line);
    }`);
  const first = (await spotter(launch, 'my-pass-phrase\ny\nlist\n').result).json;
  const again = await spotter(['rerun', 'main.agent.yaml', first.steps.at(-1).id, '--approve', '--json']).result;
  expect(again.json.status).toBe('answered');
  const log = join(folder, '.spotter', 'conversations', 'main.agent.yaml', `${first.branch}.jsonl`);
  expect(readFileSync(log, 'utf8')).not.toContain('my-pass-phrase');
});

test("rows are printed once, and not again as each of the program's other conversations meets them", async () => {
  const { spotter } = await programFolder(
    `await ask('add:a'); await ask('A TITLE'); tools.add({ body: 'own' }); await ask('B'); await ask('C');`,
  );
  const { stderr } = await spotter(launch).result;
  expect(stderr.match(/Rows changed outside.*/g)).toEqual([
    "Rows changed outside this conversation's tools: 4 rows added",
  ]);
});

test('a script goes on through a turn whose requests each end in a note', async () => {
  const { spotter, folder } = await programFolder(`
    let left = 3;
    await ask('Hello', [], (messages) => (left-- ? [...messages, { role: 'user', content: 'Be brief.' }] : process.exit(1)));`);
  writeFileSync(
    join(folder, 'replies.yaml'),
    'spotter: 1\nturns:\n  - replies: [{ calls: [{ tool: list }] }, { text: "Got {result}" }]',
  );
  const { json } = await spotter(['launch', '--model', 'script:replies.yaml', ...launch.slice(1)]).result;
  expect(json.answer).toBe('Got []');
});

test('a mistyped command leaves no agent file', async () => {
  const { spotter, folder } = await programFolder('');
  const { status, stderr } = await spotter(['launch', '--', 'nodde', 'main.cjs']).result;
  expect([status, existsSync(join(folder, 'main.agent.yaml'))]).toEqual([2, false]);
  expect(stderr).toContain('nodde');
});

test('a scripted model answers in place of the service, in a rerun too', async () => {
  const { spotter, folder, service } = await programFolder(`await ask('Hello');`);
  writeFileSync(
    join(folder, 'replies.yaml'),
    'spotter: 1\nturns:\n  - replies: [{ calls: [{ tool: list }] }, { text: "Got {result}" }]',
  );
  const { json } = await spotter(['launch', '--model', 'script:replies.yaml', ...launch.slice(1)]).result;
  expect([json.answer, json.model]).toEqual(['Got []', 'scripted · replies.yaml']);
  const again = await spotter(['rerun', 'main.agent.yaml', json.steps[2].id, '--approve', '--json']).result;
  expect([again.json.answer, service.requests]).toEqual(['Got []', []]);
});

test.for([
  ['', 0, 'without calling a model'],
  ['process.exit(4);', 4, 'exit status 4'],
])('a program that calls no model has failed, and leaves no conversation: %s', async ([code, exitCode, cause]) => {
  const { spotter, folder } = await programFolder(code);
  const { status, json } = await spotter(launch).result;
  expect({ ...json, exit: status }).toMatchObject({ exit: 1, status: 'failed', exitCode, branches: [] });
  expect(json.error.message).toContain(cause);
  expect(readdirSync(join(folder, '.spotter', 'conversations', 'main.agent.yaml'))).toEqual([]);
});

test.skipIf(process.platform === 'win32')(
  'Ctrl+C ends the program, and keeps the steps so far (POSIX signals)',
  async () => {
    const { spotter, ran } = await programFolder(
      `tools.list = () => new Promise(() => setInterval(() => {}, 1000)); await ask('add:a list');`,
    );
    const { child, result } = spotter(launch);
    await expect.poll(ran, { timeout: 120_000 }).toContain('list');
    child.kill('SIGINT');
    const { status, json } = await result;
    expect([status, json.status, json.steps[1].outcome]).toEqual([1, 'cancelled', 'ok']);
  },
);

test.for([
  [['--database', 'none.db'], undefined, 'There is no database at'],
  [['--database', 'mysql://localhost/shop'], undefined, 'path of a SQLite file'],
  [['--name', '../main'], undefined, 'cannot be the name'],
  [[], 'spotter: 1\nmodel: { provider: script }\n', 'an agent with no program'],
  [['--database', 'shop.db'], 'spotter: 1\nprogram: { command: [a] }\ndatabase: b.db\n', 'names the database b.db'],
  [
    [],
    'spotter: 1\nprogram: { command: [a] }\ntools: [{ builtin: query }]\n',
    'main.agent.yaml:3:1: A program has its own tools',
  ],
  [[], 'spotter: 1\nprogram: { command: python main.py }\n', 'main.agent.yaml:2:21: program.command must be a list'],
])('a wrong launch starts nothing and changes no file: %s %s', async ([flags, text, message]) => {
  const { spotter, folder, service } = await programFolder(`await ask('list');`);
  const file = join(folder, 'main.agent.yaml');
  if (text) writeFileSync(file, text);
  const { status, stderr } = await spotter(['launch', ...flags, '--', ...command]).result;
  expect([status, service.requests]).toEqual([2, []]);
  expect(stderr).toContain(message);
  expect(existsSync(file) ? readFileSync(file, 'utf8') : undefined).toBe(text);
});
