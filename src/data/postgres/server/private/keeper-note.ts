import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { lstat, rm, stat } from 'node:fs/promises';
import { connect, type Socket } from 'node:net';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { codeOf } from '../../../../base/errors';
import { readNote, writeNote } from '../notes';
import type { Site } from './home';

/** What a keeper is started with. `programs` is a folder. */
export interface KeeperTask extends Site {
  programs: string;
  major: number;
  /** Nothing will use its data after a power cut, so it need not wait for the disk. */
  isTemporary: boolean;
}

/** What a keeper tells each process that connects. `fault` is PostgreSQL's own text, or the system's. */
export type KeeperReply = { port: number; home: string } | { fault: string };

const Note = v.object({ id: v.string(), host: v.string(), socket: v.string() });
/** A keeper touches its note this often, for those who cannot reach its socket. */
export const heartbeatMs = 1000;
const silenceMs = 10 * heartbeatMs;
const longestSocketPath = 100;

export const noteFile = (folder: string): string => join(folder, 'keeper.json');

export function newSocketPath(): string {
  const name = `spotter-keeper-${randomBytes(8).toString('hex')}`;
  if (process.platform === 'win32') return `\\\\.\\pipe\\${name}`;
  return join(Buffer.byteLength(join(tmpdir(), name)) > longestSocketPath ? '/tmp' : tmpdir(), name);
}

export function writeKeeperNote({ folder, id }: Site, socket: string): Promise<void> {
  return writeNote(noteFile(folder), { id, host: hostname(), socket });
}

/**
 * A connection to the folder's keeper, if it has one. It is `elsewhere` when the folder is shared with another computer
 * or a container, and is kept from there.
 */
export async function reachKeeper({ folder, id }: Site): Promise<Socket | 'elsewhere' | undefined> {
  const note = await readNote(noteFile(folder), Note);
  if (!note) return undefined;
  const socket = note.id === id && (await isOwn(note.socket)) ? await connectTo(note.socket) : undefined;
  if (socket || note.host === hostname()) return socket;
  const touched = (await stat(noteFile(folder)).catch(() => undefined))?.mtimeMs ?? 0;
  return Date.now() - touched < silenceMs ? 'elsewhere' : undefined;
}

/** Once a keeper has gone, any account can take its socket's name. */
async function isOwn(path: string): Promise<boolean> {
  if (process.platform === 'win32') return true;
  const found = await lstat(path).catch(() => undefined);
  return found?.isSocket() === true && found.uid === process.getuid?.();
}

function connectTo(path: string): Promise<Socket | undefined> {
  const socket = connect(path).on('error', () => undefined);
  return once(socket, 'connect').then(
    () => socket,
    async (error: unknown) => {
      // A keeper that was killed has left it.
      if (codeOf(error) === 'ECONNREFUSED') await rm(path, { force: true });
      return undefined;
    },
  );
}
