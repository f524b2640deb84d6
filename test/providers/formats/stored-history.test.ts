import { beforeEach, describe, expect, test } from 'vitest';
import type { JsonObject } from '../../../src/base/json';
import type { RawBlock } from '../../../src/core/ports/model';
import type { ResultSwap } from '../../../src/core/ports/program';
import type { WireFormat } from '../../../src/providers/formats/wire-format';
import { callOf, formatOf, read } from './support';

const question = { role: 'user', content: 'Hi' };
const reasoning = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'e' };
const search = { type: 'web_search_call', id: 'ws_1', status: 'completed' };
const find = { type: 'function_call', status: 'completed', call_id: 'a', name: 'find', arguments: '{}' };
const stored = [reasoning, { ...find, id: 'fc_1' }];
const result = (output: string) => ({ type: 'function_call_output', call_id: 'a', output });
const swap: ResultSwap = {
  toolUseId: 'a',
  text: 'new',
  result: { toolUseId: 'a', status: 'success', content: [{ text: 'old' }] },
};
const blocks: RawBlock[] = [
  { reasoningContent: { reasoningText: { text: '' }, replay: reasoning } },
  { text: 'Wait.', phase: 'commentary' },
  { toolCall: { id: 'a', name: 'find', json: '{}' } },
];
const accepted = [{ role: 'assistant', content: 'Wait.', phase: 'commentary' }, find];

let format: WireFormat;
beforeEach(() => {
  format = formatOf('responses');
});

function ask(fields: JsonObject, swaps: ResultSwap[] = []) {
  const call = callOf('responses', fields);
  const sent = { ...call, body: format.bodyToSend(call, swaps) };
  return {
    body: sent.body,
    isUntouched: sent.body === call.body,
    outline: format
      .readRequest(sent)
      .messages.map(({ content }) => content.map((block) => Object.keys(block)[0]).join(' ')),
    serviceAnswers: (id: string, output: object[] = []) =>
      read(format, sent, JSON.stringify({ id, status: 'completed', output })),
    weAnswer: (written = blocks) =>
      JSON.parse(Buffer.from(format.writeReply(call, { blocks: written, stopReason: 'tool_use' })).toString()),
  };
}

const alone = (input: object[]) => ({ model: 'm', stream: false, input });

describe.for([
  ['previous_response_id', (id?: string) => (id ? { previous_response_id: id } : {})],
  ['conversation', () => ({ conversation: { id: 'conv_1' } })],
] as const)('by %s', ([, after]) => {
  test('what the service stored is shown, and not sent', async () => {
    await ask(after()).serviceAnswers('resp_1', stored);
    expect(ask({ ...after('resp_1'), input: [result('ok')] })).toMatchObject({
      isUntouched: true,
      outline: ['text', 'reasoningContent toolUse', 'toolResult'],
    });
  });

  test('a reply of ours is written out, without invented ids or reasoning that is tied to them', () => {
    const { id } = ask(after()).weAnswer();
    const next = ask({ ...after(id), input: [result('ok')] });
    expect(next.body).toEqual(alone([question, ...accepted, result('ok')]));
    expect(next.outline).toEqual(['text', 'reasoningContent text toolUse', 'toolResult']);
  });

  test("an edited reply takes the place of the service's", async () => {
    const first = ask(after());
    await first.serviceAnswers('resp_1', stored);
    expect(ask({ ...after(first.weAnswer().id), input: [] }).body).toEqual(alone([question, ...accepted]));
  });

  test('a swap behind it has the history written out, with the ids that the service gave', async () => {
    await ask(after()).serviceAnswers('resp_1', stored);
    await ask({ ...after('resp_1'), input: [result('new')] }).serviceAnswers('resp_2');
    expect(ask(after('resp_2'), [swap]).body).toEqual(alone([question, ...stored, result('old'), question]));
  });

  test('a swap that the service has already had changes nothing', async () => {
    await ask(after()).serviceAnswers('resp_1', stored);
    const second = ask({ ...after('resp_1'), input: [result('new')] }, [swap]);
    expect(second.body).toEqual({ ...alone([result('old')]), ...after('resp_1') });
    await second.serviceAnswers('resp_2');
    expect(ask(after('resp_2'), [swap]).isUntouched).toBe(true);
  });
});

test('once the service has had the whole history, its response can be named again', async () => {
  await ask({ previous_response_id: ask({}).weAnswer().id, input: [result('ok')] }).serviceAnswers('resp_2');
  expect(ask({ previous_response_id: 'resp_2' })).toMatchObject({
    isUntouched: true,
    outline: ['text', 'reasoningContent text toolUse', 'toolResult text'],
  });
});

test('a conversation that missed a reply of ours is written out from then on', async () => {
  ask({ conversation: 'conv_1' }).weAnswer();
  await ask({ conversation: 'conv_1', input: [result('ok')] }).serviceAnswers('resp_2');
  expect(ask({ conversation: 'conv_1' }).body).toEqual(alone([question, ...accepted, result('ok'), question]));
});

test('a response from before the run stays named', () => {
  const { id } = ask({ previous_response_id: 'resp_old' }).weAnswer();
  expect(ask({ previous_response_id: id, input: [] }).body).toEqual({
    ...alone([question, ...accepted]),
    previous_response_id: 'resp_old',
  });
});

test("references to the service's items are left alone, and those to ours are written out", async () => {
  const references = (items) => items.map(({ id }) => ({ type: 'item_reference', id }));
  const theirs = [
    { ...reasoning, id: 'rs_0' },
    { ...find, id: 'fc_0' },
  ];
  await ask({}).serviceAnswers('resp_1', theirs);
  const input = [question, ...references(theirs), result('ok')];
  const second = ask({ input });
  expect(second).toMatchObject({ isUntouched: true, outline: ['text', 'reasoningContent toolUse', 'toolResult'] });
  const third = ask({ input: [...input, ...references(second.weAnswer().output)] });
  expect(third.body).toEqual(alone([...input, ...accepted]));
  expect(third.outline).toEqual([...second.outline, 'reasoningContent text toolUse']);
});

test('with nothing stored, encrypted reasoning goes back and other reasoning does not', () => {
  const thought = { reasoningContent: { reasoningText: { text: 'Hm.' } } };
  const { output } = ask({ store: false }).weAnswer([thought, ...blocks]);
  expect(ask({ store: false, input: output }).body.input).toEqual([reasoning, ...accepted]);
});

test('a tool that the service ran goes back only if no reasoning before it was left out', () => {
  const ran: RawBlock = { opaque: { api: 'responses', block: search } };
  expect(ask({ input: ask({}).weAnswer([ran]).output }).body.input).toEqual([search]);
  expect(ask({ input: ask({}).weAnswer([blocks[0], ran]).output }).body.input).toEqual([]);
});

test('ids that an earlier run invented are taken out of a history that the program kept', () => {
  const { output } = ask({}).weAnswer(blocks.slice(1));
  format = formatOf('responses');
  expect(ask({ input: output }).body.input).toEqual(accepted);
});

test("a call is given its tool's namespace", () => {
  const tools = [{ type: 'namespace', name: 'gym', tools: [{ type: 'function', name: 'find' }] }];
  expect(ask({ tools }).weAnswer().output.at(-1)).toMatchObject({ name: 'find', namespace: 'gym' });
});
