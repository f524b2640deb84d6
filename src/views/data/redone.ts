import { sameJson } from '../../base/json';
import { t } from '../../base/l10n';
import { multisetDifference } from '../../base/multiset';
import { hasSameResult, redoneCalls } from '../../conversation/apply/redo';
import { argumentSummary, type CallRecord, succeeded } from '../../core/log/calls';
import type { EventTree } from '../../core/log/event-tree';
import type { RowChange, TableChanges } from '../../core/log/rows';
import { userTables, withSecretsHidden } from '../../data/cells';
import { type RowVersions, rowVersions } from '../../data/display/row-versions';
import { outcomeState } from '../labels';

/** The result of one call of a redo, compared with what was approved. */
export interface RedoneView {
  call: string;
  verdict: string;
  /** The rows that it now writes differently. */
  rows: RowVersions[];
}

type Row = RowChange & Omit<TableChanges, 'rows'>;

const maxListedRows = 20;

export function redoneViews(tree: EventTree, branch: string): RedoneView[] {
  return redoneCalls(tree, branch).map(({ approved, now }) => {
    const call = `${approved.name}(${argumentSummary(approved)})`;
    if (!now || !succeeded(now.outcome)) return { call, verdict: now ? outcomeState(now).text : t`not run`, rows: [] };
    if (hasSameResult({ approved, now })) return { call, verdict: t`the same changes`, rows: [] };
    const pairs = differingRows(rowsOf(approved), rowsOf(now));
    const rows = pairs.slice(0, maxListedRows).map(pairView);
    const verdict = pairs.length > rows.length ? t`other changes, in ${pairs.length} rows` : t`other changes`;
    return { call, verdict, rows };
  });
}

function rowsOf({ changes }: CallRecord): Row[] {
  return userTables(changes).flatMap(({ rows, ...table }) => rows.map((row) => ({ ...table, ...row })));
}

/** Rows that were there pair by their key, and new ones by their order. */
function differingRows(approved: Row[], now: Row[]): { former?: Row; present?: Row }[] {
  const contentOf = ({ table, before, after }: Row): string => JSON.stringify([table, before, after]);
  const pairs = new Map<string, { former?: Row; present?: Row }>();
  const place = (side: 'former' | 'present', rows: Row[]): void => {
    const added = new Map<string, number>();
    for (const row of rows) {
      if (!row.before) added.set(row.table, (added.get(row.table) ?? 0) + 1);
      const name = JSON.stringify([row.table, row.before ? row.key : added.get(row.table)]);
      pairs.set(name, { ...pairs.get(name), [side]: row });
    }
  };
  place('former', multisetDifference(approved, now, contentOf));
  place('present', multisetDifference(now, approved, contentOf));
  return [...pairs.values()];
}

function pairView({ former, present }: { former?: Row; present?: Row }): RowVersions {
  const { table, columns, secret, before } = (former ?? present) as Row;
  const endsAlike = former && present && sameJson(former.after, present.after);
  // A call that does not touch the row leaves it as the other one found it.
  const [ours, theirs] = [former, present].map((row) => {
    const cells = endsAlike ? row?.before : row ? row.after : before;
    return cells && withSecretsHidden(cells, columns, secret);
  });
  return rowVersions(
    endsAlike ? t`A row of ${table}, before the call` : t`A row of ${table}, after the call`,
    columns,
    [
      [t`As approved`, ours],
      [t`On today's data`, theirs],
    ],
    [ours, theirs],
  );
}
