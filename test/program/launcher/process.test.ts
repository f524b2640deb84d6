import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { isHooked, resolveCommand } from '../../../src/program/process/command';
import { folderWith, inNode, isRunning, launch, needsPython, python, run, shopWith } from './support';

beforeEach(({ skip }) => skip(!python, needsPython));
afterEach(() => void vi.unstubAllEnvs());

const inPython = (code: string, ...args: string[]) => [python, '-c', `import os, sys\n${code}`, ...args];

test("it gets Spotter's credentials and its own variables, but not the editor's channels", async () => {
  vi.stubEnv('GROQ_API_KEY', 'dummy');
  vi.stubEnv('VSCODE_IPC_HOOK', 'channel');
  const code = "print(*map(os.environ.get, ['GROQ_API_KEY', 'OWN', 'VSCODE_IPC_HOOK']))";
  const env = { OWN: `key-\${GROQ_API_KEY}` };
  expect((await run(folderWith(), inPython(code), { env, passesOn: true })).output).toBe('dummy key-dummy None');
  await expect(run(folderWith(), inPython(code), { env: { OWN: `\${NOT_SET}` } })).rejects.toThrow(
    'program.env.OWN needs the variable NOT_SET',
  );
});

test('a question in an argument stays text', async () => {
  const { folder, file } = shopWith();
  const question = '¿"shop.db"; $(echo) $& {question}?';
  const command = inPython('print(sys.argv[1], repr(sys.stdin.read()))', '--ask={question}');
  expect((await run(folder, command, { questions: [question], database: file })).output).toBe(`--ask=${question} ''`);
  await expect(run(folder, command)).rejects.toThrow('no question was given');
  await expect(run(folder, command, { questions: ['a', 'b'] })).rejects.toThrow('and 2 were given');
});

test('questions are lines of input, whose end is no crash', async () => {
  const loop = inPython('while True: print(input().upper())');
  const { finish, program } = await launch(folderWith(), loop, { questions: ['sí', 'two\nlines'] });
  expect(await finish()).toEqual({ status: 0, output: 'SÍ\nTWO LINES', notices: [] });
  expect(program.isInteractive).toBe(false);
});

test.for([
  ['that is not from input()', "import pickle; pickle.loads(b'')"],
  [
    'in a child with another input',
    "import subprocess; sys.exit(subprocess.run([sys.executable, '-c', 'input()'], input='').returncode)",
  ],
])('an EOFError %s is still a crash', async ([, code]) => {
  expect(await run(folderWith(), inPython(code), { questions: [] })).toMatchObject({
    status: 1,
    output: expect.stringContaining('EOFError'),
  });
});

test('its status or its signal is reported', async () => {
  expect(await run(folderWith(), inPython("sys.exit('Bad.')"))).toEqual({ status: 1, output: 'Bad.', notices: [] });
  expect(await run(folderWith(), inPython('os.kill(os.getpid(), 15)'))).toMatchObject({ signal: 'SIGTERM' });
});

test('a command that cannot be started names the next step', async () => {
  const folder = folderWith();
  await expect(run(folder, ['no-such-command'])).rejects.toThrow('no-such-command was not found. Install it');
  await expect(run(folder, [folder])).rejects.toThrow('put its interpreter before it');
  await expect(run(join(folder, 'gone'), [python])).rejects.toThrow('gone does not exist');
});

test.for(['exits', 'is ended'])('when it %s, no descendant and no copy stays', async (how) => {
  const code = `import sqlite3, subprocess
input()
def leave(**options): return subprocess.check_output('sleep 600 >/dev/null 2>&1 & echo $!', shell=True, text=True, **options).strip()
copy = sqlite3.connect('shop.db').execute('PRAGMA database_list').fetchone()[2]
print('|'.join([copy, os.environ['SPOTTER_PROGRAM'], leave(), leave(start_new_session=True, env={'PATH': os.defpath})]))
input()`;
  const { say, input, program } = await launch(shopWith().folder, inPython(code));
  const [copy, scratch, ...pids] = (await say('')).split('|');
  expect([program.isInteractive, ...pids.map(Number).map(isRunning)]).toEqual([true, true, true]);
  if (how === 'exits') input.write('\n');
  else await program.end();
  expect(await program.ended).toEqual(how === 'exits' ? { status: 0 } : { signal: 'SIGKILL' });
  expect(pids.map(Number).filter(isRunning)).toEqual([]);
  await program.dispose();
  expect([dirname(copy), scratch].filter(existsSync)).toEqual([]);
});

test("a bare python is the shell's in a terminal, and the project's in the editor", () => {
  vi.stubEnv('SPOTTER_PYTHON', '');
  const folder = folderWith({ 'bin/python': '' });
  const inProject = join(folder, '.venv', 'bin', 'python');
  mkdirSync(dirname(inProject), { recursive: true });
  symlinkSync(python, inProject);
  const place = { folder, environment: { PATH: ['/nowhere', join(folder, 'bin')].join(delimiter) } };
  expect(resolveCommand('python', place)).toBe('python');
  expect(resolveCommand('python3', place)).toBe(inProject);
  expect(resolveCommand('python', place, () => undefined)).toBe(inProject);
  expect(resolveCommand('python', place, () => '/chosen')).toBe('/chosen');
  vi.stubEnv('SPOTTER_PYTHON', '/named');
  expect(['python', 'python3.12'].map((each) => resolveCommand(each, place))).toEqual(['/named', 'python3.12']);
});

test.for([
  ['python3.12 -u -X importtime -WIgnore main.py -I', true],
  ['python -m app -E', true],
  ['uv run main.py', true],
  ['npx tsx main.ts', true],
  ['env MODE=test node main.js', true],
  ['./by-env', true],
  ['python -uI main.py', false],
  ['python -X utf8 -S main.py', false],
  ['uv run python -E main.py', false],
  ['./isolated', false],
  ['./by-shell', false],
  ['go run .', false],
])('whether hooks run in %s: %s', ([command, expected]) => {
  const folder = folderWith({
    'by-env': '#!/usr/bin/env -S uv run --script\n',
    isolated: '#!/usr/bin/python3 -I\n',
    'by-shell': '#!/bin/sh\n',
  });
  expect(isHooked(command.split(' '), { folder, environment: {} })).toBe(expected);
});

test("the lines that Python's input() gives are known, and it behaves as it does without Spotter", async () => {
  const { program, input, finish } = await launch(folderWith(), inPython("print(input('A?'), input())"));
  input.write('año\n\n');
  expect([(await finish()).output, program.linesRead()]).toEqual(['A?año', ['año', '']]);
});

test('the hooks do not take their own report file for a database when it is a page long', async () => {
  const code = `const reports = path.join(process.env.SPOTTER_PROGRAM, 'reports');
readline.createInterface(process.stdin).on('line', () => console.log(fs.statSync(reports).size));`;
  const { program, say } = await launch(folderWith(), inNode(code));
  const start = Number(await say(''));
  const emptyLine = Number(await say('')) - start;
  const filling = 'x'.repeat(512 - start - 2 * emptyLine);
  expect([await say(filling), await say('')]).toEqual(['512', String(512 + emptyLine)]);
  await program.takeNotices();
  expect(program.linesRead()).toEqual(['', '', filling, '']);
});
