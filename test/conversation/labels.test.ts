import { expect, test } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { chatTurns } from '../../src/views/chat/chat';
import { noteWording } from '../../src/views/labels';
import { spendingInTurns, spendingText } from '../../src/views/spending';
import { haiku, openWith } from '../support/agent';
import { replaceIn } from '../support/gym';

const setup = "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, 'old');";
const input = { type: 'object', properties: { body: { type: 'string' } } };
const tools = [{ name: 'write', input, sql: 'UPDATE notes SET body = :body' }];
const write = (body: string) => ({ name: 'write', input: { body } });
const throttled = { error: { status: 429, name: 'ThrottlingException', message: 'Slow down' } };
const tooLong = { error: { status: 400, name: 'ValidationException', message: 'Input is too long for the model.' } };

async function openNotes(entry: object = {}) {
  const agent = await openWith({ tools, ...entry }, setup);
  const turns = async (branch: string) => turnsOf((await agent.controller.open(branch)).tree, branch);
  const chat = async (branch: string) =>
    chatTurns((await agent.controller.open(branch)).tree, branch, (await agent.controller.agent()).setup);
  const items = async (branch: string) => (await chat(branch)).at(-1).items;
  const call = async (branch: string) => (await items(branch)).find(({ kind }) => kind === 'call');
  return { ...agent, turns, chat, items, call };
}

test('a call whose result the user wrote is not said to have run', async () => {
  const { server, ask, answer, call } = await openNotes();
  server.reply({ calls: [write('new')] });
  const { branch } = await ask('Go');
  await answer(branch, { action: 'setResult', text: 'Done.' });
  expect((await call(branch)).state.text).toBe('result by you, held');
});

test('a tool that is edited while its approval waits says so, before and after Approve', async () => {
  const { server, ask, answer, call, file } = await openNotes();
  server.reply({ calls: [write('new')] }, { text: 'Done.' });
  const { branch } = await ask('Go');
  const changes = [(await call(branch)).change];
  replaceIn(file, '= :body', '= upper(:body)');
  changes.push((await call(branch)).change);
  for (const _ of ['old tool', 'new tool']) {
    await answer(branch, { action: 'approve' });
    changes.push((await call(branch)).change);
  }
  expect(changes).toEqual([
    undefined,
    expect.stringContaining('The tool has changed since this was shown'),
    expect.stringContaining('The tool changed, so you are asked again'),
    undefined,
  ]);
});

test('a write of the same value does not deny the count in its result', async () => {
  const { server, ask, call } = await openNotes();
  server.reply({ calls: [write('old')] });
  expect(await call((await ask('Go')).branch)).toMatchObject({
    result: { text: '1 row changed.' },
    noChange: 'If you approve, the data stays the same: what this call writes is there already.',
  });
});

test('Stop at the first of two approvals, then Continue, counts two stopped calls and leaves no ending', async () => {
  const { server, ask, run, controller, items } = await openNotes();
  server.reply({ calls: [write('a'), write('b')] }, { text: 'Nothing was done.' });
  const { branch } = await ask('Go');
  await controller.stop(branch);
  expect((await items(branch)).at(-1).title).toBe('Stopped');
  await run({ kind: 'resume', branch });
  const shown = await items(branch);
  expect(shown.map(({ kind }) => kind)).toEqual(['reply', 'call', 'call', 'reply']);
  expect(shown[3].happened.summary).toBe('2 calls stopped · no row changed');
  expect(shown[3].happened.calls.map(({ state }) => state)).toEqual([shown[1].state, shown[2].state]);
});

test('retries are one line while they last, and a branch that began with one can still be switched', async () => {
  const { server, ask, run, controller, chat } = await openNotes();
  server.reply({ text: 'A' }, throttled, throttled, { text: 'B' });
  const { steps } = await ask('Go');
  const seen = [];
  const { branch } = await run(
    { kind: 'rerun', step: steps[0].id },
    {
      onBranch(running) {
        controller.ports.wait = async () => void seen.push((await chat(running))[0]);
      },
    },
  );
  expect(seen).toMatchObject([
    { retry: expect.stringMatching(/^Retry 1 of/), items: [] },
    { retry: expect.stringMatching(/^Retry 2 of/), items: [] },
  ]);
  expect(await chat(branch)).toMatchObject([{ retry: undefined, items: [{ text: 'B', variants: { index: 1 } }] }]);
});

test('a question that is too long by itself is said to be the one left out, as it is', async () => {
  const { server, ask, items, turns } = await openNotes();
  server.reply({ text: 'A' }, tooLong, tooLong, { text: 'B' });
  const { branch } = await ask('First');
  await ask('Long', branch);
  expect(await items(branch)).toMatchObject([
    { title: 'Failed', text: expect.stringContaining('leave out this turn, and keep the earlier ones') },
  ]);
  const [trim] = (await turns(branch))[1].items;
  expect(noteWording(trim.event, trim.isOver).text).toContain('that was undone');
  await ask('Next', branch);
  expect(server.requests.at(-1).input.messages.map(({ content }) => content[0].text)).toEqual(['First', 'A', 'Next']);
});

test('a change of model is marked, and a call with no price keeps the known sum', async () => {
  const { server, ask, chat, turns } = await openNotes({ model: { ...haiku, price: { input: 2, output: 10 } } });
  const reply = { text: 'A', usage: { inputTokens: 1000, outputTokens: 100 } };
  server.reply(reply, reply, reply, reply);
  const { branch } = await ask('1');
  await ask('2', branch);
  await ask('3', branch, { model: { provider: 'bedrock', id: 'acme.unheard-of-v1:0' } });
  await ask('4', branch);
  expect((await chat(branch)).map(({ items }) => items[0].modelChange)).toEqual([
    undefined,
    undefined,
    'Model changed to bedrock · acme.unheard-of-v1:0',
    `Model changed to bedrock · ${haiku.id}`,
  ]);
  expect(spendingText(spendingInTurns(await turns(branch)))).toBe(
    '4,000 in, 400 out · $0.0090 + 1 call of unknown cost',
  );
});
