import { sortableText } from '../../../base/text-search';
import type { Cell } from '../../../core/log/rows';
import { cellText } from '../../cells';

export type SortKey = null | number | bigint | string;

export function sortKeyOf(cell: Cell): SortKey {
  if (cell === null || typeof cell === 'number') return cell;
  if (typeof cell !== 'object' || 'json' in cell) return sortableText(cellText(cell));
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

/** An order of the rows numbered from 0. */
export interface RowOrder {
  compare(one: number, other: number): number;
  /** How many rows come before this one. */
  placeOf(row: number): number;
  slice(from: number, until: number): number[];
}

export const keyOrder: RowOrder = {
  compare: (one, other) => one - other,
  placeOf: (row) => row,
  slice: (from, until) => Array.from({ length: until - from }, (_, at) => from + at),
};

/** A quicksort that goes only as far as the places that are asked for, since a person sees a page of a million rows. */
export class SortedOrder implements RowOrder {
  private readonly rows: Int32Array;
  /** 1 where a row has its final place. */
  private readonly settled: Uint8Array;

  constructor(
    private readonly keys: SortKey[],
    private readonly direction: 1 | -1,
  ) {
    this.rows = new Int32Array(keys.length).map((_, row) => row);
    this.settled = new Uint8Array(keys.length);
  }

  compare(one: number, other: number): number {
    return this.direction * compareKeys(this.keys[one] as SortKey, this.keys[other] as SortKey) || one - other;
  }

  placeOf(row: number): number {
    const place = this.rows.indexOf(row);
    return this.settled[place] ? place : this.settle(place);
  }

  slice(from: number, until: number): number[] {
    for (let place = from; place < until; place++) while (!this.settled[place]) this.settle(this.pivotFor(place));
    return [...this.rows.subarray(from, until)];
  }

  /** The places round this one that are not yet in order. */
  private openRun(place: number): [from: number, until: number] {
    const next = this.settled.indexOf(1, place);
    return [this.settled.lastIndexOf(1, place) + 1, next < 0 ? this.rows.length : next];
  }

  /** By a sample, a row that belongs near the place, and a little towards the middle so that the short side holds it. */
  private pivotFor(place: number): number {
    const [from, until] = this.openRun(place);
    const size = Math.ceil(Math.sqrt(until - from));
    const sample = Array.from({ length: size }, () => from + Math.floor(Math.random() * (until - from)));
    sample.sort((one, other) => this.compare(this.rows[one] as number, this.rows[other] as number));
    const share = (place - from) / (until - from);
    return sample[Math.floor((0.02 + share * 0.96) * size)] as number;
  }

  /** Moves the row that is at a place to its final one, and returns that. */
  private settle(place: number): number {
    const [from, until] = this.openRun(place);
    const pivot = this.rows[place] as number;
    this.swap(place, until - 1);
    let final = from;
    for (let at = from; at < until - 1; at++)
      if (this.compare(this.rows[at] as number, pivot) < 0) this.swap(at, final++);
    this.swap(final, until - 1);
    this.settled[final] = 1;
    return final;
  }

  private swap(one: number, other: number): void {
    const row = this.rows[one] as number;
    this.rows[one] = this.rows[other] as number;
    this.rows[other] = row;
  }
}
