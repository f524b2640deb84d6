import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { LogFile } from '../../src/store/log-file';
import { open, outcomes, resultTexts } from '../support/agent';
import { cli, effort, eventsIn, hasNodeSqlite, letterAgent, logFolder } from './support';

const turn = 'start setup question reply result reply hold result hold running result reply ending'.split(' ');
const grant = { approvals: 'grant' } as const;
const slow = { timeout: 300_000 * effort };

type Agent = ReturnType<typeof open>;

/** Runs `spotter run --apply`, says yes to each approval, and resolves to the conversation that the kill left. */
async function killed({ file, controller }: Agent, moment: 'before' | 'after', event: number) {
  const earlier = await controller.ids();
  const parameters = [
    join(import.meta.dirname, 'killed-cli.cjs'),
    moment,
    `${event}`,
    cli,
    'run',
    file,
    'Go',
    '--apply',
  ];
  const child = spawn(process.execPath, parameters, { stdio: ['pipe', 'ignore', 'pipe'] });
  // It may be dead by the time that an answer is written.
  child.stdin.on('error', () => undefined);
  child.stderr.on('data', (text) => String(text).includes('Approve?') && child.stdin.write('y\n'));
  const [status, signal] = await once(child, 'exit');
  expect(signal ?? status).toBe(process.platform === 'win32' ? 1 : 'SIGKILL');
  const branch = (await controller.ids()).find((id) => !earlier.includes(id));
  return { branch, events: eventsIn(readFileSync(join(logFolder(file), `${branch}.jsonl`), 'utf8')) };
}

/** Goes on as the user would, and checks all that a crash must leave true. `events` are the ones that were whole. */
async function expectRecovery(agent: Agent, branch: string, events, sent: () => number) {
  const types = events.map(({ type }) => type);
  const sentBefore = sent();
  const isInDoubt = types.at(-1) === 'running';
  if (!types.includes('question')) await agent.ask('Go', branch, grant);
  else if (!types.includes('ending')) await agent.run({ kind: 'resume', branch }, grant);
  if (await agent.stop(branch)) await agent.answer(branch, { action: 'approve' }, grant);

  const report = await agent.report(branch);
  const finished = events.filter(({ type }) => type === 'reply' || type === 'result').map(({ id }) => id);
  expect({
    after: types.join(' '),
    answer: report.answer,
    kept: report.steps.slice(0, finished.length).map(({ id }) => id),
    outcomes: outcomes(report),
    fate: resultTexts(report).at(-1),
    sentAgain: sent() - sentBefore,
    rows: await agent.rows(branch, 'notes'),
  }).toEqual({
    after: types.join(' '),
    answer: 'Done.',
    kept: finished,
    outcomes: ['empty', 'ok', isInDoubt ? 'failed' : 'ok'],
    fate: isInDoubt ? expect.stringContaining('not known whether it took effect') : 'Sent.',
    sentAgain: types.includes('running') ? 0 : 1,
    rows: ['1|año'],
  });
}

test('a process killed after any event of a turn loses no step and runs no tool twice', slow, async () => {
  const { file, sent } = letterAgent();
  const agent = open(file);
  for (let event = 1; event <= turn.length; event++) {
    const { branch, events } = await killed(agent, 'after', event);
    expect(events.map(({ type }) => type)).toEqual(turn.slice(0, event));
    await expectRecovery(agent, branch, events, sent);
  }
  // One letter for each run, except the one that was killed as it was about to send.
  expect(sent()).toBe(turn.length - 1);

  const { branch, events } = await killed(agent, 'before', turn.indexOf('running') + 2);
  await expectRecovery(agent, branch, events, sent);
  expect(sent()).toBe(turn.length);
});

test('a process killed in an apply leaves its row in the file once', slow, async ({ skip }) => {
  skip(!hasNodeSqlite, 'node:sqlite needs Node 22.16 or later');
  const { file } = letterAgent();
  const agent = open(file);
  const rowsInFile = () => {
    const database = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(join(dirname(file), 'test.db'));
    const rows = database.prepare('SELECT * FROM notes').all().length;
    database.close();
    return rows;
  };
  const kills = [
    ['after', 1, 'applying', 0],
    ['before', 2, 'applying', 1],
    ['after', 2, 'applied', 1],
  ] as const;
  for (const [earlier, [moment, event, last, written]] of kills.entries()) {
    const { branch, events } = await killed(agent, moment, turn.length + event);
    expect([events.at(-1).type, rowsInFile()]).toEqual([last, earlier + written]);
    expect([(await agent.controller.apply(branch)).kind, rowsInFile()]).toEqual(['applied', earlier + 1]);
    expect((await agent.ask('Next', branch)).answer).toBe('Still here.');
  }
});

test('a log cut inside any event keeps the events before it, and goes on', slow, async () => {
  const { file, sent } = letterAgent();
  const agent = open(file);
  const { branch } = await agent.ask('Go');
  while (await agent.stop(branch)) await agent.answer(branch, { action: 'approve' });
  const whole = readFileSync(join(logFolder(file), `${branch}.jsonl`), 'utf8');
  expect(eventsIn(whole).map(({ type }) => type)).toEqual(turn);

  // Each cut is a conversation of its own, so that the agent reads it afresh. The ids have one length.
  let cuts = 0;
  const cutAt = (length: number) => {
    const id = `c${String(++cuts).padStart(branch.length - 1, '0')}`;
    const path = join(logFolder(file), `${id}.jsonl`);
    const bytes = Buffer.from(whole.replaceAll(branch, id));
    writeFileSync(path, bytes.subarray(0, length));
    // An event that lacks only its line break is whole.
    return { id, path, events: eventsIn(bytes.toString('utf8', 0, length + 1)) };
  };

  const bytes = Buffer.from(whole);
  const ends = [...bytes.keys()].filter((at) => bytes[at] === 0x0a);
  for (const [line, end] of ends.slice(2).entries()) {
    const start = ends[line + 1] + 1;
    const insideLetter = bytes.subarray(start, end).indexOf('ñ') + 1;
    for (const length of [start + (insideLetter || 1), end - 1, end]) {
      const { id, path, events } = cutAt(length);
      await expectRecovery(agent, id, events, sent);
      const reread = new LogFile(id, path);
      await reread.refresh();
      expect(reread.tree.path(id)).toEqual((await agent.controller.open(id)).tree.path(id));
      expect(reread.damagedLines).toEqual(length === end ? [] : [line + 3]);
    }
  }

  for (let length = 0; length < bytes.length; length += effort > 1 ? 1 : 17) {
    const { id, path, events } = cutAt(length);
    const log = new LogFile(id, path);
    await log.refresh();
    expect(log.tree.path(id)).toEqual(events);
  }
});
