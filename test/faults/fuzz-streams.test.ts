import { once } from 'node:events';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { messageLine, readMessages } from '../../src/base/processes/message-lines';
import { ReplyBuilder as BedrockBuilder } from '../../src/providers/bedrock/reply';
import { ChatReplyBuilder } from '../../src/providers/openai/chat/reply';
import { readChunks } from '../../src/providers/openai/chat/stream';
import { frame, streamChunks } from '../support/openai-replies';
import { inPieces, mutations, pieceSizes, soup } from './inputs';
import { seeded } from './support';

const text = soup(['a', 'ñ', '😀', '\n', '\r', '"', '}', '\x1e', '\u2028', 'data: [DONE]\n\n'], 6);
const call = fc.record({ name: fc.constantFrom('read', 'write'), input: fc.record({ body: text }) });
const reply = fc.record({ text, reasoning: text, calls: fc.array(call, { maxLength: 3 }) });

const blocksOf = ({ text: said, reasoning, calls }) => [
  ...(reasoning ? [{ reasoningContent: { reasoningText: { text: reasoning } } }] : []),
  ...(said ? [{ text: said }] : []),
  ...calls.map(({ name, input }, at) => ({ toolCall: { id: `id${at}`, name, json: JSON.stringify(input) } })),
];

function openAiChunks(sent) {
  let calls = 0;
  return streamChunks(sent, () => `id${calls++}`);
}

test('an OpenAI stream gives the reply that was sent, however it is split and its lines end', async () => {
  await fc.assert(
    fc.asyncProperty(reply, pieceSizes, fc.constantFrom('\n', '\r\n', '\r'), async (sent, sizes, lineEnd) => {
      const stream = openAiChunks(sent).map(frame).join(': ping\n\n').replaceAll('\n', lineEnd);
      const builder = new ChatReplyBuilder(['read', 'write'], () => undefined);
      const response = new Response(ReadableStream.from(inPieces(Buffer.from(stream), sizes)));
      for await (const chunk of readChunks(response)) builder.add(chunk);
      expect(builder.finish().blocks).toEqual(blocksOf({ ...sent, text: sent.text.trimStart() }));
    }),
    seeded(100),
  );
});

test('an OpenAI chunk of any shape gives only text to the conversation', () => {
  const chunks = openAiChunks({ text: 'Hi', reasoning: 'Hm', calls: [{ name: 'read', input: { a: 1 } }] });
  const leaves = (value) => (typeof value === 'object' && value ? Object.values(value).flatMap(leaves) : [value]);
  fc.assert(
    fc.property(mutations(chunks), (spoilt) => {
      const builder = new ChatReplyBuilder(['read'], () => undefined);
      for (const chunk of spoilt) builder.add(Object(chunk));
      const { blocks = [], stopReason = '', usage = {} } = builder.finish() ?? {};
      expect(leaves([blocks, stopReason]).filter((leaf) => typeof leaf !== 'string')).toEqual([]);
      expect(leaves(usage).filter((leaf) => !Number.isSafeInteger(leaf) || leaf < 0)).toEqual([]);
    }),
    seeded(400),
  );
});

test('a Bedrock stream gives the reply that was sent, however its blocks are interleaved', () => {
  fc.assert(
    fc.property(reply, fc.infiniteStream(fc.nat()), (sent, turns) => {
      const deltas = [
        [...sent.reasoning].map((letter) => ({ reasoningContent: { text: letter } })),
        [...sent.text].map((letter) => ({ text: letter })),
        ...sent.calls.map(({ input }) => [...JSON.stringify(input)].map((letter) => ({ toolUse: { input: letter } }))),
      ];
      const builder = new BedrockBuilder(() => undefined);
      for (const [at, { name }] of sent.calls.entries()) {
        const start = { toolUse: { toolUseId: `id${at}`, name } };
        builder.add({ contentBlockStart: { contentBlockIndex: at + 2, start } });
      }
      while (deltas.some(({ length }) => length > 0)) {
        const waiting = [...deltas.keys()].filter((at) => deltas[at].length > 0);
        const contentBlockIndex = waiting[turns.next().value % waiting.length];
        builder.add({ contentBlockDelta: { contentBlockIndex, delta: deltas[contentBlockIndex].shift() } });
      }
      expect(builder.finish()).toBeUndefined();
      builder.add({ messageStop: { stopReason: 'end_turn' } });
      expect(builder.finish().blocks).toEqual(blocksOf(sent));
    }),
    seeded(100),
  );
});

test('a child’s messages arrive whole among whatever else it prints', async () => {
  const noise = soup(['banner', '\n', '\r', '{"a":1}', 'ñ'], 4);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(noise, fc.record({ text }))), pieceSizes, async (sent, sizes) => {
      const bytes = Buffer.from(sent.map(([printed, message]) => printed + messageLine(message)).join(''));
      const stream = Readable.from(inPieces(bytes, sizes), { objectMode: false });
      const [messages, printed] = [[], []];
      readMessages(stream, { onMessage: (message) => messages.push(message), onNoise: (line) => printed.push(line) });
      await once(stream, 'end');
      expect(messages).toEqual(sent.map(([, message]) => message));
      const joined = (lines: string[]) => lines.join('').replaceAll('\n', '');
      expect(joined(printed)).toBe(joined(sent.map(([each]) => each)));
    }),
    seeded(150),
  );
});
