import type { Cell } from '../../../../core/log/rows';
import type { ApplyStep } from '../../../../core/ports/engine';
import type { Variation } from '../checks/variation';
import { drawsOf, wasDrawn } from '../source/ids';
import { isNear, momentOf } from '../source/moments';
import type { Source } from '../source/source';
import { isSame, type Table } from '../source/tables';

/** The ways in which a value may differ from the approved one, although the step has done the same. */
export class Leeway {
  constructor(
    private readonly source: Source,
    private readonly step: ApplyStep,
    private readonly known: {
      /** The source's time, in UTC, in its own zone and as a date. */
      now: (number | undefined)[];
      /** Absent when the step's SQL cannot be run again. */
      variation?: Variation;
    },
  ) {}

  /** A time that the source's clock sets. */
  isTime(table: Table, at: number, approved: Cell, written: Cell): boolean {
    if (momentOf(approved) === undefined || momentOf(written) === undefined) return false;
    const { now, variation } = this.known;
    return variation?.varies(table.name, at) ? variation.allows(table.name, at, written) : isNear(written, now);
  }

  /** Also a random value, an id that the source draws, its role's name, or a time that an earlier step got there. */
  allows(table: Table, at: number, approved: Cell, written: Cell): boolean {
    const { variation } = this.known;
    const { drift, roles } = this.source;
    const isVaried = variation
      ? variation.allows(table.name, at, written)
      : table.columns[at]?.type === 'uuid' || this.isTime(table, at, approved, written);
    if (isVaried || this.isNewId(table, at, approved)) return true;
    const [was, now] = [drift.withoutMoments(approved), drift.withoutMoments(written)];
    return isSame(was, now) || roles.explain(was, now);
  }

  private isNewId(table: Table, at: number, approved: Cell): boolean {
    const draws = drawsOf(this.step).filter((draw) => wasDrawn(draw, approved));
    const sequences = draws.length > 0 ? this.source.tables.sequencesIn(table, table.columns[at]?.name ?? '') : [];
    return draws.some(({ name }) => sequences.includes(name));
  }
}
