import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { turnsOf } from '../../src/core/log/fold';
import { estimatedTokens, sizeOf } from '../../src/core/log/request-size';
import { callsIn } from '../../src/core/log/turns';
import { recordingOf } from '../../src/features/cases/recording/recording';
import { alignSteps, stepsOf } from '../../src/features/compare/steps';
import { messagesRequest } from '../../src/providers/anthropic/wire';
import { wireRequest } from '../../src/providers/bedrock/wire';
import { toLocalRequest } from '../../src/providers/local/request';
import { chatRequest } from '../../src/providers/openai/chat/wire';
import { responsesRequest } from '../../src/providers/openai/responses/wire';
import { ScriptProvider } from '../../src/providers/script/provider';
import { withNewestImages } from '../../src/providers/shared/images';
import { EditorProvider } from '../../src/providers/vscode/provider';
import { admitImages } from '../../src/tools/code/images';
import { resultView } from '../../src/views/call-details';
import { useCaseEnvironment } from '../cases/support';
import { haiku, open, useModelServer, writeAgent } from '../support/agent';
import { start } from '../support/cli';
import { dist, scratchFolder } from '../support/files';
import { imageOf, png, pngOfSize } from '../support/images';
import { useMakersServer } from '../support/makers-server';
import { startOpenAiServer } from '../support/openai-server';

const url = `data:image/png;base64,${png}`;
const replies = [{ calls: [{ name: 'chart', input: {} }] }, { text: 'Red.' }];
const toolGiving = (base64: string, text = 'Sales') => `export const chart = {
  description: 'Draws.', effects: 'database',
  run: () => ['${text}', { image: { source: { bytes: Buffer.from('${base64}', 'base64') } } }],
};`;

function agentOn(model: object, text?: string) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'tools.mjs'), toolGiving(png, text));
  const file = writeAgent(folder, { model, tools: [{ module: 'tools.mjs', approval: 'never' }] });
  return { ...open(file), folder, file };
}

async function useChatServer() {
  const server = await startOpenAiServer();
  for (const [name, value] of Object.entries(server.env)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs() && server.close());
  return server;
}

const requestWith = (content, model: object = haiku) => ({
  model,
  messages: [{ role: 'user', content }],
  tools: [],
  toolChoice: 'auto',
});

test.for([
  [haiku.id, [[{ toolResult: { content: [imageOf()] } }]]],
  [
    'us.meta.llama4-scout-17b-instruct-v1:0',
    [
      [{ toolResult: { content: [{ text: '[Image 1 follows the tool results.]' }] } }],
      [{ text: '(no reply)' }],
      [{ text: '[Image 1 of the tool results:]' }, imageOf()],
    ],
  ],
] as const)("Converse gets a result's image where %s takes it, with no blank text", async ([id, expected]) => {
  const server = await useModelServer();
  server.reply(...replies);
  expect((await agentOn({ ...haiku, id }, '').ask('Colour?')).answer).toBe('Red.');
  const sent = server.requests[1].input.messages.slice(2).map(({ content }) => content);
  expect(sent).toMatchObject(expected);
});

test('Messages and Responses get the image inside the result', async () => {
  const server = await useMakersServer();
  server.reply(...replies, ...replies);
  await agentOn({ provider: 'anthropic', id: 'claude-haiku-5-5' }).ask('Colour?');
  await agentOn({ provider: 'openai', id: 'gpt-6-astra', api: 'responses' }).ask('Colour?');
  expect(server.refusals).toEqual([]);
  expect(server.requests[1].body.messages[2].content[0].content).toEqual([
    { type: 'text', text: 'Sales' },
    { type: 'image', source: { type: 'base64', media_type: 'image/png', data: png } },
  ]);
  expect(server.requests[3].body.input.at(-1).output).toEqual([
    { type: 'input_text', text: 'Sales' },
    { type: 'input_image', image_url: url, detail: 'auto' },
  ]);
});

test.for([
  [400, 'This model does not support multimodal requests.'],
  [500, 'image input is not supported - hint: you may need to provide the mmproj'],
  [404, 'No endpoints found that support image input'],
] as const)(
  'chat completions get it in a user message, and a line once that is refused with %i',
  async ([status, message]) => {
    const server = await useChatServer();
    server.reply(replies[0], { error: { status, message } }, replies[1], { text: 'Bye.' });
    const agent = agentOn({ provider: 'openai', id: 'test-model' });
    const { answer, branch } = await agent.ask('Colour?');
    await agent.ask('Thanks.', branch);
    const [, refused, ...later] = server.requests.map(({ body }) => body.messages);
    expect([answer, server.refusals, later.length]).toEqual(['Red.', [], 2]);
    expect(refused.slice(-2)).toMatchObject([
      { role: 'tool', content: 'Sales\n[Image 1 follows the tool results.]' },
      { role: 'user', content: [{ type: 'text' }, { type: 'image_url', image_url: { url } }] },
    ]);
    for (const messages of later)
      expect(messages[2].content).toBe('Sales\n[An image was left out, because the service refused it.]');
  },
);

test("a user's own image is sent as an image, or as a line to a model that takes none", () => {
  const request = requestWith([{ text: 'What is it?' }, imageOf()]);
  expect(wireRequest(request).messages[0].content[1]).toEqual(imageOf());
  expect(messagesRequest(request).messages[0].content[1].source.data).toBe(png);
  expect(responsesRequest(request).input[1].content[0].image_url).toBe(url);
  expect(chatRequest(request, '').messages[0].content[1].image_url).toEqual({ url });
  const micro = wireRequest({ ...request, model: { ...haiku, id: 'us.amazon.nova-micro-v1:0' } });
  for (const body of [micro, toLocalRequest(request), new ScriptProvider(vi.fn()).wire(request)]) {
    expect(JSON.stringify(body)).toContain('[An image was left out, because this model takes no images.]');
    expect(JSON.stringify(body)).not.toContain(png);
  }
});

test.for([true, false])("an editor's model gets an image if it takes them: %s", async (takesImages) => {
  const send = vi.fn(async () => ReadableStream.from([{ type: 'text', value: 'Red.' }]));
  const countTokens = async (text: string) => text.length;
  const model = { id: 'm', maxInputTokens: 2000, takesImages, needsConsent: () => false, countTokens, send };
  const request = requestWith([imageOf(pngOfSize(90_000))], { provider: 'vscode' });
  const options = { signal: new AbortController().signal, onDelta: vi.fn() };
  expect(await new EditorProvider(async () => [model]).call(request, options)).toHaveProperty('reply');
  expect(send.mock.calls[0][0].messages[0].content).toMatchObject([
    takesImages ? { type: 'image', mimeType: 'image/png' } : { value: expect.stringContaining('left out') },
  ]);
});

test('an image that no service takes is left out, with the reason', () => {
  const tall = Buffer.from(png, 'base64');
  tall.writeUInt32BE(8001, 20);
  const given = [pngOfSize(3_000_000), pngOfSize(1_000_000), btoa('<svg/>'), tall.toString('base64'), png];
  const { images, notes } = admitImages(given);
  expect(images.map(({ image }) => image.source.bytes.length)).toEqual([4_000_000, png.length]);
  expect(notes).toEqual(
    [/1,000,000 bytes.*3\.75 MB/, /not PNG/, /8000 pixels/].map((note) => expect.stringMatching(note)),
  );
  expect(admitImages(Array(30).fill(png))).toMatchObject({ images: { length: 20 }, notes: { length: 1 } });
});

test('a long conversation keeps its newest images, and its beginning seldom changes', () => {
  const messages = Array.from({ length: 25 }, () => ({ role: 'user', content: [imageOf()] }));
  const kept = (length: number) =>
    withNewestImages(messages.slice(0, length)).map(({ content }) => 'image' in content[0]);
  expect([20, 21, 25].map((length) => kept(length).indexOf(true))).toEqual([0, 11, 11]);
  const large = Array.from({ length: 4 }, () => ({ role: 'user', content: [imageOf(pngOfSize(3_500_000))] }));
  expect(withNewestImages(large).map(({ content }) => 'image' in content[0])).toEqual([false, false, false, true]);
});

test('an estimate counts an image, not its base64', () => {
  const result = { toolUseId: 'a', status: 'success', content: [imageOf(pngOfSize(1_000_000))] };
  expect(estimatedTokens(sizeOf(requestWith([{ toolResult: result }])))).toBeCloseTo(1600, -2);
});

test('the card has the image, and Compare, a recording and the command line have a line for it', async () => {
  const server = await useModelServer();
  server.reply(...replies, replies[1], ...replies);
  const agent = agentOn(haiku);
  const first = await agent.ask('Colour?');
  writeFileSync(join(agent.folder, 'tools.mjs'), toolGiving(png.replace('mP8', 'mP9')));
  const second = await agent.run({ kind: 'rerun', step: first.steps[1].id });
  const { tree } = await agent.controller.open(first.branch);
  const turns = turnsOf(tree, first.branch);
  const line = /Sales\s+\[Image: image\/png, 70 bytes, digest \w+\]/;
  expect(resultView(callsIn(turns)[0].record).images).toEqual([url]);
  const recording = recordingOf(turns, (await agent.state(first.branch)).setup);
  expect(recording.turns[0].replies[0].calls[0].result).toMatch(line);
  const pairs = alignSteps(stepsOf(tree, first.branch), stepsOf(tree, second.branch));
  expect(pairs.flatMap(({ differences }) => differences)).toEqual(['result']);
  for (const words of [
    ['run', agent.file, 'Colour?'],
    ['call', agent.file, 'chart'],
  ]) {
    const { stdout, stderr } = await start(process.execPath, [join(dist, 'cli.js'), ...words], { cwd: agent.folder })
      .result;
    expect(stdout + stderr).toMatch(line);
  }
});

test.for(['database', 'outside'])('a case with an image replays, when the effects are %s', async (effects) => {
  const server = await useModelServer();
  server.reply(...replies);
  const agent = agentOn(haiku);
  writeFileSync(join(agent.folder, 'tools.mjs'), toolGiving(png).replace('database', effects));
  const { result } = await useCaseEnvironment().saveAndTry(agent, (await agent.ask('Colour?')).branch);
  expect(result.status).toBe('passed');
});
