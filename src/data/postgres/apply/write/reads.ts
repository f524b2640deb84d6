import { t } from '../../../../base/l10n';
import { summarize } from '../../../../base/text';
import type { Cell } from '../../../../core/log/rows';
import type { Conflict } from '../../../../core/ports/engine';
import { stepConflict } from '../../../apply/conflicts';
import type { Rehearsal } from '../checks/baseline';
import { areSame } from '../checks/variation';
import type { Drift } from '../source/drift';
import type { StatementResult } from '../source/rerun';

/** Whether code would be given other rows, in any order, leaving out the columns that differ from run to run. */
export function otherReads(actual: StatementResult[], { results, resultsAgain }: Rehearsal, drift: Drift): Conflict[] {
  const read = actual.find(({ rows = [], error }, place) => {
    const [{ rows: one = [], error: expected } = {}, { rows: two = [] } = {}] = [results[place], resultsAgain[place]];
    const column = (list: Cell[][], at: number): unknown[] => list.map((cells) => cells[at]);
    const isSteady = (one[0] ?? []).map((_, at) => areSame(column(one, at), column(two, at)));
    const steady = (cells: Cell[]): Cell[] =>
      cells.filter((_, at) => isSteady[at]).map((cell) => drift.withoutMoments(cell));
    return error !== expected || !areSame(rows.map(steady), one.map(steady));
  });
  return read ? [stepConflict(t`would now read other rows, in: ${summarize(read.sql, 200)}`)] : [];
}
