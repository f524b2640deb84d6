import type { DebugProtocol } from '@vscode/debugprotocol';
import { messageOf, UserError } from '../../../base/errors';
import { counted, t } from '../../../base/l10n';
import { escapeControls } from '../../../base/plain-text';
import { summarize } from '../../../base/text';
import type { Cell, Rows } from '../../../core/log/rows';
import type { DataQueries } from '../../../core/ports/engine';
import { cellText } from '../../../data/cells';
import { quoteIdentifier } from '../../../data/sql/tokens';
import type { Position } from '../position';
import { type ExpressionScope, expressionJob, isStatement, quotingAdvice, statementJob } from './expression';
import { readRows } from './query';
import { cellLiteral } from './values';

const maxRows = 100;
const maxCellWidth = 60;

/** A statement, a table's name, or an expression over the call's arguments, on the data as of this step. */
export async function evaluate(
  text: string,
  position: Position,
  scope: ExpressionScope,
  database: DataQueries,
): Promise<Rows> {
  const data = position.data();
  const name = text.trim().replace(/;$/, '').toLowerCase();
  const isArgument = Object.keys(scope.arguments).some((each) => each.toLowerCase() === name);
  const table = isArgument ? undefined : (await database.tables(data)).find((each) => each.name.toLowerCase() === name);
  const sql = table ? `SELECT * FROM ${table.sqlName ?? quoteIdentifier(table.name)}` : text;
  if (isStatement(sql, scope.dialect)) return readRows(database, data, statementJob(sql, scope), maxRows);
  return readRows(database, data, expressionJob(sql, scope), maxRows).catch((error: unknown) => {
    const advice = quotingAdvice(sql, messageOf(error), scope.dialect);
    throw advice ? new UserError(`${messageOf(error)} ${advice}`) : error;
  });
}

/** The value, when the rows are just one. */
export function onlyValue({ rows, columns }: Rows): string | undefined {
  const cell = rows.length === 1 && columns.length === 1 ? rows[0]?.[0] : undefined;
  return cell === undefined ? undefined : cellLiteral(cell);
}

export function rowsSummary({ rows, more }: Rows): string {
  return more ? t`the first ${counted(rows.length, 'row')}` : counted(rows.length, 'row');
}

export function tableText(found: Rows): string {
  const shown = (cell: Cell): string =>
    summarize(escapeControls(cell === null ? 'NULL' : cellText(cell)), maxCellWidth);
  const lines = [found.columns, ...found.rows].map((row) => row.map(shown));
  const widths = found.columns.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const rule = widths.map((width) => '-'.repeat(width));
  const aligned = lines.toSpliced(1, 0, rule).map((line) =>
    line
      .map((text, column) => text.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return [...(found.rows.length > 0 ? aligned : []), `(${rowsSummary(found)})`].join('\n');
}

export async function completions(
  position: Position,
  scope: ExpressionScope,
  database: DataQueries,
): Promise<DebugProtocol.CompletionItem[]> {
  const tables = await database.tables(position.data());
  const columns = new Set(tables.flatMap((table) => table.columns.map(({ name }) => name)));
  // PostgreSQL reads a bare name in lower case.
  const foldsNames = position.data().engine === 'postgres';
  const item =
    (type: DebugProtocol.CompletionItemType) =>
    (label: string): DebugProtocol.CompletionItem => {
      const isFolded = foldsNames && type !== 'variable' && /[A-Z]/.test(label);
      return {
        label,
        type,
        text: /^[\p{L}_][\p{L}\p{N}_]*$/u.test(label) && !isFolded ? label : quoteIdentifier(label),
      };
    };
  return [
    { label: 'agent.messages', type: 'variable' },
    ...tables.map(({ name, sqlName }) => ({ ...item('class')(name), ...(sqlName && { text: sqlName }) })),
    ...[...columns].map(item('field')),
    ...Object.keys(scope.arguments)
      .filter((name) => !columns.has(name))
      .map(item('variable')),
  ];
}
