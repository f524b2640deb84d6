import { multisetDifference } from '../../../base/multiset';
import type { Cell, TableChanges } from '../../../core/log/rows';
import type { ApplyStep } from '../../../core/ports/engine';
import { sameName } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { targetOf, withoutWith } from '../copy/statement-rules';
import { tokenize } from '../dialect/tokenizer';
import { isInternal } from '../schema/schema';
import { keptByTriggers, readVirtualTables, type VirtualTable } from '../schema/virtual-tables';
import { isReproduced } from './differences';
import type { DryRun } from './dry-run';
import type { RowWrites } from './write-rows';

/**
 * A step's rows, and how each virtual table gets its share. The branch's own storage rows fit only an index that
 * nobody has written since. Those of the dry run on the file always fit, but may index other times and random values.
 */
export function rowWritesOf(live: SqlConnection, step: ApplyStep, expected: DryRun, actual: DryRun): RowWrites {
  const { tables = [], storage: own = [] } = step.changes ?? {};
  const writes = { tables, storage: [] as TableChanges[], rebuilt: [] as string[] };
  if (own.length === 0) return writes;
  const kept = keptByTriggers(live, tables);
  const targets = (step.statements ?? []).map(({ sql }) => targetOf(withoutWith(tokenize(sql))));
  for (const index of readVirtualTables(live)) {
    const partOf = (storage: TableChanges[]): TableChanges[] =>
      storage.filter(({ table }) => index.storage.includes(table));
    if (partOf(own).length === 0) continue;
    const isTried = isReproduced(step, expected) && partOf(expected.storage).length > 0;
    const isListed = tables.some(({ table }) => table === index.name);
    const isOnlyKept = kept.has(index.name) && !targets.some((target) => sameName(target, index.name));
    if (isTried && indexesSameValues(index, tables, actual.tables)) writes.storage.push(...partOf(actual.storage));
    else if (isOnlyKept && (isTried || !isListed))
      writes.tables = writes.tables.filter(({ table }) => table !== index.name);
    else if (index.contentTable) writes.rebuilt.push(index.name);
    else if (!isListed) writes.storage.push(...partOf(isTried ? actual.storage : own));
  }
  return writes;
}

/** Whether two runs of a step wrote the same under the same rowids, as far as the index can be told to care. */
function indexesSameValues(index: VirtualTable, approved: TableChanges[], tried: TableChanges[]): boolean {
  const source = approved.find(({ table }) => sameName(table, index.contentTable ?? index.name))?.table;
  const rowsOf = (tables: TableChanges[]): string[] =>
    tables.flatMap(({ table, columns, rows }) => {
      if (source ? table !== source : isInternal(table)) return [];
      const isIndexed = columns.map(
        (name) => !source || !index.contentTable || index.names.includes(name.toLowerCase()),
      );
      const indexed = (values?: Cell[]): Cell[] | undefined => values?.filter((_, at) => isIndexed[at]);
      return rows.map(({ key, before, after }) => JSON.stringify([table, key, indexed(before), indexed(after)]));
    });
  const [one, other] = [rowsOf(approved), rowsOf(tried)];
  return one.length === other.length && multisetDifference(one, other, (row) => row).length === 0;
}
