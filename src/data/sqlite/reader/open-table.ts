import { searchPattern } from '../../../base/text-search';
import type { Cell, RowChange, TableChanges } from '../../../core/log/rows';
import type { RowQuery } from '../../../core/ports/table-reader';
import { valueText } from '../../display/values';
import type { Connection } from '../connection';
import type { BlockText } from './block-text';
import { type Block, Blocks, type PlacedChange } from './blocks';
import { keyOrder, type RowOrder, SortedOrder, type SortKey, sortKeyOf } from './row-order';
import { openSource } from './row-source';

/** Beyond so many characters, a table's text is read again for each search. */
const mostKeptText = 200e6;

export type Filter = Pick<RowQuery, 'search' | 'sort' | 'changesOnly'>;

/** The rows that a filter lists, numbered in the order of their keys. */
export interface RowSelection {
  /** By row: its place among the table's rows, or the complement (~) of the index of its change. */
  ids: Int32Array;
  order: RowOrder;
  /** The rows that have a change, in `order`. */
  changed: number[];
  deleted: number;
}

/** One table, with what has been read of it. That is kept by block, so a step costs only the blocks that it changed. */
export class OpenTable {
  readonly blocks: Blocks;
  private readonly texts = new WeakMap<Block, BlockText>();
  private sortKeys = { column: -1, of: new WeakMap<Block, SortKey[]>() };
  private replayed: RowChange[][] = [];
  private marked: { changes?: TableChanges; blocks: Set<Block>; placed: Map<Block, PlacedChange[]> } | undefined;
  private last: { filter: string; selection: RowSelection } | undefined;

  constructor(
    readonly connection: Connection,
    readonly name: string,
    readonly now: string | undefined,
  ) {
    this.blocks = new Blocks(connection, openSource(connection, name));
  }

  /** False when the table has to be opened again. */
  follow(changes: TableChanges[]): boolean {
    const { copiedFrom } = this.blocks.source;
    if (copiedFrom) return !changes.some(({ table }) => copiedFrom.includes(table));
    this.replayed.push(...changes.filter(({ table }) => table === this.name).map(({ rows }) => rows));
    return true;
  }

  catchUp(): void {
    if (this.replayed.length === 0) return;
    this.blocks.renew(this.replayed.splice(0).flat());
    this.marked = undefined;
  }

  /** Undefined when it was cancelled. The blocks that it had read by then are kept. */
  select(filter: Filter, changes: TableChanges | undefined, isCancelled: () => boolean): RowSelection | undefined {
    if (!this.marked || this.marked.changes !== changes) {
      const blocks = this.blocks.mark(this.blocks.source.copiedFrom ? [] : (changes?.rows ?? []));
      this.marked = { changes, blocks, placed: new Map() };
      this.last = undefined;
    }
    const name = JSON.stringify([filter.search, filter.sort, filter.changesOnly]);
    if (this.last?.filter === name) return this.last.selection;
    const selection = this.scan(filter, changes, isCancelled);
    this.last = selection && { filter: name, selection };
    return selection;
  }

  private scan(
    filter: Filter,
    changes: TableChanges | undefined,
    isCancelled: () => boolean,
  ): RowSelection | undefined {
    const { sort, changesOnly } = filter;
    const pattern = searchPattern(filter.search);
    const column = sort ? this.blocks.source.names.indexOf(sort.column) : -1;
    const changedColumn = changes?.columns.indexOf(sort?.column ?? '') ?? -1;
    const most = this.blocks.all.reduce((sum, { count }) => sum + count, changes?.rows.length ?? 0);
    const ids = new Int32Array(most);
    const keys: SortKey[] = [];
    const changed: number[] = [];
    let [listed, deleted, first, textLength] = [0, 0, 0, 0];
    for (const block of this.blocks.all) {
      if (isCancelled()) return undefined;
      const text = pattern && !changesOnly ? this.textOf(block, textLength < mostKeptText) : undefined;
      const found = pattern && text?.rowsWith(pattern);
      let row = 0;
      let blockKeys: SortKey[] | undefined;
      const listUnchanged = (until: number): void => {
        for (; !changesOnly && row < until; row++) {
          if (found && !found[row]) continue;
          ids[listed++] = first + row;
          if (column < 0) continue;
          blockKeys ??= this.sortKeysOf(block, column);
          keys.push(blockKeys[row] as SortKey);
        }
      };
      for (const placed of this.changesIn(block)) {
        listUnchanged(placed.row);
        const change = changes?.rows[placed.change] as RowChange;
        if (change.after) row++;
        if (pattern && !isFoundIn(change, pattern)) continue;
        if (!change.after) deleted++;
        if (column >= 0) keys.push(sortKeyOf((change.after ?? change.before)?.[changedColumn] ?? null));
        changed.push(listed);
        ids[listed++] = ~placed.change;
      }
      listUnchanged(block.count);
      first += block.count;
      textLength += text?.length ?? 0;
    }
    const order = column < 0 ? keyOrder : new SortedOrder(keys, sort?.descending ? -1 : 1);
    changed.sort((one, other) => order.compare(one, other));
    return { ids: ids.subarray(0, listed), order, changed, deleted };
  }

  private changesIn(block: Block): PlacedChange[] {
    if (!this.marked?.blocks.has(block)) return [];
    const placed = this.marked.placed.get(block) ?? this.blocks.changesIn(block);
    this.marked.placed.set(block, placed);
    return placed;
  }

  private textOf(block: Block, isKept: boolean): BlockText {
    const text = this.texts.get(block) ?? this.blocks.textOf(block);
    if (isKept) this.texts.set(block, text);
    return text;
  }

  private sortKeysOf(block: Block, column: number): SortKey[] {
    if (this.sortKeys.column !== column) this.sortKeys = { column, of: new WeakMap() };
    const keys = this.sortKeys.of.get(block) ?? this.blocks.cellsOf(block, column).map(sortKeyOf);
    this.sortKeys.of.set(block, keys);
    return keys;
  }
}

function isFoundIn({ before = [], after = [] }: RowChange, pattern: RegExp): boolean {
  return [...before, ...after].some((cell) => pattern.test(searchedText(cell)));
}

/** What `Blocks.textOf` gives for a value. */
function searchedText(cell: Cell): string {
  if (cell === null) return '';
  if (typeof cell !== 'object') return String(cell);
  if ('blob' in cell) return '';
  if ('text' in cell) return Buffer.from(cell.text, 'base64').toString();
  return valueText(cell);
}
