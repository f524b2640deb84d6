import type { RowChange, TableChanges } from '../../../core/log/rows';
import { invert, mergeChanges } from '../../merge-changes';
import { isInternal } from '../schema/schema';
import { identityOf } from '../values';
import { nameByPlace, type RowScan, type TableSources } from './match-rows';

/** For two lists of changes to the same data. The difference is the first list undone, then the second. */
export function sourcesFromChanges(first: TableChanges[], second: TableChanges[]): TableSources[] {
  const between = mergeChanges([{ tables: first.toReversed().map(invert) }, { tables: second }])?.tables ?? [];
  const added = new Set(
    (mergeChanges([{ tables: first }])?.tables ?? []).flatMap(({ table, rows }) =>
      rows.filter(({ before }) => !before).map(({ key }) => identityOf([table, ...key])),
    ),
  );
  return between
    .filter(({ table }) => !isInternal(table))
    .map(({ table, columns, rows }) => {
      const source =
        (side: 'before' | 'after'): RowScan =>
        (visit) => {
          for (const { key, [side]: values } of rows) {
            const place = identityOf([table, ...key]);
            if (values) visit(() => ({ values, name: added.has(place) ? nameByPlace(key, values) : place }));
          }
        };
      rows.sort(byRowid);
      return { table, columns, first: source('before'), second: source('after') };
    });
}

function byRowid({ key: [one] }: RowChange, { key: [other] }: RowChange): number {
  return typeof one === 'number' && typeof other === 'number' ? one - other : 0;
}
