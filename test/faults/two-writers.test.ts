import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { open, openWith } from '../support/agent';
import { start } from '../support/cli';
import { scratchFolder } from '../support/files';
import { effort, eventsIn, logFolder, noteTools, scripted, spotter, writeNote } from './support';

test('while a window runs a turn, the command line can read the conversation and cannot change it', async () => {
  const { ask, server, file, controller, report } = await openWith({ tools: noteTools });
  server.reply(
    { calls: [{ name: 'write', input: { body: 'a' } }] },
    { text: 'One.' },
    { text: 'Two.', fault: 'stall' },
  );
  const { branch } = await ask('First', undefined, { approvals: 'grant' });
  const running = ask('Second', branch);
  await server.stalled();
  const [shown, ...refused] = await Promise.all([
    spotter(file, 'show', branch, '--json'),
    spotter(file, 'run', 'Third', '--continue', branch),
    spotter(file, 'apply', branch),
  ]);
  expect(shown.json.questions.map(({ text }) => text)).toEqual(['First', 'Second']);
  for (const { status, stderr } of refused) {
    expect([status > 0, stderr]).toEqual([true, expect.stringContaining('running in another window or terminal')]);
  }
  await expect(open(file).controller.delete(branch)).rejects.toThrow('running in another window');
  server.release();
  expect((await running).answer).toBe('Two.');
  expect(await open(file).report(branch)).toEqual(await report(branch));
  expect((await controller.open(branch)).tree.branches).toEqual([branch]);
});

test('commands that start together each add a whole turn or are refused', async () => {
  const file = scripted([writeNote('a'), { text: 'Done.' }]);
  const { ask, rows } = open(file);
  const { branch } = await ask('Next');
  const runs = await Promise.all([1, 2].map(() => spotter(file, 'run', 'Go', '--continue', branch, '--approve')));
  const done = runs.filter(({ status }) => status === 0);
  for (const { stderr } of runs.filter((run) => !done.includes(run))) expect(stderr).toContain('running in another');
  expect(done.length).toBeGreaterThan(0);
  expect(await rows(branch, 'notes')).toHaveLength(done.length);
  const events = eventsIn(readFileSync(join(logFolder(file), `${branch}.jsonl`), 'utf8'));
  expect(events.map(({ id, parent }) => [id, parent])).toEqual(
    events.map((_, at) => [`${branch}-${at + 1}`, at ? `${branch}-${at}` : null]),
  );
});

/** Takes the lock over and over, and half of the time leaves it as a process that has died would. */
const contender = `
import { mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { tryLock } from './src/base/files/lock';
for (let taken = 0; taken < ${150 * effort}; ) {
  const file = process.argv[2];
  const release = tryLock(file);
  if (!release) continue;
  mkdirSync('inside');
  for (const end = performance.now() + 0.2; performance.now() < end; );
  rmdirSync('inside');
  release();
  if (++taken % 2) {
    try {
      writeFileSync(file, 2 ** 22 + 1 + '\\n' + hostname(), { flag: 'wx' });
    } catch {}
  }
}
`;

test('processes that find the same dead lock never both take it', { timeout: 300_000 * effort }, async () => {
  const program = join(scratchFolder(), 'contender.cjs');
  const cwd = dirname(program);
  const stdin = { contents: contender, resolveDir: process.cwd() };
  writeFileSync(program, buildSync({ stdin, bundle: true, platform: 'node', write: false }).outputFiles[0].text);
  const runs = await Promise.all([1, 2, 3].map(() => start(process.execPath, [program, 'lock'], { cwd }).result));
  expect(runs.map(({ stderr }) => stderr)).toEqual(['', '', '']);
  expect(readdirSync(cwd)).toEqual(['contender.cjs']);
});
