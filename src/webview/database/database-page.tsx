import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { DatabaseRequest, DatabaseUpdate } from '../protocol';
import { Banner, IconButton } from '../shared/controls';
import { Grid } from '../shared/grid';
import { post, useHost } from '../shared/host';

const send = post<DatabaseRequest>;

export function DatabasePage(): JSX.Element | null {
  const [update, setUpdate] = useState<DatabaseUpdate>();
  useHost<DatabaseUpdate>(setUpdate);
  if (!update) return null;
  if ('message' in update) return <main class="database-message muted">{update.message}</main>;
  const { view, pageSize, canWalk } = update;
  const { grid, offset, total, pinned } = view;
  const turnTo = (to: number) => () => grid && send({ type: 'page', table: grid.table, offset: to });
  const range =
    total === 0 ? 'No rows' : `${offset + 1}–${Math.min(offset + pageSize, total)} of ${total.toLocaleString('en-US')}`;
  return (
    <main class="database">
      <div class="database-bar">
        <IconButton
          label="Previous step"
          icon="arrow-up"
          disabled={!canWalk}
          onClick={() => send({ type: 'walk', by: -1 })}
        />
        <IconButton
          label="Next step"
          icon="arrow-down"
          disabled={!canWalk}
          onClick={() => send({ type: 'walk', by: 1 })}
        />
        <span class="summary as-of" role="status">
          {view.asOf}
          {view.summary && `: ${view.summary}`}
        </span>
        <span class="muted range">{range}</span>
        <IconButton
          label="Previous page"
          icon="chevron-left"
          disabled={offset === 0}
          onClick={turnTo(offset - pageSize)}
        />
        <IconButton
          label="Next page"
          icon="chevron-right"
          disabled={offset + pageSize >= total}
          onClick={turnTo(offset + pageSize)}
        />
      </div>
      <nav class="table-list" aria-label="Tables">
        {view.tables.map(({ name, changes }) => (
          <button
            type="button"
            key={name}
            aria-current={name === grid?.table}
            onClick={() => send({ type: 'page', table: name, offset: 0 })}
          >
            <span class="summary">{name}</span>
            {changes > 0 && (
              <span class="badge" title="Rows that this step changed">
                {changes}
              </span>
            )}
          </button>
        ))}
      </nav>
      <div class="table-rows">
        {view.error && <Banner tone="error">{view.error}</Banner>}
        {grid ? !view.error && <Grid grid={grid} pinned={pinned} /> : <p class="muted">The database has no tables.</p>}
        {grid && grid.omitted > 0 && (
          <p class="muted">{grid.omitted} more changed rows are deleted or on other pages.</p>
        )}
      </div>
    </main>
  );
}
