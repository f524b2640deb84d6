import { isObject, type Json } from '../../base/json';
import { inEnglish } from '../../base/l10n';
import { suggestionInEnglish } from '../../base/suggest';
import type { BuiltinTool } from '../../core/log/setup';
import { dialectOf } from '../../data/dialects';
import { describeTable } from '../../data/sql/describe-table';
import { explainSqlError } from '../../data/sql/sql-errors';
import { sameName } from '../../data/sql/tokens';
import { describeUnfinished, type Execution, outcomeOfError, type RunScope, runSql } from '../execution';
import { cutToLimits, resultText, structuredResult } from '../result-text';

export function runBuiltinTool(tool: BuiltinTool, input: Json, scope: RunScope): Promise<Execution> {
  const { sql, table } = isObject(input) ? input : {};
  const running =
    tool.kind === 'query'
      ? runQuery(tool, String(sql), scope)
      : describeSchema(table ? String(table) : undefined, scope);
  return running.catch((error: unknown) => describeUnfinished(outcomeOfError(error), tool.name, scope));
}

/** The model's own SQL. The database layer refuses whatever writes, or would reach past the branch's copy. */
async function runQuery(tool: BuiltinTool, text: string, scope: RunScope): Promise<Execution> {
  const sql = { statements: [text], parameters: {} };
  const outcome = await runSql({ ...sql, readOnly: true, isFromModel: true, hidden: tool.hidden }, scope);
  const { ms } = outcome;
  const { limits } = scope.setup;
  if (outcome.kind === 'error') {
    const tables = await scope.database.tables(scope.data, { seconds: limits.toolSeconds, signal: scope.signal });
    const dialect = dialectOf(scope.data.engine);
    const { message } = inEnglish(() => explainSqlError(dialect, 'The query failed', outcome.message, text, tables));
    // Without the last line, a small model reports the error and stops.
    const lines = [message, `Call ${tool.name} again with the corrected SQL.`];
    return { outcome: 'failed', text: cutToLimits(lines, undefined, limits).text, ms, sql };
  }
  if (outcome.kind !== 'done') return { ...describeUnfinished(outcome, tool.name, scope), ms, sql };
  const { rows } = outcome;
  const details = { structured: structuredResult(rows, 0), ms, sql, ...(rows && { rows }) };
  return rows?.rows.length
    ? { outcome: 'ok', ...resultText(tool, {}, rows, 0, limits), ...details }
    : { outcome: 'empty', text: '[]', ...details };
}

async function describeSchema(
  wanted: string | undefined,
  { database, data, setup, signal }: RunScope,
): Promise<Execution> {
  const all = await database.tables(data, { seconds: setup.limits.toolSeconds, signal });
  const tables = all.filter(
    ({ name, sqlName }) => wanted === undefined || sameName(name, wanted) || sqlName === wanted,
  );
  const names = all.map(({ name }) => name);
  const missing = `There is no table named "${wanted}".${suggestionInEnglish(wanted ?? '', names)} The tables are: ${names.join(', ')}.`;
  const lines =
    tables.length > 0
      ? tables.map((table) => describeTable(table, all))
      : [all.length > 0 ? missing : 'The database has no tables.'];
  const whole = cutToLimits(lines, undefined, setup.limits);
  // When the columns do not fit, the names alone still let the model ask for what it needs.
  const overview = `There are too many tables to describe at once. Call schema again with one of: ${names.join(', ')}.`;
  return {
    outcome: tables.length > 0 ? 'ok' : 'empty',
    ...(whole.cut && tables.length > 1
      ? { ...cutToLimits([overview], undefined, setup.limits), cut: whole.cut }
      : whole),
    structured: JSON.parse(JSON.stringify(tables)),
  };
}
