import { sameJson } from '../base/json';
import type { Cell, Changes, Journal, RowChange, TableChanges } from '../core/log/rows';

/** The net effect of consecutive steps, as one step. Undefined when they leave the data as it was. */
export function mergeChanges(list: Changes[]): Changes | undefined {
  const tables = mergeTables(list.flatMap((changes) => changes.tables));
  const schema = list.flatMap((changes) => changes.schema ?? []);
  const unlisted = [...new Set(list.flatMap((changes) => changes.unlisted ?? []))];
  const merged: Changes = { tables, ...(schema.length > 0 && { schema }), ...(unlisted.length > 0 && { unlisted }) };
  const storage = mergeTables(list.flatMap((changes) => changes.storage ?? []));
  if (storage.length > 0) merged.storage = storage;
  const journals = list.flatMap(({ journal }) => journal ?? []);
  if (journals.length > 0) merged.journal = joinJournals(journals);
  const lastSnapshot = list.findLastIndex(({ snapshot }) => snapshot !== undefined);
  const snapshot = list[lastSnapshot]?.snapshot;
  if (snapshot === undefined) return tables.length + schema.length + storage.length > 0 ? merged : undefined;
  const afterSnapshot = mergeTables(list.slice(lastSnapshot).flatMap(rowsToReplay));
  return afterSnapshot.length > 0 ? { ...merged, snapshot, afterSnapshot } : { ...merged, snapshot };
}

/** The rows that take the data to the end of a step: from its snapshot if it has one, or else from the step before. */
export function rowsToReplay(changes: Changes): TableChanges[] {
  const { snapshot, afterSnapshot = [], tables, storage } = changes;
  if (snapshot !== undefined) return afterSnapshot;
  return storage ? [...tables, ...storage] : tables;
}

export function invert(changes: TableChanges): TableChanges {
  return { ...changes, rows: changes.rows.map(({ key, before, after }) => ({ key, before: after, after: before })) };
}

function mergeTables(list: TableChanges[]): TableChanges[] {
  const tables = new Map<string, Omit<TableChanges, 'rows'> & { steps: RowChange[][] }>();
  for (const { table, columns, rows, secret } of list) {
    // Rows from either side of an ALTER TABLE have different columns, and stay apart.
    const name = JSON.stringify([table, columns]);
    const merged = tables.get(name) ?? { table, columns, steps: [] };
    tables.set(name, merged);
    if (secret) merged.secret = [...new Set([...(merged.secret ?? []), ...secret])];
    merged.steps.push(rows);
  }
  return [...tables.values()]
    .map(({ steps, ...table }) => ({ ...table, rows: mergeRows(steps) }))
    .filter(({ rows }) => rows.length > 0);
}

function mergeRows(steps: RowChange[][]): RowChange[] {
  if (steps.length === 1) return (steps[0] ?? []).filter(isChange);
  const merged = new Map<string | number, RowChange>();
  for (const rows of steps)
    for (const row of rows) {
      const identity = keyIdentity(row.key);
      const { before } = merged.get(identity) ?? row;
      const net: RowChange = { key: row.key };
      if (before) net.before = before;
      if (row.after) net.after = row.after;
      merged.set(identity, net);
    }
  return [...merged.values()].filter(isChange);
}

function joinJournals(journals: Journal[]): Journal {
  return {
    direct: journals.flatMap(({ direct }) => direct),
    counts: journals.flatMap(({ counts }) => counts),
    sequences: journals.flatMap(({ sequences }) => sequences),
    truncated: journals.flatMap(({ truncated }) => truncated),
  };
}

export function isChange({ before, after }: Omit<RowChange, 'key'>): boolean {
  if (!before || !after) return before !== after;
  const differs = (cell: Cell, at: number): boolean =>
    typeof cell === 'object' ? !sameJson(cell, after[at]) : cell !== after[at];
  return before.length !== after.length || before.some(differs);
}

/** Equal for the same key. A number is much quicker to look up than its text. */
export function keyIdentity(key: Cell[]): string | number {
  return key.length === 1 && typeof key[0] === 'number' ? key[0] : JSON.stringify(key);
}
