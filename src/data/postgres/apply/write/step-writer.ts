import { t } from '../../../../base/l10n';
import type { ApplyStep, Conflict, Refusal } from '../../../../core/ports/engine';
import { extraReason, refusal, stepConflict, unauthorized } from '../../../apply/conflicts';
import type { Baseline, Rehearsal } from '../checks/baseline';
import { truncation } from '../checks/first-checks';
import { movedParents } from '../checks/parents';
import { locate } from '../checks/rows';
import { drawsOf, filledBy } from '../source/ids';
import { type Counts, counting, endStep, isAuthorized, refusalOf, rerun, tableWithOid } from '../source/rerun';
import type { Source } from '../source/source';
import { columnNames, isSame } from '../source/tables';
import { type ApprovedTable, approvedRows, isDirect } from './approved-rows';
import { type Allowance, type Comparison, compareRows, countConflicts } from './compare';
import { type Batch, waysToWrite, writeBatch } from './direct-rows';
import { Leeway } from './leeway';
import { otherReads } from './reads';

/** Whether running the step's SQL on the source can show that it would still do the same. */
export function isCheckable(step: ApplyStep, rehearsal: Rehearsal | undefined): rehearsal is Rehearsal {
  return step.statements !== undefined && rehearsal !== undefined && (!step.isCode || rehearsal.isReproduced);
}

/**
 * Writes one step. Its SQL runs first, and is kept if its rows come out as approved. If only times and random values
 * differ, it is undone and its statements' own rows are written, for the source's triggers and cascades to follow.
 */
export class StepWriter {
  private readonly approved: ApprovedTable[];
  private readonly rehearsal: Rehearsal | undefined;
  private readonly leeway: Leeway;

  constructor(
    private readonly source: Source,
    private readonly step: ApplyStep,
    baseline: Baseline | undefined,
    now: (number | undefined)[],
  ) {
    const rehearsal = baseline?.rehearsals.get(step.step);
    this.rehearsal = isCheckable(step, rehearsal) ? rehearsal : undefined;
    this.approved = approvedRows(source, step);
    this.leeway = new Leeway(source, step, { now, variation: this.rehearsal?.variation, roleInBranch: baseline?.role });
  }

  /** After a refusal the transaction must be rolled back. */
  async write(): Promise<Refusal | undefined> {
    const { source, step, rehearsal } = this;
    if (!(await isAuthorized(source.session, step))) return refusal(step, [unauthorized(step)]);
    for (const each of this.approved) {
      const { conflicts, copies } = await locate(source, each.table, each.rows, true);
      if (conflicts.length > 0) return refusal(step, conflicts);
      each.copies = copies;
    }
    const { isUnchanged, rowsOnly } = source.plan;
    if (!rehearsal || ((isUnchanged || rowsOnly) && rehearsal.isReproduced && this.wouldWasteIds(rehearsal)))
      return this.writeRows(false);
    return step.changes ? this.runAgain(rehearsal) : this.runIdle(rehearsal);
  }

  private async runAgain(rehearsal: Rehearsal): Promise<Refusal | undefined> {
    const { source, step, leeway } = this;
    const { session, ids, tables } = source;
    const { refused, reads, counts } = await this.runStatements(rehearsal);
    if (refused) return refused;
    const taken = await ids.reserve(step, ids.names, 'step', tables);
    if (taken.length > 0) return refusal(step, taken);
    const allows: Allowance = (table, { after }, at, written) => leeway.allows(table, at, after?.[at] ?? null, written);
    const comparison = await compareRows(source, this.approved, allows);
    const expected = rehearsal.isReproduced ? rehearsal.counts : (step.changes?.journal?.counts ?? []);
    const conflicts = conflictsIn(comparison, expected, counts);
    if (conflicts.length + reads.length > 0) return refusal(step, reads.length > 0 ? reads : conflicts);
    if (comparison.isExact) return this.keep(comparison);
    await session.batch('ROLLBACK TO step; RELEASE step');
    return this.writeRows(true);
  }

  /** A step that changed no row must still change none, although it may set rows to the values that they have. */
  private async runIdle(rehearsal: Rehearsal): Promise<Refusal | undefined> {
    const { source, step } = this;
    const { session, lookup, ids, tables } = source;
    // An insert that does nothing still draws an id, which a later step was given.
    const taken = await ids.reserve(step, rehearsal.drawnFrom, 'plan', tables);
    if (taken.length > 0) return refusal(step, taken);
    const { refused, reads, counts } = await this.runStatements(rehearsal);
    if (refused) return refused;
    const surplus = countConflicts(rehearsal.isReproduced ? rehearsal.counts : [], counts, false);
    if (surplus.length + reads.length > 0) return refusal(step, [...surplus, ...reads]);
    const written = [];
    for (const { table, inserted, updated } of counts)
      written.push([tables.get(table), await lookup.written(tables.get(table), inserted + updated)] as const);
    await session.batch('ROLLBACK TO step; RELEASE step');
    for (const [table, rows] of written) {
      const found = await lookup.byKey(table, rows);
      const conflicts = rows.flatMap((after, at) => {
        const before = found[at]?.[0];
        const reason = extraReason({ before, after });
        return isSame(before, after)
          ? []
          : { table: table.name, columns: columnNames(table), reason, now: before, instead: after };
      });
      if (conflicts.length > 0) return refusal(step, conflicts);
    }
    return undefined;
  }

  /** Leaves the savepoint `step` open. */
  private async runStatements(rehearsal: Rehearsal): Promise<{ refused?: Refusal; reads: Conflict[]; counts: Counts }> {
    const { source, step } = this;
    const { session, tables, drift } = source;
    const [results, counts] = await this.inSavepoint(() => rerun(session, step));
    const failure = results.find(({ error }, at) => error && (!step.isCode || error !== rehearsal.results[at]?.error));
    await source.ids.noteRun(step, !failure);
    const { rows } = await session.query(`SELECT relation FROM pg_locks JOIN pg_class c ON c.oid = relation
      WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock' AND age(c.xmin) <= 0`);
    // A table that was empty in the branch left no trace of this in the log.
    const [emptied] = rows.flatMap(([oid]) => tableWithOid(tables.catalog, Number(oid)) ?? []);
    const refused = emptied ? refusal(step, [truncation(emptied)], 'byHand') : this.refusedBy(failure?.error);
    return { refused, reads: step.isCode ? otherReads(results, rehearsal, drift) : [], counts };
  }

  /** `isChecked` says that the step's SQL has just come out right, so the data is not the cause of what goes wrong. */
  private async writeRows(isChecked: boolean): Promise<Refusal | undefined> {
    const { source, step } = this;
    const { session, ids, tables } = source;
    const names = drawsOf(step).map(({ name }) => name);
    const filling = names.filter((name) => filledBy(step, name, tables).length > 0);
    // Triggers draw again now, and must not get the ids of the steps' own rows.
    const taken = [
      ...(await ids.reserve(step, filling, 'step', tables)),
      ...(await ids.reserve(step, this.drawnByTriggers(), 'plan', tables)),
    ];
    if (taken.length > 0) return refusal(step, taken.slice(0, 1));
    let first: Refusal | undefined;
    for (const batches of waysToWrite(source, step.changes?.journal?.direct ?? [])) {
      const outcome = await this.writeBatches(batches, isChecked);
      if (!('kind' in outcome)) {
        await ids.noteRun(step, true);
        const lost = await ids.reserve(step, names, 'step', tables);
        return lost.length > 0 ? refusal(step, lost) : this.keep(outcome);
      }
      first ??= outcome;
      await session.batch('ROLLBACK TO step; RELEASE step');
    }
    return first;
  }

  private async writeBatches(batches: Batch[], isChecked: boolean): Promise<Comparison | Refusal> {
    const { source, step, leeway } = this;
    const [error, counts] = await this.inSavepoint(() =>
      refusalOf(source.session, async () => {
        for (const batch of batches) await writeBatch(source, batch);
        await endStep(source.session);
      }),
    );
    const refused = this.refusedBy(error);
    if (refused && !isChecked) return refused;
    const comparison = await compareRows(source, this.approved, (table, row, at, written) =>
      leeway[isDirect(row, at) ? 'isTime' : 'allows'](table, at, row.after?.[at] ?? null, written),
    );
    const conflicts = refused?.conflicts ?? conflictsIn(comparison, step.changes?.journal?.counts ?? [], counts);
    if (conflicts.length === 0) return comparison;
    const isTriggers = isChecked || batches.length === 0 || !comparison.isExact;
    if (!isTriggers) return refusal(step, conflicts);
    const cause = stepConflict(
      t`cannot be written as approved, because of what a trigger, a rule or a view does with its rows`,
    );
    return refusal(step, [cause, ...conflicts], isChecked && this.drawnByTriggers().length > 0 ? 'rowsOnly' : 'byHand');
  }

  private async keep({ effects, written }: Comparison): Promise<Refusal | undefined> {
    const { source, step } = this;
    if (effects.length > 0 && !source.plan.rowsOnly) return refusal(step, effects, 'rowsOnly');
    for (const row of written) source.drift.note(row);
    const moved = movedParents(source.tables, step.changes?.journal?.direct ?? [], source.drift);
    if (moved.length > 0) return refusal(step, moved);
    await source.session.batch('RELEASE step');
    return undefined;
  }

  private async inSavepoint<T>(work: () => Promise<T>): Promise<[T, Counts]> {
    const { session, tables, ids } = this.source;
    await session.batch('SAVEPOINT step');
    try {
      return await counting(session, tables.catalog, work);
    } catch (error) {
      // After a wait for a lock there is another attempt, which needs to know what this one drew.
      if (session.isOpen) await session.batch('ROLLBACK TO step').then(() => ids.noteRun(this.step, false));
      throw error;
    }
  }

  private refusedBy(error: string | undefined): Refusal | undefined {
    return error === undefined
      ? undefined
      : refusal(this.step, [stepConflict(t`is now refused by the database: ${error}`)]);
  }

  /** A run that has to be undone uses up the ids that its triggers draw, and the rows that count get the next. */
  private wouldWasteIds({ variation }: Rehearsal): boolean {
    const mustBeUndone = this.approved.some(({ table, rows }) =>
      table.columns.some((_, at) => variation.varies(table.name, at) && rows.some((row) => isDirect(row, at))),
    );
    return mustBeUndone && this.drawnByTriggers().length > 0;
  }

  /** It may name more: a sequence that fills no column could be anyone's. */
  private drawnByTriggers(): string[] {
    const { source, step, approved } = this;
    const hasEffects = ([name]: [string, string]): boolean =>
      approved.some(({ table, rows }) => table.name === name && rows.some(({ before, direct }) => !before && !direct));
    return drawsOf(step).flatMap(({ name }) => {
      const columns = filledBy(step, name, source.tables);
      return columns.length === 0 || columns.some(hasEffects) ? name : [];
    });
  }
}

/** Rows say more than counts do, so a shortfall is reported by its rows if it can be. */
function conflictsIn({ conflicts }: Comparison, expected: Counts, actual: Counts): Conflict[] {
  return [...conflicts, ...countConflicts(expected, actual, conflicts.length === 0)];
}
