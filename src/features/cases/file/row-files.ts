import { basename, join } from 'node:path';
import { resolveBeside } from '../../../agent-file/names';
import { UserError } from '../../../base/errors';
import { readTextFile } from '../../../base/files/text-file';
import { isObject, parseJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { ListedRow, RowFile } from '../case';
import { shortDigest } from '../digest';
import { folderOf } from './cases-file';

const maxBytes = 256 * 2 ** 20;

/** A file to be written in a cases file's folder. */
export interface NewFile {
  path: string;
  text: string;
}

/** The file has a line for each row, and is named by its content, so that equal lists share it. */
export function rowFileFor(casesFile: string, rows: ListedRow[]): { entry: RowFile; file: NewFile } {
  const text = `{"spotter": 1, "rows": [\n${rows.map((row) => JSON.stringify(row)).join(',\n')}\n]}\n`;
  const [folder, name] = [folderOf(casesFile), `rows-${shortDigest(text)}.json`];
  return {
    entry: { count: rows.length, file: `${basename(folder)}/${name}` },
    file: { path: join(folder, name), text },
  };
}

export async function readRowFile(casesFile: string, { count, file }: RowFile): Promise<ListedRow[]> {
  const content = parseJson(await readTextFile(resolveBeside(casesFile, file), 'file of rows', maxBytes));
  const rows = isObject(content) && content.spotter === 1 ? content.rows : undefined;
  if (Array.isArray(rows) && rows.length === count && rows.every(isObject)) return rows as ListedRow[];
  throw new UserError(
    t`${file} is not a list of ${count} rows in format 1, as the case says. Restore the file, or save the case again.`,
  );
}
