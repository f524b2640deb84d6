import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { searchPattern } from '../../../base/text-search';
import type { TableChanges } from '../../../core/log/rows';
import type { CellAddress, Excerpt, ListedRow, Listing, RowQuery } from '../../../core/ports/table-reader';
import { excerptOf, gridExcerptOf } from '../../excerpt';
import { type Connection, sqliteErrorText } from '../connection';
import { OpenTable, type RowSelection } from './open-table';

export type ListRequest = Omit<RowQuery, 'changes'> & {
  /** In shared memory. Anything but 0 says that nobody waits for the answer any more. */
  cancelled: Int32Array;
  now?: string;
};

export type ValueRequest = CellAddress & { most: number; now?: string };

/** The reader's side in the worker. It keeps the table that was last asked for open. */
export class TableLister {
  private open: OpenTable | undefined;
  private changes: TableChanges | undefined;

  constructor(private readonly connection: () => Connection) {}

  noteReplayed(changes: TableChanges[]): void {
    if (!this.open?.follow(changes)) this.open = undefined;
  }

  markChanges(changes: TableChanges | undefined): void {
    this.changes = changes;
  }

  list(request: ListRequest): Listing | undefined {
    return this.reading(request, (open) => {
      const selection = open.select(request, this.changes, () => Atomics.load(request.cancelled, 0) !== 0);
      if (!selection) return undefined;
      const { ids, order, changed, deleted } = selection;
      const offset = offsetOf(selection, request);
      const page = order.slice(offset, Math.min(offset + request.pageSize, ids.length));
      const pattern = searchPattern(request.search);
      const rows = page.map((row): ListedRow => {
        const id = ids[row] as number;
        return id < 0
          ? { change: ~id }
          : { id, cells: (open.blocks.row(id) ?? []).map((cell) => gridExcerptOf(cell, pattern)) };
      });
      const before = changed.filter((row) => order.compare(row, page[0] ?? 0) < 0).length;
      const changes = { total: changed.length, deleted, before };
      return { columns: open.blocks.source.names, rows, offset, total: ids.length, changes };
    });
  }

  value(request: ValueRequest): Excerpt {
    const cell = this.reading(request, ({ blocks }) => blocks.row(request.id)?.[request.column]);
    return excerptOf(cell ?? null, request.most);
  }

  private reading<T>({ table, now }: { table: string; now?: string }, read: (open: OpenTable) => T): T {
    const connection = this.connection();
    try {
      const { open } = this;
      const isOpen = open?.connection === connection && open.name === table && open.now === now;
      this.open = isOpen ? open : new OpenTable(connection, table, now);
      this.open.catchUp();
      return read(this.open);
    } catch (error) {
      this.open = undefined;
      connection.rollBack();
      if (error instanceof UserError) throw error;
      throw new UserError(t`The rows of ${table} cannot be shown at this step: ${sqliteErrorText(error)}`);
    }
  }
}

function offsetOf({ ids, order, changed }: RowSelection, { at, pageSize }: ListRequest): number {
  const change = 'change' in at ? changed.at(at.change) : undefined;
  const row = 'row' in at ? at.row : change === undefined ? 0 : order.placeOf(change);
  return Math.floor(Math.max(Math.min(row, ids.length - 1), 0) / pageSize) * pageSize;
}
