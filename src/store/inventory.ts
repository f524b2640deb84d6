import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { messageOf } from '../base/errors';
import { isObject } from '../base/json';
import { t } from '../base/l10n';
import type { LogFile } from './log-file';
import { ignore, manifestOf, type StoredSnapshot, snapshotsIn, withBases } from './snapshot-files';

interface StoredConversation {
  id: string;
  title: string;
  /** When it was last added to. */
  at: string;
  branches: string[];
  /** Why it cannot be read. */
  error: string | null;
  file: string;
  logBytes: number;
}

export interface Inventory {
  /** `bytes` is what deleting one would free. Another conversation needs its `sharedBytes` too. */
  conversations: (Omit<StoredConversation, 'file' | 'logBytes'> & { bytes: number; sharedBytes: number })[];
  /** Of them all, with what they share counted once. */
  bytes: number;
}

/** By their last events, since copying a folder changes its files' times. A log with no line yet is left out. */
export async function newestFirst(logs: LogFile[]): Promise<StoredConversation[]> {
  const found: StoredConversation[] = [];
  for (const log of logs) {
    const failure = await log.refresh().then(() => null, messageOf);
    const { tree, file, damagedLines } = log;
    const stats = await stat(file).catch(ignore('ENOENT'));
    const error = failure ?? (!tree.latest && damagedLines.length > 0 ? t`No line of ${file} can be read.` : null);
    if (!stats || !(tree.latest || error)) continue;
    const at = (!error && tree.latest?.at) || stats.mtime.toISOString();
    const branches = error ? [] : [...tree.branches];
    found.push({ id: basename(file, '.jsonl'), title: tree.title, at, branches, error, file, logBytes: stats.size });
  }
  return found.sort((one, other) => other.at.localeCompare(one.at));
}

/** `logs` are those of all the agents that share the snapshots. */
export async function takeInventory(
  stored: StoredConversation[],
  snapshots: StoredSnapshot[],
  logs: string[],
): Promise<Inventory> {
  const sizes = new Map<string, number>();
  for (const snapshot of snapshots) sizes.set(snapshot.id, await sizeOf(snapshot));
  const [needs, users] = [new Map<string, string[]>(), new Map<string, number>()];
  for (const log of logs) {
    const needed = [...(await withBases(await snapshotsIn(log), snapshots))];
    needs.set(log, needed);
    for (const id of needed) users.set(id, (users.get(id) ?? 0) + 1);
  }
  const bytesOf = (ids: string[]): number => ids.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0);
  const conversations = stored.map(({ file, logBytes, ...conversation }) => {
    const needed = needs.get(file) ?? [];
    const sharedBytes = bytesOf(needed.filter((id) => users.get(id) !== 1));
    return { ...conversation, bytes: logBytes + bytesOf(needed) - sharedBytes, sharedBytes };
  });
  const dataBytes = bytesOf([...new Set(stored.flatMap(({ file }) => needs.get(file) ?? []))]);
  return { conversations, bytes: stored.reduce((sum, { logBytes }) => sum + logBytes, dataBytes) };
}

/** A server's copy counts for what its source had when it was taken, so that no server need be started. */
async function sizeOf(snapshot: StoredSnapshot): Promise<number> {
  const { taken } = await manifestOf(snapshot);
  const copyBytes = isObject(taken) && typeof taken.bytes === 'number' ? taken.bytes : 0;
  return snapshot.files.reduce((sum, { bytes }) => sum + bytes, copyBytes);
}
