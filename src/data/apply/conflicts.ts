import { t } from '../../base/l10n';
import type { RowChange } from '../../core/log/rows';
import type { Rule } from '../../core/log/setup';
import type { ApplyStep, Conflict, Refusal } from '../../core/ports/engine';

const listedConflicts = 20;

export function refusal({ step, tool, call }: ApplyStep, conflicts: Conflict[], remedy?: Refusal['remedy']): Refusal {
  const listed = conflicts.slice(0, listedConflicts).map((conflict) => ({ step, tool, call, ...conflict }));
  return { kind: 'conflict', conflicts: listed, more: conflicts.length - listed.length, ...(remedy && { remedy }) };
}

export function stepConflict(reason: string): Conflict {
  return { table: '', reason, columns: [] };
}

export function unauthorized({ message }: Pick<Rule, 'message'>): Conflict {
  return stepConflict(message ? t`is no longer authorized: ${message}` : t`is no longer authorized`);
}

/** `error` is the database's message, or else the text of the `orElse` that stopped the step. */
export function failed({ error = '', isStopped }: { error?: string; isStopped?: boolean }): Conflict {
  return stepConflict(isStopped ? t`would now stop halfway: ${error}` : t`is now refused by the database: ${error}`);
}

export function missingReason({ before, after }: Partial<RowChange>): string {
  return before ? (after ? t`would no longer be changed` : t`would no longer be deleted`) : t`would no longer be added`;
}

export function extraReason({ before, after }: Partial<RowChange>): string {
  return before ? (after ? t`would now be changed too` : t`would now be deleted too`) : t`would now be added too`;
}
