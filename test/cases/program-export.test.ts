import { expect, test, vi } from 'vitest';
import { messagesIn } from '../../src/providers/formats/logged-messages';
import { command } from '../conversation/program/support';
import { programProject } from './program-support';

vi.setConfig({ testTimeout: 120_000 });

const agent = 'main.agent.yaml';

test('a branch is exported as messages, and as traces of what the program sent', async () => {
  const project = await programProject(`tools.list = () => 'Key: ' + process.env.OPENAI_API_KEY;
    const history = [];
    await ask('helper:Hi', history);
    await ask('list', history, (messages) => messages.slice(3));`);
  const { branches } = (await project.spotter('launch', '--json', '--', ...command)).json;
  const exported = await project.spotter('export', agent, '--format', 'otlp', '--out', 'trace.json', '--json');
  expect(exported.json).toMatchObject({ branch: branches[1], notes: [expect.stringContaining(branches[0])] });
  const chats = JSON.parse(project.read('trace.json'))
    .resourceSpans[0].scopeSpans[0].spans.filter(({ name }) => name === 'chat stand-in')
    .map(({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]])));
  const sent = (chat) => JSON.parse(chat['gen_ai.input.messages']).length + Number(chat['spotter.input.repeated'] ?? 0);
  expect(chats.map(sent)).toEqual([1, 3, 2, 4]);
  expect(chats.map((chat) => Number(chat['gen_ai.usage.input_tokens']))).toEqual([10, 10, 10, 10]);

  await project.spotter('export', agent, '--format', 'messages', '--out', 'messages.json');
  expect(JSON.parse(project.read('messages.json'))).toHaveLength(8);
  expect(project.read('messages.json') + project.read('trace.json')).not.toContain('dummy-key');

  const imported = await project.spotter('import', agent, 'messages.json', '--json');
  expect([imported.status, imported.stderr]).toEqual([0, expect.stringContaining('not rerun or continue')]);
  expect((await project.spotter('save-case', agent, imported.json.branch)).stderr).toContain("not the program's");
  expect((await project.spotter('launch', '--', ...command)).status).toBe(0);
});

test.for([
  [['export', agent, '--format', 'strands-python', '--out', 'out'], 'code already'],
  [['call', agent, 'add', '{}'], 'only when its model calls them'],
  [['mcp', agent], 'only when its model calls them'],
] as const)('%j says why it cannot work', async ([words, reason]) => {
  const project = await programProject(`await ask('list');`);
  const { status, stderr } = await project.spotter(...words);
  expect([status, stderr]).toEqual([2, expect.stringContaining(reason)]);
  expect(project.service.requests).toEqual([]);
});

test.for([
  { messages: [{ role: 'user', content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'Done' }] } }] }] },
  { messages: [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: 'a', content: 'Done' }] }] },
  { messages: [{ role: 'tool', tool_call_id: 'a', content: 'Done' }] },
  { input: [{ type: 'function_call_output', call_id: 'a', output: 'Done' }] },
])('the logged request %j is read in its own format', (body) => {
  expect(messagesIn(body)).toMatchObject([
    { content: [{ toolResult: { toolUseId: 'a', content: [{ text: 'Done' }] } }] },
  ]);
});
