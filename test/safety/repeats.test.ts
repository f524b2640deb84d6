import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { needsNodeSqlite } from '../database/live-support';
import { open, openWith, outcomes } from '../support/agent';
import { startOpenAiServer } from '../support/openai-server';
import { moduleOf, openShop, server, serverOf } from './shop';

needsNodeSqlite();

const top = "import { appendFileSync } from 'node:fs';";
const mail = "appendFileSync('sent.txt', 'x'); return 'Sent.';";
const files = {
  'tools.mjs': moduleOf({ mail, order: `await db.execute("INSERT INTO orders(item) VALUES ('a')"); ${mail}` }, top),
  'server.mjs': serverOf({ mail }, top),
};

test.for([{ module: 'tools.mjs' }, { module: 'tools.mjs', approval: 'never' }, { mcp: server() }])(
  'saving and replaying send no mail until told to: %o',
  async (entry) => {
    const shop = openShop([entry], { files });
    const { branch } = await shop.run(['mail']);
    await shop.spotter('save-case', branch, '--dry-run');
    await shop.spotter('save-case', branch, '--approve');
    const { status, stdout } = await shop.cli('test', '--repeat', '3');
    expect([status, stdout, shop.read('sent.txt')]).toEqual([
      0,
      expect.stringContaining('recorded result stood in: mail'),
      'x',
    ]);
    expect((await shop.cli('test', '--record', '--json')).json.cases).toMatchObject([
      { status: 'passed', stoodIn: ['mail'] },
    ]);
    expect([(await shop.cli('test', '--run-outside')).status, shop.read('sent.txt')]).toEqual([0, 'xx']);
  },
);

test('a case that needs the rows of such a tool is not run, and says so', async () => {
  const shop = openShop([{ module: 'tools.mjs' }], { files });
  expect((await shop.spotter('save-case', (await shop.run(['order'])).branch)).status).toBe(0);
  const { status, stdout } = await shop.cli('test');
  expect([status, stdout, shop.read('sent.txt')]).toEqual([
    1,
    expect.stringMatching(/Not run.*order.*--run-outside/),
    'x',
  ]);
  expect((await shop.cli('test', '--run-outside')).status).toBe(0);
});

async function trusting() {
  const shop = openShop([{ name: 'close', sql: "UPDATE customer SET note = 'closed' WHERE name = $token" }]);
  shop.script('close');
  const agent = open(join(shop.folder, 'shop.agent.yaml'));
  const as = (token: string) => ({ context: { token } });
  const { branch } = await agent.ask('Go', undefined, as('Ida'));
  const { steps } = await agent.answer(branch, { action: 'approve', forConversation: true }, as('Ida'));
  const again = async (token: string) =>
    outcomes(await agent.ask('Go', branch, { ...as(token), approvals: 'refuse' })).at(-1);
  return { ...agent, again, step: steps[1].id };
}

test('a standing approval ends with a change of secret', async () => {
  const { again } = await trusting();
  expect([await again('Ida'), await again('Max'), await again('Ida')]).toEqual(['ok', 'denied', 'denied']);
});

test('a standing approval can be withdrawn', async () => {
  const { again, controller, step } = await trusting();
  await controller.withdrawApproval(step);
  expect(await again('Ida')).toBe('denied');
});

test('that a tool is running is on the disk before it starts, and nothing else waits for the disk', async () => {
  const shop = openShop([{ module: 'tools.mjs' }], { files });
  shop.script('mail');
  const flushes: unknown[] = [];
  const lastEvent = () =>
    JSON.parse(
      shop
        .read(shop.files('.spotter').find((file) => file.endsWith('.jsonl')))
        .trim()
        .split('\n')
        .at(-1),
    ).type;
  const spy = vi
    .spyOn(fs, 'fsyncSync')
    .mockImplementation(() => void flushes.push([lastEvent(), shop.read('sent.txt')]));
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  await open(join(shop.folder, 'shop.agent.yaml')).ask('Go', undefined, { approvals: 'grant' });
  expect([flushes, shop.read('sent.txt')]).toEqual([[['running', '']], 'x']);
});

const texts = ({ input }) =>
  input.messages.map(({ content }) => content.map((block) => block.text ?? Object.keys(block)[0]));
const write = { name: 'write', sql: "INSERT INTO notes(body) VALUES ('a')" };

test.for([
  ['failed', [{ text: '' }], {}],
  ['failed after a call that only read', [{ calls: [{ name: 'read' }] }, { text: '' }], {}],
  ['was left at its approval', [{ calls: [{ name: 'write' }] }], {}],
] as const)('a question that %s is not sent with the next', async ([, replies]) => {
  const { server, ask } = await openWith({ tools: [write, { name: 'read', sql: 'SELECT 1' }] });
  server.reply(...replies, { text: 'Hello.' });
  const { messages } = await ask('Hi', (await ask('Cancel it')).branch);
  expect([texts(server.requests.at(-1)), messages.length]).toEqual([[['Hi']], 2]);
});

test('a turn that wrote before it failed stays, and the model is told not to go on', async () => {
  const { server, ask } = await openWith({ tools: [write] });
  server.reply({ calls: [{ name: 'write' }] }, { text: '' }, { text: 'Hello.' });
  await ask('Hi', (await ask('Write', undefined, { approvals: 'grant' })).branch);
  expect(texts(server.requests.at(-1))).toEqual([
    ['Write'],
    ['toolUse'],
    ['toolResult', expect.stringContaining('withdrawn'), 'Hi'],
  ]);
});

test('a history stays with the service that was chosen for it', async () => {
  const { server, ask, run } = await openWith({});
  const local = await startOpenAiServer();
  onTestFinished(() => local.close());
  vi.stubEnv('OPENAI_BASE_URL', local.url);
  local.reply({ text: 'One.' }, { text: 'Two.' }, { text: 'Three.' });
  const { branch, steps } = await ask('Private', undefined, { model: { provider: 'openai', id: 'mine' } });
  const answers = [(await ask('More', branch)).answer, (await run({ kind: 'rerun', step: steps[0].id })).answer];
  expect([answers, server.requests]).toEqual([['Two.', 'Three.'], []]);
});
