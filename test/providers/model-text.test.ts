import { expect, test } from 'vitest';
import { reasoningTextOf, textOf } from '../../src/core/log/messages';
import { ReplyTextParser } from '../../src/providers/shared/model-text';

const json = '{"name": "find", "arguments": {"id": 1}}';
const call = 'find{"id":1}';

function read(whole: string, pieceLength: number, stopReason = 'end_turn') {
  let shown = '';
  const reader = new ReplyTextParser(['find'], (delta) => {
    if (delta.kind === 'text') shown += delta.text;
  });
  for (let at = 0; at < whole.length; at += pieceLength) reader.add(whole.slice(at, at + pieceLength));
  const reply = reader.finish(stopReason);
  const calls = reply.blocks.flatMap(({ toolCall }) => (toolCall ? toolCall.name + toolCall.json : []));
  return {
    shown,
    stopReason: reply.stopReason,
    parts: [reasoningTextOf(reply.blocks), textOf(reply.blocks), ...calls],
  };
}

test.each([
  ['<think>Perhaps 12.</think>It is 8.', ['Perhaps 12.', 'It is 8.']],
  ['\n<think>\n\n</think>\n\nIt is 8.', ['', 'It is 8.']],
  [`<think><tool_call>${json}</tool_call></think>No.`, [`<tool_call>${json}</tool_call>`, 'No.']],
  [`<tool_call>\n${json}\n</tool_call>`, ['', '', call]],
  [`Looking.<tool_call>${json}</tool_call>\n<tool_call>${json}`, ['', 'Looking.', call, call]],
  [`<tool_call>${json}</tool_call>\n<tool_response>12</tool_response>It is 12.`, ['', '', call]],
  [`<tools>\n{"type": "function", "function": ${json}}\n</tools>`, ['', '', call]],
  [
    `<tools>\n{'type': 'function', 'function': {'name': 'find'}}\n</tools>\n<tool_call>${json}</tool_call>`,
    ['', '', call],
  ],
  [`[TOOL_CALLS] [${json}]`, ['', '', call]],
  ['{"name": "find", "parameters": {"id": 1}}', ['', '', call]],
  ['<|python_tag|>{"name": "find", "arguments": "{\\"id\\":1}"}', ['', '', call]],
])('%j is read, however it is cut up, and none of its syntax is shown', (whole, parts) => {
  for (const length of [1, 3, 1000]) expect(read(whole, length)).toMatchObject({ parts, shown: parts[1] });
});

test.each([
  'Some models write <think> and </think> around a thought.',
  '<think> is a tag.',
  '<tool_call>{"name": "other", "arguments": {}}</tool_call>',
  `A call looks like \`<tool_call>${json}</tool_call>\`.`,
  `Like this:\n\`\`\`\n<tool_call>\n${json}\n</tool_call>\n\`\`\``,
  '{"name": "find", "description": "Finds a row."}',
  '{"name": "Ana"}',
  'a < b, and [1] <',
])('%j stays an answer', (whole) => {
  for (const length of [1, 1000])
    expect(read(whole, length)).toEqual({ parts: ['', whole], shown: whole, stopReason: 'end_turn' });
});

test.each([`/media\n${json}\n/media`, `\`\`\`json\n${json}\n\`\`\``])('%j is a call', (whole) => {
  expect(read(whole, 3)).toMatchObject({ parts: ['', '', call], stopReason: 'tool_use' });
});

test('a thought that the template opened, or that was cut, is no answer', () => {
  expect(read('Perhaps 12.\n</think>\n\nIt is 8.', 4).parts).toEqual(['Perhaps 12.', 'It is 8.']);
  expect(read('<think>Perhaps', 4, 'max_tokens').parts).toEqual(['Perhaps', '']);
});

test.each([
  '<tool_call>{"name": "find", "arguments": {"id": }}</tool_call>',
  '<function=find>{"id": 1}</function>',
  '[TOOL_CALLS]find[ARGS]{}',
])('%j is a call that cannot be read', (whole) =>
  expect(read(whole, 2)).toEqual({ parts: ['', ''], shown: '', stopReason: 'malformed_tool_use' }),
);

test("a result in the model's own words is no answer", () => {
  expect(read('<tool_response>\n8\n</tool_response>', 2)).toEqual({
    parts: ['', ''],
    shown: '',
    stopReason: 'malformed_model_output',
  });
});
