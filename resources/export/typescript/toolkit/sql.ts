/** Runs a tool's own SQL. */
import { hideKeys, noRows, type Rows, type Statement, schemaVersion, transaction, type Value } from '../db.ts';
import { type Call, checkAuthorized, checkOutput, fillTemplate, runStatement } from './checks.ts';
import { take } from './context.ts';
import { hiddenMark, hide } from './hiding.ts';
import { field, jsonLines, toText, withinLimits } from './results.ts';

interface Statements {
  sql: Statement[];
  /** A statement with a text at its place here must find or change a row, or else that text is the result. */
  orElse?: (string | null)[];
  /** The statement that gives the rows, or -1 for none. Without it, the last one that has columns. */
  rowsFrom?: number;
  writes?: boolean;
  /** Filled once for each row. Without it, the rows go as JSON. */
  result?: string;
  /** What to say when no row was found or changed. */
  empty?: { sql?: Statement; result: string };
  reals?: string[];
  /** The columns whose values the model does not get. */
  hidden?: string[];
}

/** Leaves the transaction, and so rolls it back. Its message is the call's result. */
class Stopped extends Error {}

export function runSql(call: Call, statements: Statements): Promise<string> {
  const { sql, orElse, rowsFrom, writes, result, empty, reals, hidden = [] } = statements;
  return transaction(writes ? 'write' : 'read', async (db) => {
    await checkAuthorized(call, db);
    const schemaBefore = await schemaVersion(db);
    let rows = noRows;
    for (const [at, statement] of sql.entries()) {
      const found = await runStatement(call, db, statement, reals);
      if (orElse?.[at] && found.values.length + found.changed === 0)
        throw new Stopped(fillTemplate(call, orElse[at])[0]);
      const isSource = found.columns.length > 0 && (rowsFrom ?? at) === at;
      rows = { ...(isSource ? found : rows), changed: rows.changed + found.changed };
    }
    rows = hideRows(call, rows, [...hidden, ...take(call, rows)]);
    checkRows(call, rows);
    const hasRows = rows.values.length > 0;
    if (!hasRows && rows.changed === 0 && schemaBefore === (await schemaVersion(db))) {
      if (!empty) return writes ? '0 rows changed.' : result === undefined ? '[]' : 'No rows found.';
      const hints = empty.sql ? hideRows(call, await runStatement(call, db, empty.sql, reals), hidden) : noRows;
      return withinLimits(fillTemplate(call, empty.result, hints), hints.more);
    }
    const needsRow = [...(result ?? '').matchAll(field)].some((match) => rows.columns.includes(match[1] ?? match[2]));
    if (result !== undefined && (hasRows || !needsRow))
      return withinLimits(fillTemplate(call, result, rows), rows.more);
    if (hasRows) return withinLimits(jsonLines(rows), rows.more, { asList: true });
    return `${rows.changed.toLocaleString('en-US')} ${rows.changed === 1 ? 'row' : 'rows'} changed.`;
  }).catch((error) => (error instanceof Stopped ? withinLimits([error.message]) : Promise.reject(error)));
}

export function hideRows(call: Call, rows: Rows, columns: string[] = []): Rows {
  const shown = (given: Value, at: number): Value => {
    const value = hideKeys(given, columns, hiddenMark);
    const text = columns.includes(rows.columns[at]) ? hiddenMark : hide(toText(value), call.context);
    return text === toText(value) ? value : text;
  };
  return { ...rows, values: rows.values.map((row) => row.map(shown)) };
}

/** An output schema for an object describes one row, and any other the whole list. */
export function checkRows(call: Call, rows: Rows): void {
  const items = jsonLines(rows).map((line) => JSON.parse(line));
  const values = call.output?.type === 'object' ? items : [items];
  for (const value of rows.columns.length > 0 ? values : [{ changed: rows.changed }]) checkOutput(call, value);
}
