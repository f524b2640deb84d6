import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import { searchPattern } from '../../../base/text-search';
import type { Sort } from '../../../core/ports/table-reader';
import type { ValueView } from '../protocol';
import { Icon } from '../shared/controls';
import { ChangeMark } from '../shared/grid';
import { looksUnchanged, TypeName } from '../shared/value';
import { MarkedText } from './marked-text';
import type { TableCell, TablePage } from './protocol';

export function GridHead({ page, sort }: { page: TablePage; sort: Sort | undefined }): JSX.Element {
  return (
    <thead>
      <tr aria-rowindex={1}>
        <th scope="col" class="mark">
          <span class="unseen">{t`Change`}</span>
        </th>
        {page.columns.map((name, column) => {
          const order = sort?.column === name ? (sort.descending ? 'descending' : 'ascending') : undefined;
          const kind = holdsNumbers(page, column) ? 'number' : undefined;
          return (
            <th scope="col" key={column} class={kind} title={t`Sort by ${name}`} aria-sort={order} tabIndex={-1}>
              <div>
                <span class="summary">{name}</span>
                <Icon name={order === 'descending' ? 'arrow-down' : 'arrow-up'} />
              </div>
            </th>
          );
        })}
      </tr>
    </thead>
  );
}

export function GridBody({ page, offset, search }: { page: TablePage; offset: number; search: string }): JSX.Element {
  const pattern = searchPattern(search);
  return (
    <tbody class="answered">
      {page.rows.map(({ change, cells }, row) => (
        <tr
          key={row}
          class={change}
          aria-rowindex={offset + row + 2}
          aria-current={row === page.current?.row || undefined}
        >
          <ChangeMark change={change} />
          {cells.map((cell, column) => (
            <td key={column} class={cell.isLong ? 'long' : cell.isNumber && 'number'} tabIndex={-1}>
              <CellContent cell={cell} pattern={pattern} />
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  );
}

function holdsNumbers({ rows }: TablePage, column: number): boolean {
  const values = rows.flatMap(({ cells }) => (cells[column]?.text === null ? [] : [cells[column]]));
  return values.length > 0 && values.every((cell) => cell?.isNumber);
}

function CellContent({ cell, pattern }: { cell: TableCell; pattern: RegExp | undefined }): JSX.Element {
  const show = ({ text, parts, type, isAmbiguous }: ValueView): JSX.Element => {
    if (text === null) return <i class="muted">NULL</i>;
    const plain = isAmbiguous && looksUnchanged(cell) ? JSON.stringify(text) : text;
    return (
      <>
        <MarkedText parts={parts ?? [{ text: plain }]} pattern={cell.isBytes ? undefined : pattern} isOneLine />
        <TypeName type={type} />
      </>
    );
  };
  if (!cell.before) return show(cell);
  return (
    <>
      <del>{show(cell.before)}</del> <ins>{show(cell)}</ins>
    </>
  );
}
