import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, openProgram, programFolder, questions } from './support';

const launch = ['launch', '--json', '--'];
const rerun = (step: { id: string }) => ['rerun', 'main.agent.yaml', step.id, '--approve', '--json'];

test.for(['add:a\n\nlist\n', 'add:a list'])('a program that read all of %j is given it again', async (input) => {
  const { spotter, service } = await programFolder(`await ask(require('node:fs').readFileSync(0, 'utf8'));`);
  const first = (await spotter([...launch, ...command], input).result).json;
  const again = (await spotter(rerun(first.steps.at(-1))).result).json;
  expect([again.status, service.requests.at(-1).messages[0].content.trim()]).toEqual(['answered', input.trim()]);
  const edited = (await spotter([...rerun(again.questions[0]), '--question', 'add:z']).result).json;
  expect(questions(edited)).toEqual(['add:z\n']);
});

test('what a Python program read whole, and put in words of its own, is given to it again', async () => {
  const { spotter, folder } = await programFolder('');
  writeFileSync(
    join(folder, 'main.py'),
    `import json, os, sys, urllib.request
body = json.dumps({"model": "stand-in", "messages": [{"role": "user", "content": "SAID " + sys.stdin.read()}]})
headers = {"content-type": "application/json", "authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode(), headers)).read()`,
  );
  const first = (await spotter([...launch, 'python3', 'main.py'], 'ONE\nTWO\n').result).json;
  const again = (await spotter(rerun(first.steps[0])).result).json;
  expect([again.status, again.answer]).toEqual(['answered', 'Done: SAID ONE\nTWO\n']);
});

test.skipIf(process.platform === 'win32')('a question can be read from /dev/stdin, which Windows lacks', async () => {
  const agent = await openProgram(`await ask(require('node:fs').readFileSync('/dev/stdin', 'utf8').trim());`);
  const first = await agent.launch({}, ['add:a\nlist']);
  expect([questions(first), await agent.notes(first.branch)]).toEqual([['add:a list'], []]);
});

test('new words go to the question that was chosen, among repeated ones and short answers', async () => {
  const agent = await openProgram(
    `const history = []; for await (const line of lines()) if (line.length > 1) await ask('SAID ' + line, history);`,
  );
  const first = await agent.launch({}, ['a', 'add:a', 'add:a']);
  const edited = await agent.rerun(first.questions[1], { question: 'add:z' });
  expect(questions(edited)).toEqual(['SAID add:a', 'SAID add:z']);
});

test('a question that was an argument takes new words, in later reruns too', async () => {
  const { spotter } = await programFolder('await ask(process.argv[2]);');
  const first = (await spotter([...launch, ...command, 'add:a']).result).json;
  const edited = (await spotter([...rerun(first.questions[0]), '--question', 'add:z']).result).json;
  const again = (await spotter(rerun(edited.steps[2])).result).json;
  expect([again.status, ...questions(edited), ...questions(again)]).toEqual(['answered', 'add:z', 'add:z']);
});

test("new words for a question in the program's code fail, with no model call", async () => {
  const agent = await openProgram(`await ask('add:a');`);
  const first = await agent.launch();
  const edited = await agent.rerun(first.questions[0], { question: 'add:z' });
  expect([edited.status, agent.service.requests.length]).toEqual(['failed', 2]);
  expect(edited.error.message).toContain('wrote this question itself');
});

test('a program gets the numbers of a call as the model wrote them, and whole integers after an edit', async () => {
  const agent = await openProgram(`
    const messages = [{ role: 'user', content: 'add:{"id":9007199254740993,"price":1.0,"code":"9007199254740993"}' }];
    const { tool_calls: [call] } = await complete(messages);
    require('node:fs').appendFileSync('ran.txt', call.function.arguments + '\\n');
    await complete([...messages, { role: 'assistant', tool_calls: [call] }, { role: 'tool', tool_call_id: call.id, content: 'ok' }]);`);
  const first = await agent.launch();
  await agent.rerun(first.steps[1]);
  await agent.rerun(first.steps[1], { input: { id: '9007199254740995', code: '9007199254740995' } });
  const written = '{"id":9007199254740993,"price":1.0,"code":"9007199254740993"}';
  expect(agent.ran()).toEqual([written, written, '{"id":9007199254740995,"code":"9007199254740995"}']);
});

test('a big integer is checked as a number, and its digits in quotes as a string', async () => {
  const agent = await openProgram(`await ask('add:{"body":9007199254740993} add:{"body":"9007199254740993"}');`);
  const { steps } = await agent.launch();
  expect([steps[1].outcome, steps[3].outcome]).toEqual(['invalid_input', 'ok']);
});
