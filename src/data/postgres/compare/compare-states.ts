import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { TableChanges } from '../../../core/log/rows';
import type { DataDifference } from '../../../core/ports/data-difference';
import { addTable, differingObjects, inNameOrder, nothingCompared, roomIn } from '../../compare/differences';
import { sourcesFromChanges } from '../../compare/from-changes';
import { matchRows } from '../../compare/match-rows';
import { type OpenState, type States, snapshotOf } from '../branch/states';
import { isServerError } from '../connection/errors';
import { inspect } from '../jobs/inspect/inspect';
import { inUtc } from '../reader/reading';
import { isTable } from '../reader/row-sql';
import type { Snapshots } from '../snapshots/snapshots';
import { compareTable } from './compare-table';

const seconds = 120;

export async function compareStates(
  { states, snapshots }: { states: States; snapshots: Snapshots },
  first: DataState,
  second: DataState,
  signal?: AbortSignal,
): Promise<DataDifference> {
  if ([first, second].some((state) => snapshots.manifestOf(snapshotOf(state)).kind === 'live'))
    return nothingCompared(t`a branch that reads the database live keeps no rows of its own`);
  if (first.snapshot === second.snapshot) return fromChanges(first, second);
  const limits = { seconds, signal };
  const compare = (one: OpenState, other: OpenState): Promise<DataDifference> =>
    one.session.within(limits, () => other.session.within(limits, () => fromCopies(one, other)));
  try {
    return await states.read(first, (one) => states.read(second, (other) => compare(one, other), signal), signal);
  } catch (error) {
    if (!(error instanceof Interrupted) || error.reason !== 'timeout') throw error;
    throw new UserError(
      t`Comparing the rows of two copies took more than ${seconds} seconds. Branches that began on one copy are compared at once.`,
    );
  }
}

function fromChanges(first: DataState, second: DataState): DataDifference {
  const changesOf = ({ writes }: DataState): TableChanges[] => writes.flatMap(({ changes }) => changes.tables);
  const difference: DataDifference = { tables: [], schema: [], notCompared: [] };
  for (const source of inNameOrder(sourcesFromChanges(changesOf(first), changesOf(second), 'key')))
    addTable(difference, matchRows(source, roomIn(difference)));
  return difference;
}

async function fromCopies(one: OpenState, other: OpenState): Promise<DataDifference> {
  const onBoth = (sql: string): Promise<unknown> => Promise.all([one, other].map(({ session }) => session.batch(sql)));
  const [ones, others, before, after] = [
    await one.catalog(),
    await other.catalog(),
    await inspect(one, []),
    await inspect(other, []),
  ];
  const difference: DataDifference = {
    tables: [],
    schema: differingObjects(before.schema, after.schema),
    notCompared: [],
  };
  const tables = [...ones.relations, ...others.relations].filter((each) => isTable(each) && each.root === null);
  await onBoth(`${inUtc}; SAVEPOINT compared`);
  for (const { table } of inNameOrder([...new Set(tables.map(({ name }) => name))].map((table) => ({ table })))) {
    const [first, second] = [ones, others].map((catalog) => tables.find((each) => each === catalog.find(table)));
    const sides = [
      { session: one.session, relation: first },
      { session: other.session, relation: second },
    ] as const;
    try {
      addTable(difference, await compareTable(table, ...sides, roomIn(difference)));
    } catch (error) {
      // One table that cannot be read must not hide the others.
      if (!isServerError(error)) throw error;
      difference.notCompared.push({ table, reason: error.message });
    }
    // This also closes the cursors, and frees the tables' locks.
    await onBoth('ROLLBACK TO compared');
  }
  return difference;
}
