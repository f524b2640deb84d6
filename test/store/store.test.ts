import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { damageNotice } from '../../src/views/labels';
import { open, openGym, outcomes, useModelServer } from '../support/agent';
import { scratchFolder } from '../support/files';
import { askCancel, askR002, cancelLuis, copyGym, lookUp, replaceIn } from '../support/gym';

async function conversation() {
  const gym = await openGym();
  gym.server.reply({ calls: [lookUp('R002'), cancelLuis] }, { text: 'Hecho.' });
  replaceIn(gym.file, '\ntools:', '\ncontext: { token: null }\ntools:');
  const first = await gym.ask(askR002, undefined, { approvals: 'grant', context: { token: 'unused-secret' } });
  return { ...gym, first, log: (await gym.controller.open(first.branch)).file };
}

test('a log is versioned, ignored by git, free of secrets, and the same after a restart', async () => {
  const { first, log, file, folder, server } = await conversation();
  const text = readFileSync(log, 'utf8');
  expect(JSON.parse(text.split('\n')[0])).toEqual({ spotter: 3, conversation: first.branch });
  for (const secret of [server.env.AWS_SECRET_ACCESS_KEY, server.env.AWS_ACCESS_KEY_ID, 'unused-secret'])
    expect(text).not.toContain(secret);
  expect(readFileSync(join(folder, '.spotter', '.gitignore'), 'utf8')).toBe('*\n');
  expect(await open(file).report(first.branch)).toEqual(first);
});

test('a log cut at any line, or inside one, opens and takes the next question', async () => {
  const { first, log, file, server } = await conversation();
  const lines = readFileSync(log, 'utf8').split(/(?<=\n)/);
  for (let kept = 4; kept < lines.length; kept++) {
    for (const torn of ['', lines[kept].slice(0, 40)]) {
      writeFileSync(log, lines.slice(0, kept).join('') + torn);
      const restarted = open(file);
      server.reply({ text: 'Sigo aquí.' });
      const next = await restarted.ask('¿Sigues?', first.branch);
      expect([next.answer, next.steps.slice(0, -1)]).toEqual([
        'Sigo aquí.',
        first.steps.filter(({ id }) => lines.slice(0, kept).some((line) => JSON.parse(line).id === id)),
      ]);
      const reread = open(file);
      expect(await reread.report(first.branch)).toEqual(next);
      expect((await reread.controller.open(first.branch)).damagedLines).toEqual(torn ? [kept + 1] : []);
      await restarted.dispose();
    }
  }
});

test('a damaged line is reported, and the rest still opens', async () => {
  const { first, log, file, server } = await conversation();
  writeFileSync(log, readFileSync(log, 'utf8').replace(/^.*"type":"result".*$/m, '{"id":7}'));
  const restarted = open(file);
  expect(damageNotice(await restarted.controller.open(first.branch))).toMatch(/^1 line of .*\(7\) could not be read/);
  server.reply({ text: 'Sí.' });
  const next = await restarted.ask('¿Sigues?', first.branch);
  expect(next.steps.filter(({ kind }) => kind === 'tool')).toEqual([first.steps[2]]);
  expect(await restarted.rows(first.branch, 'inscripciones')).toHaveLength(2);
});

test('a log from a newer version is refused and left untouched', async () => {
  const { first, log, file } = await conversation();
  const newer = readFileSync(log, 'utf8').replace(/"spotter":\d+/, '"spotter":99');
  writeFileSync(log, newer);
  const { ask, controller } = open(file);
  await expect(ask('Hola', first.branch)).rejects.toThrow(/format 99.*Update Spotter/);
  expect(await controller.list()).toEqual([{ id: first.branch, error: expect.stringContaining('format 99') }]);
  expect(readFileSync(log, 'utf8')).toBe(newer);
  await controller.delete(first.branch);
  expect(existsSync(log)).toBe(false);
});

test("two windows take turns on one conversation, and a dead process's lock is taken over", async () => {
  const { first, log, file, server, ask } = await conversation();
  const other = open(file);
  server.reply({ text: 'Uno dos', fault: 'stall' }, { text: 'Tres' }, { text: 'Cuatro' });
  const running = ask('A', first.branch);
  await server.stalled();
  await expect(other.ask('B', first.branch)).rejects.toThrow('running in another window');
  server.release();
  await running;
  await other.ask('B', first.branch);
  writeFileSync(`${log}.lock`, `${2 ** 22 + 1}\n${hostname()}`);
  expect((await ask('C', first.branch)).questions.map(({ text }) => text)).toEqual([askR002, 'A', 'B', 'C']);
});

test('a line that another process is still writing is read once it is whole', async () => {
  const { first, log, file } = await conversation();
  const line = `${JSON.stringify({ id: `${first.branch}-99`, parent: null, branch: first.branch, at: '', type: 'title', title: 'Año' })}\n`;
  const { controller } = open(file);
  writeFileSync(`${log}.lock`, `${process.ppid}\n${hostname()}`);
  appendFileSync(log, line.slice(0, 30));
  await controller.open(first.branch);
  appendFileSync(log, line.slice(30));
  const { tree, damagedLines } = await controller.open(first.branch);
  expect([tree.title, damagedLines]).toEqual(['Año', []]);
});

test('conversations share a snapshot, which goes with the last of them', async () => {
  const { first, folder, server, ask, controller, file } = await conversation();
  const snapshots = () => readdirSync(join(folder, '.spotter', 'images'));
  server.reply({ text: 'Hola.' });
  const second = await ask('Hola');
  await controller.rename(second.branch, 'Saludo');
  expect((await open(file).controller.list()).map(({ log }) => log.tree.title)).toEqual(['Saludo', askR002]);
  await controller.delete(first.branch);
  expect(snapshots()).toHaveLength(1);
  await controller.delete(second.branch);
  expect(snapshots()).toEqual([]);
  server.reply({ calls: [lookUp('R002')] }, { text: 'Ocho.' });
  const third = await ask(askR002);
  expect(await open(file).rows(third.branch, 'rutinas')).toHaveLength(3);
});

test('a snapshot that no conversation uses goes when a new one is taken', async () => {
  const { folder, controller } = await conversation();
  const snapshots = join(folder, '.spotter', 'images');
  const [used] = readdirSync(snapshots);
  const snapshotAfterChange = async (from: string, to: string) => {
    for (const name of readdirSync(snapshots)) utimesSync(join(snapshots, name), 0, 0);
    replaceIn(join(folder, 'gimnasio.sql'), from, to);
    rmSync(join(folder, 'gimnasio.db'));
    return `${(await controller.takeSnapshot(await controller.agent())).snapshot}.sqlite.delta`;
  };
  await snapshotAfterChange('Ana', 'Eva');
  const latest = await snapshotAfterChange('Eva', 'Inés');
  expect(readdirSync(snapshots).sort()).toEqual([used, latest].sort());
});

test('a renamed agent file keeps its conversations', async () => {
  const { first, file, folder } = await conversation();
  const renamed = open(join(folder, 'gym.agent.yaml'));
  await renamed.adopt(file);
  expect(await renamed.report(first.branch)).toEqual(first);
});

test('conversations whose agent file is gone are offered to an agent with none, and join its own', async () => {
  const { first, file, folder, log, server } = await conversation();
  const newFile = join(folder, 'gym.agent.yaml');
  cpSync(file, newFile);
  const renamed = open(newFile);
  expect(await renamed.leftBehind()).toEqual([]);
  rmSync(file);
  expect(await renamed.leftBehind()).toEqual([{ agentFile: file, folder: dirname(log), conversations: 1 }]);
  server.reply({ text: 'Hola.' });
  const own = await renamed.ask('Hola');
  expect(await renamed.leftBehind()).toEqual([]);
  await renamed.adopt(file);
  expect([await renamed.report(first.branch), await renamed.report(own.branch)]).toEqual([first, own]);
  expect(readdirSync(dirname(log))).toEqual([]);
});

test('a log deleted in mid-turn is reported, and does not come back as a fragment', async () => {
  const { first, log, server, ask } = await conversation();
  server.reply({ text: 'Uno dos', fault: 'stall' });
  const running = ask('A', first.branch);
  await server.stalled();
  rmSync(log);
  server.release();
  await expect(running).rejects.toThrow('It has been deleted');
  expect(existsSync(log)).toBe(false);
});

test('a conversation stored in format 1 opens whole, and goes on', async () => {
  const folder = scratchFolder();
  const { report, rows, answer } = open(copyGym(folder));
  cpSync('test/fixtures/format-1/store', join(folder, '.spotter'), { recursive: true });
  const stored = JSON.parse(readFileSync('test/fixtures/format-1/reports.json', 'utf8'));
  for (const expected of stored) expect(await report(expected.branch)).toMatchObject(expected);
  const [approved, held] = stored.map(({ branch }) => branch);
  expect([(await rows(approved, 'inscripciones')).length, (await rows(held, 'inscripciones')).length]).toEqual([2, 3]);
  (await useModelServer()).reply({ text: 'De acuerdo.' });
  const next = await answer(held, { action: 'deny' });
  expect([next.status, next.questions.at(-1).text, outcomes(next).at(-1)]).toEqual(['answered', askCancel, 'denied']);
});
