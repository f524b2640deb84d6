import { sameJson } from '../../../base/json';
import type { TableDifference } from '../../../core/ports/data-difference';
import { fairShare, listed } from '../../compare/match-rows';
import { DigestedTable, type RowDigest, type Side } from './digested-table';

interface Pair {
  first?: RowDigest;
  second?: RowDigest;
}

/**
 * Compares a table of two databases, which can be on two servers. Only the digests of the buckets that differ are
 * read, a batch at a time, and only the rows that are listed.
 */
export async function compareTable(table: string, one: Side, other: Side, maxRows: number): Promise<TableDifference> {
  const columns = [...new Set([one, other].flatMap(({ relation }) => relation?.columns.map(({ name }) => name) ?? []))];
  const [key = [], otherKey] = [one, other].map(({ relation }) => relation?.key.toSorted());
  const digested = (side: Side): DigestedTable => new DigestedTable(side, columns, sameJson(key, otherKey) ? key : []);
  const [first, second] = [digested(one), digested(other)];
  const [sums, otherSums] = await Promise.all([first.bucketSums(), second.bucketSums()]);
  const buckets = [...new Set([...sums.keys(), ...otherSums.keys()])].filter(
    (each) => sums.get(each) !== otherSums.get(each),
  );

  const difference: TableDifference = { table, columns, onlyFirst: 0, onlySecond: 0, changed: 0, rows: [] };
  const [inFirst, inSecond]: [Pair[], Pair[]] = [[], []];
  for await (const pair of differingPairs(first.digestsIn(buckets), second.digestsIn(buckets))) {
    difference[!pair.first ? 'onlySecond' : pair.second ? 'changed' : 'onlyFirst']++;
    const list = pair.first ? inFirst : inSecond;
    if (list.length < maxRows) list.push(pair);
  }
  const pairs = fairShare(inFirst, inSecond, maxRows);
  const [ones, others] = await Promise.all([
    first.rowsWith(pairs.flatMap((pair) => pair.first ?? [])),
    second.rowsWith(pairs.flatMap((pair) => pair.second ?? [])),
  ]);
  const placeOf = (pair: Pair): number =>
    pair.first ? [...ones.keys()].indexOf(pair.first.row) : ones.size + [...others.keys()].indexOf(pair.second?.row);
  difference.rows = pairs
    .sort((a, b) => placeOf(a) - placeOf(b))
    .map((pair) => listed({ first: ones.get(pair.first?.row), second: others.get(pair.second?.row) }));
  return difference;
}

/** Both lists are in the order of their names. */
async function* differingPairs(
  ones: AsyncGenerator<RowDigest, undefined>,
  others: AsyncGenerator<RowDigest, undefined>,
): AsyncGenerator<Pair> {
  let [{ value: one }, { value: other }] = await Promise.all([ones.next(), others.next()]);
  while (one || other) {
    const first = one && other && other.name < one.name ? undefined : one;
    const second = one && other && one.name < other.name ? undefined : other;
    if (first?.row !== second?.row) yield { first, second };
    if (first) one = (await ones.next()).value;
    if (second) other = (await others.next()).value;
  }
}
