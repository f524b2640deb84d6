import { isObject, type Json } from '../../base/json';
import { inEnglish } from '../../base/l10n';
import { suggestionInEnglish } from '../../base/suggest';
import type { BuiltinTool } from '../../core/log/setup';
import type { HeldTables } from '../../core/ports/engine';
import type { TableInfo } from '../../core/ports/table-info';
import { bind, tableStatements, withoutSecrets } from '../../data/bindings';
import { dialectOf } from '../../data/dialects';
import { describeTable } from '../../data/sql/describe-table';
import { type Dialect, writeTable } from '../../data/sql/dialect';
import { listedTables, unlistedMark } from '../../data/sql/held-tables';
import { explainSqlError } from '../../data/sql/sql-errors';
import { keywordOf, nameOf, type SqlToken, sameName } from '../../data/sql/tokens';
import { describeUnfinished, type Execution, outcomeOfError, type RunScope, runSql } from '../execution';
import { cutToLimits, resultText, structuredResult } from '../result-text';

export function runBuiltinTool(tool: BuiltinTool, input: Json, scope: RunScope): Promise<Execution> {
  const { sql, table } = isObject(input) ? input : {};
  const running =
    tool.kind === 'query'
      ? runQuery(tool, String(sql), scope)
      : describeSchema(tool, table ? String(table) : undefined, scope);
  return running.catch((error: unknown) => describeUnfinished(outcomeOfError(error), tool.name, scope));
}

/** The model's own SQL. The database layer refuses whatever writes, or would reach past the branch's copy. */
async function runQuery(tool: BuiltinTool, text: string, scope: RunScope): Promise<Execution> {
  const { hidden, tables } = tool;
  const parameters = bind(tableStatements(tool), tool, {}, scope.context);
  const sql = { statements: [text], parameters: withoutSecrets(parameters, scope.context) };
  const outcome = await runSql({ ...sql, parameters, readOnly: true, isFromModel: true, hidden, tables }, scope);
  const { ms } = outcome;
  const { limits } = scope.setup;
  if (outcome.kind === 'error') {
    const all = await scope.database.tables(scope.data, { seconds: limits.toolSeconds, signal: scope.signal });
    const dialect = dialectOf(scope.data.engine);
    const message = inEnglish(() => explainFailure(dialect, outcome.message, text, all, tables));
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

/** A table that is not listed is told of as one that does not exist, and neither is named. */
function explainFailure(dialect: Dialect, error: string, sql: string, all: TableInfo[], held?: HeldTables): string {
  const listed = listedTables(all, held);
  const { message } = explainSqlError(dialect, 'The query failed', error, sql, listed);
  if (!held) return message;
  if (listed.length === 0) return 'The query failed: no table can be read.';
  const names = listed.map(({ name }) => name);
  const known = `The only tables that can be read are: ${listed.map((table) => writeTable(dialect, table)).join(', ')}.`;
  const { missingTable, missingColumn } = dialect.parseError(error);
  // On PostgreSQL the stand-in for such a table has no columns, and that is found first.
  const isUnlistedSource = (token: SqlToken, at: number, tokens: SqlToken[]): boolean =>
    /^(FROM|JOIN)$/.test(keywordOf(tokens[at - (tokens[at - 1]?.text === '.' ? 3 : 1)])) &&
    all.some(({ name }) => !names.includes(name) && sameName(name.split('.').at(-1), nameOf(token)));
  const isUnlisted = error.includes(unlistedMark) || (missingColumn && dialect.tokenize(sql).some(isUnlistedSource));
  if (!isUnlisted && !missingTable) return missingColumn ? `${message} ${known}` : message;
  const slip = isUnlisted ? '' : suggestionInEnglish(missingTable ?? '', names);
  return `The query failed: it uses a table that is not available.${slip} ${known}`;
}

async function describeSchema(
  tool: BuiltinTool,
  wanted: string | undefined,
  { database, data, setup, signal }: RunScope,
): Promise<Execution> {
  const all = listedTables(await database.tables(data, { seconds: setup.limits.toolSeconds, signal }), tool.tables);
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
