import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { chmod, link, lstat, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { realPathOf } from '../../../../base/files/real-path';
import { readNote, writeNote } from '../notes';
import { runningIn } from './orphan';

/*
 * A server's home holds its data and password. It is the server's folder, except for root: PostgreSQL refuses to run as
 * root, and no other account can reach into `.spotter`. Then the home is a temporary folder, and each names the other.
 */

/** A private server's folder inside the snapshot folder, and the id of that snapshot folder. */
export interface Site {
  folder: string;
  id: string;
}

export interface Account {
  uid: number;
  gid: number;
}

const homePrefix = 'spotter-postgres-';
const nobody = { uid: 65534, gid: 65534 };
const unfinishedMs = 10 * 60_000;
const Owner = v.object({ folder: v.string(), id: v.string(), host: v.string() });
const Pointer = v.object({ home: v.string() });

const isRoot = (): boolean => process.getuid?.() === 0;
const ownerFile = (home: string): string => join(home, 'owner.json');
const pointerFile = (folder: string): string => join(folder, 'home.json');
/** A second name for the pointer, by whose count of links a folder that was moved shows that it still exists. */
const pointerLinkIn = (home: string): string => join(home, 'pointer');
export const dataIn = (home: string): string => join(home, 'data');
export const draftIn = (home: string): string => join(home, 'draft');
export const passwordIn = (home: string): string => join(home, 'password');

/** Root has folders of its own, so that `sudo` leaves the user's server alone. */
export const folderName = (major: number): string => (isRoot() ? `${major}-root` : String(major));

/** Whom the server runs as, if not as this process does. */
export function serverAccount(): Account | undefined {
  if (!isRoot()) return undefined;
  const idOf = (option: string): number => Number(execFileSync('id', [option, 'postgres'], { stdio: 'pipe' }));
  try {
    return { uid: idOf('-u'), gid: idOf('-g') };
  } catch {
    return nobody;
  }
}

export async function findHome({ folder, id }: Site): Promise<string | undefined> {
  if (!isRoot()) return folder;
  const { home } = (await readNote(pointerFile(folder), Pointer)) ?? {};
  return home && (await isRootsHome(home)) && (await readNote(ownerFile(home), Owner))?.id === id ? home : undefined;
}

export async function makeHome(site: Site): Promise<string> {
  if (!isRoot()) return site.folder;
  const home = (await findHome(site)) ?? (await mkdtemp(join(sharedFolders()[0] ?? '/tmp', homePrefix)));
  // It stays root's, so the server's account cannot put a link where root is about to write.
  await chmod(home, 0o711);
  await writeNote(pointerFile(site.folder), { home });
  await writeNote(ownerFile(home), { folder: site.folder, id: site.id, host: hostname() });
  await remove(pointerLinkIn(home));
  // That cannot be done across file systems.
  await link(pointerFile(site.folder), pointerLinkIn(home)).catch(() => undefined);
  return home;
}

/** The data loses its name first, so that a removal which is cut short leaves nothing that looks whole. */
export async function removeData(home: string): Promise<void> {
  await remove(draftIn(home));
  await rename(dataIn(home), draftIn(home)).catch(() => undefined);
  await remove(draftIn(home));
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Root's homes whose snapshot folder is gone. */
export async function abandonedHomes(): Promise<string[]> {
  const found: string[] = [];
  for (const shared of isRoot() ? sharedFolders() : [])
    for (const name of await readdir(shared))
      if (await isAbandoned(join(shared, name)).catch(() => false)) found.push(join(shared, name));
  return found;
}

async function isAbandoned(home: string): Promise<boolean> {
  if (!(await isRootsHome(home))) return false;
  const owner = await readNote(ownerFile(home), Owner);
  if (!owner) return (await readdir(home)).length === 0 && Date.now() - (await lstat(home)).mtimeMs > unfinishedMs;
  // Containers can share a temporary folder without seeing each other's projects.
  if (owner.host !== hostname()) return false;
  if (((await lstat(pointerLinkIn(home)).catch(() => undefined))?.nlink ?? 0) > 1) return false;
  return (await readNote(pointerFile(owner.folder), Pointer))?.home !== home && !(await runningIn(dataIn(home)));
}

/** Anyone can make a folder or a link with such a name. */
async function isRootsHome(path: string): Promise<boolean> {
  const found = basename(path).startsWith(homePrefix) ? await lstat(path).catch(() => undefined) : undefined;
  return found?.isDirectory() === true && found.uid === 0;
}

/** /var/tmp comes before /tmp, which may be in memory, or be emptied at each boot. */
function sharedFolders(): string[] {
  const folders = [...(process.env.TMPDIR ? [tmpdir()] : []), '/var/tmp', '/tmp'];
  return [...new Set(folders.map(realPathOf))].filter(anyoneCanReach);
}

function anyoneCanReach(folder: string): boolean {
  const mode = statSync(folder, { throwIfNoEntry: false })?.mode ?? 0;
  return (mode & 0o001) !== 0 && (dirname(folder) === folder || anyoneCanReach(dirname(folder)));
}
