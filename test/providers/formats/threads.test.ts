import { expect, test } from 'vitest';
import { createMessages } from '../../../src/providers/formats/messages/format';

const url = new URL('http://127.0.0.1/v1/messages');
const tools = [{ name: 'order', input_schema: { type: 'object' } }];
const asked = { type: 'text', text: 'Order one.' };
const question = { role: 'user', content: [{ ...asked, cache_control: { type: 'ephemeral' } }] };
const opening = { model: 'm', system: 'Be brief.', tools, messages: [question], thread: { type: 'create' } };
const callOf = (id: string) => ({ type: 'tool_use', id, name: 'order', input: {} });
const resultOf = (id: string, content: string) => ({
  role: 'user',
  content: [{ type: 'tool_result', tool_use_id: id, content }],
});
const continuing = (id: string, ...messages) => ({
  model: 'm',
  messages,
  thread: { type: 'continue', previous_message_id: id },
});

async function hear(format, body, id: string, call: string) {
  const reader = format.readReply({ url, body }, () => undefined);
  await reader.push(Buffer.from(JSON.stringify({ id, content: [callOf(call)], stop_reason: 'tool_use', usage: {} })));
  await reader.end();
}

test("a request that continues the service's thread is read whole, and sent as it is", async () => {
  const format = createMessages();
  await hear(format, opening, 'msg_1', 'call_1');
  const body = continuing('msg_1', resultOf('call_1', 'Order 7.'));
  const { system, tools, messages } = format.readRequest({ url, body });
  expect([system, tools[0].name, messages.map(({ role }) => role)]).toEqual([
    'Be brief.',
    'order',
    ['user', 'assistant', 'user'],
  ]);
  expect(format.bodyToSend({ url, body }, [])).toBe(body);
  expect(format.matches({ url, body: continuing('msg_1') })).toBe(true);
});

test("after a reply of Spotter's, the service gets a new thread with the whole history", () => {
  const format = createMessages();
  const reply = { blocks: [{ toolCall: { id: '', name: 'order', json: '{}' } }], stopReason: 'tool_use' };
  const { id, content } = JSON.parse(Buffer.from(format.writeReply({ url, body: opening }, reply)).toString());
  const result = resultOf(content[0].id, 'Order 7.');
  expect(format.bodyToSend({ url, body: continuing(id, result) }, [])).toEqual({
    ...opening,
    messages: [{ role: 'user', content: [asked] }, { role: 'assistant', content }, result],
  });
});

test('a result that the service holds is swapped by a new thread, once', async () => {
  const format = createMessages();
  await hear(format, opening, 'msg_1', 'call_1');
  await hear(format, continuing('msg_1', resultOf('call_1', 'Order 7.')), 'msg_2', 'call_2');
  const result = { toolUseId: 'call_1', status: 'success', content: [{ text: 'Order 8.' }] };
  const swaps = [{ toolUseId: 'call_1', text: 'Order 7.', result }];
  const sent = format.bodyToSend({ url, body: continuing('msg_2', resultOf('call_2', 'Done.')) }, swaps);
  expect([sent.thread, sent.messages.length, sent.messages[2]]).toEqual([
    { type: 'create' },
    5,
    resultOf('call_1', 'Order 8.'),
  ]);
  await hear(format, sent, 'msg_3', 'call_3');
  const body = continuing('msg_3', resultOf('call_3', 'Done.'));
  expect(format.bodyToSend({ url, body }, swaps)).toBe(body);
});

test('a thread from before this run is left to the service', () => {
  const body = continuing('msg_elsewhere', question);
  expect(createMessages().bodyToSend({ url, body }, [])).toBe(body);
});
