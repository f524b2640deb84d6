import type { Changes, Journal, RowChange, TableChanges } from '../core/log/rows';

/** The net effect of consecutive steps, as one step. Undefined when they leave the data as it was. */
export function mergeChanges(list: Changes[]): Changes | undefined {
  const tables = mergeTables(list.flatMap((changes) => changes.tables));
  const schema = list.flatMap((changes) => changes.schema ?? []);
  const unlisted = [...new Set(list.flatMap((changes) => changes.unlisted ?? []))];
  const merged: Changes = { tables, ...(schema.length > 0 && { schema }), ...(unlisted.length > 0 && { unlisted }) };
  const journals = list.flatMap(({ journal }) => journal ?? []);
  if (journals.length > 0) merged.journal = joinJournals(journals);
  const lastSnapshot = list.findLastIndex(({ snapshot }) => snapshot !== undefined);
  const snapshot = list[lastSnapshot]?.snapshot;
  if (snapshot === undefined) return tables.length > 0 || schema.length > 0 ? merged : undefined;
  const afterSnapshot = mergeTables(list.slice(lastSnapshot).flatMap(rowsToReplay));
  return afterSnapshot.length > 0 ? { ...merged, snapshot, afterSnapshot } : { ...merged, snapshot };
}

/** The rows that take the data to the end of a step: from its snapshot if it has one, or else from the step before. */
export function rowsToReplay(changes: Changes): TableChanges[] {
  return changes.snapshot === undefined ? changes.tables : (changes.afterSnapshot ?? []);
}

export function invert(changes: TableChanges): TableChanges {
  return { ...changes, rows: changes.rows.map(({ key, before, after }) => ({ key, before: after, after: before })) };
}

function mergeTables(list: TableChanges[]): TableChanges[] {
  const tables = new Map<string, Omit<TableChanges, 'rows'> & { rows: Map<string, RowChange> }>();
  for (const { table, columns, rows, secret } of list) {
    // Rows from either side of an ALTER TABLE have different columns, and stay apart.
    const name = JSON.stringify([table, columns]);
    const merged = tables.get(name) ?? { table, columns, rows: new Map<string, RowChange>() };
    tables.set(name, merged);
    if (secret) merged.secret = [...new Set([...(merged.secret ?? []), ...secret])];
    for (const row of rows) {
      const identity = JSON.stringify(row.key);
      const { before } = merged.rows.get(identity) ?? row;
      merged.rows.set(identity, { key: row.key, ...(before && { before }), ...(row.after && { after: row.after }) });
    }
  }
  return [...tables.values()]
    .map(({ rows, ...table }) => ({ ...table, rows: [...rows.values()].filter(isChange) }))
    .filter(({ rows }) => rows.length > 0);
}

function joinJournals(journals: Journal[]): Journal {
  return {
    direct: journals.flatMap(({ direct }) => direct),
    counts: journals.flatMap(({ counts }) => counts),
    sequences: journals.flatMap(({ sequences }) => sequences),
    truncated: journals.flatMap(({ truncated }) => truncated),
  };
}

function isChange({ before, after }: RowChange): boolean {
  return JSON.stringify(before) !== JSON.stringify(after);
}
