import { searchPattern } from '../../../base/text-search';
import type { DataState } from '../../../core/log/data-state';
import type { TableChanges } from '../../../core/log/rows';
import type { TableInfo } from '../../../core/ports/table-info';
import type { CellAddress, Excerpt, ListedRow, Listing, RowQuery, TableReader } from '../../../core/ports/table-reader';
import { excerptOf } from '../../excerpt';
import { positionOf } from '../branch/move';
import type { States } from '../branch/states';
import { type FoundRows, type Known, listRows } from './list-rows';
import { readableOf } from './readable';
import { readTable } from './reading';
import { gridCellOf, type RowParts, readValue, rowHasChanged } from './row-parts';
import { Selection } from './selection';

/** The ids of so many of the latest pages stay good. */
const keptPages = 20;
/** A page is shown again, unread, for so many times as long as it took. The view asks for it at each event of a turn. */
const restFactor = 10;
/** A page that took less is always read again. */
const slowPageMs = 200;

interface OpenSelection extends Known {
  name: string;
  changes: TableChanges | undefined;
  slowPage?: { name: string; found: FoundRows; until: number };
}

/** The server searches, sorts and counts, and only a page of rows ever comes here. */
export class ServerTableReader implements TableReader {
  private last: OpenSelection | undefined;
  private pages: Map<number, RowParts>[] = [];
  private nextId = 0;

  constructor(private readonly states: States) {}

  tables(state: DataState): Promise<TableInfo[]> {
    return this.states.read(state, async ({ catalog }) => (await catalog()).tables);
  }

  async list(state: DataState, query: RowQuery, signal: AbortSignal): Promise<Listing | undefined> {
    try {
      const found = signal.aborted ? undefined : await this.find(state, query, signal);
      return found && !signal.aborted ? { ...found, rows: this.withIds(found, query.search) } : undefined;
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    }
  }

  async value(state: DataState, { table, id, column: at }: CellAddress, most: number): Promise<Excerpt> {
    const row = this.pages.find((page) => page.has(id))?.get(id);
    const [part, column] = [row?.parts[at], row?.columns[at]];
    if (!row || !part || !column) throw rowHasChanged();
    if (part.length === undefined) return excerptOf(part.cell, most);
    return readTable(this.states, state, table, ({ session }) => readValue(session, column, row.source, most));
  }

  async release(): Promise<void> {
    this.last = undefined;
    this.pages = [];
  }

  private async find(state: DataState, query: RowQuery, signal: AbortSignal): Promise<FoundRows> {
    const known = this.knownOf(state, query);
    const name = JSON.stringify([query.at, query.pageSize]);
    if (known.slowPage?.name === name && Date.now() < known.slowPage.until) return known.slowPage.found;
    return readTable(
      this.states,
      state,
      query.table,
      async ({ session, isLive }, relation) => {
        const began = Date.now();
        const selection = new Selection(await readableOf(session, relation), query, isLive);
        const found = await listRows({ session, selection, query, isLive, known });
        const ms = Date.now() - began;
        known.slowPage = ms < slowPageMs ? undefined : { name, found, until: Date.now() + ms * restFactor };
        return found;
      },
      signal,
    );
  }

  private knownOf(state: DataState, { table, search, sort, changes, changesOnly }: RowQuery): OpenSelection {
    const name = JSON.stringify([state.snapshot, positionOf(state), table, search, sort, changesOnly]);
    if (this.last?.name !== name || this.last.changes !== changes) this.last = { name, changes };
    return this.last;
  }

  private withIds({ rows }: FoundRows, search: string): ListedRow[] {
    const [page, pattern] = [new Map<number, RowParts>(), searchPattern(search)];
    this.pages = [page, ...this.pages].slice(0, keptPages);
    return rows.map((row) => {
      if ('change' in row) return row;
      page.set(++this.nextId, row);
      return { id: this.nextId, cells: row.parts.map((part) => gridCellOf(part, pattern)) };
    });
  }
}
