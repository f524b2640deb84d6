import type { JSX } from 'preact';
import { t } from '../../../base/l10n';
import { Banner } from '../shared/controls';
import { DiffBlock } from '../shared/diff-block';
import { Cell } from '../shared/value';
import type { RowsView, TableView } from './protocol';

export function Rows({ rows: { summary, notices, schema, tables } }: { rows: RowsView }): JSX.Element {
  return (
    <>
      {notices.map((notice) => (
        <Banner key={notice} tone="warning">
          {notice}
        </Banner>
      ))}
      {schema.map((change, at) => (
        <DiffBlock key={at} {...change} />
      ))}
      {summary && <p class="muted">{summary}</p>}
      {tables.map((table) => (
        <Table key={table.table} {...table} />
      ))}
    </>
  );
}

function Table({ table, summary, columns, rows, omitted }: TableView): JSX.Element {
  return (
    <div class="field changes compared-table">
      <h3>
        {table} <span class="muted">{summary}</span>
      </h3>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable from the keyboard */}
      <section class="grid" aria-label={t`Rows of ${table} that differ`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              <th scope="col">
                <span class="unseen">{t`Branch`}</span>
              </th>
              {columns.map((column) => (
                <th scope="col" key={column}>
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          {rows.map((versions, row) => (
            <tbody key={row}>
              {versions.map(({ letter, cells }) => (
                <tr key={letter} class={`side-${letter}`}>
                  <th scope="row">{versions.length === 1 ? t`only ${letter}` : letter}</th>
                  {cells.map((cell, at) => (
                    <Cell key={at} cell={versions.length === 1 ? { ...cell, differs: true } : cell} />
                  ))}
                </tr>
              ))}
            </tbody>
          ))}
        </table>
      </section>
      {omitted && <div class="muted">{omitted}</div>}
    </div>
  );
}
