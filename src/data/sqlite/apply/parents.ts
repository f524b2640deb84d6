import { t } from '../../../base/l10n';
import type { Cell, TableChanges } from '../../../core/log/rows';
import type { Conflict } from '../../../core/ports/engine';
import { labelAmong } from '../../apply/label';
import { quoteIdentifier, sameName } from '../../sql/tokens';
import { readForeignKeys } from '../schema/foreign-keys';
import { findRow, readShape, type TableShape } from '../schema/table-shape';
import { identityOf } from '../values';
import type { LiveConnection } from './live-connection';

/** A row that a step's rows come to point at. */
export interface Parent {
  /** Its table and its key. */
  name: string;
  table: string;
  columns: string[];
  values: Cell[];
  key: Cell[];
  /** What distinguishes it from a row that reused its id: its label, and its unique values. */
  identity: string;
}

export function parentsOf(live: LiveConnection, tables: TableChanges[]): Parent[] {
  return tables.flatMap(({ table, columns, rows }) =>
    readForeignKeys(live, table).flatMap((key) => {
      const shape = readShape(live, key.table);
      if (!shape || key.references.length !== key.columns.length || neverReusesIds(live, shape)) return [];
      const pick = (values: Cell[] = []): Cell[] =>
        key.columns.map((name) => values[columns.findIndex((column) => sameName(column, name))] ?? null);
      const added = rows.filter(({ before, after }) => identityOf(pick(before)) !== identityOf(pick(after)));
      const terms = key.references.map((name) => ({ sql: quoteIdentifier(name), isColumn: true, collation: 'BINARY' }));
      return [...new Map(added.map(({ after }) => [identityOf(pick(after)), pick(after)]))].flatMap(([name, cells]) => {
        const row = findRow(live, shape, { terms }, cells);
        return row ? parentOf(shape, `${shape.name} ${key.references} ${name}`, row.values, key.references) : [];
      });
    }),
  );
}

/** A row that is gone is found by the check of foreign keys. */
export function replacedParents(approved: Parent[], today: Parent[]): Conflict[] {
  const byName = new Map(today.map((parent) => [parent.name, parent]));
  const reason = t`that the step points at may be another row now, under the same id`;
  return approved.flatMap(({ name, table, columns, values, key, identity }) => {
    const now = byName.get(name);
    return now && now.identity !== identity
      ? { table, reason, columns, found: values, wanted: values, now: now.values, reusedKey: key }
      : [];
  });
}

function parentOf(shape: TableShape, name: string, values: Cell[], key: string[]): Parent {
  const columns = shape.columns.map((column) => column.name);
  const isKey = columns.map((column) => key.some((each) => sameName(each, column)));
  const unique = shape.otherKeys.flatMap(({ terms }) => terms.map(({ sql }) => sql));
  const texts = columns.filter((_, at) => typeof values[at] === 'string' && !isKey[at]);
  const label = columns.indexOf(labelAmong(texts) ?? '');
  const identity = identityOf(
    values.filter((_, at) => at === label || unique.includes(quoteIdentifier(columns[at] ?? ''))),
  );
  return { name, table: shape.name, columns, values, key: values.filter((_, at) => isKey[at]), identity };
}

function neverReusesIds(live: LiveConnection, { name }: TableShape): boolean {
  return live.all("SELECT 1 FROM main.sqlite_schema WHERE name = ? AND sql LIKE '% AUTOINCREMENT%'", [name]).length > 0;
}
