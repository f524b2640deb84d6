import { counted, t } from '../base/l10n';
import { memoByObject } from '../base/memo';
import { hiddenMark } from '../base/secrets';
import type { Cell, Changes, Journal, TableChanges } from '../core/log/rows';
import { withUpdatesJoined } from './keyless-updates';

/** A value as people and models read it. Bytes are written as SQL writes them. */
export function cellText(cell: Cell): string {
  if (cell === null || typeof cell !== 'object') return String(cell);
  if ('integer' in cell) return cell.integer;
  if ('real' in cell) return cell.real;
  if ('json' in cell) return cell.json;
  const bytes = atob('blob' in cell ? cell.blob : cell.text);
  return `x'${Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('')}'`;
}

/** JSON text for a value, with every digit of a 64-bit integer. */
export function cellJson(cell: Cell): string {
  if (cell === null || typeof cell !== 'object') return JSON.stringify(cell);
  if ('json' in cell) return cell.json;
  const text = cellText(cell);
  const isNumber = ('integer' in cell || 'real' in cell) && Number.isFinite(Number(text));
  return isNumber ? text : JSON.stringify(text);
}

const joinedTables = memoByObject(({ tables }: Changes, journal: Journal) =>
  tables.map((table) => withUpdatesJoined(table, journal)),
);

/** The changes to the user's own tables, as the user knows them. Only SQLite has tables of its own among them. */
export function userTables(changes: Changes | undefined): TableChanges[] {
  const tables = changes?.journal
    ? joinedTables(changes, changes.journal)
    : (changes?.tables ?? []).filter(({ table }) => !/^sqlite_(sequence|stat\d)$/.test(table));
  return tables.filter(({ rows }) => rows.length > 0);
}

/** For a view of the record itself: with secrets hidden, and without the journal and the storage, which hold them too. */
export function shownChanges(changes: Changes): Changes {
  const { journal, storage: _storage, ...rest } = changes;
  return { ...rest, tables: (journal ? userTables(changes) : changes.tables).map(withoutSecretCells) };
}

function withoutSecretCells(changes: TableChanges): TableChanges {
  const { columns, secret } = changes;
  if (!secret) return changes;
  const hide = (cells: Cell[]): Cell[] => withSecretsHidden(cells, columns, secret);
  const rows = changes.rows.map(({ key, before, after }) => {
    const secrets = (before ?? after ?? []).filter((_, at) => secret.includes(columns[at] ?? ''));
    return {
      key: key.map((cell) => (secrets.includes(cell) ? hiddenMark : cell)),
      ...(before && { before: hide(before) }),
      ...(after && { after: hide(after) }),
    };
  });
  return { ...changes, rows };
}

export function rowCount(changes: Changes | undefined): number {
  return userTables(changes).reduce((sum, { rows }) => sum + rows.length, 0);
}

export function describeChanges(changes: Changes | undefined): string {
  const rows = userTables(changes).flatMap((table) => table.rows);
  const added = rows.filter((row) => !row.before).length;
  const changed = rows.filter((row) => row.before && row.after).length;
  const deleted = rows.filter((row) => !row.after).length;
  return changeAmounts({ added, changed, deleted }, changes?.schema?.length ?? 0, unlistedIn(changes)).join(', ');
}

/** A phrase for each change that has no rows to count. */
export function unlistedIn(changes: Changes | undefined): string[] {
  if (!changes || changes.schema) return [];
  const phrases = changes.unlisted?.map((table) => t`${table} changed (its rows cannot be listed)`);
  return phrases ?? (changes.snapshot ? [t`the database changed`] : []);
}

/** A phrase for each kind of change that there was, or one that says that there was none. */
export function changeAmounts(
  rows: Record<'added' | 'changed' | 'deleted', number>,
  schemaChanges: number,
  others: string[],
): string[] {
  const parts = [
    rows.added > 0 && counted(rows.added, 'row added', 'rows added'),
    rows.changed > 0 && counted(rows.changed, 'row changed', 'rows changed'),
    rows.deleted > 0 && counted(rows.deleted, 'row deleted', 'rows deleted'),
    schemaChanges > 0 && counted(schemaChanges, 'schema change'),
    ...others,
  ].filter((part) => part !== false);
  return parts.length > 0 ? parts : [t`no row changed`];
}

export function withSecretsHidden(cells: Cell[], columns: string[], secret: string[] = []): Cell[] {
  return cells.map((cell, at) => (secret.includes(columns[at] ?? '') ? hiddenMark : cell));
}
