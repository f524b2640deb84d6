import { stat } from 'node:fs/promises';

export const ownerOnly = 0o600;
export const ownerOnlyFolder = 0o700;

/** The mode for a new file that quotes a database's rows: the usual one only if anybody can read the database. */
export async function modeForRowsOf(database: string | undefined): Promise<number | undefined> {
  const file = database === undefined ? undefined : await stat(database).catch(() => undefined);
  return file && (file.mode & 0o044) !== 0o044 ? ownerOnly : undefined;
}
