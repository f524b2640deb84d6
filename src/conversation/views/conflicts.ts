import type { ApplyOutcome, Conflict } from '../../core/database';
import { counted, t } from '../../core/l10n';
import { plainRow, type RowView, rowText } from './row-changes';

export interface ConflictView {
  title: string;
  columns: string[];
  /** A version with no row is one in which the row is not there. */
  versions: { label: string; row?: RowView }[];
}

export function conflictView({ table, reason, columns, found, wanted, now }: Conflict): ConflictView {
  const versions = [
    [t`The branch found`, found],
    [t`The branch left`, wanted],
    [t`The file has`, now],
  ] as const;
  return {
    title: t`A row of ${table} ${reason}`,
    columns,
    versions:
      found || wanted || now ? versions.map(([label, cells]) => ({ label, row: cells && plainRow(cells) })) : [],
  };
}

export function conflictSummary({ conflicts, more, isOwn }: Extract<ApplyOutcome, { kind: 'conflict' }>): string {
  const remedy = isOwn
    ? t`The file has not changed: the branch's own rows break its rules. Correct the tool that wrote them and rerun its step, or save this branch as a new file.`
    : t`Ask again in a new conversation, which starts from the file as it is now, or save this branch as a new file.`;
  return t`Nothing was written: ${counted(conflicts.length + more, 'conflict')} with the database file. ${remedy}`;
}

export function conflictText(outcome: Extract<ApplyOutcome, { kind: 'conflict' }>): string {
  const lines = outcome.conflicts
    .map(conflictView)
    .flatMap(({ title, columns, versions }) => [
      `  ${title}`,
      ...versions.map(({ label, row }) => `    ${label}: ${row ? rowText(columns, row) : t`no such row`}`),
    ]);
  return [conflictSummary(outcome), ...lines].join('\n');
}
