import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as library from 'node-llama-cpp';
import { afterAll, describe, expect, test } from 'vitest';
import type { JsonObject } from '../../src/core/json';
import type { Message } from '../../src/core/messages';
import type { ModelRequest } from '../../src/core/model';
import { LocalModels } from '../../src/providers/local/models';
import { toolCallWrapper, wrapperForRequest } from '../../src/providers/local/prompt';
import { LocalProvider } from '../../src/providers/local/provider';
import { toLocalRequest } from '../../src/providers/local/request';
import { callOf, lookUp, lookUps, question, requestOf } from '../providers/local/support';
import { dist, scratchFolder } from '../support/files';
import { mockQwen3 } from './mock-qwen3';

describe("the prompt is what Qwen3's template gives with thinking off", () => {
  const opening = '<|im_start|>assistant\n<think>\n\n</think>\n\n';
  const call = (id: string) =>
    `<tool_call>\n{"name": "consultar_rutina", "arguments": {"rutina_id": "${id}"}}\n</tool_call>`;
  const result = (text: string) => `\n<tool_response>\n${text}\n</tool_response>`;

  function promptOf(overrides: Partial<ModelRequest>): string {
    const request = toLocalRequest(requestOf(overrides));
    const wrapper = wrapperForRequest(library, toolCallWrapper(library, { canThink: true }), request);
    return wrapper.generateContextState({ chatHistory: request.history }).contextText.toString();
  }

  test('a tool is shown with its whole schema', () => {
    const prompt = promptOf({ system: 'Sé breve.', tools: [lookUp] });
    expect(prompt).toMatch(/^<\|im_start\|>system\nSé breve\.\n\n# Tools\n/);
    expect(JSON.parse(prompt.match(/\n<tools>\n(.*)\n<\/tools>/)?.[1] ?? '')).toEqual({
      type: 'function',
      function: { name: lookUp.name, description: lookUp.description, parameters: lookUp.input },
    });
    expect(prompt.slice(prompt.indexOf('<|im_start|>user'))).toBe(`<|im_start|>user\nHola<|im_end|>\n${opening}`);
  });

  test('text comes before calls, results are plain, and earlier thoughts are left out', () => {
    const [calls, results] = lookUps({ R1: 'Dura "6"\nsemanas.', R2: 'No existe.' });
    calls.content.unshift({ reasoningContent: { reasoningText: { text: 'Mmm.' } } }, { text: 'Lo miro.' });
    expect(promptOf({ messages: [question('Hola'), calls, results] })).toBe(
      `<|im_start|>user\nHola<|im_end|>\n<|im_start|>assistant\nLo miro.\n${call('R1')}\n${call('R2')}<|im_end|>\n` +
        `<|im_start|>user${result('Dura "6"\nsemanas.')}${result('No existe.')}<|im_end|>\n${opening}`,
    );
  });

  test('a turn that was stopped after its results gets no empty answer', () => {
    const [calls, results] = lookUps({ R1: 'Bien.' });
    const next: Message = { role: 'user', content: [...results.content, { text: 'Sigue' }] };
    expect(promptOf({ messages: [question('Hola'), calls, next] })).toBe(
      `<|im_start|>user\nHola<|im_end|>\n<|im_start|>assistant\n${call('R1')}<|im_end|>\n` +
        `<|im_start|>user${result('Bien.')}<|im_end|>\n<|im_start|>user\nSigue<|im_end|>\n${opening}`,
    );
  });
});

describe("a mock with Qwen3's architecture, in llama.cpp", () => {
  const provider = new LocalProvider({ dist, baseFolder: dist, models: new LocalModels() });
  afterAll(() => provider.dispose());

  /** The mock begins only after the blank line that ends an empty thought, so every reply shows that thinking is off. */
  const calling = (json: string) => ({
    '\n\n': ['<tool_call>', 'Hola'],
    Hola: ['<|im_end|>'],
    '<tool_call>': ['\n{"name": "'],
    ' ': [json],
    '</tool_call>': ['<|im_end|>'],
  });

  async function replyOf(
    followers: Record<string, string[]>,
    overrides: Partial<ModelRequest>,
    { maxTokens = 80, template }: { maxTokens?: number; template?: string } = {},
  ) {
    const id = join(scratchFolder(), 'mock.gguf');
    writeFileSync(id, mockQwen3(followers, template));
    const { outcome } = await callOf(
      provider,
      requestOf({ model: { provider: 'local', id, maxTokens }, ...overrides }),
    );
    return 'reply' in outcome ? { blocks: outcome.reply.blocks, stopReason: outcome.reply.stopReason } : outcome;
  }

  const text = { type: 'string' };
  const many = Object.fromEntries([...'abcdefgh'].map((name) => [name, text]));
  const tree = { properties: { next: { $ref: '#' }, id: text } };

  test.each<[string, JsonObject, JsonObject]>([
    ['a required property', lookUp.input, { rutina_id: 'año' }],
    ['no arguments', { type: 'object' }, {}],
    ['an optional property left out', { properties: { a: text, b: text } }, { b: 'x' }],
    ['many optional properties', { properties: many, required: ['c'] }, { c: 'x', h: 'y', a: 'z' }],
    ['a value of any type', { properties: { a: {} }, required: ['a'] }, { a: [1.5, { b: [null, 'c'] }] }],
    ['a recursive schema', tree, { next: { next: {}, id: 'x' } }],
    ['a list and an enum', { properties: { a: { items: { enum: ['sí', 2] } } } }, { a: ['sí', 2] }],
  ])('calls of its own accord, with %s', async (_name, input, value) => {
    const json = JSON.stringify(value);
    expect(await replyOf(calling(json), { tools: [{ name: 'tool', input }] })).toEqual({
      blocks: [{ toolCall: { id: expect.stringMatching(/^tooluse_/), name: 'tool', json } }],
      stopReason: 'tool_use',
    });
  });

  test('cannot call under toolChoice none', async () => {
    expect(await replyOf(calling('{}'), { tools: [lookUp], toolChoice: 'none' })).toEqual({
      blocks: [{ text: 'Hola' }],
      stopReason: 'end_turn',
    });
  });

  test('a reply that fills the window ends there, rather than push history out', async () => {
    const messages = [question('x'.repeat(4000))];
    expect(await replyOf({ '\n\n': ['a'], a: ['a'] }, { messages }, { maxTokens: 500 })).toEqual({
      blocks: [{ text: expect.stringMatching(/^a{1,96}$/) }],
      stopReason: 'model_context_window_exceeded',
    });
  });

  test('a call can be forced under a template of another family', async () => {
    const template = '{% for message in messages %}[{{ message.role }}] {{ message.content }};{% endfor %}';
    const tools = [{ name: 'tool', input: { properties: { a: text, b: { const: 1 } }, required: ['b'] } }];
    expect(await replyOf({ '(': ['{"b":1}'] }, { tools, toolChoice: 'required' }, { template })).toMatchObject({
      blocks: [{ toolCall: { name: 'tool', json: '{"b":1}' } }],
      stopReason: 'tool_use',
    });
  });

  test('a thought, should there be one, is kept apart from the answer', async () => {
    const thinking = {
      '\n\n': ['<think>'],
      '<think>': ['\nMmm.\n'],
      '\nMmm.\n': ['</think>'],
      '</think>': ['\n\nSí.'],
    };
    expect(await replyOf({ ...thinking, '\n\nSí.': ['<|im_end|>'] }, {})).toEqual({
      blocks: [{ reasoningContent: { reasoningText: { text: 'Mmm.' } } }, { text: 'Sí.' }],
      stopReason: 'end_turn',
    });
  });
});
