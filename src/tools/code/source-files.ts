import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

/** The user's own files that a child has loaded: by path, the SHA-256 of the bytes that it read. */
export type SourceFiles = Record<string, string>;

export function digestOf(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Compares content, since an edit can keep both a file's size and its time. */
export async function areUnchanged(files: SourceFiles): Promise<boolean> {
  for (const [path, digest] of Object.entries(files)) {
    if ((await readFile(path).then(digestOf, () => undefined)) !== digest) return false;
  }
  return true;
}

/** The same wherever the project is checked out. */
export function revisionOf(files: SourceFiles): string {
  return digestOf(Object.values(files).sort().join()).slice(0, 16);
}
