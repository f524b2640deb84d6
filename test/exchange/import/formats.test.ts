import { describe, expect, test } from 'vitest';
import { askR002, textR002 } from '../../support/gym';
import {
  answer,
  answers,
  calls,
  messages,
  oneTurn,
  openAiCall,
  openAiTurn,
  read,
  result,
  says,
  use,
  user,
} from './samples';

const json = JSON.stringify;
const lines = (list) => `[\n${list.map((message) => json(message)).join(',\n')}\n]`;
const problems = (source) => {
  try {
    return read(source);
  } catch (error) {
    return error.message.split('\n');
  }
};

const printed = `[{'role': 'user', 'content': [{'text': '${askR002}'}], 'tracking_id': 'a'}, {'role': 'assistant', 'content': [{'toolUse': {'toolUseId': 'c1', 'name': 'consultar_rutina', 'input': {'rutina_id': 'R002'}}}], 'metadata': {'usage': {'inputTokens': 9}}}, {'role': 'user', 'content': [{'toolResult': {'toolUseId': 'c1', 'status': 'success', 'content': [{'text': '${textR002}'}]}}]}, {'role': 'assistant', 'content': [{'text': '${answer}'}]}]`;
const session = oneTurn.map((message, message_id) => ({ message, message_id, redact_message: null }));
const typed = [
  { type: 'message', role: 'user', content: [{ type: 'textBlock', text: askR002 }, { type: 'cachePointBlock' }] },
  { type: 'message', role: 'assistant', content: [{ type: 'toolUseBlock', ...use('c1').toolUse }] },
  {
    type: 'message',
    role: 'user',
    content: [{ type: 'toolResultBlock', toolUseId: 'c1', content: [{ type: 'textBlock', text: textR002 }] }],
  },
  { type: 'message', role: 'assistant', content: [{ type: 'textBlock', text: answer }] },
];

test.for(
  Object.entries({
    'a bare list': oneTurn,
    'a Converse request': { modelId: 'm', system: [{ text: 'Hola' }], messages: oneTurn, toolConfig: { tools: [] } },
    'a snapshot': { scope: 'agent', data: { state: {}, messages: oneTurn } },
    'a list of session messages': session,
    'session files joined out of order': session
      .toReversed()
      .map((each) => json(each, null, 2))
      .join(''),
    'JSON Lines': oneTurn.map((message) => json(message)).join('\r\n'),
    'commas after the last item, and no status': json(oneTurn, null, 2)
      .replace(/(["\]}])\n/g, '$1,\n')
      .replace('"status": "success",', ''),
    'a Markdown fence and comments': `\`\`\`json\n${lines(oneTurn).replace('[\n', '[ // all\n# of it\n')}\n\`\`\``,
    "Python's repr": printed,
    'other printed lines': `[INFO] it's {ready\nTool #1: consultar_rutina [1] {'a': 1}\nDura 8.${printed}\n${json(says('x'))}\n$ `,
    'printed rows that have a role': `${printed}\n[{'name': 'Ana', 'role': 'user'}]`,
    'a list printed after each turn': `${json([user('a')])}\n${printed}`,
    colours: printed.replaceAll("'role'", "\u001b[32m'role'\u001b[0m"),
    "Strands TS's instances": typed,
    "Node's inspect": json(typed, null, 1)
      .replace(/"(\w+)":/g, '$1:')
      .replace(/^ \{/gm, ' Message {')
      .replace('8 semanas."', `8 ' +\n 'semanas.'`)
      .replace(`"${textR002.slice(0, 9)}`, `'${textR002.slice(0, 9)}`),
    'OpenAI messages': { model: 'm', messages: [{ role: 'system', content: 'Hola' }, ...openAiTurn] },
    "the OpenAI library's objects": `[{'role': 'user', 'content': [{'type': 'text', 'text': '${askR002}'}]}, ChatCompletionMessage(content=None, refusal=None, role='assistant', annotations=[], function_call=None, tool_calls=[ChatCompletionMessageFunctionToolCall(id='c1', function=Function(arguments='{"rutina_id":"R002"}', name='consultar_rutina'), type='function')]), ${json(openAiTurn.slice(2)).slice(1)}`,
    'Anthropic messages': [
      openAiTurn[0],
      calls({ type: 'tool_use', id: 'c1', name: 'consultar_rutina', input: { rutina_id: 'R002' } }),
      answers({ type: 'tool_result', tool_use_id: 'c1', content: textR002 }),
      calls({ type: 'text', text: answer }),
    ],
  }),
)('reads %s', ([, source]) => {
  expect(messages(source)).toEqual(oneTurn);
});

test('keeps reasoning, JSON results and failures, and says what it left out', () => {
  const source = String.raw`[{'role': 'user', 'content': [{'text': 'a'}, {'image': {'source': {'bytes': b'\x89PNG'}}}]},
    {'role': 'assistant', 'content': [{'reasoningContent': {'redactedContent': b'\x00\xff'}},
      {'reasoning': {'text': 'hm', 'signature': 's'}}, {'text': ' '},
      {'toolUse': {'toolUseId': 'c', 'name': 'n', 'input': {'id': 12345678901234567891, '__proto__': (1,)}}}]},
    {'role': 'user', 'content': [{'toolResult': {'toolUseId': 'c', 'status': 'error', 'content': [{'text': 'b'},
      {'json': {'d': Decimal('1.5'), 'x': nan, 3: datetime.date(2024, 1, 2)}}]}}]}]`;
  expect(messages(source)).toEqual([
    user('a\n\n[Left out: image]'),
    calls(
      { reasoningContent: { redactedContent: 'AP8=' } },
      { reasoningContent: { reasoningText: { text: 'hm', signature: 's' } } },
      use('c', JSON.parse('{"id": "12345678901234567891", "__proto__": [1]}'), 'n'),
    ),
    answers(result('c', `b\n{"3":"datetime.date(2024, 1, 2)","d":"Decimal('1.5')","x":"nan"}`, 'error')),
  ]);
  expect(read(source).leftOut).toEqual(['image']);
});

test('puts results in the order of their calls, and gives each call a legal id of its own', () => {
  const tool = (tool_call_id, content) => ({ role: 'tool', tool_call_id, content });
  const source = [
    user('a'),
    { role: 'assistant', tool_calls: [openAiCall('f.x:0'), openAiCall('c', '{"rutina_id": ')] },
    ...[tool('c', 'second'), tool('f.x:0', 'first')],
    { role: 'assistant', tool_calls: [openAiCall('c')] },
    tool('c', 'third'),
    { role: 'assistant', content: null, function_call: openAiCall('').function },
    { role: 'function', name: 'consultar_rutina', content: 'fourth' },
  ];
  expect(messages(source).slice(1)).toEqual([
    calls(use('f_x_0'), use('c', {})),
    answers(result('f_x_0', 'first'), result('c', 'second')),
    calls(use('tooluse_3')),
    answers(result('tooluse_3', 'third')),
    calls(use('consultar_rutina')),
    answers(result('consultar_rutina', 'fourth')),
  ]);
  expect(read(source).events[1].broken.c.json).toBe('{"rutina_id": ');
});

describe('a broken history', () => {
  test('has every problem explained, with its message and its place', () => {
    const source = lines([
      calls({ reasoningContent: { reasoningText: { text: 'Hm.' } } }),
      user(' '),
      { role: 'robot', content: 'x' },
      calls(use('a'), use('c'), use('b'), { toolUse: { name: 'n' } }, { txet: 'x' }),
      answers(result('a'), result('a'), result('z'), use('u')),
      calls({ text: 7 }, result('q'), { text: 'x' }),
      answers(result('b', 'x', 'fine')),
      { role: 'user' },
      7,
    ]);
    expect(problems(source)).toEqual([
      "h.txt:2:1: Message 1: The history begins with the assistant. Add the user's question before it.",
      "h.txt:3:1: Message 2: It is empty. Write the user's words, or remove it.",
      'h.txt:4:1: Message 3: The role "robot" is not known. Use "user", "assistant", "tool" or "system".',
      'h.txt:5:117: Message 4: The call "c" to consultar_rutina has no result. Add one in the next message, or remove the call.',
      'h.txt:5:202: Message 4: The call "b" to consultar_rutina has no result. Add one in the next message, or remove the call.',
      'h.txt:5:287: Message 4: A tool call has no id. Give it the id that its result has.',
      'h.txt:5:312: Message 4: A block of the kind "txet" is not known. Correct or remove it.',
      'h.txt:6:178: Message 5: The call "a" has a second result. Remove one.',
      'h.txt:6:329: Message 5: The result for "z" answers no tool call. Correct its id, or remove it.',
      'h.txt:6:480: Message 5: A user message holds a tool call or reasoning. Move it to an assistant message.',
      'h.txt:7:32: Message 6: "text" must be a text. Put it in quotes.',
      'h.txt:7:43: Message 6: An assistant message holds a result. Move it to a user message.',
      `h.txt:8:27: Message 7: A result's "status" must be "success" or "error". Correct it.`,
      'h.txt:8:27: Message 7: The result for "b" comes too late. Move it to just after message 4.',
      'h.txt:9:1: Message 8: It has no "content". Add it, or remove the message.',
      'h.txt:9:1: Message 9: It is not an object with "role" and "content". Correct or remove it.',
    ]);
  });

  test.for([
    ['', '1:1: No messages were found'],
    [[answers({ text: null })], 'Message 1: A block is empty'],
    [`[{'role': 'user', 'content': 'a', 'role': 'user', 'content': 'b'}]`, '"role" is given twice'],
    [`{a: <${'a'.repeat(9_000_000)}`, 'A value is missing'],
    ['[]', '1:1: No messages were found'],
    [[{ role: 'system', content: 'x' }], 'has no question'],
    [[user('a'), calls(use('a'), use('b')), answers(result('a'))], 'Message 2: The call "b"'],
    [`[{'role': 'user', 'content': __import__('os').getcwd()}]`, '1:30: "__import__" is code'],
    [`[{'role': 'user', 'content': f'{x}'}]`, '1:30: "f" is code'],
    [`[{'role': 'user', 'content': 'a' * 9}]`, '1:34: "," or "}" is missing'],
    [`[{“role”: 'user'}]`, '1:3: This is a typographic quote'],
    [`[{'role': 'user', 'content': 'a\nb'}]`, '1:30: This text is not closed'],
    [`[{'role': 'user', 'content': 'C:\\users'}]`, '1:30: This text has an incomplete \\x or \\u escape'],
    [`[ Message { role: 'user', content: [ [TextBlock] ] } ]`, 'Print JSON.stringify(agent.messages)'],
    [`[${json(user('a'))}, ..., ${json(says('b'))}]`, 'Part of the history was left out'],
    [`${printed}\n${printed.slice(0, -30)}`, 'The text ends before the history does'],
    [`[{"role": "user", "content": ${'['.repeat(100_000)}`, 'nests over 100 deep'],
    [`[{}${',1'.repeat(500_000)}]`, 'over 500,000 values'],
    ['{x'.repeat(300_000), 'too much other text'],
    [Array(2001).fill(user('a')), 'over 2,000 messages'],
    [[user('a'), calls(...Array.from({ length: 5001 }, (_, id) => use(`${id}`)))], 'over 5,000 tool calls'],
    [' '.repeat(10 * 2 ** 20 + 1), 'larger than the limit of 10 MB'],
  ])('is refused with its cause: %$', ([source, cause]) => {
    expect(problems(source)).toEqual([expect.stringContaining(cause)]);
  });

  test('is never imported in part, wherever its text is cut', () => {
    const twoTurns = json([...oneTurn, user('b'), says('c')]);
    for (let at = 1; at < twoTurns.length; at++) {
      expect(() => read(twoTurns.slice(0, at))).toThrow(/^h\.txt:1:/);
      expect(() => read(twoTurns.slice(at))).toThrow(/^h\.txt:1:/);
    }
  });

  test('has at most 200 problems listed', () => {
    expect(problems(Array(230).fill(user(''))).slice(199)).toEqual([
      expect.stringContaining('Message 200:'),
      expect.stringContaining('30 more problems'),
    ]);
  });
});

test('a text counts once towards the limit on values', () => {
  const input = { words: Array(499_000).fill('a') };
  expect(read([user('Hola'), calls(use('a', input))]).messages).toBe(2);
});
