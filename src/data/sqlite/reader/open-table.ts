import { searchPattern } from '../../../base/letters';
import type { Cell, RowChange, TableChanges } from '../../../core/log/rows';
import type { RowQuery } from '../../../core/ports/table-reader';
import type { Connection } from '../connection';
import type { BlockText } from './block-text';
import { type Block, Blocks, type PlacedChange } from './blocks';
import { type SortKey, sortIds, sortKeyOf } from './row-order';
import { openSource } from './row-source';

/** Beyond so many characters, a table's text is read again for each search. */
const mostKeptText = 200e6;

export type Filter = Pick<RowQuery, 'search' | 'sort' | 'changesOnly'>;

/** The rows that a filter lists, in order: each one's place in the table, or the complement (~) of its change's index. */
export type RowSelection = number[];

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
    const ids: number[] = [];
    const keys: SortKey[] = [];
    let [first, textLength] = [0, 0];
    for (const block of this.blocks.all) {
      if (isCancelled()) return undefined;
      const text = pattern && !changesOnly ? this.textOf(block, textLength < mostKeptText) : undefined;
      const found = pattern && text?.rowsWith(pattern);
      let row = 0;
      let blockKeys: SortKey[] | undefined;
      const listUnchanged = (until: number): void => {
        for (; !changesOnly && row < until; row++) {
          if (found && !found[row]) continue;
          ids.push(first + row);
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
        if (column >= 0) keys.push(sortKeyOf((change.after ?? change.before)?.[changedColumn] ?? null));
        ids.push(~placed.change);
      }
      listUnchanged(block.count);
      first += block.count;
      textLength += text?.length ?? 0;
    }
    return column < 0 ? ids : sortIds(ids, keys, sort?.descending === true);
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
  return 'real' in cell ? cell.real.replace(/^-?\d+$/, '$&.0') : cell.integer;
}
