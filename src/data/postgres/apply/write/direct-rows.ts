import type { Journal } from '../../../../core/log/rows';
import { quoteIdentifier } from '../../../sql/tokens';
import { ownRowsOf } from '../../catalog/catalog';
import { rowText } from '../../values';
import type { Write } from '../source/drift';
import type { Source } from '../source/source';
import { identityOf, isSame, keyOf, type Table } from '../source/tables';

/** The rows of one statement. */
export interface Batch {
  table: Table;
  writes: Write[];
}

/**
 * A journal does not say where its statements end. Rows that need each other must share one, while a statement trigger
 * must fire as often as it did. So the ways to write them are: like rows together, and each by itself.
 */
export function waysToWrite({ tables, drift }: Source, direct: Journal['direct']): Batch[][] {
  const singles = direct.map(({ table, ...write }) => ({
    table: tables.get(table),
    writes: [drift.write(table, write)],
  }));
  const joined: Batch[] = [];
  let [kind, keys] = ['', new Set<string>()];
  for (const { table, writes } of singles) {
    const { before, after } = writes[0] ?? {};
    // A statement changes a row only once, and a row with no key is found by itself.
    const key = before && identityOf(table.key.length > 0 ? keyOf(table, before) : 'any');
    if (kind !== identityOf([table.name, !before, !after]) || (key && keys.has(key))) {
      [kind, keys] = [identityOf([table.name, !before, !after]), new Set()];
      joined.push({ table, writes: [] });
    }
    if (key) keys.add(key);
    joined.at(-1)?.writes.push(...writes);
  }
  return joined.length < singles.length ? [joined, singles] : [joined];
}

export async function writeBatch({ session }: Source, { table, writes }: Batch): Promise<void> {
  const olds = writes.flatMap(({ before }) => (before ? rowText(before) : []));
  const news = writes.flatMap(({ after }) => (after ? rowText(after) : []));
  const lists = [olds, news].filter(({ length }) => length > 0);
  await session.query(statementFor(table, writes), lists);
}

function statementFor(table: Table, writes: Write[]): string {
  const { before, after } = writes[0] ?? {};
  const { qualified: type } = table;
  const plain = table.columns.flatMap(({ name, isGenerated }, at) => (isGenerated ? [] : { name, at }));
  if (!before) {
    const columns = plain.map(({ name }) => quoteIdentifier(name)).join();
    return `INSERT INTO ${type} (${columns}) OVERRIDING SYSTEM VALUE SELECT ${columns} FROM unnest($1::text[]::${type}[])`;
  }
  const target = `${ownRowsOf(table)} kept`;
  const given = `(SELECT unnest($1::text[]::${type}[]) AS was ${after ? `, unnest($2::text[]::${type}[]) AS now` : ''}) given`;
  const matches =
    table.key.map((name) => `kept.${quoteIdentifier(name)} = (given.was).${quoteIdentifier(name)}`).join(' AND ') ||
    `(kept.tableoid, kept.ctid) = (SELECT tableoid, ctid FROM ${ownRowsOf(table)} one
      WHERE ROW(one.*)::text = given.was::text LIMIT 1)`;
  if (!after) return `DELETE FROM ${target} USING ${given} WHERE ${matches}`;
  // Naming other columns would fire their UPDATE OF triggers, and an identity column cannot be named at all.
  const changed = plain.filter(({ at }) => writes.some((write) => !isSame(write.before?.[at], write.after?.[at])));
  const idle = plain.filter(({ name }) => !Object.hasOwn(table.sequences, name)).slice(-1);
  const settings = [
    ...changed.map(({ name }) => `${quoteIdentifier(name)} = (given.now).${quoteIdentifier(name)}`),
    ...(changed.length > 0 ? [] : idle.map(({ name }) => `${quoteIdentifier(name)} = kept.${quoteIdentifier(name)}`)),
  ];
  return `UPDATE ${target} SET ${settings.join()} FROM ${given} WHERE ${matches}`;
}
