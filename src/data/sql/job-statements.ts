import { UserError } from '../../base/errors';
import { t } from '../../base/l10n';
import { maxChangeMegabytes, type Rows } from '../../core/log/rows';
import type { SqlJob, SqlOutcome } from '../../core/ports/engine';

export type Done = Extract<SqlOutcome, { kind: 'done' }>;

export interface StatementResult {
  /** Absent when the statement has no result columns. */
  rows?: Rows;
  changed: number;
}

/** Whether it neither found nor changed a row. */
export function isEmpty({ rows, changed }: StatementResult): boolean {
  return changed === 0 && !rows?.rows.length && !rows?.more;
}

/** The job's outcome so far, after one more statement. With `stoppedAt`, the caller must roll back. */
export function afterStatement(done: Done, job: SqlJob, index: number, result: StatementResult): Done {
  if (job.orElse?.[index] && isEmpty(result)) return { kind: 'done', changed: 0, stoppedAt: index };
  const rows = (job.rowsFrom ?? index) === index && result.rows;
  return { ...done, changed: done.changed + result.changed, ...(rows && { rows }) };
}

export function tooManyChanges(): UserError {
  return new UserError(
    () =>
      t`The rows that changed come to over ${maxChangeMegabytes} MB, the limit for one call. Change fewer rows at a time.`,
  );
}
