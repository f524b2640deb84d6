import type { Cell, Journal } from '../../../../core/log/rows';
import { quoteIdentifier } from '../../../sql/tokens';
import type { Write } from '../../branch/net-rows';
import { ownRowsOf, storedColumns } from '../../catalog/catalog';
import { rowText } from '../../values';
import type { DriftedRow } from '../source/drift';
import type { Source } from '../source/source';
import { identityOf, isRoleColumn, isSame, keyOf, type Table } from '../source/tables';

/** The rows of one statement. */
export interface Batch {
  table: Table;
  writes: Write[];
}

/**
 * A journal does not say where its statements end. Rows that need each other must share one, while a statement trigger
 * must fire as often as it did. So the ways to write them are: like rows together, and each by itself.
 */
export function waysToWrite(source: Source, direct: Journal['direct'], bySql: DriftedRow[]): Batch[][] {
  const withOwnRole = roleReplacer(source, bySql);
  const singles = direct.map(({ table: name, ...write }) => {
    const table = source.tables.get(name);
    return { table, writes: [withOwnRole(table, source.drift.write(name, write))] };
  });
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

/** Puts the source's role in place of the copy's, where the step's SQL has just done so or a column's default would. */
function roleReplacer({ roles }: Source, bySql: DriftedRow[]): (table: Table, write: Write) => Write {
  const seen = new Map<string, Cell>();
  for (const { table, approved, written } of bySql)
    for (const [at, cell] of approved.entries())
      if (roles.explain(cell, written[at] ?? null)) seen.set(identityOf([table, at, cell]), written[at] ?? null);
  return (table, { before, after }) => ({
    before,
    after: after?.map((cell, at) => {
      if (before && isSame(before[at], cell)) return cell;
      const byDefault = isRoleColumn(table, at) && roles.isBranchRole(cell) ? roles.current : cell;
      return (seen.size > 0 && seen.get(identityOf([table.name, at, cell]))) || byDefault;
    }),
  });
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
    const columns = storedColumns(table).join();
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
