import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { draftOf, ownerMark } from '../../src/base/files/leftovers';
import { temporaryFolder } from '../../src/base/files/temporary-folder';
import { cli, scripted } from '../faults/support';
import { open } from '../support/agent';
import { start } from '../support/cli';
import { scratchFolder } from '../support/files';

const waiting = `import { writeFileSync } from 'node:fs';
export const wait = { description: 'Waits.', effects: 'database', run() {
  writeFileSync('waiting', '');
  return new Promise(() => {});
} };`;

function withOwnTemporaryFolder() {
  const folder = scratchFolder();
  for (const name of ['TMPDIR', 'TEMP']) vi.stubEnv(name, folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  return () =>
    readdirSync(folder)
      .flatMap((name) => /^spotter-([a-z]+)-/.exec(name)?.[1] ?? [])
      .sort();
}

test("a killed test's copies go at the next prune, and not while it lives", async () => {
  const tools = [{ module: 'tools.mjs', databaseEnv: 'DB' }];
  const file = scripted([{ calls: [{ tool: 'wait' }] }], { tools, limits: { toolSeconds: 120 } });
  const cwd = dirname(file);
  writeFileSync(join(cwd, 'tools.mjs'), waiting);
  const cases = [{ name: 'waits', ask: 'Go', approve: true, expect: { calls: [{ tool: 'wait' }] } }];
  writeFileSync(join(cwd, 'test.cases.yaml'), JSON.stringify({ spotter: 1, agent: 'test.agent.yaml', cases }));
  const kinds = withOwnTemporaryFolder();
  const { child, result } = start(process.execPath, [cli, 'test', '--live'], { cwd });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => existsSync(join(cwd, 'waiting')), { timeout: 60_000 }).toBe(true);

  const { prune } = open(file);
  expect([(await prune()).folders, kinds()]).toEqual([0, ['cases', 'copy']]);
  child.kill('SIGKILL');
  await result;
  const pruned = await prune();
  expect([pruned.folders, pruned.bytes > 0, kinds()]).toEqual([2, true, []]);
});

test("a later run clears an ended process's drafts and folders at once, and never a live one's", async () => {
  const file = scripted([{ text: 'Done.' }]);
  const images = join(dirname(file), '.spotter', 'images');
  const ended = start(process.execPath, ['-e', ''], { cwd: dirname(file) });
  await ended.result;
  const of = (pid: number, path: string) => path.replace(ownerMark, ownerMark.replace(/\d+/, String(pid)));
  const kinds = withOwnTemporaryFolder();
  const [own, draft] = [temporaryFolder('own').path, draftOf(join(images, 'scratch.sqlite'))];
  const [live, dead] = [of(process.ppid, draft), of(ended.child.pid, draft)];
  mkdirSync(of(ended.child.pid, own).replace('spotter-own-', 'spotter-dead-'));
  mkdirSync(own.replace(/spotter-own-p\d+h\w+/, `spotter-foreign-p${ended.child.pid}h000000`));
  mkdirSync(images, { recursive: true });
  for (const path of [draft, live, dead, `${dead}-journal`]) writeFileSync(path, 'copy');
  utimesSync(live, 0, 0);

  await open(file).ask('Go');
  expect(kinds()).toEqual(['foreign', 'own']);
  expect([draft, live, dead, `${dead}-journal`].map((path) => existsSync(path))).toEqual([true, true, false, false]);
});

test("a process keeps its own folders when the date jumps, and clears an earlier one's that had the same id", () => {
  const kinds = withOwnTemporaryFolder();
  const { path } = temporaryFolder('own');
  mkdirSync(path.replace('spotter-own-', 'spotter-earlier-').replace(ownerMark, ownerMark.replace(/\d+$/, '0')));
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 86_400_000);
  onTestFinished(() => clock.mockRestore());
  temporaryFolder('next');
  expect(kinds()).toEqual(['next', 'own']);
});
