import { existsSync } from 'node:fs';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { isObject, parseJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { NewFile } from '../file/row-files';

/** Facts about pinned data that it does not hold itself. They are stored in a file beside it. */
interface DataNotes {
  /** The tables that were emptied, since the agent could not reach them. */
  leftOut: string[];
  /** A digest of each script that has been run on it. */
  migrations: string[];
}

export function notesPathOf(dataFile: string): string {
  return `${dataFile}.json`;
}

/** The file of notes, or no file if the notes are empty. */
export function notesFileFor(dataFile: string, notes: DataNotes): NewFile[] {
  const text = `${JSON.stringify({ spotter: 1, ...notes }, null, 2)}\n`;
  return Object.values(notes).flat().length > 0 ? [{ path: notesPathOf(dataFile), text }] : [];
}

export async function notesOn(dataFile: string): Promise<DataNotes> {
  const file = notesPathOf(dataFile);
  if (!existsSync(file)) return { leftOut: [], migrations: [] };
  const content = parseJson(await readTextFile(file, 'file of notes', 2 ** 20));
  const { spotter, leftOut, migrations } = isObject(content) ? content : {};
  if (spotter === 1 && Array.isArray(leftOut) && Array.isArray(migrations))
    return { leftOut: leftOut.map(String), migrations: migrations.map(String) };
  throw new UserError(t`${file} does not hold notes in format 1. Restore the file, or save the case again.`);
}
