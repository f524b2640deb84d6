import { expect, test } from 'vitest';
import type { Progress, QuestionSender } from '../../src/hosts/vscode/actions';
import { Drafts } from '../../src/hosts/vscode/chat/chat-drafts';

function setUp() {
  let stored = '[]';
  const memory = {
    get: () => JSON.parse(stored),
    update: async (_key: string, value: unknown) => {
      stored = JSON.stringify(value);
    },
  };
  const restart = () => new Drafts(memory, () => undefined);
  const drafts = restart();
  const agent = { progress: 'answered' as Progress, refusal: '', asked: [] as unknown[] };
  const to: QuestionSender = {
    progress: async () => agent.progress,
    async ask(text, branch, onBranch) {
      if (agent.refusal) throw new Error(agent.refusal);
      agent.asked.push([text, branch]);
      agent.progress = 'busy';
      onBranch(branch ?? 'begun');
    },
  };
  const ask = (text: string, branch?: string) => drafts.submit(drafts.view('gym', branch).id, text, to, branch);
  const end = (progress: Progress) => {
    agent.progress = progress;
    return drafts.advanceAll();
  };
  return { drafts, restart, agent, ask, end };
}

const texts = (questions: { text: string }[]) => questions.map(({ text }) => text);

test('a draft belongs to a conversation, on any branch, or to the one that an agent has not begun', () => {
  const { drafts, restart } = setUp();
  const places: [string, string?][] = [['gym', 'a'], ['gym', 'b'], ['gym'], ['shop']];
  for (const [file, branch] of places) drafts.write(drafts.view(file, branch).id, `${file} ${branch}`);
  expect(texts(places.map(([file, branch]) => restart().view(file, branch && `${branch}-2`)))).toEqual([
    'gym a',
    'gym b',
    'gym undefined',
    'shop undefined',
  ]);
});

test("a deleted conversation's draft is no longer stored, and the others are", () => {
  const { drafts, restart } = setUp();
  for (const branch of ['a', 'b']) drafts.write(drafts.view('gym', branch).id, `For ${branch}`);
  drafts.forget('gym', 'a');
  expect(texts(['a', 'b'].map((branch) => restart().view('gym', branch)))).toEqual(['', 'For b']);
});

test('drafts follow a renamed agent file', () => {
  const { drafts } = setUp();
  drafts.view('new', undefined);
  drafts.write(drafts.view('gym', undefined).id, 'Hola');
  drafts.followRename('gym', 'new');
  expect(drafts.view('new', undefined).text).toBe('Hola');
});

test('questions that are asked as a conversation begins go to it, each after an answer', async () => {
  const { drafts, agent, ask, end } = setUp();
  await Promise.all([ask('1'), ask('2'), ask('3')]);
  await end('busy');
  expect([texts(drafts.view('gym', 'begun').waiting), drafts.view('gym', undefined).waiting]).toEqual([['2', '3'], []]);
  await end('answered');
  expect(agent.asked).toEqual([
    ['1', undefined],
    ['2', 'begun'],
  ]);
  expect(texts(drafts.view('gym', 'begun').waiting)).toEqual(['3']);
});

test('a turn that ends without an answer returns what waited, and the next question is sent', async () => {
  const { drafts, agent, ask, end } = setUp();
  for (const text of ['1', '2', '3']) await ask(text, 'a');
  await end('unanswered');
  const { id, waiting, returned } = drafts.view('gym', 'a');
  expect([waiting, texts(returned), agent.asked.length]).toEqual([[], ['2', '3'], 1]);
  drafts.write(id, '2', [returned[0].id]);
  expect(texts(drafts.view('gym', 'a').returned)).toEqual(['3']);
  await ask('2', 'a');
  expect(agent.asked).toHaveLength(2);
});

test('a question that is taken back as its turn comes is not sent', async () => {
  const { drafts, agent, ask, end } = setUp();
  for (const text of ['1', '2']) await ask(text, 'a');
  const { id, waiting } = drafts.view('gym', 'a');
  const ended = end('answered');
  await null;
  drafts.takeBack(id, waiting[0].id);
  await ended;
  expect([texts(drafts.view('gym', 'a').returned), agent.asked.length]).toEqual([['2'], 1]);
});

test('a refused question is returned with the reason', async () => {
  const { drafts, agent, ask } = setUp();
  agent.refusal = 'Choose a model.';
  await ask('1');
  expect(drafts.view('gym', undefined).returned).toMatchObject([{ text: '1', why: { text: 'Choose a model.' } }]);
});

test('after a restart, a question that waited is returned rather than sent', async () => {
  const { restart, ask } = setUp();
  for (const text of ['1', '2']) await ask(text, 'a');
  expect(restart().view('gym', 'a')).toMatchObject({ waiting: [], returned: [{ text: '2' }] });
});
