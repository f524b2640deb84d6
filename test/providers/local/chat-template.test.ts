import { expect, test } from 'vitest';
import { ChatTemplate } from '../../../src/providers/local/llama/chat-template';
import { toLocalRequest } from '../../../src/providers/local/request';
import { lookUps, question, requestOf } from './support';

const tools = [{ name: 'find', description: "It's «here»", input: { additionalProperties: false, default: null } }];
const messages = [question('Hi'), ...lookUps({ A: 'a', B: 'b' })];
const request = toLocalRequest(requestOf({ system: 'Be brief.', messages, tools }));
const call = (id: string) =>
  `<tool_call>\n{"name": "consultar_rutina", "arguments": {"rutina_id": "${id}"}}\n</tool_call>`;
const promptOf = (source: string, thinks = false) =>
  new ChatTemplate(source, { bos_token: '', eos_token: '' }).render(request, thinks);
const turns = '{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}';

test('a template that has a place for everything is given it as it is', () => {
  const source = `{% if tools %}{{ tools[0].function.name }}{% endif %}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% for c in m.tool_calls or [] %}({{ c.function.name }} {{ c.function.arguments | tojson }}){% endfor %}{% endfor %}`;
  expect(promptOf(source)).toBe(
    'find[system]Be brief.[user]Hi[assistant](consultar_rutina {"rutina_id": "A"})(consultar_rutina {"rutina_id": "B"})[tool]a[tool]b',
  );
});

test.each(['tools', 'xml_tools'])('one that prints its %s as Python and drops calls has them written in', (list) => {
  expect(promptOf(`{% for tool in ${list} or [] %}{{ tool | string }}{% endfor %}${turns}`)).toBe(
    `{'type': 'function', 'function': {'name': 'find', 'description': "It's «here»", 'parameters': {'additionalProperties': False, 'default': None}}}` +
      `[system]Be brief.[user]Hi[assistant]${call('A')}\n${call('B')}[tool]a[tool]b`,
  );
});

test('one that knows only the user and the assistant is told of the tools in the first message', () => {
  const strict =
    "{% for m in messages %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}{{ raise_exception('No.') }}{% endif %}{% endfor %}";
  expect(promptOf(strict + turns)).toMatch(
    /^\[user\]Be brief\.\n\nYou can call.*"name":"find".*<tool_call>.*\n\nHi\[assistant\]<tool_call>.*\[user\]Result of consultar_rutina: a\n\nResult of consultar_rutina: b$/s,
  );
});

test("one that shows a result as the user's words has it labelled", () => {
  const source = "{% for m in messages %}[{{ 'user' if m.role == 'tool' else m.role }}]{{ m.content }}{% endfor %}";
  expect(promptOf(source)).toMatch(/\[user\]Result of consultar_rutina: a\n\nResult of consultar_rutina: b$/);
});

test('thinking is off unless it is asked for', () => {
  const source = '{% if enable_thinking is not defined or enable_thinking %}on{% else %}off{% endif %}';
  expect([promptOf(source), promptOf(source, true)]).toEqual(['off', 'on']);
  const thoughtTokens = (model) => toLocalRequest(requestOf({ model })).thoughtTokens;
  expect(
    [{}, { reasoningEffort: 'none' }, { reasoningEffort: 'low' }, { reasoningTokens: 1500 }].map(thoughtTokens),
  ).toEqual([0, 0, 1024, 1500]);
});
