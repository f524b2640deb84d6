import { randomUUID } from 'node:crypto';
import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../../base/errors';

/*
 * An unfinished download is `<file>.<process id>-<random>.part`, so no two downloads write to one file. The name is
 * also the claim: a rename is atomic, so only one process can take over an abandoned part, and no lock can go stale.
 */

interface Part {
  path: string;
  bytes: number;
  inUse: boolean;
}

const nobody = 0;
/** Process ids are used again, so a part that has not grown for this long is abandoned whatever its name says. */
const abandonedAfterMs = 120_000;

/** A part of our own, with what earlier attempts received in it; or how far another download has got. */
export async function claimPart(destination: string): Promise<{ path: string } | { receivedElsewhere: number }> {
  const parts = await partsOf(destination);
  const busy = parts.find((part) => part.inUse);
  if (busy) return { receivedElsewhere: busy.bytes };

  const path = partName(destination, process.pid);
  const [longest, ...others] = parts.sort((a, b) => b.bytes - a.bytes);
  try {
    await (longest ? rename(longest.path, path) : writeFile(path, ''));
  } catch (error) {
    if (longest && codeOf(error) === 'ENOENT') return { receivedElsewhere: longest.bytes };
    throw error;
  }
  await Promise.all(others.map((part) => rm(part.path, { force: true })));

  // Two downloads that start together each make a part. The empty one with the later name gives way.
  const rival = (await partsOf(destination)).find((part) => part.inUse && part.path < path);
  if (longest || !rival) return { path };
  await rm(path, { force: true });
  return { receivedElsewhere: rival.bytes };
}

/** Leaves what was received for the next attempt. */
export async function releasePart(path: string, destination: string): Promise<void> {
  if (await sizeOf(path)) await rename(path, partName(destination, nobody));
  else await rm(path, { force: true });
}

export async function sizeOf(path: string): Promise<number | undefined> {
  return (await stat(path).catch(() => undefined))?.size;
}

function partName(destination: string, owner: number): string {
  return `${destination}.${owner}-${randomUUID().slice(0, 8)}.part`;
}

async function partsOf(destination: string): Promise<Part[]> {
  const parts: Part[] = [];
  for (const name of await readdir(dirname(destination))) {
    const [, file, owner] = name.match(/^(.*)\.(\d+)-[0-9a-f]+\.part$/) ?? [];
    if (file !== basename(destination)) continue;
    const path = join(dirname(destination), name);
    const status = await stat(path).catch(() => undefined);
    if (!status) continue;
    // A rename changes ctime and not mtime, so a part counts as fresh from the moment it is taken over.
    const fresh = Date.now() - status.ctimeMs < abandonedAfterMs;
    parts.push({ path, bytes: status.size, inUse: fresh && isRunning(Number(owner)) });
  }
  return parts;
}

function isRunning(processId: number): boolean {
  if (processId === nobody) return false;
  try {
    return process.kill(processId, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
