import Anthropic from '@anthropic-ai/sdk';
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import OpenAI from 'openai';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { RawReply } from '../../../src/core/ports/model';
import { serveFormats } from './support';

const thought = { reasoningContent: { reasoningText: { text: 'Look it up.', signature: 'c2ln' } } };
const unsigned = { reasoningContent: { reasoningText: { text: 'Look it up.' } } };
const reply: RawReply = {
  blocks: [
    thought,
    { text: 'Un momento… ' },
    { toolCall: { id: 'call_1', name: 'find', json: '{"day": "lunes"}' } },
    { toolCall: { id: 'call_2', name: 'list', json: '' } },
  ],
  stopReason: 'tool_use',
  usage: { inputTokens: 10, outputTokens: 5, cacheReadTokens: 100 },
};
/** What the reply reads as, after its reasoning, once a program has sent it back. */
const said = [
  { text: 'Un momento… ' },
  { toolUse: { toolUseId: 'call_1', name: 'find', input: { day: 'lunes' } } },
  { toolUse: { toolUseId: 'call_2', name: 'list', input: {} } },
];
const question = { role: 'user' as const, content: 'Hi' };

async function start(scripted: ReturnType<Parameters<typeof serveFormats>[0]> = reply) {
  const server = await serveFormats(() => scripted);
  const aws = new BedrockRuntimeClient({
    endpoint: server.url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
    requestHandler: new NodeHttpHandler(),
  });
  onTestFinished(() => {
    aws.destroy();
    server.close();
  });
  const options = { baseURL: server.url, apiKey: 'dummy', maxRetries: 0 };
  return { ...server, aws, openai: new OpenAI(options), anthropic: new Anthropic(options) };
}

async function all<Event>(events: AsyncIterable<Event>): Promise<Event[]> {
  const list = [];
  for await (const event of events) list.push(event);
  return list;
}

describe.for([false, true])('with the stream helper: %s', (streams) => {
  test('chat completions', async () => {
    const { openai, requests } = await start();
    const body = { model: 'm', messages: [question] };
    const completion = await (streams
      ? openai.chat.completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
      : openai.chat.completions.create(body));
    expect(completion).toMatchObject({
      id: expect.stringMatching(/^chatcmpl-/),
      model: 'm',
      choices: [{ finish_reason: 'tool_calls', message: { role: 'assistant' } }],
      usage: { prompt_tokens: 110, total_tokens: 115, prompt_tokens_details: { cached_tokens: 100 } },
    });
    await openai.chat.completions.create({ ...body, messages: [question, completion.choices[0].message] });
    expect(requests[1].messages[1].content).toEqual([unsigned, ...said]);
  });

  test('Responses', async () => {
    const { openai, requests } = await start();
    const body = { model: 'm', input: 'Hi' };
    const response = await (streams ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
    expect(response).toMatchObject({ status: 'completed', output_text: 'Un momento… ', usage: { total_tokens: 115 } });
    await openai.responses.create({ ...body, input: [question, ...response.output] as never });
    await openai.responses.create({ ...body, input: [], previous_response_id: response.id });
    expect(requests[1].messages[1].content).toEqual([unsigned, ...said]);
    expect(requests[2].messages).toEqual(requests[1].messages);
  });

  test('Messages', async () => {
    const { anthropic, requests } = await start();
    const body = { model: 'm', max_tokens: 99, messages: [question] };
    const message = await (streams ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body));
    expect(message).toMatchObject({
      stop_reason: 'tool_use',
      usage: { input_tokens: 10, output_tokens: 5, cache_read_input_tokens: 100 },
    });
    await anthropic.messages.create({ ...body, messages: [question, { role: 'assistant', content: message.content }] });
    expect(requests[1].messages[1].content).toEqual([thought, ...said]);
  });
});

const converseInput = { modelId: 'arn:aws:bedrock:us-east-1:1:inference-profile/us.m:0', messages: [] };

test('Converse', async () => {
  const { aws, requests } = await start();
  const { output, stopReason, usage } = await aws.send(new ConverseCommand(converseInput));
  expect({ stopReason, usage }).toEqual({
    stopReason: 'tool_use',
    usage: { inputTokens: 10, outputTokens: 5, totalTokens: 115, cacheReadInputTokens: 100 },
  });
  await aws.send(new ConverseCommand({ ...converseInput, messages: [output.message] }));
  expect(requests[1]).toMatchObject({
    model: { id: converseInput.modelId },
    messages: [{ content: [thought, ...said] }],
  });
});

test('ConverseStream', async () => {
  const { aws } = await start();
  const events = await all((await aws.send(new ConverseStreamCommand(converseInput))).stream);
  expect(events[0]).toEqual({ messageStart: { role: 'assistant' } });
  expect(events.flatMap(({ contentBlockDelta }) => contentBlockDelta?.delta ?? [])).toEqual([
    { reasoningContent: { text: 'Look it up.' } },
    { reasoningContent: { signature: 'c2ln' } },
    { text: 'Un momento… ' },
    { toolUse: { input: '{"day": "lunes"}' } },
    { toolUse: { input: '{}' } },
  ]);
  expect(events.slice(-2)).toMatchObject([
    { messageStop: { stopReason: 'tool_use' } },
    { metadata: { usage: { totalTokens: 115 } } },
  ]);
});

test('every chunk of a chat stream has a choice, unless the program asked for usage', async () => {
  const { openai } = await start();
  const chunks = await all(await openai.chat.completions.create({ model: 'm', messages: [question], stream: true }));
  expect(chunks.map(({ choices }) => choices[0].delta.content ?? '').join('')).toBe('Un momento… ');
  expect(chunks.filter(({ usage }) => usage)).toEqual([]);
});

test.for([{ error: 'No such model.' }, { lateError: 'No such model.' }])('each SDK raises %o', async (scripted) => {
  const { openai, anthropic, aws } = await start(scripted);
  const body = { model: 'm', max_tokens: 9, messages: [question] };
  await expect(openai.chat.completions.stream(body).finalChatCompletion()).rejects.toThrow('No such model.');
  await expect(openai.responses.stream({ model: 'm', input: 'Hi' }).finalResponse()).rejects.toThrow('No such model.');
  await expect(anthropic.messages.stream(body).finalMessage()).rejects.toThrow('No such model.');
  const streamed = aws.send(new ConverseStreamCommand(converseInput)).then(({ stream }) => all(stream));
  await expect(streamed).rejects.toMatchObject({ name: 'ValidationException', message: 'No such model.' });
});
