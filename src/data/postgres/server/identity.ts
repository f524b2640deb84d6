import { randomBytes } from 'node:crypto';
import { mkdir, realpath, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import * as v from 'valibot';
import { ownerOnlyFolder } from '../../../base/files/file-modes';
import { readNote, serversFolder, whileLocked, writeNote } from './notes';

const Identity = v.object({
  id: v.string(),
  secret: v.string(),
  host: v.string(),
  path: v.string(),
  inode: v.string(),
});
/** What a snapshot folder is known by outside itself. `path` is that of its folder for servers. */
export type Identity = v.InferOutput<typeof Identity>;

/**
 * A folder keeps its id when it is moved, restored, or its computer is renamed, each of which changes one of three
 * marks. A copy differs in two, and gets a new id, so that it never touches the original's databases.
 */
export async function identityOf(snapshotFolder: string): Promise<Identity> {
  await mkdir(serversFolder(snapshotFolder), { recursive: true, mode: ownerOnlyFolder });
  const path = await realpath(serversFolder(snapshotFolder));
  const here = { host: hostname(), path, inode: String((await stat(path, { bigint: true })).ino) };
  const changesIn = (noted: Identity): number =>
    (['host', 'path', 'inode'] as const).filter((mark) => noted[mark] !== here[mark]).length;
  const file = join(path, 'identity.json');
  const known = await readNote(file, Identity);
  if (known && changesIn(known) === 0) return known;
  return whileLocked(path, async () => {
    const noted = await readNote(file, Identity);
    const fresh = { id: randomBytes(6).toString('hex'), secret: randomBytes(32).toString('hex') };
    const identity = { ...(noted && changesIn(noted) < 2 ? noted : fresh), ...here };
    await writeNote(file, identity);
    return identity;
  });
}
