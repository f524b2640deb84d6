import type { Cell } from '../../../../core/log/rows';
import type { ApplyStep } from '../../../../core/ports/engine';
import type { Write } from '../../branch/net-rows';
import type { Copies } from '../checks/rows';
import type { Source } from '../source/source';
import { identityOf, isSame, keyOf, type Table } from '../source/tables';

/** A row's change, as it must come out in the source. */
export interface ApprovedRow extends Write {
  /** `after` as the branch has it. */
  inBranch?: Cell[];
  /** The row as a statement left it. Absent when only triggers and cascades wrote it. */
  direct?: Cell[];
}

export interface ApprovedTable {
  table: Table;
  rows: ApprovedRow[];
  /** Of the rows that the step finds, before it runs. */
  copies: Copies;
}

/** A row that a statement set to the values it had is among them: another in its place would be changed unseen. */
export function approvedRows({ tables, drift }: Source, { changes }: ApplyStep): ApprovedTable[] {
  const { counts = [], direct = [] } = changes?.journal ?? {};
  const names = [...new Set(counts.map(({ table }) => table))].filter((name) => tables.get(name).may.SELECT);
  return names.map((name) => {
    const table = tables.get(name);
    const keyIn = (cells: Cell[] = []): string => identityOf(keyOf(table, cells));
    const writes = new Map(
      direct.flatMap((write) => (write.table === name ? [[keyIn(write.after), write] as const] : [])),
    );
    const net = changes?.tables.find((each) => each.table === name)?.rows ?? [];
    const changed = new Set(net.map(({ before, after }) => keyIn(after ?? before)));
    const gone = new Set(direct.flatMap((write) => (write.table === name && !write.after ? keyIn(write.before) : [])));
    const idle = [...writes].flatMap(([key, write]) =>
      table.key.length > 0 && isSame(write.before, write.after) && !changed.has(key) && !gone.has(key) ? write : [],
    );
    const rows = [...net, ...idle].map((row) => ({
      ...drift.write(name, row),
      inBranch: row.after,
      direct: row.after && writes.get(keyIn(row.after))?.after,
    }));
    return { table, rows, copies: new Map() };
  });
}

/** Whether the value is a statement's own, and not one that a trigger set afterwards. */
export function isDirect({ direct, inBranch }: ApprovedRow, at: number): boolean {
  return direct !== undefined && isSame(direct[at], inBranch?.[at]);
}
