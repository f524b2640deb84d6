import { t } from '../../../base/l10n';
import { without } from '../../../base/multiset';
import { summarize } from '../../../base/text';
import type { RowChange, TableChanges } from '../../../core/log/rows';
import type { ApplyStep, Conflict } from '../../../core/ports/engine';
import { isInternal } from '../schema/schema';
import { identityOf } from '../values';
import type { Trial } from './trial';

/* A step's trial on the user's file, set against its rehearsal on the branch's own data. */

type Row = RowChange & Pick<TableChanges, 'table' | 'columns'>;

export function aboutStep(reason: string): Conflict {
  return { table: '', reason, columns: [] };
}

/** Whether the rehearsal accounts for the step, so that a trial can vouch for it. */
export function isAccountedFor(step: ApplyStep, rehearsal: Trial): boolean {
  const isRunnable = !rehearsal.results.some(({ error = '' }) => /^(no such|unknown function)/.test(error));
  return step.statements !== undefined && isRunnable && (!step.isCode || lostRows(step, rehearsal).length === 0);
}

/** The file's own guards: the tool's `authorize`, and its triggers and constraints. */
export function refusals(step: ApplyStep, rehearsal: Trial, trial: Trial): Conflict[] {
  if (!trial.isAuthorized) {
    const message = step.authorize?.message;
    return [aboutStep(message ? t`is no longer authorized: ${message}` : t`is no longer authorized`)];
  }
  const isForeseen = (error: string, at: number): boolean =>
    error === rehearsal.results[at]?.error && (step.isCode || !isAccountedFor(step, rehearsal));
  const failure = trial.results.find(({ error }, at) => error !== undefined && !isForeseen(error, at));
  return failure ? [aboutStep(t`is now refused by the database: ${failure.error ?? ''}`)] : [];
}

export function differences(step: ApplyStep, rehearsal: Trial, trial: Trial): Conflict[] {
  const [expected, found] = [rowsOf(rehearsal.tables), rowsOf(trial.tables)];
  const [missing, extra] = [without(expected, found, contentOf), without(found, expected, contentOf)];
  const gone = missing.length + extra.length > 0 ? missing : lostRows(step, rehearsal);
  const others = new Map(extra.toReversed().map((row) => [originOf(row), row]));
  const paired = new Set<Row>();
  const conflicts = gone.map((row): Conflict => {
    const { table, columns, before, after } = row;
    const other = others.get(originOf(row));
    if (!other || paired.has(other))
      return { table, columns, reason: noLonger(row), found: before, wanted: after, now: before };
    paired.add(other);
    return {
      table,
      columns,
      reason: t`would now get other values`,
      found: before,
      wanted: after,
      now: before,
      instead: other.after,
    };
  });
  for (const row of extra.filter((each) => !paired.has(each)))
    conflicts.push({
      table: row.table,
      columns: row.columns,
      reason: asWell(row),
      now: row.before,
      instead: row.after,
    });
  const read = step.isCode && trial.results.find(({ rows }, at) => rows !== rehearsal.results[at]?.rows);
  if (conflicts.length === 0 && read) return [aboutStep(t`would now read other rows, in: ${summarize(read.sql, 200)}`)];
  return conflicts;
}

/** Approved rows that the step no longer writes even on its own data, as when a deadline has passed. */
function lostRows({ changes }: ApplyStep, rehearsal: Trial): Row[] {
  const kindOf = ({ table, before, after }: Row): string => identityOf([table, Number(!before), Number(!after)]);
  return without(rowsOf(changes?.tables ?? []), rowsOf(rehearsal.tables), kindOf);
}

function rowsOf(tables: TableChanges[]): Row[] {
  return tables.flatMap(({ table, columns, rows }) =>
    isInternal(table) ? [] : rows.map((row) => ({ ...row, table, columns })),
  );
}

/** A hidden rowid is left out, since any other insert moves it. */
function contentOf(row: Row): string {
  return originOf(row) + identityOf(row.after);
}

function originOf({ table, before }: Row): string {
  return identityOf([table]) + identityOf(before);
}

function noLonger({ before, after }: Row): string {
  return before ? (after ? t`would no longer be changed` : t`would no longer be deleted`) : t`would no longer be added`;
}

function asWell({ before, after }: Row): string {
  return before ? (after ? t`would now be changed too` : t`would now be deleted too`) : t`would now be added too`;
}
