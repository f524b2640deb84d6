import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { formatNumber, t } from '../../core/l10n';
import { Banner, Icon, IconButton } from '../shared/controls';
import { Grid } from '../shared/grid';
import { post, useHost } from '../shared/host';
import type { DatabaseRequest, DatabaseUpdate } from './protocol';

const send = post<DatabaseRequest>;

export function DatabasePage(): JSX.Element | null {
  const [update, setUpdate] = useState<DatabaseUpdate>();
  useHost<DatabaseUpdate>(setUpdate);
  const shownTable = update && 'view' in update ? update.view.grid?.table : undefined;
  useEffect(() => document.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' }), [shownTable]);
  if (!update) return null;
  if ('message' in update) return <main class="database-message muted">{update.message}</main>;
  const { view, pageSize, canWalk, unapplied } = update;
  const { grid, offset, total, pinned, changesOnly } = view;
  const chosen = view.tables.find(({ name }) => name === grid?.table);
  const turnTo = (to: number) => () => grid && send({ type: 'page', table: grid.table, offset: to, changesOnly });
  const range =
    total === 0 ? t`No rows` : t`${offset + 1}–${Math.min(offset + pageSize, total)} of ${formatNumber(total)}`;
  return (
    <main class="database">
      <div class="database-bar">
        <IconButton
          label={t`Previous step`}
          icon="arrow-up"
          disabled={!canWalk}
          onClick={() => send({ type: 'walk', by: -1 })}
        />
        <IconButton
          label={t`Next step`}
          icon="arrow-down"
          disabled={!canWalk}
          onClick={() => send({ type: 'walk', by: 1 })}
        />
        <span class="summary as-of" role="status">
          {view.asOf}
          {view.summary && `: ${view.summary}`}
        </span>
        {unapplied && (
          <button type="button" class="link range" onClick={() => send({ type: 'apply' })}>
            {unapplied}
          </button>
        )}
        <IconButton
          label={t`Only the rows that this step changed`}
          icon="diff"
          pressed={changesOnly}
          disabled={!chosen?.changes}
          onClick={() => send({ type: 'page', table: grid?.table, offset: 0, changesOnly: !changesOnly })}
        />
        <span class="muted range">{range}</span>
        <IconButton label={t`First page`} icon="debug-reverse-continue" disabled={offset === 0} onClick={turnTo(0)} />
        <IconButton
          label={t`Previous page`}
          icon="chevron-left"
          disabled={offset === 0}
          onClick={turnTo(offset - pageSize)}
        />
        <IconButton
          label={t`Next page`}
          icon="chevron-right"
          disabled={offset + pageSize >= total}
          onClick={turnTo(offset + pageSize)}
        />
        <IconButton
          label={t`Last page`}
          icon="debug-continue"
          disabled={offset + pageSize >= total}
          onClick={turnTo(total)}
        />
      </div>
      <nav class="table-list" aria-label={t`Tables`}>
        {view.tables.map(({ name, changes, note }) => (
          <button
            type="button"
            key={name}
            aria-current={name === grid?.table}
            onClick={() => send({ type: 'page', table: name, offset: 0 })}
          >
            <span class="summary">{name}</span>
            {note && <Icon name="warning" />}
            {changes > 0 && (
              <span class="badge" title={t`Rows that this step changed`}>
                {changes}
              </span>
            )}
          </button>
        ))}
      </nav>
      <div class="table-rows">
        {(chosen?.note ?? view.error) && (
          <Banner tone={view.error ? 'error' : 'warning'}>{chosen?.note ?? view.error}</Banner>
        )}
        {grid ? (
          !view.error && <Grid key={`${grid.table} ${offset} ${changesOnly}`} grid={grid} pinned={pinned} />
        ) : (
          <p class="muted">{t`The database has no tables.`}</p>
        )}
        {grid && grid.omitted > 0 && (
          <p class="muted">{t`${grid.omitted} changed rows are deleted, or on other pages.`}</p>
        )}
      </div>
    </main>
  );
}
