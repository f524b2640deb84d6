import { readFile } from 'node:fs/promises';
import type { TextEdit } from '../../../agent-file/editing/edits';
import { resolveBeside } from '../../../agent-file/names';
import { YamlSource } from '../../../agent-file/yaml/yaml-source';
import { decodeText } from '../../../base/files/text-file';
import { changeListsOf, isRowFile, isUpdate, type ListedRow, type Row } from '../case';
import { encodedLike } from '../file/append';
import type { CasesEntry } from '../file/cases-file';
import { renameKeys, replacement, withEdits } from '../file/edits';
import { type NewFile, readRowFile, rowFileFor } from '../file/row-files';
import { dataPathOf } from './pin';
import type { Renamed } from './renames';

/** Data of a cases file that has been migrated. */
export interface MigratedData {
  casesFile: string;
  from: string;
  to: string;
  renames: Map<string, Renamed>;
}

/** A cases file that names the new data, and has the new names of tables and columns in its `changes`. */
export async function migratedCases(
  file: string,
  moves: MigratedData[],
): Promise<{ file: string; bytes: Buffer; rowFiles: (NewFile & { from: string })[] }> {
  const old = await readFile(file);
  const text = decodeText(old);
  // The parser does not treat a lone CR as a line break. Replacing it with LF keeps every offset.
  const source = new YamlSource(file, text.replace(/\r(?!\n)/g, '\n'));
  const entry: CasesEntry = source.document.toJS();
  const moveOf = (data: string | undefined): MigratedData | undefined =>
    moves.find(({ from }) => data && from === resolveBeside(file, data));
  const edits: TextEdit[] = [];
  const rowFiles: (NewFile & { from: string })[] = [];
  const shared = moveOf(entry.data);
  if (shared) edits.push(replacement(source, ['data'], 'node', dataPathOf(shared.to)));
  for (const [index, each] of (entry.cases ?? []).entries()) {
    const move = moveOf(each.data ?? entry.data);
    if (move && each.data) edits.push(replacement(source, ['cases', index, 'data'], 'node', dataPathOf(move.to)));
    for (const { table, path: inCase, list } of changeListsOf(each)) {
      const [renamed, path] = [move?.renames.get(table), ['cases', index, ...inCase]];
      if (renamed && renamed.table !== table) edits.push(replacement(source, path.slice(0, -1), 'key', renamed.table));
      if (!renamed?.columns.size || typeof list === 'number') continue;
      if (isRowFile(list)) {
        const rows = (await readRowFile(file, list)).map((row) => renamedRow(row, renamed));
        const apart = rowFileFor(file, rows);
        rowFiles.push({ ...apart.file, from: resolveBeside(file, list.file) });
        edits.push(replacement(source, [...path, 'file'], 'node', apart.entry.file));
      } else {
        const maps = list.flatMap((row, at) => (isUpdate(row) ? Object.keys(row).map((side) => [at, side]) : [[at]]));
        edits.push(...maps.flatMap((place) => renameKeys(source, [...path, ...place], renamed.columns)));
      }
    }
  }
  return { file, bytes: encodedLike(old, withEdits(text, edits)), rowFiles };
}

function renamedRow(row: ListedRow, { columns }: Renamed): ListedRow {
  const renamed = (values: Row = {}): Row =>
    Object.fromEntries(
      Object.entries(values).flatMap(([name, value]) =>
        columns.get(name) === null ? [] : [[columns.get(name) ?? name, value]],
      ),
    );
  return isUpdate(row) ? { where: renamed(row.where), set: renamed(row.set) } : renamed(row);
}
