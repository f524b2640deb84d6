import { expect, it } from 'vitest';
import type { Block, Message } from '../../../src/core/log/messages';
import type { ToolChoice } from '../../../src/core/ports/model';
import { chatRequest } from '../../../src/providers/openai/chat/wire';
import { fitSettings } from '../../../src/providers/openai/settings';
import { type ChatBody, openAiRefusal } from '../../support/openai-rules';
import { requestFor } from './harness';

const wireRequest = (request) => chatRequest(request, request.model.baseUrl ?? '');
const longId = 'x'.repeat(64);
const thought: Block = { reasoningContent: { reasoningText: { text: 'hm' } } };
const use = (toolUseId: string): Block => ({ toolUse: { toolUseId, name: 'a', input: { n: 1 } } });
const result = (toolUseId: string, status: 'success' | 'error'): Block => ({
  toolResult: { toolUseId, status, content: [{ text: 'out' }] },
});
const messages: Message[] = [
  { role: 'user', content: [{ text: 'One' }] },
  { role: 'assistant', content: [thought] },
  { role: 'user', content: [{ text: 'Two' }] },
  { role: 'assistant', content: [thought, use('call_1'), use(longId)] },
  { role: 'user', content: [result(longId, 'error'), result('call_1', 'success'), { text: 'Three' }] },
];

it.each(['gpt-4o', 'o3', 'mistral-small-latest'])("makes another model's history legal for %s", (id) => {
  expect(
    openAiRefusal(wireRequest(requestFor({ id, maxTokens: 9 }, { system: 'Be brief.', messages }))),
  ).toBeUndefined();
});

it('sends results in the order of their calls, and says which failed', () => {
  expect(wireRequest(requestFor({}, { messages })).messages.slice(4)).toEqual([
    { role: 'tool', tool_call_id: 'call_1', content: 'out' },
    { role: 'tool', tool_call_id: expect.stringMatching(/^\w{9}$/), content: 'Error: out' },
    { role: 'user', content: 'Three' },
  ]);
});

it.each<[ToolChoice, string[] | undefined, string | undefined]>([
  ['auto', ['a', 'b'], undefined],
  ['required', ['a', 'b'], 'required'],
  [{ tool: 'b' }, ['b'], 'required'],
  ['none', undefined, undefined],
])('for toolChoice %j offers %j', (toolChoice, names, choice) => {
  const body = wireRequest(requestFor({}, { toolChoice, tools: ['a', 'b'].map((name) => ({ name, input: {} })) }));
  expect([body.tools?.map((tool) => tool.function.name), body.tool_choice, openAiRefusal(body)]).toEqual([
    names,
    choice,
    undefined,
  ]);
});

it.each([
  ['o4-mini', undefined, 'max_completion_tokens'],
  ['openai/gpt-5.1', undefined, 'max_completion_tokens'],
  ['deployment', 'https://mine.openai.azure.com/openai/v1', 'max_completion_tokens'],
  ['gpt-oss:20b', undefined, 'max_tokens'],
  ['olmo2', undefined, 'max_tokens'],
])('limits %s at %s with %s', (id, baseUrl, field) => {
  const body = wireRequest(requestFor({ id, baseUrl, maxTokens: 9 }));
  expect(Object.entries(body).filter(([name]) => name.startsWith('max_'))).toEqual([[field, 9]]);
});

it.each([
  ['https://api.openai.com/v1', 'responses'],
  ['https://api.openai.com.gateway.invalid/v1', 'chat'],
  ['http://localhost:11434/v1', 'chat'],
])('the default API at %s is %s', (address, api) => {
  expect(fitSettings({ provider: 'openai', id: 'gpt-5' }, address).api).toBe(api);
});

const user = { role: 'user', content: 'Hi' };
const call = {
  role: 'assistant',
  tool_calls: [{ id: '1', type: 'function', function: { name: 'a', arguments: '{}' } }],
};
const answer = { role: 'tool', tool_call_id: '1', content: 'out' };

it.each<[string, ChatBody]>([
  ['must be followed', { messages: [user, call, user] }],
  ['must answer', { messages: [user, answer] }],
  ['length of 9', { model: 'mistral', messages: [user, call, answer] }],
  ['empty array', { tools: [] }],
  ['only allowed', { tool_choice: 'required' }],
  ['max_completion_tokens', { model: 'o3', max_tokens: 1 }],
])('has a judge that refuses with "%s"', (words, body) => {
  expect(openAiRefusal({ model: 'm', messages: [user], ...body })).toContain(words);
});
