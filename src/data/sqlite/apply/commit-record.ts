import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../../base/errors';
import { replaceFile } from '../../../base/files/atomic-file';
import { t } from '../../../base/l10n';

const keptDays = 30;

/**
 * Rows that Spotter wrote look the same as an identical write by another program. So an apply is recorded outside the
 * database just before its commit, with the number of copies that each keyless row will have, for a retry to find.
 */
export class CommitRecord {
  private readonly path: string;

  constructor(
    private readonly folder: string,
    attempt: unknown,
  ) {
    const name = createHash('sha256').update(JSON.stringify(attempt)).digest('hex');
    this.path = join(folder, `${name}.json`);
  }

  /** Undefined when these changes have never come as far as a commit. */
  read(): number[] | undefined {
    try {
      const copies: unknown = JSON.parse(readFileSync(this.path, 'utf8'));
      return Array.isArray(copies) && copies.every(Number.isInteger) ? copies : undefined;
    } catch {
      return undefined;
    }
  }

  write(copies: number[]): void {
    try {
      replaceFile(this.path, Buffer.from(JSON.stringify(copies)));
    } catch (error) {
      throw new UserError(
        t`Nothing was applied, because a note of it cannot be saved in ${this.folder} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
      );
    }
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }
}

export function deleteOldRecords(folder: string): void {
  const oldest = Date.now() - keptDays * 24 * 3600 * 1000;
  try {
    for (const name of readdirSync(folder)) {
      if (statSync(join(folder, name)).mtimeMs < oldest) rmSync(join(folder, name));
    }
  } catch {
    // There may be no folder yet, or another process may be tidying it too.
  }
}
