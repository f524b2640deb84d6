import type { ApplyStep, Refusal } from '../../../../core/ports/engine';
import { refusal } from '../../../apply/conflicts';
import { movedParents } from '../checks/parents';
import { drawsOf, filledBy } from '../source/ids';
import { type Counts, counting } from '../source/rerun';
import type { Source } from '../source/source';
import type { ApprovedTable } from './approved-rows';
import type { Comparison } from './compare';
import type { Leeway } from './leeway';

/* What the two ways of writing a step share. Each works in the savepoint `step`, and then keeps or undoes it. */

export interface StepWork {
  source: Source;
  step: ApplyStep;
  approved: ApprovedTable[];
  leeway: Leeway;
}

export async function inSavepoint<T>({ source, step }: StepWork, work: () => Promise<T>): Promise<[T, Counts]> {
  const { session, tables, ids } = source;
  await session.batch('SAVEPOINT step');
  try {
    return await counting(session, tables.catalog, work);
  } catch (error) {
    // After a wait for a lock there is another attempt, which needs to know what this one drew.
    if (session.isOpen) await session.batch('ROLLBACK TO step').then(() => ids.noteRun(step, false));
    throw error;
  }
}

export async function undo({ source }: StepWork): Promise<void> {
  await source.session.batch('ROLLBACK TO step; RELEASE step');
}

export async function keep({ source, step }: StepWork, { effects, written }: Comparison): Promise<Refusal | undefined> {
  const { session, tables, drift, plan } = source;
  if (effects.length > 0 && !plan.rowsOnly) return refusal(step, effects, 'rowsOnly');
  for (const row of written) drift.note(row);
  const moved = movedParents(tables, step.changes?.journal?.direct ?? [], drift);
  if (moved.length > 0) return refusal(step, moved, 'redoThenRowsOnly');
  await session.batch('RELEASE step');
  return undefined;
}

/** The step's sequences: those that fill a column, those of them that triggers' rows take from, and the rest. */
export function sequencesOf({ source, step, approved }: StepWork): Record<'filling' | 'ofEffects' | 'free', string[]> {
  const names = drawsOf(step).map(({ name }) => name);
  const tablesOf = (name: string): string[] => filledBy(step, name, source.tables).map(([table]) => table);
  const withEffects = approved.filter(({ rows }) => rows.some(({ before, direct }) => !before && !direct));
  return {
    filling: names.filter((name) => tablesOf(name).length > 0),
    ofEffects: names.filter((name) => withEffects.some(({ table }) => tablesOf(name).includes(table.name))),
    free: names.filter((name) => tablesOf(name).length === 0),
  };
}
