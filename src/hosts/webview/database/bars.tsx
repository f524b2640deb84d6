import type { JSX } from 'preact';
import { counted, formatNumber, t } from '../../../base/l10n';
import { localTime } from '../../../base/text';
import { ageLabel, ageNotice, type DataAge } from '../../../views/data/data-age';
import { Icon, IconButton } from '../shared/controls';
import { useNow } from '../shared/use-now';
import type { TablePage } from './protocol';
import { send, type Tables } from './use-tables';

const longestSearch = 500;

interface BarProps {
  tables: Tables;
  page: TablePage | undefined;
}

/** Which step is shown, and buttons that go to the rows that it changed. */
export function StepBar({ tables: { answer, choice, choose, jump }, page }: BarProps): JSX.Element {
  const { view, canWalk, canJump, unapplied, age } = answer;
  const asOf = view.summary ? `${view.asOf}: ${view.summary}` : view.asOf;
  const walk = (by: 1 | -1) => () => send({ type: 'walk', by });
  return (
    <div class="database-bar step-bar">
      <IconButton label={t`Previous step`} icon="arrow-up" ariaDisabled={!canWalk} onClick={walk(-1)} />
      <IconButton label={t`Next step`} icon="arrow-down" ariaDisabled={!canWalk} onClick={walk(1)} />
      <span class="summary as-of answered" role="status" title={asOf}>
        {asOf}
      </span>
      {unapplied && (
        <button type="button" class="link summary unapplied" title={unapplied} onClick={() => send({ type: 'apply' })}>
          {unapplied}
        </button>
      )}
      {age && <AgeGroup age={age} />}
      {(canJump || choice.changesOnly) && (
        <div class="bar-group">
          <span class="muted answered change-count" role="status">
            {changeCount(page, view.tables.find(({ name }) => name === choice.table)?.changes ?? 0)}
          </span>
          <IconButton label={t`Previous change`} keys={t`Shift+F7`} icon="chevron-up" onClick={() => jump(-1)} />
          <IconButton label={t`Next change`} keys="F7" icon="chevron-down" onClick={() => jump(1)} />
          <IconButton
            label={t`Only the rows that this step changed`}
            icon="filter"
            pressed={choice.changesOnly}
            onClick={() => choose({ changesOnly: !choice.changesOnly })}
          />
        </div>
      )}
    </div>
  );
}

function AgeGroup({ age }: { age: DataAge }): JSX.Element {
  const now = useNow();
  return (
    <div class="bar-group data-age">
      <span class="muted" title={age.kind === 'copy' ? localTime(age.takenAt) : ageNotice(age)}>
        {ageLabel(age, now)}
      </span>
      {age.kind === 'copy' && (
        <IconButton label={t`Take a new copy`} icon="refresh" onClick={() => send({ type: 'newCopy' })} />
      )}
    </div>
  );
}

function changeCount(page: TablePage | undefined, inTable: number): string {
  if (!page || inTable === 0) return t`Changes`;
  const { current, changes } = page;
  if (current) return t`Change ${formatNumber(current.change + 1)} of ${formatNumber(changes.total)}`;
  return changes.total > 0 ? counted(changes.total, 'change') : t`No change matches`;
}

interface RowsBarProps extends BarProps {
  isValueOpen: boolean;
  onToggleValue(): void;
  onLeaveSearch(): void;
}

/** Which of the table's rows are shown. */
export function RowsBar({ tables, page, isValueOpen, onToggleValue, onLeaveSearch }: RowsBarProps): JSX.Element {
  const { choice, choose } = tables;
  const { offset, search } = choice;
  const { total = 0, size = 0 } = page ?? {};
  const [isFirst, isLast] = [offset === 0, offset + size >= total];
  const goToPage = (to: number) => () => choose({ offset: to });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.altKey) return;
    if (event.key === 'Escape' && search) choose({ search: '' });
    else if (event.key === 'ArrowDown' || event.key === 'Enter') onLeaveSearch();
    else return;
    event.preventDefault();
  };
  return (
    <div class="database-bar rows-bar">
      <div class="search">
        <Icon name="search" />
        <input
          type="text"
          aria-label={t`Search all columns`}
          placeholder={t`Search all columns`}
          spellcheck={false}
          maxLength={longestSearch}
          value={search}
          onInput={({ currentTarget }) => choose({ search: currentTarget.value })}
          onKeyDown={onKeyDown}
        />
        {search && (
          <button
            type="button"
            class="icon-button"
            tabIndex={-1}
            aria-label={t`Clear the search`}
            title={t`Clear the search`}
            onClick={() => choose({ search: '' })}
          >
            <Icon name="close" />
          </button>
        )}
      </div>
      <span class="muted summary answered range" role="status">
        {page && rangeOf(page, tables.answer.view.choice)}
      </span>
      {total > size && (
        <div class="pager">
          <IconButton
            label={t`First page`}
            icon="chevron-left"
            end="first"
            ariaDisabled={isFirst}
            onClick={goToPage(0)}
          />
          <IconButton
            label={t`Previous page`}
            icon="chevron-left"
            ariaDisabled={isFirst}
            onClick={goToPage(offset - size)}
          />
          <IconButton
            label={t`Next page`}
            icon="chevron-right"
            ariaDisabled={isLast}
            onClick={goToPage(offset + size)}
          />
          <IconButton
            label={page?.hasMore ? t`Skip ahead` : t`Last page`}
            icon="chevron-right"
            end="last"
            ariaDisabled={isLast}
            onClick={goToPage(total)}
          />
        </div>
      )}
      <IconButton
        label={t`Show the whole value`}
        icon="layout-sidebar-right"
        pressed={isValueOpen}
        onClick={onToggleValue}
      />
    </div>
  );
}

function rangeOf({ total, hasMore, size, rows, changes }: TablePage, { offset, search }: Tables['choice']): string {
  const count = search ? counted(total, 'matching row') : counted(total, 'row');
  const amount = hasMore ? t`more than ${count}` : count;
  const range =
    total > size ? t`${formatNumber(offset + 1)}–${formatNumber(offset + rows.length)} of ${amount}` : amount;
  return changes.deleted > 0 ? t`${range} (deleted: ${formatNumber(changes.deleted)})` : range;
}
