import { sortableText } from '../../../base/letters';
import type { Cell } from '../../../core/log/rows';

export type SortKey = null | number | bigint | string;

export function sortKeyOf(cell: Cell): SortKey {
  if (cell === null || typeof cell === 'number') return cell;
  if (typeof cell === 'string') return sortableText(cell);
  if ('integer' in cell) return BigInt(cell.integer);
  if ('real' in cell) return Number(cell.real);
  if ('text' in cell) return sortableText(Buffer.from(cell.text, 'base64').toString());
  // No text begins with this character, so bytes come last.
  return `\uffff${Buffer.from(cell.blob, 'base64').toString('latin1')}`;
}

function compareKeys(one: SortKey, other: SortKey): number {
  if (one === null || other === null) return Number(other === null) - Number(one === null);
  if ((typeof one === 'string') !== (typeof other === 'string')) return typeof one === 'string' ? 1 : -1;
  return one < other ? -1 : Number(one > other);
}

/** `keys` has one for each id. Rows that tie keep their order. */
export function sortIds(ids: number[], keys: SortKey[], descending: boolean): number[] {
  const direction = descending ? -1 : 1;
  return [...ids.keys()]
    .sort((one, other) => direction * compareKeys(keys[one] as SortKey, keys[other] as SortKey))
    .map((row) => ids[row] as number);
}
