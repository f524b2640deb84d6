import { mkdir, open, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { t } from '../../base/l10n';

function cannotWrite(path: string, error: unknown): UserError {
  return new UserError(t`${path} cannot be written (${messageOf(error)}). Choose another place.`);
}

/** Writes a file that is not there yet, piece by piece. A failure leaves none of it. */
export async function writeNewFile(path: string, pieces: Iterable<string>, mode?: number): Promise<void> {
  const fail = (error: unknown) => Promise.reject(cannotWrite(path, error));
  await mkdir(dirname(path), { recursive: true }).catch(fail);
  const file = await open(path, 'wx', mode).catch((error) => (codeOf(error) === 'EEXIST' ? undefined : fail(error)));
  if (!file) throw new UserError(t`${path} already exists, and was left as it is. Choose another name.`);
  try {
    await writeFile(file, pieces).finally(() => file.close());
  } catch (error) {
    await rm(path, { force: true });
    throw codeOf(error) ? cannotWrite(path, error) : error;
  }
}

export async function requireEmptyFolder(folder: string): Promise<void> {
  const entries = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return [];
    throw cannotWrite(folder, error);
  });
  if (entries.some((entry) => !['.git', '.DS_Store'].includes(entry)))
    throw new UserError(t`${folder} is not empty, and was left as it is. Choose a new folder.`);
}

/** Writes the files, and then runs `finish`. A failure removes what was made here, and nothing else. */
export async function writeNewFolder(
  folder: string,
  files: ReadonlyMap<string, string | Uint8Array>,
  finish: () => Promise<void>,
): Promise<void> {
  const made: string[] = [];
  try {
    for (const [name, content] of files) {
      const path = join(folder, name);
      const newFolder = await mkdir(dirname(path), { recursive: true });
      if (newFolder) made.push(newFolder);
      const file = await open(path, 'wx');
      made.push(path);
      await file.writeFile(content).finally(() => file.close());
    }
    await finish();
  } catch (error) {
    for (const path of made) await rm(path, { recursive: true, force: true });
    throw error instanceof UserError ? error : cannotWrite(folder, error);
  }
}
