import type { Cell, Changes } from '../../../../core/log/rows';
import { momentOf, slackMs } from '../source/moments';
import { identityOf } from '../source/tables';

type Test = (cell: Cell) => boolean;

/** The columns in which a step does not come out the same twice, even on its own data, and what they may hold. */
export class Variation {
  private readonly tests = new Map<string, Test>();

  /** `first` and `second` are two more runs of the step, in transactions of their own. */
  constructor(approved?: Changes, first?: Changes, second?: Changes) {
    for (const { table, columns } of approved?.tables ?? []) {
      for (const at of columns.keys()) {
        const [was, one, two] = [
          valuesIn(approved, table, at),
          valuesIn(first, table, at),
          valuesIn(second, table, at),
        ];
        if (!areSame(was, one) || !areSame(was, two)) this.tests.set(identityOf([table, at]), testFor(one, two));
      }
    }
  }

  varies(table: string, at: number): boolean {
    return this.tests.has(identityOf([table, at]));
  }

  allows(table: string, at: number, cell: Cell): boolean {
    return this.tests.get(identityOf([table, at]))?.(cell) ?? false;
  }
}

/**
 * A value that follows the clock must still be what the copy gives now. Otherwise a due date, say, would hide that the
 * term which it is worked out from has changed.
 */
function testFor(one: Cell[], two: Cell[]): Test {
  const [[from, to], [fromAgain]] = [spanOf(one), spanOf(two)];
  const known = new Set(one.map(identityOf));
  const isClock = Math.abs(from - fromAgain) <= slackMs;
  if (!isClock && !areSame(one, two)) return () => true;
  return (cell) => {
    const moment = momentOf(cell) ?? Number.NaN;
    return known.has(identityOf(cell)) || (moment >= from - slackMs && moment <= to + slackMs);
  };
}

function spanOf(cells: Cell[]): [number, number] {
  const moments = cells.flatMap((cell) => momentOf(cell) ?? []).sort((one, other) => one - other);
  return [moments[0] ?? Number.NaN, moments.at(-1) ?? Number.NaN];
}

function valuesIn(changes: Changes | undefined, name: string, at: number): Cell[] {
  const rows = changes?.tables.find(({ table }) => table === name)?.rows ?? [];
  return rows.flatMap(({ after }) => (after ? [after[at] ?? null] : []));
}

export function areSame(one: unknown[], other: unknown[]): boolean {
  return one.map(identityOf).sort().join() === other.map(identityOf).sort().join();
}
