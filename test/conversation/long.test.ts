import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EventTree } from '../../src/core/log/event-tree';
import { stateOf, turnsOf } from '../../src/core/log/fold';
import { defaultLimits } from '../../src/core/log/setup';
import { chatTurns } from '../../src/views/chat/chat';
import { conversationNode, nodeIdOf } from '../../src/views/tree/tree';
import { pathToNode } from '../../src/views/tree/tree-node';

const setupOf = (system) => ({
  type: 'setup',
  setup: { system, model: { provider: 'script' }, limits: defaultLimits, tools: [] },
});
const call = { toolUseId: 'a', name: 'look', input: {} };
const bodies = {
  question: { type: 'question', text: 'Why?' },
  call: { type: 'reply', content: [{ toolUse: call }], stopReason: 'tool_use', ms: 0 },
  hold: { type: 'hold', stop: { at: 'call', call } },
  result: { type: 'result', call: { ...call, outcome: 'ok', text: 'So.', checks: [] } },
  answer: { type: 'reply', content: [{ text: 'So.' }], stopReason: 'end_turn', ms: 0 },
  ending: { type: 'ending', status: 'answered' },
  setup: setupOf('Other'),
};

function add(tree, branch, body, parent = tree.head(branch)?.id ?? null) {
  const event = { ...body, id: tree.nextEventId(), parent, branch, at: '' };
  tree.add(event);
  return event;
}

function longTree(turns: number) {
  const tree = new EventTree('c');
  add(tree, 'c', setupOf('First'));
  for (let turn = 0; turn < turns; turn++)
    for (const name of ['question', 'call', 'result', 'answer', 'ending']) add(tree, 'c', bodies[name]);
  return tree;
}

test('a fold that goes on from an earlier one equals a fresh one, and leaves the earlier one as it was', () => {
  const move = fc.record({
    body: fc.constantFrom(...Object.values(bodies)),
    branch: fc.nat(),
    forkAt: fc.option(fc.nat(), { freq: 2 }),
    look: fc.boolean(),
  });
  const property = fc.property(fc.array(move, { size: 'medium' }), (moves) => {
    const tree = new EventTree('c');
    const events = [add(tree, 'c', setupOf('First'))];
    const seen = [];
    for (const { body, branch, forkAt, look } of moves) {
      const isFork = forkAt !== null && forkAt % 4 === 0;
      const on = isFork ? tree.nextBranchId() : tree.branches[branch % tree.branches.length];
      events.push(add(tree, on, body, isFork ? events[(forkAt / 4) % events.length].id : undefined));
      if (!look) continue;
      const fresh = new EventTree('c');
      for (const event of events) fresh.add({ ...event });
      for (const each of tree.branches) {
        seen.push([stateOf(tree, each), structuredClone(stateOf(fresh, each))]);
      }
    }
    for (const [state, expected] of seen) {
      expect(state).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 60 });
});

test('the chat draws the turns around the selection and the last, and its buttons lead through all of them', () => {
  const tree = longTree(205);
  const turns = turnsOf(tree, 'c');
  const numbers = (selected?: string) => chatTurns(tree, 'c', undefined, selected).map(({ number }) => number);
  expect([numbers().at(0), numbers().at(-1)]).toEqual([181, 205]);
  expect(numbers(turns[0].items[0].calls[0].key).slice(29, 31)).toEqual([30, 181]);
  for (const side of ['last', 'first']) {
    const seen = new Set();
    for (let kept = turns.at(side === 'last' ? -1 : 0).key; kept; ) {
      const shown = chatTurns(tree, 'c', undefined, undefined, kept);
      expect(shown.length + shown.reduce((sum, { gap }) => sum + (gap?.count ?? 0), 0)).toBe(205);
      for (const { number } of shown) seen.add(number);
      const gaps = shown.flatMap(({ gap }) => gap ?? []);
      kept = side === 'last' ? gaps.find(({ first }) => !first)?.last : gaps.at(-1)?.first;
    }
    expect(seen.size).toBe(205);
  }
});

test('the tree groups early turns by the hundred, and finds a step inside a group', () => {
  const tree = longTree(215);
  const log = { tree, damagedLines: [] };
  const root = conversationNode('p', { id: 'c', log }, { breakpoints: new Set(), isRunning: () => false });
  expect(
    root
      .children()
      .map(({ label }) => label)
      .slice(0, 3),
  ).toEqual(['Turns 1 to 100', 'Turns 101 to 200', 'Turn 201']);
  const { key } = turnsOf(tree, 'c')[149].items[0].calls[0];
  expect(pathToNode([root], nodeIdOf('p', tree, 'c', key)).map(({ label }) => label)).toEqual([
    'Why?',
    'Turns 101 to 200',
    'Turn 150',
    '598. assistant',
    'look',
  ]);
});

test('results find their calls by id, in whatever order they come', () => {
  const tree = new EventTree('c');
  const calls = ['a', 'b'].map((toolUseId) => ({ ...call, toolUseId }));
  const results = calls.map((each) => ({
    type: 'result',
    call: { ...bodies.result.call, ...each, text: each.toolUseId },
  }));
  const reply = { ...bodies.call, content: calls.map((toolUse) => ({ toolUse })) };
  for (const body of [bodies.question, reply, ...results.toReversed()]) add(tree, 'c', body);
  expect(turnsOf(tree, 'c')[0].items[0].calls.map(({ call, record }) => [call.toolUseId, record.text])).toEqual([
    ['a', 'a'],
    ['b', 'b'],
  ]);
});
