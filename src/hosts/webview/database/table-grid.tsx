import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { t } from '../../../base/l10n';
import { GridBody, GridHead } from './grid-rows';
import type { TableChoice, TablePage } from './protocol';
import { reveal } from './reveal';
import type { Tables } from './use-tables';

/** The cell that has focus, or gets it next. Row -1 is the header. */
export interface CellPosition {
  row: number;
  column: number;
}

interface Props {
  tables: Tables;
  page: TablePage;
  position: CellPosition;
  isValueOpen: boolean;
  onMove(position: CellPosition): void;
  onOpen(): void;
}

export function TableGrid({ tables, page, position, isValueOpen, onMove, onOpen }: Props): JSX.Element {
  const { answer, choice, choose } = tables;
  const { columns, rows, current, size, total } = page;
  const { table = '', offset, search, sorts, changesOnly } = answer.view.choice;
  const region = useRef<HTMLElement>(null);
  const cellAt = ({ row, column }: CellPosition): HTMLElement | undefined =>
    region.current?.querySelector('table')?.rows[row + 1]?.cells[column + 1];
  const moveTo = (to: CellPosition, takesFocus = true): void => {
    onMove(to);
    if (takesFocus) cellAt(to)?.focus({ preventScroll: true });
    reveal(region.current, cellAt(to));
  };

  // A new answer may remove the focused cell, and focus must stay in the grid.
  const hadFocus = document.hasFocus() && region.current?.contains(document.activeElement) === true;
  const listing = JSON.stringify([table, search, changesOnly, sorts, offset]);
  const rowOnNextPage = useRef<number>();
  // Later effects win: the top of a new page, then its first match, then the change that was asked for.
  useLayoutEffect(() => reveal(region.current, cellAt(position)), [isValueOpen]);
  useLayoutEffect(() => {
    region.current?.scrollTo({ top: 0 });
    const row = Math.min(rowOnNextPage.current ?? (hadFocus && position.row < 0 ? -1 : 0), rows.length - 1);
    rowOnNextPage.current = undefined;
    moveTo({ ...position, row }, hadFocus);
  }, [listing]);
  useLayoutEffect(() => {
    moveTo(cellPositionOf(region.current?.querySelector('.match')) ?? { row: 0, column: 0 }, hadFocus);
  }, [table, search]);
  useLayoutEffect(() => {
    if (!current) return;
    const column = rows[current.row]?.cells.findIndex(({ before }) => before) ?? -1;
    const to = { row: current.row, column: column < 0 ? position.column : column };
    reveal(region.current, cellAt(to), true);
    moveTo(to, hadFocus);
  }, [listing, current?.row, answer.serial, answer.view.asOf]);
  useLayoutEffect(() => {
    if (hadFocus && !region.current?.contains(document.activeElement)) moveTo(position);
  });

  const goToPage = (to: number, row: number): void => {
    if (to < 0 || to >= total) return;
    rowOnNextPage.current = row;
    choose({ offset: to });
  };
  const activate = ({ row, column }: CellPosition): void =>
    row < 0 ? choose({ sorts: nextSorts(choice, table, columns[column] ?? '') }) : onOpen();
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.shiftKey) return;
    const from = cellPositionOf(event.target) ?? position;
    const [lastRow, lastColumn, lastOffset] = [rows.length - 1, columns.length - 1, total - 1 - ((total - 1) % size)];
    const toRow = (row: number): void => moveTo({ ...from, row: Math.max(Math.min(row, lastRow), -1) });
    const toColumn = (column: number): void => moveTo({ ...from, column: Math.max(Math.min(column, lastColumn), 0) });
    const plain: Record<string, () => void> = {
      ArrowUp: () => toRow(from.row - 1),
      ArrowDown: () => toRow(from.row + 1),
      ArrowLeft: () => toColumn(from.column - 1),
      ArrowRight: () => toColumn(from.column + 1),
      Home: () => toColumn(0),
      End: () => toColumn(lastColumn),
      PageUp: () => (choice.offset > 0 ? goToPage(choice.offset - size, 0) : toRow(0)),
      PageDown: () => (choice.offset < lastOffset ? goToPage(choice.offset + size, 0) : toRow(lastRow)),
      Enter: () => activate(from),
      ' ': () => activate(from),
    };
    const withControl: typeof plain = {
      Home: () => (choice.offset > 0 ? goToPage(0, 0) : toRow(0)),
      End: () => (choice.offset < lastOffset ? goToPage(lastOffset, size) : toRow(lastRow)),
    };
    const action = (event.ctrlKey || event.metaKey ? withControl : plain)[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  const onClick = (event: MouseEvent): void => {
    const at = cellPositionOf(event.target);
    if (!at) return;
    onMove(at);
    if (at.row < 0 || event.detail > 1 || rows[at.row]?.cells[at.column]?.isLong) activate(at);
  };

  // A wide table has thousands of cells, and a key or a typed letter must not draw them again.
  const sort = choice.sorts.find((each) => each.table === table);
  const head = useMemo(() => <GridHead page={page} sort={sort} />, [page, sort]);
  const body = useMemo(() => <GridBody page={page} offset={offset} search={search} />, [page, offset, search]);
  useLayoutEffect(() => {
    const cell = cellAt(position);
    cell?.setAttribute('tabindex', '0');
    return () => cell?.setAttribute('tabindex', '-1');
  });
  return (
    <section class="table-grid" aria-label={t`Rows of ${table}`} ref={region}>
      {/* biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: a table whose cells take the keyboard is a grid */}
      <table role="grid" aria-label={table} aria-rowcount={total + 1} onKeyDown={onKeyDown} onClick={onClick}>
        {head}
        {body}
      </table>
      {total === 0 && <p class="muted answered">{emptyNotice(answer.view.choice)}</p>}
    </section>
  );
}

function cellPositionOf(target: EventTarget | null | undefined): CellPosition | undefined {
  const cell = target instanceof Element ? target.closest<HTMLTableCellElement>('td, th') : null;
  const row = cell?.closest('tr');
  return cell && row && cell.cellIndex > 0 ? { row: row.rowIndex - 1, column: cell.cellIndex - 1 } : undefined;
}

/** Ascending, descending, off. */
function nextSorts({ sorts }: TableChoice, table: string, column: string): TableChoice['sorts'] {
  const others = sorts.filter((sort) => sort.table !== table);
  const old = sorts.find((sort) => sort.table === table && sort.column === column);
  return old?.descending ? others : [...others, { table, column, descending: old !== undefined }];
}

function emptyNotice({ table = '', search, changesOnly }: TableChoice): string {
  if (search)
    return changesOnly
      ? t`No row that this step changed in ${table} has “${search}”.`
      : t`No row of ${table} has “${search}”.`;
  return changesOnly ? t`Only changed rows are shown, and ${table} has none at this step.` : t`${table} has no rows.`;
}
