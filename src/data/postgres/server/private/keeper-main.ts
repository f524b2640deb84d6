/**
 * Runs one private server for as long as any process is connected to this one. The system closes a connection however
 * its process dies.
 */
import { once } from 'node:events';
import { fstatSync, futimesSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname } from 'node:path';
import { messageOf } from '../../../../base/errors';
import { messageLine } from '../../../../base/processes/message-lines';
import { whileLocked } from '../notes';
import { Cluster } from './cluster';
import { abandonedHomes, findHome, makeHome, remove } from './home';
import {
  heartbeatMs,
  type KeeperReply,
  type KeeperTask,
  newSocketPath,
  noteFile,
  reachKeeper,
  writeKeeperNote,
} from './keeper-note';

/** The process that started it may have been killed before it could connect. */
const firstUserMs = 5000;

const task: KeeperTask = JSON.parse(process.argv[2] ?? '');
const users = new Set<Socket>();
const listener = createServer({ allowHalfOpen: true }, admit);
let note: number | undefined;
let home: string | undefined;
let cluster: Cluster | undefined;
let started: Promise<KeeperReply> | undefined;
let isEnding = false;

/** The note is kept open, to tell a folder that was deleted from one that was moved. */
const isDeleted = (): boolean => note !== undefined && fstatSync(note).nlink === 0;
const isInPlace = (): boolean =>
  note !== undefined && statSync(noteFile(task.folder), { throwIfNoEntry: false })?.ino === fstatSync(note).ino;

/** Resolves to false if the folder has a keeper already. */
async function takeOver(): Promise<boolean> {
  if (await reachKeeper(task)) return false;
  const path = newSocketPath();
  await once(listener.listen(path), 'listening');
  mkdirSync(task.folder, { recursive: true });
  await writeKeeperNote(task, path);
  note = openSync(noteFile(task.folder), 'r+');
  return true;
}

async function start(): Promise<KeeperReply> {
  home = await makeHome(task);
  for (const each of await abandonedHomes()) await remove(each).catch(() => undefined);
  if (isEnding) throw new Error('The server is stopping.');
  cluster = new Cluster(task, home);
  const { port, ended } = await cluster.start();
  void ended.then(end);
  return { port, home };
}

/** One who comes or leaves while the server stops is kept waiting, and learns from the close that it has gone. */
function admit(socket: Socket): void {
  users.add(socket);
  const leave = (): void => {
    users.delete(socket);
    if (users.size === 0) void end();
    if (!isEnding) socket.destroy();
  };
  socket.on('error', leave).on('end', leave).resume();
  if (isEnding) return;
  started ??= start().catch((error: unknown) => ({ fault: messageOf(error) }));
  void started.then((reply) => {
    if (!isEnding) socket.write(messageLine(reply));
    if ('fault' in reply) setImmediate(end);
  });
}

async function end(): Promise<void> {
  if (isEnding) return;
  isEnding = true;
  try {
    await cluster?.stop(!isDeleted());
    await started;
    if (isInPlace()) rmSync(noteFile(task.folder));
    else if (home && isDeleted() && (await findHome(task)) !== home) await remove(home);
  } finally {
    listener.close();
    process.exit();
  }
}

async function main(): Promise<void> {
  process.umask(0o077);
  process.stdout.on('error', () => undefined);
  if (!(await whileLocked(dirname(task.folder), takeOver))) return end();
  process.stdout.write(messageLine({ isListening: true }));
  setTimeout(() => users.size === 0 && end(), firstUserMs);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'uncaughtException']) process.on(signal, end);
  setInterval(() => (note && isInPlace() ? futimesSync(note, new Date(), new Date()) : end()), heartbeatMs);
}

main().catch((error: unknown) => process.stdout.write(messageLine({ fault: messageOf(error) }), end));
