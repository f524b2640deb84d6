import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importHistory } from '../../../src/features/import/import-history';
import { openGym } from '../../support/agent';
import { askR002, textR002 } from '../../support/gym';
import { answer, answers, calls, messages, oneTurn, openAiCall, read, result, says, use, user } from './samples';

/** What the real libraries saved or printed after a scripted model's turn, in which the first of two calls fails. */
const folder = join(import.meta.dirname, 'saved');
const saved = (name: string) => readFileSync(join(folder, name), 'utf8');
const hasNoStatus = /^(agents-|ai-sdk-4|responses-)|-to-openai|-js-log/;

test.for(readdirSync(folder))('reads %s', (name) => {
  const { events, skipped } = read(saved(name));
  expect(events.map(({ type }) => type).join(' ')).toBe('question reply result reply result reply ending');
  expect([events[0].text, events[1].content.at(-2), events[5].content, events[6].status, skipped]).toEqual([
    'Order a couple of A1.',
    { text: 'One moment…' },
    [{ text: expect.stringContaining('Placed 2 of A1.') }],
    'answered',
    [],
  ]);
  expect([events[2].call, events[4].call]).toMatchObject([
    {
      name: 'place_order',
      input: { sku: 'A1', quantity: 'a couple' },
      outcome: hasNoStatus.test(name) ? 'ok' : 'failed',
    },
    { name: 'place_order', input: { sku: 'A1', quantity: 2 }, outcome: 'ok' },
  ]);
  expect(events[4].call.text).toMatch(/^(Placed 2 of A1\.|\{"said":"Placed 2 of A1\."\})$/);
});

const asked = { role: 'user', content: askR002 };
const said = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer }] };
const item = { type: 'function_call', call_id: 'c1', ...openAiCall('c1').function };
const output = { type: 'function_call_output', call_id: 'c1', output: textR002 };
const invocation = {
  state: 'result',
  toolCallId: 'c1',
  toolName: item.name,
  args: { rutina_id: 'R002' },
  result: textR002,
};
const lines = (...values) => values.map((value) => JSON.stringify(value)).join('\n');
const chain = [
  { model: 'm', input: askR002 },
  { object: 'response', output: [item] },
  { model: 'm', previous_response_id: 'r', input: [output] },
  { object: 'response', output: [said] },
];

test.for(
  Object.entries({
    toolInvocations: [asked, { role: 'assistant', content: answer, toolInvocations: [invocation] }],
    'Responses items': [asked, item, output, said],
    'items as JSON Lines': lines(asked, item, output, said),
    'a request and its response': { request: { input: [asked, item, output] }, response: { output: [said] } },
    'a saved exchange': { data: { input: [asked, item, output], output: [said], tools: [{ type: 'tool_search' }] } },
    'a log of chained requests': lines(...chain),
    'that log as an array': chain,
    'a chat request and its completion': lines(
      { messages: oneTurn.slice(0, 3) },
      { choices: [{ message: says(answer) }] },
    ),
  }),
)('reads %s', ([, source]) => {
  expect([messages(source), read(source).skipped]).toEqual([oneTurn, []]);
});

test('calls that share an id get their results in order', () => {
  const tool = (content) => ({ role: 'tool', tool_call_id: 'c1', content });
  const twice = { role: 'assistant', tool_calls: [openAiCall('c1'), openAiCall('c1', '{"rutina_id":"R003"}')] };
  expect(messages([asked, twice, tool('ocho'), tool('doce')]).slice(1)).toEqual([
    calls(use('c1'), use('tooluse_2', { rutina_id: 'R003' })),
    answers(result('c1', 'ocho'), result('tooluse_2', 'doce')),
  ]);
});

test('calls with no id get their results in order, or by the tool that a result names', () => {
  const call = (name) => ({ function: { name, arguments: {} } });
  const read = messages([
    asked,
    { role: 'assistant', tool_calls: [call('a'), { ...call('a'), id: '' }, call('b')] },
    { role: 'tool', tool_name: 'b', content: 'third' },
    { role: 'tool', content: 'first' },
    { role: 'tool', tool_call_id: '', content: 'second' },
  ]);
  expect(read.slice(1)).toEqual([
    calls(use('no_id', {}, 'a'), use('tooluse_2', {}, 'a'), use('tooluse_3', {}, 'b')),
    answers(result('no_id', 'first'), result('tooluse_2', 'second'), result('tooluse_3', 'third')),
  ]);
});

const search = { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'R002' } };
const found = (content) => ({ type: 'web_search_tool_result', tool_use_id: 's', content });
const text = { type: 'text', text: answer };
const failure = { type: 'web_search_tool_result_error', error_code: 'unavailable' };
const builtIn = {
  "Anthropic's search": [
    [calls(search, found([{ url: 'u', encrypted_content: 'x' }]), text)],
    ['web_search', { query: 'R002' }, '[{"url":"u"}]'],
  ],
  'a search that failed': [
    [calls(search, found(failure), text)],
    ['web_search', { query: 'R002' }, JSON.stringify(failure), 'error'],
  ],
  'a paused search': [
    [calls(search), calls(found([]), text)],
    ['web_search', { query: 'R002' }, '[]'],
  ],
  "Anthropic's MCP": [
    [calls({ ...search, type: 'mcp_tool_use' }, { ...found([text]), type: 'mcp_tool_result', is_error: true }, text)],
    ['web_search', { query: 'R002' }, answer, 'error'],
  ],
  "OpenAI's search": [
    [{ type: 'web_search_call', id: 's', status: 'completed', action: { query: 'R002' } }, said],
    ['web_search', { query: 'R002' }, 'The service ran this tool, and its result was not saved.'],
  ],
  "OpenAI's MCP": [
    [{ type: 'mcp_call', id: 's', name: 'n', arguments: '{"a":1}', output: null, error: 'No.' }, said],
    ['n', { a: 1 }, 'No.', 'error'],
  ],
  'a custom tool': [
    [
      { type: 'custom_tool_call', call_id: 's', name: 'sql', input: 'SELECT 1' },
      { type: 'custom_tool_call_output', call_id: 's', output: '1' },
      said,
    ],
    ['sql', { input: 'SELECT 1' }, '1'],
  ],
  'a denied call': [
    [{ role: 'assistant', parts: [{ type: 'tool-n', toolCallId: 's', state: 'output-denied', input: {} }, text] }],
    ['n', {}, 'The call was denied.', 'error'],
  ],
  'rows as a result': [
    [calls(use('s', {}, 'n')), { role: 'tool', tool_call_id: 's', content: [{ type: 'phone_call' }, { a: 1 }] }, said],
    ['n', {}, '{"type":"phone_call"}\n{"a":1}'],
  ],
};

test.for(Object.entries(builtIn))('keeps %s as a call and its result', ([, [rest, [name, input, ...outcome]]]) => {
  expect(messages([asked, ...rest])).toEqual([
    user(askR002),
    calls(use('s', input, name)),
    answers(result('s', ...outcome)),
    says(answer),
  ]);
});

test.for([
  [[{ type: 'mcp_list_tools', tools: [] }, asked, said], 'mcp_list_tools'],
  [{ object: 'response', output: [said] }, 'the question, which a response does not hold'],
  [[said, asked, said], "the assistant's greeting"],
  [{ previous_response_id: 'r', input: [asked] }, 'the earlier messages, which the service stored'],
  [{ messages: [asked, said], intermediate_steps: [{ tool: 'n' }] }, 'intermediate_steps'],
  [[asked, { ...oneTurn[1], executed_tools: [{ name: 'n' }] }], 'executed_tools'],
  [{ messages: [asked], steps: [{ content: [item] }] }, 'steps'],
  [lines(asked, [item, output], said), 'tool calls that are in no message'],
  [lines([asked], item), 'the messages that follow the list'],
])('says what it left out: %$', ([source, what]) => {
  expect(read(source).skipped).toEqual([what]);
});

test.for([
  [[asked, { ...said, steps: [{ toolCalls: [invocation] }] }], '"steps" holds tool calls'],
  [lines(asked, { type: 'tool_thing' }, said), 'h.txt:2:1: Message 2: A block of the kind "tool_thing"'],
  [lines(asked, output), 'h.txt:2:1: Message 2: The result for "c1" answers no tool call'],
  [saved('langchain-js-log.txt').replace('"a couple"', '"[Object]"'), 'console.log left this part out'],
  [{ resourceSpans: [{ scopeSpans: [{ spans: [{ name: 'chat' }] }] }] }, 'Spotter did not export this trace'],
])('refuses what would lose a call: %$', ([source, cause]) => {
  expect(() => read(source)).toThrow(cause);
});

test('the import warns of what was left out', async () => {
  const { controller } = await openGym();
  const { notes } = await importHistory(controller, read([asked, { type: 'mcp_approval_request' }, said]));
  expect(notes).toContain('These were left out: mcp_approval_request.');
});

test('each of them can be continued', async () => {
  const { controller, server, ask } = await openGym();
  const sources = [...readdirSync(folder).map(saved), ...Object.values(builtIn).map(([rest]) => [asked, ...rest])];
  for (const source of sources) {
    const { branch } = await importHistory(controller, read(source));
    server.reply({ text: answer });
    expect((await ask('¿Y?', branch)).answer).toBe(answer);
  }
  expect(server.refusals).toEqual([]);
});
