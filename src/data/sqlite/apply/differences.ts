import { t } from '../../../base/l10n';
import { multisetDifference } from '../../../base/multiset';
import { summarize } from '../../../base/text';
import type { RowChange, TableChanges } from '../../../core/log/rows';
import type { ApplyStep, Conflict } from '../../../core/ports/engine';
import { extraReason, failed, missingReason, stepConflict, unauthorized } from '../../apply/conflicts';
import { isInternal } from '../schema/schema';
import { identityOf } from '../values';
import type { DryRun } from './dry-run';

/* Compares a step's dry run on the user's file (`actual`) with its dry run on the branch's own data (`expected`). */

type Row = RowChange & Pick<TableChanges, 'table' | 'columns'>;

/** Whether running the step's SQL again reproduces the step. Only then can a dry run on the file check it. */
export function isReproduced(step: ApplyStep, expected: DryRun): boolean {
  const isRunnable = !expected.results.some(({ error = '' }) => /^(no such|unknown function)/.test(error));
  return step.statements !== undefined && isRunnable && (!step.isCode || lostRows(step, expected).length === 0);
}

/** The file's own guards: the tool's `authorize`, and its triggers and constraints. */
export function findRefusals(step: ApplyStep, expected: DryRun, actual: DryRun): Conflict[] {
  if (actual.refusedBy) return [unauthorized(actual.refusedBy)];
  const isExpected = (error: string, at: number): boolean =>
    error === expected.results[at]?.error && (step.isCode || !isReproduced(step, expected));
  const failure = actual.results.find(({ error }, at) => error !== undefined && !isExpected(error, at));
  return failure ? [failed(failure)] : [];
}

export function findDifferences(step: ApplyStep, expected: DryRun, actual: DryRun): Conflict[] {
  const [expectedRows, actualRows] = [rowsOf(expected.tables), rowsOf(actual.tables)];
  const [missing, extra] = [
    multisetDifference(expectedRows, actualRows, contentOf),
    multisetDifference(actualRows, expectedRows, contentOf),
  ];
  const gone = missing.length + extra.length > 0 ? missing : lostRows(step, expected);
  const others = new Map(extra.toReversed().map((row) => [originOf(row), row]));
  const unpaired = new Set(extra);
  const conflicts = gone.map((row): Conflict => {
    const { table, columns, before, after } = row;
    const versions = { table, columns, found: before, wanted: after, now: before };
    const other = others.get(originOf(row));
    if (!other || !unpaired.delete(other)) return { ...versions, reason: missingReason(row) };
    return { ...versions, reason: t`would now get other values`, instead: other.after };
  });
  for (const row of unpaired) {
    const { table, columns, before, after } = row;
    conflicts.push({ table, columns, reason: extraReason(row), now: before, instead: after });
  }
  const read = step.isCode && actual.results.find(({ rows }, at) => rows !== expected.results[at]?.rows);
  if (conflicts.length === 0 && read)
    return [stepConflict(t`would now read other rows, in: ${summarize(read.sql, 200)}`)];
  return conflicts;
}

/** Approved rows that the step no longer writes even on its own data, as when a deadline has passed. */
function lostRows({ changes }: ApplyStep, expected: DryRun): Row[] {
  const kindOf = ({ table, before, after }: Row): string => identityOf([table, Number(!before), Number(!after)]);
  return multisetDifference(rowsOf(changes?.tables ?? []), rowsOf(expected.tables), kindOf);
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
