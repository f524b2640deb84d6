import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import { codeOf, UserError } from '../../../base/errors';
import { ownerOnly } from '../../../base/files/file-modes';
import { tryLock } from '../../../base/files/lock';
import { writeWhole } from '../../../base/files/write-whole';
import { parseJson } from '../../../base/json';
import { t } from '../../../base/l10n';

/* The small files through which the processes of one snapshot folder agree on its servers. */

const lockPatienceMs = 60_000;

export const serversFolder = (snapshotFolder: string): string => join(snapshotFolder, 'servers');

/** Undefined if it is missing or damaged. */
export async function readNote<Note>(file: string, schema: v.GenericSchema<Note>): Promise<Note | undefined> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return '';
  });
  const note = parseJson(text);
  return v.is(schema, note) ? note : undefined;
}

export function writeNote(file: string, note: object): Promise<void> {
  return writeWhole(file, JSON.stringify(note), ownerOnly);
}

/** One process at a time decides who keeps a server, or whose folder this is. */
export async function whileLocked<T>(servers: string, work: () => Promise<T>): Promise<T> {
  const file = join(servers, 'lock');
  for (const began = Date.now(); Date.now() - began < lockPatienceMs; await sleep(10)) {
    const release = tryLock(file);
    if (release) return work().finally(release);
  }
  throw new UserError(() => t`Another process holds ${file}. If no other Spotter is running, delete that file.`);
}
