import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unappliedOf } from '../../src/conversation/apply/unapplied';
import { stateOf } from '../../src/core/log/fold';
import { buildRequest } from '../../src/core/loop/request';
import { LogFile } from '../../src/store/log-file';
import { chatTurns } from '../../src/views/chat/chat';
import { reportOf } from '../../src/views/report';
import { conversationNode } from '../../src/views/tree/tree';
import { open } from '../support/agent';
import { scratchFolder } from '../support/files';
import { allNodes, mutations } from './inputs';
import { effort, filesIn, logFolder, scripted, seeded, spotter, writeNote } from './support';

const id = 'vrtfkp7r';
const stored = readFileSync(`test/fixtures/format-1/store/conversations/gimnasio.agent.yaml/${id}.jsonl`, 'utf8');
const lines = stored.trimEnd().split('\n');

/** Reads a log, and draws all that is drawn of it. */
async function drawn(path: string, text: string | Buffer) {
  writeFileSync(path, text);
  const log = new LogFile(id, path);
  await log.refresh();
  const { tree } = log;
  for (const branch of tree.branches) {
    reportOf(tree, branch);
    chatTurns(tree, branch, undefined);
    unappliedOf(tree, branch);
    const state = stateOf(tree, branch);
    if (state.setup && state.turn) buildRequest(state, state.setup);
  }
  allNodes(conversationNode('', { id, log }, { breakpoints: new Set(), isRunning: () => false, requestOf: () => 0 }));
  return log;
}

test('whatever becomes of one value in a line, the rest opens', { timeout: 300_000 * effort }, async () => {
  const path = join(scratchFolder(), 'log');
  const damage = fc
    .integer({ min: 1, max: lines.length - 1 })
    .chain((at) => fc.tuple(fc.constant(at), mutations(JSON.parse(lines[at]))));
  await fc.assert(
    fc.asyncProperty(damage, async ([at, event]) => {
      const { damagedLines } = await drawn(path, `${lines.with(at, JSON.stringify(event)).join('\n')}\n`);
      expect([[], [at + 1]]).toContainEqual(damagedLines);
    }),
    seeded(120),
  );
});

test('whatever becomes of one byte, at most two lines are lost', { timeout: 300_000 * effort }, async () => {
  const path = join(scratchFolder(), 'log');
  const bytes = Buffer.from(stored);
  const place = fc.integer({ min: lines[0].length, max: bytes.length - 1 });
  await fc.assert(
    fc.asyncProperty(fc.noBias(place), fc.nat(255), async (at, byte) => {
      const { damagedLines } = await drawn(path, Buffer.from(bytes).fill(byte, at, at + 1));
      expect(damagedLines.length).toBeLessThanOrEqual(2);
    }),
    seeded(60),
  );
});

test('a line with an earlier line’s id is damaged, and makes no circle', async () => {
  const path = join(scratchFolder(), 'log');
  const log = await drawn(path, stored.replace(`{"id":"${id}-5"`, `{"id":"${id}-3"`));
  expect(log.damagedLines).toEqual([6]);
});

test('run and apply name a damaged line, and a newer log is left as it is', async () => {
  const file = scripted([writeNote('a'), writeNote('b'), { text: 'Done.' }]);
  const { ask } = open(file);
  const [damaged, newer] = [await ask('Go', undefined, { approvals: 'grant' }), await ask('Next')];
  const edit = (branch: string, from: RegExp, to: string) => {
    const log = join(logFolder(file), `${branch}.jsonl`);
    writeFileSync(log, readFileSync(log, 'utf8').replace(from, to));
  };
  edit(damaged.branch, /"type":"result"/, '\0\0\0');
  edit(newer.branch, /"spotter":\d+/, '"spotter":99');
  const before = filesIn(logFolder(file))[`${newer.branch}.jsonl`];

  const [applied, asked, refused] = await Promise.all([
    spotter(file, 'apply', damaged.branch, '--dry-run'),
    spotter(file, 'run', 'Next', '--continue', damaged.branch),
    spotter(file, 'run', 'Next', '--continue', newer.branch),
  ]);
  for (const { stderr } of [applied, asked]) expect(stderr).toMatch(/1 line of .*\(6\) could not be read/);
  expect([applied.status, asked.status]).toEqual([1, 0]);
  expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('format 99')]);
  expect(filesIn(logFolder(file))[`${newer.branch}.jsonl`]).toBe(before);
});
