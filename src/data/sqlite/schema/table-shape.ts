import type { Cell } from '../../../core/log/rows';
import { keywordOf, quoteIdentifier, type SqlToken, textOf } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { tokenize } from '../dialect/tokenizer';
import { placeholders } from '../values';

/** A way to find at most one row: by rowid, by primary key or through a unique index. */
export interface UniqueKey {
  /** `sql` is a quoted column name, or an index's expression. */
  terms: { sql: string; isColumn: boolean; collation: string }[];
  /** The condition of a partial index. */
  where?: string;
}

export interface TableShape {
  name: string;
  /** For use in SQL. */
  quoted: string;
  columns: { name: string; generated: boolean }[];
  hasRowid: boolean;
  key: UniqueKey;
  otherKeys: UniqueKey[];
  /** Absent when there is no primary key, or when it is the rowid. */
  primaryIndex?: UniqueKey;
  rowidColumn?: string;
}

export interface KeyedRow {
  key: Cell[];
  values: Cell[];
}

/** Undefined when there is no such ordinary table, or when its columns hide all three names of its rowid. */
export function readShape(connection: SqlConnection, table: string): TableShape | undefined {
  const [found] = connection.all<[string, number]>(
    "SELECT name, wr FROM pragma_table_list(?) WHERE schema = 'main' AND type IN ('table', 'shadow')",
    [table],
  );
  if (!found) return undefined;
  const [name, withoutRowid] = found;
  const info = connection.all<[string, number, number]>("SELECT name, hidden, pk FROM pragma_table_xinfo(?, 'main')", [
    name,
  ]);
  const columns = info.map(([column, hidden]) => ({ name: column, generated: hidden > 1 }));
  const indexes = connection
    .all<[string, string]>(`SELECT name, origin FROM pragma_index_list(?, 'main') WHERE "unique"`, [name])
    .map(([index, origin]) => ({ origin, key: readIndexKey(connection, index) }));
  const primaryIndex = indexes.find(({ origin }) => origin === 'pk')?.key;
  const key = withoutRowid ? primaryIndex : rowidKey(columns);
  if (!key) return undefined;
  const otherKeys = indexes.map((index) => index.key).filter((other) => other !== key);
  return {
    name,
    quoted: `main.${quoteIdentifier(name)}`,
    columns,
    hasRowid: !withoutRowid,
    key,
    otherKeys,
    primaryIndex,
    // A primary key with no index of its own is the rowid.
    rowidColumn: primaryIndex ? undefined : info.find(([, , isKey]) => isKey)?.[0],
  };
}

/** The same, or else the shape of a virtual table, whose rows are known by rowid. Undefined if its module is missing. */
export function readAnyShape(connection: SqlConnection, table: string): TableShape | undefined {
  const [[name] = []] = connection.all<[string]>(
    "SELECT name FROM pragma_table_list(?) WHERE schema = 'main' AND type = 'virtual' AND ncol > 0",
    [table],
  );
  if (name === undefined) return readShape(connection, table);
  const columns = connection
    .all<[string]>("SELECT name FROM pragma_table_info(?, 'main')", [name])
    .map(([column]) => ({ name: column, generated: false }));
  const key = rowidKey(columns);
  return key && { name, quoted: `main.${quoteIdentifier(name)}`, columns, hasRowid: true, key, otherKeys: [] };
}

/** The condition that finds a row by a key. `values` is SQL, one for each term. */
export function matching({ terms, where }: UniqueKey, values: string[]): string {
  const tests = terms.map(({ sql, collation }, at) => `(${sql}) COLLATE ${quoteIdentifier(collation)} = ${values[at]}`);
  return [...tests, ...(where ? [`(${where})`] : [])].join(' AND ');
}

export function orderOf(terms: UniqueKey['terms']): string {
  return terms.map(({ sql, collation }) => `${sql} COLLATE ${quoteIdentifier(collation)}`).join();
}

/** `clauses` is what follows the table's name. */
export function selectRows(
  connection: SqlConnection,
  shape: TableShape,
  clauses = '',
  values: Cell[] = [],
): KeyedRow[] {
  const keyTerms = shape.key.terms.map(({ sql }) => sql);
  return connection
    .all(`SELECT ${keyTerms.join(', ')}, * FROM ${shape.quoted} ${clauses}`, values)
    .map((row) => ({ key: row.slice(0, keyTerms.length), values: row.slice(keyTerms.length) }));
}

export function findRow(
  connection: SqlConnection,
  shape: TableShape,
  key: UniqueKey,
  cells: Cell[],
): KeyedRow | undefined {
  return selectRows(connection, shape, `WHERE ${matching(key, placeholders(cells))}`, cells)[0];
}

function rowidKey(columns: TableShape['columns']): UniqueKey | undefined {
  const alias = ['rowid', '_rowid_', 'oid'].find((free) => columns.every(({ name }) => name.toLowerCase() !== free));
  return alias ? { terms: [{ sql: alias, isColumn: true, collation: 'BINARY' }] } : undefined;
}

function readIndexKey(connection: SqlConnection, index: string): UniqueKey {
  const [definition] = connection.all<[string | null]>(
    "SELECT sql FROM main.sqlite_schema WHERE type = 'index' AND name = ?",
    [index],
  );
  const { expressions, where } = parseIndex(definition?.[0] ?? '');
  const terms = connection
    .all<[string | null, string]>("SELECT name, coll FROM pragma_index_xinfo(?, 'main') WHERE key", [index])
    .map(([column, collation], at) => ({
      sql: column === null ? (expressions[at] as string) : quoteIdentifier(column),
      isColumn: column !== null,
      collation,
    }));
  return where ? { terms, where } : { terms };
}

/** No pragma gives an index's expressions or its condition, so they are cut from its CREATE statement. */
function parseIndex(sql: string): { expressions: string[]; where: string } {
  const tokens = tokenize(sql).filter(({ text }) => text !== ';');
  const expressions: string[] = [];
  let term: SqlToken[] = [];
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (depth === 1 && (token.text === ',' || token.text === ')')) {
      expressions.push(textOf(sql, /^(ASC|DESC)$/.test(keywordOf(term.at(-1))) ? term.slice(0, -1) : term));
      if (token.text === ')') return { expressions, where: textOf(sql, tokens.slice(at + 2)) };
      term = [];
    } else if (depth > 0) term.push(token);
    if (token.text === '(') depth++;
    if (token.text === ')') depth--;
  }
  return { expressions, where: '' };
}
