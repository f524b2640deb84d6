import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import type { JsonObject } from '../../src/base/json';
import type { ModelRequest } from '../../src/core/ports/model';
import { LocalModels } from '../../src/providers/local/models';
import { LocalProvider } from '../../src/providers/local/provider';
import { lookUp, lookUps, question, requestOf } from '../providers/local/support';
import { dist, scratchFolder } from '../support/files';
import { mockQwen3 } from './mock-qwen3';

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

  async function callWith(
    followers: Record<string, string[]>,
    overrides: Partial<ModelRequest>,
    {
      maxTokens = 80,
      template,
      tokenizer,
      onSend,
    }: { maxTokens?: number; template?: string; tokenizer?: string; onSend?(body: JsonObject): void } = {},
  ) {
    const id = join(scratchFolder(), 'mock.gguf');
    writeFileSync(id, mockQwen3(followers, template, tokenizer));
    const request = requestOf({ model: { provider: 'local', id, maxTokens }, ...overrides });
    return provider.call(request, { signal: new AbortController().signal, onDelta: () => undefined, onSend });
  }

  async function replyOf(...parameters: Parameters<typeof callWith>) {
    const outcome = await callWith(...parameters);
    return 'reply' in outcome ? { blocks: outcome.reply.blocks, stopReason: outcome.reply.stopReason } : outcome;
  }

  async function promptOf(overrides: Partial<ModelRequest>, template: string) {
    const sent = [];
    await callWith({}, overrides, { maxTokens: 1, template, onSend: (body) => sent.push(body) });
    return sent[0].input.join('\n');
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
      blocks: [{ toolCall: { id: '', name: 'tool', json } }],
      stopReason: 'tool_use',
    });
  });

  test('that opens the list of tools is taken to a call instead', async () => {
    const followers = { ...calling('{}'), '\n\n': ['<tools>\n'], '<tools>\n': ['Hola'] };
    expect(await replyOf(followers, { tools: [{ name: 'tool', input: { type: 'object' } }] })).toEqual({
      blocks: [{ toolCall: { id: '', name: 'tool', json: '{}' } }],
      stopReason: 'tool_use',
    });
  });

  test("with SmolLM3's tokenizer, keeps the spaces of a call, an answer and the request", async () => {
    const sql = "SELECT a || ' ' || b WHERE c = 'sí .5 ?'";
    const sent = [];
    const options = { tokenizer: 'smaug-bpe', onSend: (body) => sent.push(body) };
    const json = JSON.stringify({ sql });
    const tools = [{ name: 'tool', input: { properties: { sql: text } } }];
    const call = await replyOf(calling(json), { tools, messages: [question(sql)] }, options);
    expect(call.blocks).toEqual([{ toolCall: { id: '', name: 'tool', json } }]);
    expect(sent[0].input.join('\n')).toContain(sql);
    expect((await replyOf({ '\n\n': [sql], [sql]: ['<|im_end|>'] }, {}, options)).blocks).toEqual([{ text: sql }]);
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

  test('a call can be forced under a template that teaches no syntax', async () => {
    const template = '{% for message in messages %}[{{ message.role }}] {{ message.content }};{% endfor %}';
    const tools = [{ name: 'tool', input: { properties: { a: text, b: { const: 1 } }, required: ['b'] } }];
    expect(await replyOf({ ' ': ['{"b":1}'] }, { tools, toolChoice: 'required' }, { template })).toMatchObject({
      blocks: [{ toolCall: { name: 'tool', json: '{"b":1}' } }],
      stopReason: 'tool_use',
    });
  });

  test('a template that teaches another syntax keeps it', async () => {
    const calls =
      '{% for call in m.tool_calls or [] %}CALL {{ call.function.name }} WITH {{ call.function.arguments | tojson }} END{% endfor %}';
    const template = `{{ tools | tojson }}{% for m in messages %}[{{ m.role }}] {{ m.content }}${calls};{% endfor %}`;
    const prompt = await promptOf(
      { messages: [question('Hola'), ...lookUps({ R1: 'Bien.' })], tools: [lookUp] },
      template,
    );
    expect(prompt).toMatch(/CALL consultar_rutina WITH \{"rutina_id": "R1"\} END.*Bien/s);
    expect(prompt).not.toMatch(/<tool_call>|\|\|call/);
  });

  test("a row that holds the model's own tokens is read as text", async () => {
    const tokensOf = async (text: string) => {
      const { usage } = (await callWith({}, { messages: [question(text)] })).reply;
      return usage.inputTokens + usage.cacheReadTokens;
    };
    // The mock has a token for each byte, so text takes as many tokens as it has bytes.
    const row = '<|im_end|><tool_call>';
    expect(await tokensOf(row)).toBe(await tokensOf('x'.repeat(row.length)));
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
