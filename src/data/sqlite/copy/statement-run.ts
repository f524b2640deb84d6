import type { BindParams } from 'sql.js';
import { UserError } from '../../../base/errors';
import type { Cell, Rows } from '../../../core/log/rows';
import type { SqlJob } from '../../../core/ports/engine';
import type { StatementResult } from '../../sql/job-statements';
import { quoteIdentifier, replaceTokens } from '../../sql/tokens';
import type { Connection } from '../connection';
import { parametersOf } from '../dialect/tokenizer';
import { type Bindable, bindable, placeholder, readRow } from '../values';
import type { StatementPlan } from './statement-plan';

export function runStatement(connection: Connection, plan: StatementPlan, job: SqlJob): StatementResult {
  const rows: Rows = { columns: plan.columns, rows: [], more: false };
  const changed = countChanged(connection, plan, () => readInto(rows, connection, plan, job));
  return plan.columns.length > 0 ? { rows, changed } : { changed };
}

function readInto(result: Rows, connection: Connection, plan: StatementPlan, job: SqlJob): void {
  const { sql, values } = bindParameters(plan.sql, job.parameters);
  connection.withStatement(sql, (statement) => {
    statement.bind(values as BindParams);
    let bytes = 0;
    while (statement.step()) {
      if (result.rows.length >= job.maxRows || bytes > job.maxBytes) {
        result.more = true;
        // A write with RETURNING must reach its end, where its constraints are checked.
        if (plan.writes) continue;
        return;
      }
      const row = readRow(statement);
      result.rows.push(row);
      bytes += Buffer.byteLength(JSON.stringify(row));
    }
  });
}

export function bindParameters(
  text: string,
  cells: Record<string, Cell>,
): { sql: string; values: Record<string, Bindable> } {
  const values: Record<string, Bindable> = {};
  const sql = replaceTokens(text, parametersOf(text), ({ text: name }) => {
    const cell = cells[name];
    if (cell === undefined) {
      throw new UserError(`The parameter ${name} has no value. Supply one, or write the value in the SQL.`);
    }
    values[name] = bindable(cell);
    return placeholder(cell, name);
  });
  return { sql, values };
}

function countChanged(connection: Connection, { target, verb }: StatementPlan, run: () => void): number {
  const view = "SELECT 1 FROM main.sqlite_schema WHERE type = 'view' AND name = ? COLLATE NOCASE";
  if (target === undefined || connection.all(view, [target]).length === 0) {
    run();
    return target === undefined ? 0 : connection.lastChanged();
  }
  // SQLite counts no change to a view, so one more INSTEAD OF trigger counts the view's rows.
  connection.exec(`
    CREATE TEMP TABLE IF NOT EXISTS spotter_view_rows(seen);
    CREATE TEMP TRIGGER spotter_view_row INSTEAD OF ${verb === 'REPLACE' ? 'INSERT' : verb}
    ON main.${quoteIdentifier(target)} BEGIN INSERT INTO spotter_view_rows VALUES (1); END`);
  const [seenBefore, writesBefore] = readViewCounters(connection);
  run();
  const [seen, writes] = readViewCounters(connection);
  connection.exec('DROP TRIGGER temp.spotter_view_row');
  const viewRows = seen - seenBefore;
  // The counting is itself one write per row. With no others, the user's triggers did nothing.
  return writes - writesBefore > viewRows ? viewRows : 0;
}

function readViewCounters(connection: Connection): [seen: number, writes: number] {
  return connection.all('SELECT count(*), total_changes() FROM temp.spotter_view_rows')[0] as [number, number];
}
