import { messageOf } from '../../base/errors';
import type { Changes, TableChanges } from '../../core/log/rows';
import type { TableInfo } from '../../core/ports/table-info';
import type { Listing, RowQuery, Sort, TableReader } from '../../core/ports/table-reader';
import { describeChanges, userTables } from '../../data/cells';
import type { DataAtPlace } from './data-at-place';
import { type CellVersions, type TableRow, tableRows, versionsIn } from './table-rows';

const maxRows = 50;
const minRows = 5;
const maxCells = 5000;

/** What the user has asked to see. It stays from step to step. */
export interface TableChoice {
  table?: string;
  offset: number;
  /** One for all tables, so that an id can be followed through them. */
  search: string;
  sorts: (Sort & { table: string })[];
  changesOnly: boolean;
}

export interface TablesView {
  asOf: string;
  summary?: string;
  tables: { name: string; changes: number; note?: string }[];
  /** The choice that this page shows, with the table and the offset that were actually used. */
  choice: TableChoice;
  page?: TablePage;
  error?: string;
}

export interface TablePage extends Omit<Listing, 'rows' | 'offset'> {
  rows: TableRow[];
  size: number;
  /** The change that the user was taken to: which of the listed ones, and its row on this page. */
  current?: { change: number; row: number };
}

/** The inputs of one call of `read`. */
interface ReadContext {
  reader: TableReader;
  moment: DataAtPlace;
  tables: TableInfo[];
  signal: AbortSignal;
}

/** A page that has been read. */
interface ListedPage {
  table: string;
  listing: Listing;
  /** Which of its listed changes the user is at. */
  change?: number;
}

/** The user's place in the tables. Each request cancels the read in progress, so only the newest is answered. */
export class TableBrowser {
  private choice: TableChoice = { offset: 0, search: '', sorts: [], changesOnly: false };
  private change: number | undefined;
  private jumps: (1 | -1)[] = [];
  /** The changes that the view was last read for. */
  private followed: Changes | undefined;
  /** The user has made a choice since the step was selected, so the view must not move to the step's changes. */
  private hasUserChosen = false;
  private abort = new AbortController();
  private shown: (ListedPage & ReadContext) | undefined;

  /** Restores an earlier choice. Unlike after `choose`, the view still moves to a step's changes. */
  restore(choice = this.choice): void {
    this.drop();
    this.choice = choice;
  }

  choose(choice: TableChoice): void {
    this.restore(choice);
    this.change = undefined;
    this.jumps = [];
    this.hasUserChosen = true;
  }

  jump(by: 1 | -1): void {
    this.drop();
    this.jumps.push(by);
  }

  /** Another step has been selected. */
  leave(): void {
    this.drop();
    this.jumps = [];
    this.hasUserChosen = false;
  }

  drop(): void {
    this.abort.abort();
    this.abort = new AbortController();
  }

  /** Aborted by the next request. */
  get signal(): AbortSignal {
    return this.abort.signal;
  }

  /**
   * Undefined when a later request cancelled it. `latest` are the changes whose table opens if the moment has
   * none of its own. `onTables` gets the view before its rows, which can take long.
   */
  async read(
    reader: TableReader,
    moment: DataAtPlace,
    latest = moment.changes,
    onTables?: (view: TablesView) => void,
  ): Promise<TablesView | undefined> {
    const { signal } = this;
    let tables: TableInfo[] = [];
    const view = (): TablesView => ({
      asOf: moment.label,
      summary: moment.changes && describeChanges(moment.changes),
      tables: tables.map(({ name, unusable }) => ({
        name,
        changes: changesTo(moment.changes, name)?.rows.length ?? 0,
        note: unusable?.reason,
      })),
      choice: this.choice,
    });
    try {
      tables = await reader.tables(moment.data);
      signal.throwIfAborted();
      const follows = this.shouldFollow(latest);
      const table = this.openTable(tables, changedTables(latest, tables), follows);
      onTables?.(view());
      if (table === undefined) return view();
      const page = await this.readPage({ reader, moment, tables, signal }, table, latest, follows);
      return { ...view(), page };
    } catch (error) {
      if (signal.aborted) return undefined;
      this.jumps = [];
      if (tables.length === 0) throw error;
      return { ...view(), error: messageOf(error) };
    }
  }

  /** A cell of the page that was last read, with up to `most` characters of a value that has to be fetched. */
  async versionsAt(row: number, column: number, most: number): Promise<CellVersions | undefined> {
    if (!this.shown) return undefined;
    const { reader, moment, tables, table, listing } = this.shown;
    const [listed, name] = [listing.rows[row], listing.columns[column]];
    if (!listed || name === undefined) return undefined;
    const versions =
      'change' in listed
        ? versionsIn(changesTo(moment.changes, table), listed.change, name)
        : { now: await reader.value(moment.data, { table, id: listed.id, column }, most) };
    // In SQLite a value's type is its own, whatever the column's.
    if (moment.data.engine === 'sqlite') return versions;
    return {
      ...versions,
      type: tables.find((each) => each.name === table)?.columns.find((each) => each.name === name)?.type,
    };
  }

  /** A step opens on what it changed, except under a search or a sort, where the user is watching some rows. */
  private shouldFollow(latest: Changes | undefined): boolean {
    return latest !== this.followed && !this.hasUserChosen && !this.choice.search && !this.sortOf(this.choice.table);
  }

  private openTable(tables: TableInfo[], changed: string[], follows: boolean): string | undefined {
    const kept = tables.find(({ name }) => name === this.choice.table)?.name;
    const isKept = kept !== undefined && (!follows || changed.includes(kept));
    const table = isKept ? kept : (changed[0] ?? kept ?? tables[0]?.name);
    if (table !== this.choice.table) this.choice = { ...this.choice, table, offset: 0 };
    return table;
  }

  private async readPage(
    context: ReadContext,
    table: string,
    latest: Changes | undefined,
    follows: boolean,
  ): Promise<TablePage> {
    if (latest !== this.followed || !context.moment.changes) this.change = undefined;
    let found: ListedPage = { ...(await this.list(context, table, { row: this.choice.offset })), change: this.change };
    if (follows && this.jumps.length === 0 && found.listing.changes.total > 0)
      found = await this.changeAt(context, table, hasChange(found.listing) ? found.listing.changes.before : 0);
    this.followed = latest;
    this.hasUserChosen = false;
    this.moveTo(found);
    for (let by = this.jumps[0]; by; by = this.jumps[0]) {
      found = (await this.adjacentChange(context, found, by)) ?? found;
      this.jumps.shift();
      this.moveTo(found);
    }
    this.shown = { ...context, ...found };
    return pageOf(context, found, this.choice.search);
  }

  private moveTo({ table, listing, change }: ListedPage): void {
    this.choice = { ...this.choice, table, offset: listing.offset };
    this.change = change;
  }

  /** The next or previous change that the search lists, going round the step's tables. */
  private async adjacentChange(
    context: ReadContext,
    { table, listing, change }: ListedPage,
    by: 1 | -1,
  ): Promise<ListedPage | undefined> {
    const { total, before } = listing.changes;
    const onPage = listing.rows.filter((row) => 'change' in row).length;
    const next = change === undefined ? (by > 0 ? before : before + onPage - 1) : change + by;
    if (next >= 0 && next < total) return this.changeAt(context, table, next);
    const names = context.tables.map(({ name }) => name);
    if (by < 0) names.reverse();
    const after = names.indexOf(table) + 1;
    for (const name of [...names.slice(after), ...names.slice(0, after)]) {
      const found = changesTo(context.moment.changes, name) && (await this.changeAt(context, name, by > 0 ? 0 : -1));
      if (found && found.listing.changes.total > 0) return found;
    }
    return undefined;
  }

  private async changeAt(context: ReadContext, table: string, change: number): Promise<ListedPage> {
    const found = await this.list(context, table, { change });
    return { ...found, change: change < 0 ? found.listing.changes.total + change : change };
  }

  private async list(context: ReadContext, table: string, at: RowQuery['at']): Promise<ListedPage> {
    const { reader, moment, signal } = context;
    const { search, changesOnly } = this.choice;
    const [sort, changes] = [this.sortOf(table), changesTo(moment.changes, table)];
    const query = { table, search, sort, changes, changesOnly, at, pageSize: pageSize(context, table) };
    const listing = await reader.list(moment.data, query, signal);
    if (!listing || signal.aborted) throw signal.reason;
    return { table, listing };
  }

  private sortOf(table: string | undefined): Sort | undefined {
    return this.choice.sorts.find((sort) => sort.table === table);
  }
}

function changesTo(changes: Changes | undefined, name: string): TableChanges | undefined {
  return userTables(changes).find(({ table }) => table === name);
}

function changedTables(changes: Changes | undefined, tables: TableInfo[]): string[] {
  return userTables(changes).flatMap(({ table }) => (tables.some(({ name }) => name === table) ? table : []));
}

function hasChange({ rows }: Listing): boolean {
  return rows.some((row) => 'change' in row);
}

/** A very wide table has fewer rows to a page, which could otherwise not be drawn quickly. */
function pageSize({ tables }: ReadContext, table: string): number {
  const width = tables.find(({ name }) => name === table)?.columns.length || 1;
  return Math.max(Math.min(Math.floor(maxCells / width), maxRows), minRows);
}

function pageOf(context: ReadContext, { table, listing, change }: ListedPage, search: string): TablePage {
  const { columns, total, hasMore, changes } = listing;
  const rows = tableRows(listing, changesTo(context.moment.changes, table), search);
  const changedRows = rows.flatMap((row, at) => (row.change ? at : []));
  const row = change === undefined ? undefined : changedRows[change - changes.before];
  const current = change === undefined || row === undefined ? undefined : { change, row };
  return { columns, rows, total, hasMore, changes, size: pageSize(context, table), current };
}
