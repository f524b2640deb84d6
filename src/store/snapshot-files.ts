import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf } from '../base/errors';
import { isLocked } from '../base/files/lock';
import { isObject, parseJson } from '../base/json';

const settleMs = 30_000;
const draftMs = 10 * 60_000;

export interface StoredFile {
  path: string;
  bytes: number;
  ageMs: number;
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
    if (file?.isFile()) found.push([name, { path, bytes: file.size, ageMs: Date.now() - file.mtimeMs }]);
  }
  return found;
}

export async function storedSnapshots(folder: string): Promise<StoredSnapshot[]> {
  const byId = new Map<string, StoredFile[]>();
  for (const [name, file] of await filesIn(folder, /^[0-9a-f]{64}\..*(?<!\.tmp)$/))
    byId.set(name.slice(0, 64), [...(byId.get(name.slice(0, 64)) ?? []), file]);
  return [...byId].map(([id, files]) => ({ id, files }));
}

/** A newer snapshot may be one that another process is about to name in a log. */
export function isSettled({ files }: StoredSnapshot): boolean {
  return files.every(({ ageMs }) => ageMs > settleMs);
}

/** An engine may leave a lock, `<id>.<pid>.lock`, for each process that takes a snapshot. Then no wait is needed. */
export function takersHaveEnded({ files }: StoredSnapshot): boolean {
  const locks = files.filter(({ path }) => path.endsWith('.lock'));
  return locks.length > 0 && !locks.some(({ path }) => isLocked(path));
}

/** The ids of those that hold no data, since they stand for the source as it is now. */
export async function liveAmong(snapshots: StoredSnapshot[]): Promise<Set<string>> {
  const live = new Set<string>();
  for (const snapshot of snapshots)
    for (const path of manifestsOf(snapshot)) {
      const manifest = parseJson((await readFile(path, 'utf8').catch(ignore('ENOENT'))) ?? '');
      if (isObject(manifest) && manifest.kind === 'live') live.add(snapshot.id);
    }
  return live;
}

function manifestsOf({ files }: StoredSnapshot): string[] {
  return files.map(({ path }) => path).filter((path) => path.endsWith('.json'));
}

/** A process that is killed while it stores a snapshot leaves a temporary file of the same size. */
export async function oldDrafts(folder: string): Promise<StoredFile[]> {
  return (await filesIn(folder, /\.tmp$/)).map(([, file]) => file).filter(({ ageMs }) => ageMs > draftMs);
}

/** Those of the candidates that are named neither by a log nor by the manifest of a snapshot that stays. */
export async function unusedAmong(
  candidates: StoredSnapshot[],
  all: StoredSnapshot[],
  logs: string[],
): Promise<StoredSnapshot[]> {
  const unused = new Map(candidates.map((snapshot) => [snapshot.id, snapshot]));
  const toRead = [...logs, ...all.filter(({ id }) => !unused.has(id)).flatMap(manifestsOf)];
  for (const file of toRead) {
    if (unused.size === 0) break;
    for (const id of await snapshotsIn(file)) {
      const named = unused.get(id);
      if (named) toRead.push(...manifestsOf(named));
      unused.delete(id);
    }
  }
  return [...unused.values()];
}

/** Any hash in the text counts, under whatever key, so that a damaged or newer log keeps its snapshots too. */
export async function snapshotsIn(file: string): Promise<Set<string>> {
  const text = (await readFile(file, 'latin1').catch(ignore('ENOENT'))) ?? '';
  return new Set(text.match(/\b[0-9a-f]{64}\b/g));
}

/** Resolves to the bytes freed. */
export async function deleteFiles(files: StoredFile[]): Promise<number> {
  for (const { path } of files) await rm(path, { force: true });
  return files.reduce((sum, { bytes }) => sum + bytes, 0);
}
