import { t } from '../../../base/l10n';
import type { Cell } from '../../../core/log/rows';
import type { Conflict } from '../../../core/ports/engine';
import { quoteIdentifier } from '../../sql/tokens';
import { type ForeignKey, readForeignKeys } from '../schema/foreign-keys';
import { readSchema } from '../schema/schema';
import { identityOf, placeholder } from '../values';
import type { LiveConnection } from './live-connection';
import { netCounts, type TableEdit } from './table-edit';

/**
 * To be called before the rows are written; the function that it returns, after. Only the references that the changes
 * add or break are followed, since `foreign_key_check` reads whole tables and blames old violations too.
 */
export function watchForeignKeys(live: LiveConnection, edits: TableEdit[]): () => Conflict[] {
  const tables = new Set(
    readSchema(live).flatMap(({ type, name, rootPage }) => (type === 'table' && rootPage ? [name] : [])),
  );
  const editOf = (name: string): TableEdit | undefined => edits.find(({ table }) => table.shape.name === name);
  const checks = [...tables].flatMap((child) =>
    readForeignKeys(live, child).flatMap((key) => {
      const parentExists = tables.has(key.table);
      // SQLite cannot enforce such a key either.
      if (parentExists && key.references.length !== key.columns.length) return [];
      const isOrphan = (cells: Cell[]): boolean => !parentExists || !hasParent(live, key, cells);
      const [childEdit, parentEdit] = [editOf(child), editOf(key.table)];
      return [
        ...(childEdit ? [() => findAddedOrphans(childEdit, key, isOrphan)] : []),
        ...(parentEdit ? [watchChildren(live, parentEdit, child, key, isOrphan)] : []),
      ];
    }),
  );
  return () => checks.flatMap((check) => check());
}

function findAddedOrphans(edit: TableEdit, key: ForeignKey, isOrphan: (cells: Cell[]) => boolean): Conflict[] {
  const reason = t`refers to a row of ${key.table} that is not in the file`;
  return changedValues(edit, key.columns)
    .filter(({ amount, cells }) => amount > 0 && isOrphan(cells))
    .map(({ values }) => edit.table.conflict(reason, { after: values }));
}

function watchChildren(
  live: LiveConnection,
  parent: TableEdit,
  child: string,
  key: ForeignKey,
  isOrphan: (cells: Cell[]) => boolean,
): () => Conflict[] {
  const childTable = `main.${quoteIdentifier(child)} AS child`;
  const [from, to] = [qualify('child', key.columns), qualify('parent', key.references)];
  // Joined while the parent is still there, so that its affinity and collation decide who its children are.
  const join = `FROM ${parent.table.shape.quoted} AS parent CROSS JOIN ${childTable}
    ON ${to.map((column, at) => `${column} = ${from[at]}`).join(' AND ')}`;
  const references = changedValues(parent, key.references)
    .filter(({ amount }) => amount < 0)
    .flatMap(({ cells }) =>
      live.all(`SELECT ${from.join()} ${join} WHERE ${equal(to, cells)} GROUP BY ${from.join()}`, cells),
    );
  return () => {
    const columns = live.all<[string]>("SELECT name FROM pragma_table_xinfo(?, 'main')", [child]).flat();
    const reason = t`refers to a row of ${key.table} that this branch deletes or gives another key`;
    return references
      .filter(isOrphan)
      .flatMap((cells) =>
        live.all(`SELECT ${qualify('child', columns).join()} FROM ${childTable} WHERE ${equal(from, cells)}`, cells),
      )
      .map((now) => ({ table: child, reason, columns, now }));
  };
}

/** The values of some columns that the changes make more or less frequent. One with a NULL refers to nothing. */
function changedValues(
  { table, rows }: TableEdit,
  names: string[],
): { cells: Cell[]; values: Cell[]; amount: number }[] {
  const positions = names.map((name) =>
    table.columns.findIndex((column) => column.toLowerCase() === name.toLowerCase()),
  );
  const pick = (values: Cell[]): Cell[] => positions.map((position) => values[position] ?? null);
  return [...netCounts(rows, (values) => identityOf(pick(values))).values()]
    .map((net) => ({ ...net, cells: pick(net.values) }))
    .filter(({ cells }) => !cells.includes(null));
}

function hasParent(live: LiveConnection, key: ForeignKey, cells: Cell[]): boolean {
  const test = equal(qualify('parent', key.references), cells);
  return live.all(`SELECT 1 FROM main.${quoteIdentifier(key.table)} AS parent WHERE ${test}`, cells).length > 0;
}

function qualify(table: string, columns: string[]): string[] {
  return columns.map((column) => `${table}.${quoteIdentifier(column)}`);
}

function equal(columns: string[], cells: Cell[]): string {
  return cells.map((cell, at) => `${columns[at]} = ${placeholder(cell)}`).join(' AND ');
}
