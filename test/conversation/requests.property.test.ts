import fc from 'fast-check';
import { expect, test } from 'vitest';
import { closingEvents } from '../../src/conversation/opening';
import { fold } from '../../src/core/log/fold';
import { defaultLimits } from '../../src/core/log/setup';
import { runLoop } from '../../src/core/loop/loop';
import { wireRequest as bedrockWire } from '../../src/providers/bedrock/wire';
import { chatRequest } from '../../src/providers/openai/chat/wire';
import { bedrockRefusal } from '../support/bedrock-rules';
import { openAiRefusal } from '../support/openai-rules';

const bedrockIds = [
  ...[
    'us.anthropic.claude-haiku-4-5-20251001-v1:0',
    'us.amazon.nova-pro-v1:0',
    'us.meta.llama4-maverick-17b-instruct-v1:0',
  ],
  ...['mistral.mistral-large-2407-v1:0', 'us.writer.palmyra-x5-v1:0'],
];
const models = [...bedrockIds.map((id) => ({ provider: 'bedrock', id })), { provider: 'openai', id: 'gpt-test' }];
const tool = (name: string, approval: string) => ({
  kind: 'sql',
  name,
  input: { type: 'object', properties: {} },
  enabled: true,
  approval,
  sql: [],
});
const setups = fc
  .record({
    model: fc.constantFrom(...models),
    tools: fc.subarray([tool('read', 'never'), tool('write', 'ask')]),
    toolChoice: fc.constantFrom('auto', 'auto', 'auto', 'none', 'required'),
    conversationManager: fc.constantFrom(undefined, undefined, { window: 2 }, { summary: 2 }),
  })
  .filter(({ tools, toolChoice }) => tools.length > 0 || toolChoice !== 'required')
  .map((setup) => ({ ...setup, limits: { ...defaultLimits, modelCalls: 4 }, foreignKeys: true }));

const toolCall = fc.record({
  id: fc.constantFrom('', 'same', 'not legal!', 'x'.repeat(80)),
  name: fc.constantFrom('read', 'write', 'write', 'gone', 'bad name<|x|>', ''),
  json: fc.constantFrom('', '{"a":1}', '{"a', 'null', '[1]'),
});
const block = fc.oneof(
  fc.constantFrom(
    { text: 'Words' },
    { text: ' ' },
    { reasoningContent: { reasoningText: { text: 'Hmm', signature: 'sig' } } },
  ),
  fc.record({ toolCall }),
);
const stopReason = fc.constantFrom(
  'tool_use',
  'tool_use',
  'end_turn',
  'end_turn',
  'max_tokens',
  'guardrail_intervened',
  'malformed_tool_use',
  'model_context_window_exceeded',
);
const failure = (kind: string, retries: number) => ({ failure: { kind, message: kind, retries } });
const outcome = fc.oneof(
  { arbitrary: fc.record({ reply: fc.record({ blocks: fc.array(block, { maxLength: 4 }), stopReason }) }), weight: 6 },
  fc.constantFrom(
    { cancelled: true },
    failure('throttled', 1),
    failure('access_denied', 0),
    failure('context_overflow', 0),
  ),
);
const answers = [{ action: 'approve' }, { action: 'deny' }, { action: 'setResult', text: '' }, 'stop'];
const turn = fc.record({
  setup: setups,
  answers: fc.array(fc.constantFrom(...answers), { maxLength: 4 }),
  resumes: fc.boolean(),
});

// The tools and the model are stand-ins here: what is tested is the real loop, fold and request, and each wire format.
const tools = {
  admit: async () => ({ checks: [] }),
  execute: async () => ({ outcome: 'ok', text: 'Rows', checks: [] }),
};

const { SPOTTER_PROPERTY_SEED: seed = 11, SPOTTER_PROPERTY_RUNS: runs = 600 } = process.env;

function checkConversations(numRuns: number, check) {
  const property = fc.asyncProperty(fc.array(turn, { maxLength: 8, size: 'max' }), fc.infiniteStream(outcome), check);
  return fc.assert(property, { seed: Number(seed), numRuns });
}

async function converse(turns, outcomes, { onEvents, onRequest = (_request) => {} }) {
  const events = [];
  const append = (body) => {
    events.push({ ...body, id: `c-${events.length}` });
    onEvents(events);
  };
  const call = async (request) => {
    onRequest(request);
    return outcomes.next().value;
  };
  for (const { setup, answers: given, resumes } of turns) {
    const policy = { stepping: false, breaksAt: () => false, approvals: 'ask' };
    const ports = {
      events: () => events,
      append,
      setup,
      providers: { [setup.model.provider]: { call } },
      tools,
      policy,
      signal: new AbortController().signal,
      onDelta() {},
      now: () => 0,
      wait: async () => {},
    };
    const before = fold(events);
    const goesOn = resumes && ['failed', 'cancelled', 'limit'].includes(before.turn?.ending?.status);
    for (const body of [
      ...closingEvents(before),
      { type: 'setup', setup },
      goesOn ? { type: 'resume' } : { type: 'question', text: 'Q' },
    ])
      append(body);
    await runLoop(ports);
    for (const answer of given) {
      const state = fold(events);
      if (!state.held) break;
      if (answer === 'stop') for (const body of closingEvents(state)) append(body);
      else await runLoop(ports, state.held.event.stop.at === 'result' ? { action: 'continue' } : answer);
    }
  }
}

test('a fold that goes on from the last equals a fresh one, and leaves the earlier ones as they were', () =>
  checkConversations(Math.ceil(Number(runs) / 6), async (turns, outcomes) => {
    const folds = [];
    await converse(turns, outcomes, {
      onEvents: (events) => folds.push([fold(events), fold(structuredClone(events))]),
    });
    for (const [kept, fresh] of folds) expect(kept).toEqual(fresh);
  }));

test('whatever has happened in a conversation, every request is legal for its provider', async () => {
  const seen = new Set<string>();
  const onEvents = (events) => {
    const { type, call, status } = events.at(-1);
    seen.add(type === 'result' ? call.outcome : (status ?? type));
  };
  const onRequest = (request) => {
    const isBedrock = request.model.provider === 'bedrock';
    expect(
      isBedrock
        ? bedrockRefusal(bedrockWire(request), { streaming: false })
        : openAiRefusal(chatRequest(request, 'http://127.0.0.1')),
    ).toBeUndefined();
  };
  await checkConversations(Number(runs), (turns, outcomes) => converse(turns, outcomes, { onEvents, onRequest }));
  const expected = [
    'trim',
    'summary',
    'retry',
    'resume',
    'denied',
    'unknown_tool',
    'disabled',
    'cancelled',
    'cut_off',
    'blocked',
    'limit',
    'failed',
    'answered',
  ];
  expect(expected.filter((each) => !seen.has(each))).toEqual([]);
});
