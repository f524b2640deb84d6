import { sameJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import { BadFile } from '../../../base/problems';
import { summarize } from '../../../base/text';
import { callsIn, type ToolStep, type Turn } from '../../../core/log/turns';
import { dialectOf } from '../../../data/dialects';
import type { Case, Check, Failure, Value } from '../case';
import type { RunData } from '../run/run-data';
import { isSameValue } from './rows';

/** The queries of `expect.database`, on the data as the turns left it. */
export async function judgeQueries(
  turns: Turn[],
  data: RunData,
  { expect: { database = [] } }: Check,
): Promise<Failure | undefined> {
  const lines = (sql: string, rows: Value[][]): string => [sql, ...rows.map((row) => JSON.stringify(row))].join('\n');
  const isSameRow = (wanted: Value[], found: Value[] = []): boolean =>
    wanted.length === found.length &&
    wanted.every((value, at) => isSameValue(value, found[at], dialectOf(data.engine)));
  for (const [index, { sql, rows: wanted }] of database.entries()) {
    const found = await data.rows(data.endOf(turns), sql);
    if (Array.isArray(found) && found.length === wanted.length && wanted.every((row, at) => isSameRow(row, found[at])))
      continue;
    return {
      stage: 'execution',
      message: t`The database does not have the expected rows for: ${summarize(sql, 200)}`,
      expected: lines(sql, wanted),
      actual: typeof found === 'string' ? `${sql}\n${found}` : lines(sql, found),
      path: ['database', index],
      key: (await firstToAffect(turns, data, sql))?.key,
    };
  }
  return undefined;
}

async function firstToAffect(turns: Turn[], data: RunData, sql: string): Promise<ToolStep | undefined> {
  const before = await data.rows(turns[0]?.event, sql);
  const writers = callsIn(turns).filter(({ tool, record }) => record?.changes ?? (tool?.kind === 'sql' && tool.writes));
  for (const step of writers) if (!sameJson(before, await data.rows(step.event, sql))) return step;
  return writers.find(({ record }) => !record?.changes) ?? writers[0];
}

/** A query that fails on the starting data too is the file's fault, unless the run changed the schema. */
export async function requireValidQueries(turns: Turn[], data: RunData, { checks, locate }: Case): Promise<void> {
  if (callsIn(turns).some(({ record }) => record?.changes?.schema?.length)) return;
  for (const { expect, path } of checks)
    for (const [index, { sql }] of (expect.database ?? []).entries()) {
      const reason = await data.rows(turns[0]?.event, sql);
      if (typeof reason !== 'string' || typeof (await data.rows(data.endOf(turns), sql)) !== 'string') continue;
      throw new BadFile([locate([...path, 'database', index, 'sql'], t`This SQL could not be run: ${reason}`)]);
    }
}
