/** Programs that send their model something other than the history as it was. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultTexts } from '../../support/agent';
import { kinds, openProgram, questions } from './support';

const oneCall = ['model', 'add', 'model'];

test.for([
  ['strips', `text.replace('Done: ', '')`],
  ['wraps', `JSON.stringify({ role: 'clerk', answer: text })`],
])('a program that %s each answer before it sends it back holds one conversation', async ([, rewritten]) => {
  const agent = await openProgram(`
    const history = [];
    for (const question of ['add:a', 'add:b', 'add:c']) {
      const text = await ask(question, history);
      history.at(-1).content = ${rewritten};
    }`);
  const first = await agent.launch();
  expect([first.branches.length, kinds(first)]).toEqual([1, [...oneCall, ...oneCall, ...oneCall]]);
  const again = await agent.rerun(first.steps[7]);
  expect([again.branches.length, await agent.bodies(again.branch)]).toEqual([1, ['a', 'b', 'c']]);
});

test('a history with the same question and another answer is another conversation', async () => {
  const agent = await openProgram(`
    await ask('Hi');
    await ask('list', [{ role: 'user', content: 'Hi' }, { role: 'assistant', content: 'Welcome back' }]);`);
  expect((await agent.launch()).branches).toHaveLength(2);
});

test('a note at the end of each request, which its history lacks, is no question', async () => {
  const agent = await openProgram(`
    const history = [];
    let left = 9;
    const noted = (messages) => [...messages, { role: 'user', content: 'Note: ' + left-- + ' LEFT' }];
    for (const question of ['add:a list', 'add:b']) await ask(question, history, noted);`);
  const first = await agent.launch();
  expect(questions(first)).toEqual(['add:a list\n\nNote: 9 LEFT', 'add:b\n\nNote: 6 LEFT']);
  const again = await agent.rerun(first.steps[6]);
  expect([questions(again), kinds(again)]).toEqual([questions(first), kinds(first)]);
});

test('words that come with a result, and stay in the history, are a question', async () => {
  const agent = await openProgram(`
    const history = [{ role: 'user', content: 'list' }];
    history.push(await complete(history), { role: 'tool', tool_call_id: 'call_0', content: '[]' });
    await ask('add:a', history);`);
  expect(questions(await agent.launch())).toEqual(['list', 'add:a']);
});

test('a call without tools about the history, as for a title, leaves the conversation whole', async () => {
  const agent = await openProgram(`
    const history = [];
    await ask('add:a', history);
    await complete([...history, { role: 'user', content: 'A TITLE' }], { hasTools: false });
    await ask('add:b', history);`);
  const first = await agent.launch();
  expect([first.branches.length, kinds(first)]).toEqual([2, [...oneCall, ...oneCall]]);
  const again = await agent.rerun(first.steps[4]);
  expect([again.status, await agent.bodies(again.branch)]).toEqual(['answered', ['a', 'b']]);
});

const asText = (said: string) => `
  const asText = (messages) => messages.map(({ role, content, tool_calls }, at) =>
    role === 'tool' ? { role: 'user', content: 'Note: ' + content }
    : tool_calls ? { role, content: ${said} } : { role, content });`;

test('calls and results that are sent back as text are steps, and a rerun keeps the recorded results', async () => {
  const body = `${asText(`'Calling ' + JSON.stringify(tool_calls) + at`)} await ask('add:a list list', [], asText);`;
  const agent = await openProgram(`tools.list = () => 'Old'; ${body}`);
  const first = await agent.launch();
  expect([first.branches.length, kinds(first)]).toEqual([1, [...oneCall, 'list', 'model', 'list', 'model']]);

  agent.write(`tools.list = () => 'New'; ${body}`);
  const again = await agent.rerun(first.steps[5]);
  const wanted = [resultTexts(first)[0], 'Note: Old', 'Note: New'];
  const sent = agent.service.requests.at(-1).messages.filter(({ role }) => role === 'user');
  expect([resultTexts(again), sent.slice(1).map(({ content }) => content)]).toEqual([wanted, wanted]);
});

test('a rerun gives the model the recorded id in a question that the program wrote', async () => {
  const agent = await openProgram(`
    const history = [];
    await ask('Hi', history);
    await ask('Note: ' + tools.add({ body: 'a' }), history);
    await ask('Bye', history);`);
  const first = await agent.launch();
  const recorded = agent.service.requests.at(-1);
  await agent.rerun(first.steps[2]);
  expect(agent.service.requests.slice(3)).toMatchObject([recorded]);
});

test('a program that comes back with the history that it saved is told so', async () => {
  const agent = await openProgram(`
    const fs = require('node:fs');
    const history = fs.existsSync('saved.json') ? JSON.parse(fs.readFileSync('saved.json')) : [];
    await ask('add:a', history);
    fs.writeFileSync('saved.json', JSON.stringify(history));`);
  const [first, second] = [await agent.launch(), await agent.launch()];
  for (const { steps } of [first, second])
    expect((await agent.rerun(steps.at(-1))).error.message).toContain('history that it saved');
});

test('a rerun that waits for a question, as that of a server does, says which', async () => {
  const agent = await openProgram(`await ask('add:a');`);
  const first = await agent.launch();
  agent.write(`setInterval(function () {
    if (require('node:fs').existsSync('request')) clearInterval(this), ask('add:a');
  }, 10);`);
  const said = [];
  agent.controller.onChange(({ delta }) => {
    if (delta?.kind !== 'activity') return;
    said.push(delta.text);
    writeFileSync(join(agent.folder, 'request'), '');
  });
  expect((await agent.rerun(first.steps[2])).status).toBe('answered');
  expect(said).toEqual(['Waiting for the program to ask “add:a”. If it is a server, send it that request again.']);
});
