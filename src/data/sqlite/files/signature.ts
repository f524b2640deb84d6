import { closeSync, openSync, readSync } from 'node:fs';

/** What every SQLite file begins with. */
export const sqliteSignature = 'SQLite format 3\0';

export function isSqliteFile(path: string): boolean {
  const start = Buffer.alloc(sqliteSignature.length);
  const file = openSync(path, 'r');
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  return start.toString('latin1') === sqliteSignature;
}
