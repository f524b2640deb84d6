import type { DataDifference, TableDifference } from '../../core/ports/data-difference';

const maxRowsPerTable = 100;
const maxRowsInAll = 1000;

/** How many rows the next table may list. */
export function roomIn({ tables }: DataDifference): number {
  return Math.min(maxRowsPerTable, maxRowsInAll - tables.reduce((sum, { rows }) => sum + rows.length, 0));
}

export function addTable({ tables }: DataDifference, table: TableDifference): void {
  if (table.onlyFirst + table.onlySecond + table.changed > 0) tables.push(table);
}

export function inNameOrder<T extends { table: string }>(tables: T[]): T[] {
  return tables.toSorted((a, b) => a.table.localeCompare(b.table, 'en'));
}

export function nothingCompared(reason: string): DataDifference {
  return { tables: [], schema: [], notCompared: [{ table: '', reason }] };
}

type Defined = { type: string; name: string; sql: string };

export function differingObjects(before: Defined[], after: Defined[]): DataDifference['schema'] {
  const objects = new Map<string, DataDifference['schema'][number]>();
  const note = (side: 'before' | 'after', defined: Defined[]): void => {
    for (const { type, name, sql } of defined)
      objects.set(`${type} ${name}`, { type, name, ...objects.get(`${type} ${name}`), [side]: sql });
  };
  note('before', before);
  note('after', after);
  return [...objects.values()].filter((object) => object.before !== object.after);
}
