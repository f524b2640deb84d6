import type { DebugProtocol } from '@vscode/debugprotocol';
import { UserError } from '../../../base/errors';
import { own } from '../../../base/json';
import { counted, t } from '../../../base/l10n';
import { suggestion } from '../../../base/suggest';
import type { Outcome } from '../../../core/log/calls';
import type { Changes } from '../../../core/log/rows';
import { describeChanges, rowCount, userTables } from '../../../data/cells';
import { dialectOf } from '../../../data/dialects';
import { onlyValue, tableText } from '../inspect/console';
import { statementJob } from '../inspect/expression';
import { type Query, readRows } from '../inspect/query';
import { dataAt, type LoopPoint } from '../points';
import type { Rule, RuleScope } from './rules';

const defaultRowLimit = 10;

const outcomeFilters: Record<string, Outcome[]> = {
  invalid: ['unknown_tool', 'invalid_input'],
  error: ['failed', 'timeout', 'invalid_output'],
  empty: ['empty'],
  refused: ['disabled', 'unauthenticated', 'unauthorized', 'denied'],
};

/** The checkboxes of the Breakpoints view. The last three watch the data, and take their setting as a condition. */
export function eventFilters(): DebugProtocol.ExceptionBreakpointsFilter[] {
  const settable = (conditionDescription: string): object => ({ supportsCondition: true, conditionDescription });
  return [
    {
      filter: 'invalid',
      label: t`Invalid call`,
      description: t`An unknown tool, or arguments that fail their schema`,
      default: true,
    },
    {
      filter: 'error',
      label: t`Tool error`,
      description: t`A tool failed, timed out or gave invalid output`,
      default: true,
    },
    { filter: 'empty', label: t`Empty result`, description: t`A tool found or changed no row` },
    {
      filter: 'refused',
      label: t`Refused call`,
      description: t`A call was disabled, unauthorized or denied by its policy`,
    },
    { filter: 'maxTokens', label: t`Reply cut by max tokens`, default: true },
    {
      filter: 'write',
      label: t`A table is written`,
      ...settable(t`Table names, separated by commas. Empty means any table`),
    },
    {
      filter: 'rows',
      label: t`More than N rows change`,
      ...settable(t`N, for one call. Empty means ${defaultRowLimit}`),
    },
    { filter: 'query', label: t`A query returns a row`, ...settable(t`A SELECT, run after each write`) },
  ];
}

export async function eventRule(filter: string, condition: string, scope: RuleScope): Promise<Rule> {
  const outcomes = own(outcomeFilters, filter);
  if (outcomes) {
    return {
      reason: 'exception',
      test: ({ stop }) =>
        stop.at === 'result' && outcomes.includes(stop.call.outcome)
          ? `${stop.call.outcome}: ${stop.call.text.slice(0, 600)}`
          : undefined,
    };
  }
  switch (filter) {
    case 'maxTokens':
      return {
        reason: 'exception',
        test: ({ stop }) =>
          stop.at === 'reply' && stop.reply.stopReason === 'max_tokens'
            ? `max_tokens: ${t`The reply was cut. Raise model.maxTokens in the agent file, then restart.`}`
            : undefined,
      };
    case 'write':
      return writeRule(
        condition.split(',').flatMap((name) => name.trim() || []),
        scope,
      );
    case 'rows':
      return rowsRule(condition.trim());
    case 'query':
      return queryRule(condition.trim(), scope);
  }
  throw new UserError(t`Spotter has no breakpoint of this kind.`);
}

function changesAt({ stop }: LoopPoint): Changes | undefined {
  return stop.at === 'result' ? stop.call.changes : undefined;
}

/** With no names, any table. */
export function writeRule(names: string[], { tables }: RuleScope): Rule {
  const isIn = (list: string[], name: string): boolean =>
    list.some((each) => each.toLowerCase() === name.toLowerCase());
  const unknown = names.find((name) => !isIn(tables, name));
  if (unknown) throw new UserError(t`The database has no table named ${unknown}.` + suggestion(unknown, tables));
  return {
    reason: 'data breakpoint',
    test(point) {
      const written = userTables(changesAt(point)).filter(({ table }) => names.length === 0 || isIn(names, table));
      return written.map((each) => `${each.table}: ${describeChanges({ tables: [each] })}`).join('; ') || undefined;
    },
  };
}

function rowsRule(text: string): Rule {
  if (!/^(>?\s*\d+)?$/.test(text)) throw new UserError(t`The condition is a number of rows, such as 10.`);
  const limit = text ? Number(text.replace('>', '')) : defaultRowLimit;
  return {
    reason: 'data breakpoint',
    test(point) {
      const amount = rowCount(changesAt(point));
      return amount > limit ? t`One call changed ${counted(amount, 'row')}, more than ${limit}` : undefined;
    },
  };
}

async function queryRule(sql: string, { agent, contextAt, database }: RuleScope): Promise<Rule> {
  if (!sql) throw new UserError(t`This breakpoint needs a query. Choose Edit Condition, and write a SELECT.`);
  const facts = (await database.inspect(agent.database, [[sql]])).facts[0]?.[0];
  if (facts?.error !== undefined) throw new UserError(t`The query cannot be read: ${facts.error}.`);
  if (facts?.writes) throw new UserError(t`The query writes. Use a SELECT.`);
  const queryAt = (point?: LoopPoint): Query =>
    statementJob(sql, { context: contextAt(point), arguments: {}, dialect: dialectOf(agent.database?.engine) });
  // An unknown name is refused now, and not at the first write.
  queryAt();
  return {
    reason: 'data breakpoint',
    async test(point) {
      const found = changesAt(point) && (await readRows(database, dataAt(point), queryAt(point), 5));
      return found?.rows.length ? `${t`The query returned a row`}\n${onlyValue(found) ?? tableText(found)}` : undefined;
    },
  };
}
