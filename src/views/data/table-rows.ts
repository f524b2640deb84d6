import { sameJson } from '../../base/json';
import { counted } from '../../base/l10n';
import type { DiffPart } from '../../base/text-diff';
import { searchPattern } from '../../base/text-search';
import type { Cell, TableChanges } from '../../core/log/rows';
import type { Excerpt, Listing } from '../../core/ports/table-reader';
import type { CellView, RowView } from '../../data/display/row-changes';
import { differingViews, markedTexts, maxWholeLength, typeOf, valueText } from '../../data/display/values';
import { bytesIn, excerptOf, gridExcerptOf } from '../../data/excerpt';

/* The rows and values of the Database view, as they are drawn. */

export interface TableCell extends CellView {
  isNumber?: true;
  /** A search does not look in it. */
  isBytes?: true;
  /** The grid has room for only a part of it. */
  isLong?: true;
}

export interface TableRow extends RowView {
  cells: TableCell[];
}

/** One version of a value, to be read in full. */
export interface WholeValue {
  /** Its type and size. */
  facts: string;
  /** Absent for NULL. */
  parts?: DiffPart[];
  /** It is longer than a page can show. */
  isCut: boolean;
}

/** What a row holds in one column, and what it held before a step that changed that. */
export interface CellVersions {
  before?: Excerpt;
  now: Excerpt;
  /** The column's type, where every value has it. */
  type?: string;
}

export function tableRows({ rows, columns }: Listing, changes: TableChanges | undefined, search: string): TableRow[] {
  const pattern = searchPattern(search);
  return rows.map((row) => {
    if ('cells' in row) return { cells: row.cells.map(plainCell) };
    const { before, after } = changes?.rows[row.change] ?? {};
    const cells = columns
      .map((column) => versionsIn(changes, row.change, column))
      .map(({ before, now }) =>
        before ? changedCell(before.cell, now.cell) : plainCell(gridExcerptOf(now.cell, pattern)),
      );
    return { change: before && after ? 'changed' : after ? 'added' : 'deleted', cells };
  });
}

/** Columns go by name, since a step that also alters the table lists its rows with others. */
export function versionsIn(changes: TableChanges | undefined, change: number, column: string): CellVersions {
  const { before, after } = changes?.rows[change] ?? {};
  const at = changes?.columns.indexOf(column) ?? -1;
  const [old = null, cell = null] = [before?.[at], (after ?? before)?.[at]];
  return { now: { cell }, ...(before && !sameJson(old, cell) && { before: { cell: old } }) };
}

function plainCell(value: Excerpt): TableCell {
  return {
    text: value.cell === null ? null : excerptText(value),
    ...(isNumber(value.cell) && { isNumber: true }),
    ...(typeOf(value.cell) === 'BLOB' && { isBytes: true }),
    ...(value.length !== undefined && { isLong: true }),
  };
}

function changedCell(old: Cell, cell: Cell): TableCell {
  // The whole of each is asked for when it is opened.
  const [{ whole: _old, ...before }, { whole: _new, ...now }] = differingViews(old, cell);
  const isLong = [old, cell].some((each) => gridExcerptOf(each, undefined).length !== undefined);
  return { ...now, before, ...(isNumber(cell) && { isNumber: true }), ...(isLong && { isLong }) };
}

function isNumber(cell: Cell): boolean {
  return ['INTEGER', 'REAL'].includes(typeOf(cell));
}

export function wholeValues({ before, now, type }: CellVersions): { before?: WholeValue; now: WholeValue } {
  const [was, is] = [before && shorter(before, maxWholeLength), shorter(now, maxWholeLength)];
  const areBoth = was && was.cell !== null && is.cell !== null;
  const [oldParts, newParts] = areBoth ? markedTexts(excerptText(was), excerptText(is)) : [];
  const whole = (value: Excerpt, parts: DiffPart[] = [{ text: excerptText(value) }]): WholeValue => ({
    facts: typeAndSize(value, value.cell === null ? undefined : type),
    ...(value.cell !== null && { parts }),
    isCut: value.length !== undefined,
  });
  return { ...(was && { before: whole(was, oldParts) }), now: whole(is, newParts) };
}

function shorter(excerpt: Excerpt, most: number): Excerpt {
  return excerpt.length === undefined ? excerptOf(excerpt.cell, most) : excerpt;
}

function excerptText({ cell, length }: Excerpt): string {
  if (length === undefined) return valueText(cell);
  return `${typeof cell === 'string' ? cell : valueText(cell).slice(0, -1)}…`;
}

function typeAndSize({ cell, length }: Excerpt, type: string = typeOf(cell)): string {
  if (typeof cell === 'string') return `${type}, ${counted(length ?? cell.length, 'character')}`;
  const bytes = base64Of(cell);
  return bytes === undefined ? type : `${type}, ${counted(length ?? bytesIn(bytes), 'byte')}`;
}

export function base64Of(cell: Cell): string | undefined {
  if (cell === null || typeof cell !== 'object') return undefined;
  return 'blob' in cell ? cell.blob : 'text' in cell ? cell.text : undefined;
}
