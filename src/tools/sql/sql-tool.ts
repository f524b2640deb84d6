import type { Json } from '../../base/json';
import type { Rows } from '../../core/log/rows';
import type { SqlTool } from '../../core/log/setup';
import { bind, fillFromArguments, withoutSecrets } from '../../data/bindings';
import { describeUnfinished, type Execution, type RunScope, runSql } from '../execution';
import { cutToLimits, fillFromRows, type ResultText, resultText, structuredResult } from '../result-text';
import { type Taken, takeFromRows } from '../sets';

export async function runSqlTool(tool: SqlTool, input: Json, scope: RunScope): Promise<Execution> {
  const whenEmpty = tool.empty?.sql;
  const bound = bind([...tool.sql, whenEmpty ?? ''], tool, input, scope.context);
  const { orElse, rowsFrom } = tool;
  const job = { statements: tool.sql, parameters: bound, orElse, rowsFrom, whenEmpty, readOnly: !tool.writes };
  let taken: Taken = {};
  const ran = await runSql(job, scope, (rows) => {
    taken = takeFromRows(tool, rows, scope.secrets);
    return [...Object.values(tool.hidden ?? {}).flat(), ...(taken.secret ?? [])];
  });
  const outcome = taken.problem ? { kind: 'error' as const, message: taken.problem, ms: ran.ms } : ran;
  const parameters = withoutSecrets(bound, scope.context);
  const { ms } = outcome;
  if (outcome.kind !== 'done')
    return { ...describeUnfinished(outcome, tool.name, scope), ms, sql: { statements: tool.sql, parameters } };
  const { rows, changed, changes, stoppedAt } = outcome;
  if (stoppedAt !== undefined) {
    const text = fillFromArguments(orElse?.[stoppedAt] ?? '', tool, input);
    const sql = { statements: tool.sql.slice(0, stoppedAt + 1), parameters };
    return {
      outcome: 'empty',
      ...cutToLimits([text], undefined, scope.setup.limits),
      structured: [],
      ms,
      sql,
      rolledBack: true,
    };
  }
  const isEmpty = !rows?.rows.length && changed === 0 && !changes?.schema;
  return {
    outcome: isEmpty ? 'empty' : 'ok',
    ...(isEmpty
      ? emptyText(tool, input, outcome.emptyRows, scope)
      : resultText(tool, input, rows, changed, scope.setup.limits)),
    structured: structuredResult(rows, changed),
    ms,
    sql: { statements: isEmpty && whenEmpty ? [...tool.sql, whenEmpty] : tool.sql, parameters },
    ...(rows && { rows }),
    ...(changes && { changes }),
    taken: taken.values,
  };
}

function emptyText(tool: SqlTool, input: Json, rows: Rows | undefined, { setup }: RunScope): ResultText {
  if (tool.empty) return cutToLimits(fillFromRows(tool.empty.result, rows, tool, input), rows, setup.limits);
  if (tool.writes) return { text: '0 rows changed.' };
  return { text: tool.result === undefined ? '[]' : 'No rows found.' };
}
