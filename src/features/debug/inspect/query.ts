import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { DataState } from '../../../core/log/data-state';
import type { Rows } from '../../../core/log/rows';
import type { DataQueries, SqlJob } from '../../../core/ports/engine';
import { dialectOf } from '../../../data/dialects';
import { explainSqlError } from '../../../data/sql/sql-errors';

const seconds = 5;
const maxBytes = 200_000;

export type Query = Pick<SqlJob, 'statements' | 'parameters'>;

/** Reads from a branch's data. Rejects with a UserError that says what exists, when a name does not. */
export async function readRows(database: DataQueries, data: DataState, query: Query, maxRows: number): Promise<Rows> {
  const job = { ...query, maxRows, maxBytes, foreignKeys: true, readOnly: true };
  const outcome = await database.run(data, job, { seconds, signal: new AbortController().signal });
  if (outcome.kind === 'done') return outcome.rows ?? { columns: [], rows: [], more: false };
  if (outcome.kind !== 'error') throw new UserError(t`The query took more than ${seconds} seconds. Narrow it.`);
  const sql = query.statements.join(';');
  throw new UserError(
    explainSqlError(dialectOf(data.engine), 'SQL', outcome.message, sql, await database.tables(data)).message,
  );
}
