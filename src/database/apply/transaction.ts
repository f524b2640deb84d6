import type { ApplyOutcome, Conflict } from '../../core/database';
import { t } from '../../core/l10n';
import type { TableChanges } from '../../core/rows';
import { withoutTriggers } from '../replay';
import { isInternal, sequenceTable } from '../schema';
import { readShape } from '../table-shape';
import { identityOf } from '../values';
import { watchForeignKeys } from './dangling-keys';
import { keepIndexesCurrent } from './index-triggers';
import type { LiveConnection } from './live-connection';
import { LiveTable } from './live-table';
import type { Receipt } from './receipt';
import { TableEdit } from './table-edit';

const listedConflicts = 20;

/** Commits all the changes or none. After a conflict or an error, closing the connection undoes what was written. */
export function writeChanges(
  live: LiveConnection,
  tables: TableChanges[],
  foreignKeys: boolean,
  receipt: Receipt,
): ApplyOutcome {
  live.beginWriting();
  const plans = tables.filter(({ table }) => !isInternal(table)).map((changes) => planEdit(live, changes));
  const edits = plans.filter((plan) => plan instanceof TableEdit);
  if (edits.length < plans.length)
    return refusal(plans.filter((plan): plan is Conflict => !(plan instanceof TableEdit)));
  const isDone = hasAllChanges(edits, receipt);
  const conflicts = isDone ? [] : writeRows(live, edits, foreignKeys);
  if (conflicts.length > 0) return refusal(conflicts);
  raiseSequences(live, tables);
  if (!isDone) receipt.write(edits.flatMap((edit) => edit.tallies()).map((tally) => tally.copies + tally.amount));
  try {
    live.exec('COMMIT');
  } catch (error) {
    if (!isDone) receipt.discard();
    throw error;
  }
  return { kind: 'applied', rows: isDone ? 0 : edits.reduce((sum, { rows }) => sum + rows.length, 0) };
}

function planEdit(live: LiveConnection, { table, columns, rows }: TableChanges): TableEdit | Conflict {
  const shape = readShape(live, table);
  if (!shape) return { table, columns, reason: t`is in a table that another program has dropped or renamed` };
  const liveTable = new LiveTable(live, shape);
  if (identityOf(liveTable.columns) === identityOf(columns)) return new TableEdit(liveTable, rows);
  return { table, columns, reason: t`is in a table whose columns have changed, to ${liveTable.columns.join(', ')}` };
}

function hasAllChanges(edits: TableEdit[], receipt: Receipt): boolean {
  // Without a receipt the same rows are someone else's write, and taking them for ours would lose an update.
  const noted = receipt.read();
  if (!noted || !edits.every((edit) => edit.hasKeyedChanges())) return false;
  return edits
    .flatMap((edit) => edit.tallies())
    .every(({ copies, amount }, at) =>
      amount < 0 ? copies <= (noted[at] ?? 0) : copies >= (noted[at] ?? Number.POSITIVE_INFINITY),
    );
}

function writeRows(live: LiveConnection, edits: TableEdit[], foreignKeys: boolean): Conflict[] {
  const stale = edits.flatMap((edit) => edit.locate());
  const findDangling = foreignKeys && stale.length === 0 ? watchForeignKeys(live, edits) : undefined;
  const names = edits.map(({ table }) => table.shape.name);
  keepIndexesCurrent(live, names);
  // The other rows are tried even after a conflict, so that the user sees every obstacle at once.
  const conflicts = [...stale, ...withoutTriggers(live, names, () => edits.flatMap((edit) => edit.write()))];
  return conflicts.length > 0 ? conflicts : (findDangling?.() ?? []);
}

/** Another program may have handed out higher ids since, so a counter never goes down. */
function raiseSequences(live: LiveConnection, tables: TableChanges[]): void {
  const counters = tables.filter(({ table }) => table === sequenceTable).flatMap(({ rows }) => rows);
  if (counters.length === 0 || !readShape(live, sequenceTable)) return;
  for (const { after } of counters) {
    if (!after) continue;
    const [name = null, value = null] = after;
    live.all(`UPDATE main.${sequenceTable} SET seq = ? WHERE name = ? AND seq < ?`, [value, name, value]);
    live.all(
      `INSERT INTO main.${sequenceTable} SELECT name, ? FROM main.sqlite_schema
       WHERE type = 'table' AND name = ? AND name NOT IN (SELECT name FROM main.${sequenceTable})`,
      [value, name],
    );
  }
}

function refusal(conflicts: Conflict[]): ApplyOutcome {
  const listed = conflicts.slice(0, listedConflicts);
  return { kind: 'conflict', conflicts: listed, more: conflicts.length - listed.length };
}
