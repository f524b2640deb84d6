import type { EngineName } from '../core/log/data-state';
import { isSqliteFile } from './sqlite/files/file-state';

/** The engine whose database this file is, by its first bytes. */
export function engineOfFile(path: string): EngineName | undefined {
  return isSqliteFile(path) ? 'sqlite' : undefined;
}
