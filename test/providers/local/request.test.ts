import { expect, test } from 'vitest';
import type { Message, ToolResult } from '../../../src/core/log/messages';
import { toHistory } from '../../../src/providers/local/llama/library-prompt';
import { toLocalRequest } from '../../../src/providers/local/request';
import { lookUp, lookUps, question, requestOf } from './support';

const call = (id: string, result: string, startsNewChunk: boolean) => ({
  type: 'functionCall',
  name: lookUp.name,
  params: { rutina_id: id },
  result,
  startsNewChunk,
});

test('settings are passed on, zero included', () => {
  const settings = { temperature: 0, topP: 0.9, maxTokens: 50, stopSequences: ['FIN'], contextTokens: 512 };
  expect(toLocalRequest(requestOf({ model: { provider: 'local', ...settings }, system: 'Sé breve.' }))).toStrictEqual({
    ...settings,
    messages: [
      { role: 'system', content: 'Sé breve.' },
      { role: 'user', content: 'Hola' },
    ],
    thoughtTokens: 0,
    tools: [],
    callable: [],
    mustCall: false,
  });
});

test("a turn's calls, results and answer are one model item", () => {
  const answer: Message = { role: 'assistant', content: [{ text: 'Listo.' }] };
  const messages = [question('1'), ...lookUps({ A: 'a', B: 'b' }), ...lookUps({ C: 'c' }), answer, question('2')];
  expect(toHistory(toLocalRequest(requestOf({ messages })).messages)).toEqual([
    { type: 'user', text: '1' },
    { type: 'model', response: [call('A', 'a', true), call('B', 'b', false), call('C', 'c', true), 'Listo.'] },
    { type: 'user', text: '2' },
    { type: 'model', response: [] },
  ]);
});

test('an error says so, and a question may share its message', () => {
  const [calls] = lookUps({ A: '' });
  const toolResult: ToolResult = { toolUseId: 'A', status: 'error', content: [{ text: 'Cancelled.' }] };
  const messages: Message[] = [question('1'), calls, { role: 'user', content: [{ toolResult }, { text: '2' }] }];
  expect(toHistory(toLocalRequest(requestOf({ messages })).messages).slice(1, 3)).toEqual([
    { type: 'model', response: [call('A', 'Error: Cancelled.', true)] },
    { type: 'user', text: '2' },
  ]);
});

test.each([
  ['auto', 2, ['consultar_rutina', 'otra'], false],
  ['none', 0, [], false],
  ['required', 2, ['consultar_rutina', 'otra'], true],
  [{ tool: 'otra' }, 2, ['otra'], true],
] as const)('toolChoice %j', (toolChoice, described, callable, mustCall) => {
  const sent = toLocalRequest(requestOf({ tools: [lookUp, { name: 'otra', input: {} }], toolChoice }));
  expect(sent).toMatchObject({ tools: { length: described }, callable, mustCall });
});
