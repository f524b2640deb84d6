import { readStart } from './file-start';

/** What every SQLite file begins with. */
export const sqliteSignature = 'SQLite format 3\0';

export const databaseName = /\.(db|sqlite)3?$/i;

/** After a database's name, the files that hold its data. */
export const dataEndings = ['', '-wal', '-journal'];

export function isSqliteFile(path: string): boolean {
  return readStart(path, sqliteSignature.length).toString('latin1') === sqliteSignature;
}
