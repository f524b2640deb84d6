import type { Stats } from 'node:fs';
import { readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../base/errors';
import { readStart } from '../base/files/file-start';
import { draftOf, hasOwnerEnded } from '../base/files/leftovers';
import { isLocked } from '../base/files/lock';
import { isObject, type JsonObject, parseJson } from '../base/json';

const settleMs = 30_000;
const draftMs = 10 * 60_000;
/** A delta names its base in its first line. */
const deltaStartBytes = 256;

export interface StoredFile {
  path: string;
  bytes: number;
  stats: Stats;
}

/** All of a snapshot's files are named `<id>.*`, and one has its engine's name after the id. */
export interface StoredSnapshot {
  id: string;
  files: StoredFile[];
}

export function ignore(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
    return undefined;
  };
}

async function filesIn(folder: string, pattern: RegExp): Promise<[string, StoredFile][]> {
  const found: [string, StoredFile][] = [];
  for (const name of (await readdir(folder).catch(ignore('ENOENT'))) ?? []) {
    const path = join(folder, name);
    const file = pattern.test(name) ? await stat(path).catch(ignore('ENOENT')) : undefined;
    if (file?.isFile()) found.push([name, { path, bytes: file.size, stats: file }]);
  }
  return found;
}

export async function storedSnapshots(folder: string): Promise<StoredSnapshot[]> {
  const byId = new Map<string, StoredFile[]>();
  for (const [name, file] of await filesIn(folder, /^[0-9a-f]{64}\.(?!.*\btmp\b)/))
    byId.set(name.slice(0, 64), [...(byId.get(name.slice(0, 64)) ?? []), file]);
  return [...byId].map(([id, files]) => ({ id, files }));
}

/** A snapshot that was taken just before `time`, or since, may be one that a process has yet to name in a log. */
export function isSettled({ files }: StoredSnapshot, time = Date.now()): boolean {
  return files.every(({ stats }) => time - stats.mtimeMs > settleMs);
}

/** False for one that was only taken up again. */
export function isNew({ files }: StoredSnapshot): boolean {
  return files.some(({ stats }) => Date.now() - (stats.birthtimeMs || stats.mtimeMs) <= settleMs);
}

/** An engine may leave a lock, `<id>.<pid>.lock`, for each process that takes a snapshot. Then no wait is needed. */
export function takersHaveEnded({ files }: StoredSnapshot): boolean {
  const locks = files.filter(({ path }) => path.endsWith('.lock'));
  return locks.length > 0 && !locks.some(({ path }) => isLocked(path));
}

/** The ids of those that hold no data, since they stand for the source as it is now. */
export async function liveAmong(snapshots: StoredSnapshot[]): Promise<Set<string>> {
  const live = new Set<string>();
  for (const snapshot of snapshots) if ((await manifestOf(snapshot)).kind === 'live') live.add(snapshot.id);
  return live;
}

/** What a server's snapshot is. Empty for a file's, and when it cannot be read. */
export async function manifestOf({ files }: StoredSnapshot): Promise<JsonObject> {
  const path = files.find((file) => file.path.endsWith('.json'))?.path;
  const manifest = path && parseJson((await readFile(path, 'utf8').catch(ignore('ENOENT'))) ?? '');
  return isObject(manifest) ? manifest : {};
}

/** A process that is killed while it stores or copies a snapshot leaves a temporary file of the same size. */
export async function abandonedDrafts(folder: string): Promise<StoredFile[]> {
  return (await filesIn(folder, /\.tmp\b/)).flatMap(([name, file]) =>
    (hasOwnerEnded(name) ?? Date.now() - file.stats.mtimeMs > draftMs) ? file : [],
  );
}

/** These ids, and those of the snapshots that they are built on. */
export async function withBases(ids: Iterable<string>, all: StoredSnapshot[]): Promise<Set<string>> {
  const [found, byId] = [new Set(ids), new Map(all.map(({ id, files }) => [id, files]))];
  for (const id of found)
    for (const { path } of byId.get(id) ?? []) {
      if (path.endsWith('.json')) for (const base of await snapshotsIn(path)) found.add(base);
      if (path.endsWith('.delta'))
        for (const base of hashesIn(readStart(path, deltaStartBytes).toString('latin1'))) found.add(base);
    }
  return found;
}

/** Those that may go, and that neither a log nor a snapshot that stays needs. */
export async function unusedAmong(
  all: StoredSnapshot[],
  mayGo: (snapshot: StoredSnapshot) => boolean,
  logs: string[],
): Promise<StoredSnapshot[]> {
  const unused = new Map(all.filter(mayGo).map((snapshot) => [snapshot.id, snapshot]));
  const spare = async (ids: string[]): Promise<void> => {
    for (const id of await withBases(ids, all)) unused.delete(id);
  };
  if (unused.size > 0) await spare(all.flatMap(({ id }) => (unused.has(id) ? [] : id)));
  for (const log of logs) {
    if (unused.size === 0) break;
    await spare([...(await snapshotsIn(log))].filter((id) => unused.has(id)));
  }
  return [...unused.values()];
}

/**
 * Another process may have taken one of them up again, or built on it, while the logs were read. So they are marked
 * first, and looked at once more: a process that comes later still sees the mark, and waits.
 */
export async function deleteSnapshots(
  folder: string,
  unused: StoredSnapshot[],
): Promise<{ snapshots: number; bytes: number }> {
  if (unused.length === 0) return { snapshots: 0, bytes: 0 };
  const marks = unused.map(({ id }) => draftOf(join(folder, `${id}.going`)));
  const stampOf = ({ files }: StoredSnapshot): string => files.map(({ path, stats }) => path + stats.mtimeMs).join();
  const stamps = new Set(unused.map(stampOf));
  try {
    // Deleting is how the user makes room on a full disk, where nobody else can store anything either.
    for (const mark of marks) await writeFile(mark, '').catch(ignore('ENOSPC')).catch(ignore('EDQUOT'));
    const going = await unusedAmong(await storedSnapshots(folder), (snapshot) => stamps.has(stampOf(snapshot)), []);
    return { snapshots: going.length, bytes: await deleteFiles(going.flatMap(({ files }) => files)) };
  } finally {
    for (const mark of marks) await rm(mark, { force: true });
  }
}

/** Any hash in the text counts, under whatever key, so that a damaged or newer log keeps its snapshots too. */
export async function snapshotsIn(file: string): Promise<Set<string>> {
  return hashesIn((await readFile(file, 'latin1').catch(ignore('ENOENT'))) ?? '');
}

function hashesIn(text: string): Set<string> {
  return new Set(text.match(/\b[0-9a-f]{64}\b/g));
}

/** Resolves to the bytes freed. */
export async function deleteFiles(files: StoredFile[]): Promise<number> {
  for (const { path } of files) await rm(path, { force: true });
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
