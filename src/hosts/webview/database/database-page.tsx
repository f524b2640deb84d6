import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { t } from '../../../base/l10n';
import { Banner } from '../shared/controls';
import { RowsBar, StepBar } from './bars';
import { type CellPosition, TableGrid } from './table-grid';
import { TableList } from './table-list';
import { type Tables, useTables } from './use-tables';
import { ValuePane } from './value-pane';

export function DatabasePage(): JSX.Element | null {
  const tables = useTables();
  if (!tables) return <div class="progress" />;
  return 'message' in tables ? (
    <main class="database-message muted">{tables.message}</main>
  ) : (
    <Browser tables={tables} />
  );
}

function Browser({ tables }: { tables: Tables }): JSX.Element {
  const { answer, choice, isStale, jump } = tables;
  const { view } = answer;
  const [wantedPosition, setPosition] = useState<CellPosition>({ row: 0, column: 0 });
  const [isValueOpen, setValueOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const isAnswered = choice.table === view.choice.table;
  const page = isAnswered ? view.page : undefined;
  const position = {
    row: Math.min(wantedPosition.row, (page?.rows.length ?? 0) - 1),
    column: Math.min(wantedPosition.column, (page?.columns.length ?? 1) - 1),
  };
  const focus = (selector: string): void => main.current?.querySelector<HTMLElement>(selector)?.focus();
  const focusGrid = (): void => focus('.table-grid [tabindex="0"]');
  const closeValue = (): void => {
    setValueOpen(false);
    focusGrid();
  };

  const onKey = (event: KeyboardEvent): void => {
    const hasModifier = event.ctrlKey || event.metaKey;
    if (event.key === 'f' && hasModifier && !event.altKey) focus('.search input');
    else if (event.key === 'F7' && !hasModifier && answer.canJump) jump(event.shiftKey ? -1 : 1);
    else if (event.key === 'Escape' && isValueOpen && !event.defaultPrevented) closeValue();
    else return;
    // The editor would otherwise act on the key too.
    event.stopPropagation();
    event.preventDefault();
  };
  useLayoutEffect(() => {
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  });

  const note = view.tables.find(({ name }) => name === choice.table)?.note;
  const error = isAnswered ? view.error : undefined;
  return (
    <main class={isStale ? 'database stale' : 'database'} ref={main}>
      {isStale && <div class="progress" />}
      <StepBar tables={tables} page={page} />
      <TableList tables={tables} />
      <div class="table-rows" aria-busy={isStale}>
        {view.tables.length === 0 ? (
          <p class="muted">{t`The database has no tables.`}</p>
        ) : (
          <RowsBar
            tables={tables}
            page={page}
            isValueOpen={isValueOpen}
            onToggleValue={() => setValueOpen(!isValueOpen)}
            onLeaveSearch={focusGrid}
          />
        )}
        {(note ?? error) && <Banner tone={error ? 'error' : 'warning'}>{note ?? error}</Banner>}
        {page && (
          <div class="table-body">
            <TableGrid
              tables={tables}
              page={page}
              position={position}
              isValueOpen={isValueOpen}
              onMove={setPosition}
              onOpen={() => setValueOpen(true)}
            />
            {isValueOpen && <ValuePane tables={tables} position={position} onClose={closeValue} />}
          </div>
        )}
      </div>
    </main>
  );
}
