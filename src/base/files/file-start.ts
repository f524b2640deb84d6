import { closeSync, openSync, readSync } from 'node:fs';
import { codeOf } from '../errors';

/** A file's first bytes, up to this many. Empty when there is no such file. */
export function readStart(path: string, length: number): Buffer {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const start = Buffer.alloc(length);
    return start.subarray(0, readSync(file, start, 0, length, 0));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return Buffer.alloc(0);
    throw error;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** Returns how many bytes it read: fewer than there is room for only at the file's end. */
export function readInto(file: number, room: Buffer, offset: number): number {
  let filled = 0;
  for (let read = 1; read > 0 && filled < room.length; filled += read)
    read = readSync(file, room, filled, room.length - filled, offset + filled);
  return filled;
}
