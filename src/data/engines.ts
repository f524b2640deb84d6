import { isSqliteFile } from '../base/files/database-files';
import type { EngineName } from '../core/log/data-state';

/** The engine whose database this file is, by its first bytes. */
export function engineOfFile(path: string): EngineName | undefined {
  return isSqliteFile(path) ? 'sqlite' : undefined;
}
