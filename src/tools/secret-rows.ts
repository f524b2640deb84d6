import { sameJson } from '../base/json';
import { hiddenMark, type Secrets } from '../base/secrets';
import type { DataState } from '../core/log/data-state';
import type { Cell, Changes, Rows } from '../core/log/rows';
import { cellText } from '../data/cells';
import { hideInJson } from '../data/secret-columns';

/** Rows as a model may get them: without these secrets, and without the values of these columns. */
export function hideSecretsInRows(rows: Rows | undefined, secrets: Secrets, columns: string[] = []): Rows | undefined {
  if (!rows || (secrets.isEmpty && columns.length === 0)) return rows;
  const hide = (cell: Cell, at: number): Cell =>
    columns.includes(rows.columns[at] ?? '') ? hiddenMark : hideCell(hideInJson(cell, columns), secrets);
  return { ...rows, rows: rows.rows.map((row) => row.map(hide)) };
}

/** A secret that was written must stay in the rows, so its columns are marked for views to hide. */
export function markSecrets(changes: Changes, secrets: Secrets): Changes {
  if (secrets.isEmpty) return changes;
  const tables = changes.tables.map((table) => {
    const versions = table.rows.flatMap(({ before, after }) => [before ?? [], after ?? []]);
    const secret = table.columns.filter((_, at) =>
      versions.some(({ [at]: cell = null }) => hideCell(cell, secrets) !== cell),
    );
    return secret.length > 0 ? { ...table, secret } : table;
  });
  return { ...changes, tables };
}

/** A secret from an earlier run may no longer be in the context, so it is read from the marked columns. */
export function noteWrittenSecrets(secrets: Secrets, { writes }: DataState): Secrets {
  for (const { columns, rows, secret = [] } of writes.flatMap(({ changes }) => changes.tables))
    for (const at of secret.map((name) => columns.indexOf(name)))
      for (const { before, after } of rows) {
        const cell = after?.[at] ?? null;
        const isUnknown = cell !== null && hideCell(cell, secrets) === cell;
        if (isUnknown && !sameJson(cell, before?.[at])) secrets.note(cellText(cell), ['secret'], 'file');
      }
  return secrets;
}

function hideCell(cell: Cell, secrets: Secrets): Cell {
  const text = cellText(cell);
  const hidden = secrets.hideCredentials(text);
  return hidden === text ? cell : hidden;
}
