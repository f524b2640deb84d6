import { t } from '../../base/l10n';
import type { RowChange } from '../../core/log/rows';
import type { ApplyStep, Conflict, Refusal } from '../../core/ports/engine';

const listedConflicts = 20;

export function refusal({ step, tool, call }: ApplyStep, conflicts: Conflict[], remedy?: Refusal['remedy']): Refusal {
  const listed = conflicts.slice(0, listedConflicts).map((conflict) => ({ step, tool, call, ...conflict }));
  return { kind: 'conflict', conflicts: listed, more: conflicts.length - listed.length, ...(remedy && { remedy }) };
}

export function stepConflict(reason: string): Conflict {
  return { table: '', reason, columns: [] };
}

export function unauthorized({ authorize }: ApplyStep): Conflict {
  return stepConflict(
    authorize?.message ? t`is no longer authorized: ${authorize.message}` : t`is no longer authorized`,
  );
}

export function missingReason({ before, after }: Partial<RowChange>): string {
  return before ? (after ? t`would no longer be changed` : t`would no longer be deleted`) : t`would no longer be added`;
}

export function extraReason({ before, after }: Partial<RowChange>): string {
  return before ? (after ? t`would now be changed too` : t`would now be deleted too`) : t`would now be added too`;
}
