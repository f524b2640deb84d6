import * as v from 'valibot';
import { type Cell, RowChange } from '../../../../core/log/rows';
import type { Write } from '../../branch/net-rows';
import { textOf } from '../../values';
import { momentOf, timestampsInText } from './moments';
import { identityOf, isSame } from './tables';

const cells = RowChange.entries.key;
export const DriftedRow = v.object({ table: v.string(), approved: cells, written: cells });
export type DriftedRow = v.InferOutput<typeof DriftedRow>;

/**
 * The rows that the source holds otherwise than the branch does, because its triggers gave them their own ids and
 * times. The branch goes on from its copy, so later steps know them by their approved values.
 */
export class Drift {
  private readonly byApproved = new Map<string, DriftedRow>();
  private readonly moments = new Set<number | undefined>();

  constructor(rows: DriftedRow[] = []) {
    for (const row of rows) this.note(row);
  }

  get rows(): DriftedRow[] {
    return [...this.byApproved.values()];
  }

  note(row: DriftedRow): void {
    const { table, approved, written } = row;
    if (isSame(approved, written)) return void this.byApproved.delete(identityOf([table, approved]));
    this.byApproved.set(identityOf([table, approved]), row);
    for (const [at, cell] of approved.entries())
      if (!isSame(cell, written[at])) this.moments.add(momentOf(cell)).add(momentOf(written[at]));
    this.moments.delete(undefined);
  }

  row(table: string, approved: Cell[]): Cell[] {
    return (this.byApproved.size > 0 && this.byApproved.get(identityOf([table, approved]))?.written) || approved;
  }

  /** The same change, made to the source's row. */
  write(table: string, { before, after }: Write): Write {
    if (!before) return { after };
    const found = this.row(table, before);
    return { before: found, after: after?.map((cell, at) => (isSame(cell, before[at]) ? (found[at] ?? null) : cell)) };
  }

  /** The value with a mark in place of each time that differs between the two sides, as either has it. */
  withoutMoments(cell: Cell): Cell {
    if (this.moments.size === 0) return cell;
    const marked = (value: Cell): string | undefined => (this.moments.has(momentOf(value)) ? '\0' : undefined);
    return marked(cell) ?? textOf(cell)?.replace(timestampsInText, (text) => marked(text) ?? text) ?? null;
  }
}
