import type { RowChange, TableChanges } from '../../core/log/rows';
import { invert, mergeChanges } from '../merge-changes';
import { nameByPlace, type RowScan, type TableSources } from './match-rows';

/**
 * For two lists of changes to the same data. The difference is the first list undone, then the second. `keys` says
 * whether a change's key is the row's own, or may be only a place that each branch fills with another row.
 */
export function sourcesFromChanges(
  first: TableChanges[],
  second: TableChanges[],
  keys: 'key' | 'place',
): TableSources[] {
  const between = mergeChanges([{ tables: first.toReversed().map(invert) }, { tables: second }])?.tables ?? [];
  const added = new Set(
    (mergeChanges([{ tables: first }])?.tables ?? []).flatMap(({ table, rows }) =>
      rows.filter(({ before }) => !before).map(({ key }) => JSON.stringify([table, ...key])),
    ),
  );
  return between.map(({ table, columns, rows }) => {
    const source =
      (side: 'before' | 'after'): RowScan =>
      (visit) => {
        for (const { key, [side]: values } of rows) {
          const place = JSON.stringify([table, ...key]);
          if (values)
            visit(() => ({ values, name: keys === 'place' && added.has(place) ? nameByPlace(key, values) : place }));
        }
      };
    rows.sort(byNumber);
    return { table, columns, first: source('before'), second: source('after') };
  });
}

function byNumber({ key: [one] }: RowChange, { key: [other] }: RowChange): number {
  return typeof one === 'number' && typeof other === 'number' ? one - other : 0;
}
