import { copyFile, mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UserError } from '../errors';
import { t } from '../l10n';
import { retryWhileBusy } from './busy-files';
import { draftOf } from './leftovers';

/** Writes a file, or a copy of another, all at once: a failure leaves what was there. Either keeps its mode. */
export async function writeWhole(
  path: string,
  content: string | Buffer | { copyOf: string },
  newMode?: number,
): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const partial = draftOf(target);
  try {
    await mkdir(dirname(target), { recursive: true });
    if (typeof content === 'object' && 'copyOf' in content) await copyFile(content.copyOf, partial);
    else await writeFile(partial, content, { mode: (await stat(target).catch(() => undefined))?.mode ?? newMode });
    await retryWhileBusy(() => rename(partial, target));
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new UserError(t`${path} cannot be written (${messageOf(error)}). Check the path and its permissions.`);
  }
}
