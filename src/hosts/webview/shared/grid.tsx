import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import type { ChangesView, GridView } from '../protocol';
import { Link } from './controls';
import { Cell } from './value';

const marks = { added: '+', changed: '~', deleted: '−' };
const changeNames = { added: t`added`, changed: t`changed`, deleted: t`deleted` };

interface GridProps {
  grid: GridView;
  marked?: { row: number; column: number };
}

export function Grid({ grid, marked }: GridProps): JSX.Element {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable from the keyboard
    <section class="grid" aria-label={t`Rows of ${grid.table}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            <th scope="col">
              <span class="unseen">{t`Change`}</span>
            </th>
            {grid.columns.map((column, index) => (
              <th scope="col" key={index}>
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {grid.rows.map(({ change, cells }, index) => (
            <tr key={index} class={change}>
              <ChangeMark change={change} />
              {cells.map((cell, column) =>
                marked?.row === index && marked.column === column ? (
                  <td key={column}>
                    <mark>{cell.text}</mark>
                  </td>
                ) : (
                  <Cell key={column} cell={cell} />
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function ChangeMark({ change }: Pick<GridView['rows'][number], 'change'>): JSX.Element {
  return (
    <td class="mark" title={change && changeNames[change]}>
      <span aria-hidden="true">{change && marks[change]}</span>
      <span class="unseen">{change && changeNames[change]}</span>
    </td>
  );
}

export function ChangedRows({ changes, onShowAll }: { changes: ChangesView; onShowAll?(): unknown }): JSX.Element {
  return (
    <div class="changes">
      {changes.schema.length > 0 && <pre>{changes.schema.join(';\n')}</pre>}
      {changes.tables.map((grid) => (
        <div key={grid.table}>
          <div class="table-name">{grid.table}</div>
          <Grid grid={grid} />
          {grid.omitted > 0 && (
            <div class="muted">{t`${grid.rows.length} rows are listed, and ${grid.omitted} more are not.`}</div>
          )}
        </div>
      ))}
      {changes.isPartial && onShowAll && (
        <div>
          <Link label={t`Open every row and value`} onClick={onShowAll} />
        </div>
      )}
    </div>
  );
}
