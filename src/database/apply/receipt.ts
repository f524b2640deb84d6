import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UserError } from '../../core/errors';
import type { TableChanges } from '../../core/rows';
import { replaceFile } from '../atomic-file';

const keptDays = 30;

/**
 * A keyless row cannot tell whether it is ours or an identical one. So just before a commit, the number of copies that
 * each such row will have is noted outside the database, and a second attempt at the same changes compares with that.
 */
export class Receipt {
  private readonly path: string;

  constructor(
    private readonly folder: string,
    database: string,
    tables: TableChanges[],
  ) {
    const name = createHash('sha256')
      .update(JSON.stringify([database, tables]))
      .digest('hex');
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
        `Nothing was applied, because a note of it cannot be saved in ${this.folder} (${messageOf(error)}). Check the folder's permissions and the free disk space.`,
      );
    }
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }
}

export function deleteOldReceipts(folder: string): void {
  const oldest = Date.now() - keptDays * 24 * 3600 * 1000;
  try {
    for (const name of readdirSync(folder)) {
      if (statSync(join(folder, name)).mtimeMs < oldest) rmSync(join(folder, name));
    }
  } catch {
    // There may be no folder yet, or another process may be tidying it too.
  }
}
