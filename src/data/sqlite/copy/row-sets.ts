import type { Cell } from '../../../core/log/rows';
import { quoteIdentifier } from '../../sql/tokens';
import type { SqlConnection } from '../connection';
import { type KeyedRow, matching, type TableShape, type UniqueKey } from '../schema/table-shape';
import { placeholders } from '../values';

/* Many rows to a statement, since passing a statement or a value to SQLite costs more than SQLite's work on it. */

const valuesPerStatement = 2000;

/** Part of a statement, and the values of its parameters. */
export interface Fragment {
  sql: string;
  values: Cell[];
}

/** The rows as VALUES clauses. */
export function* inBatches(rows: Iterable<Cell[]>): Generator<Fragment> {
  let [tuples, values]: [string[], Cell[]] = [[], []];
  for (const row of rows) {
    tuples.push(`(${placeholders(row).join()})`);
    if (values.push(...row) < valuesPerStatement) continue;
    yield { sql: `VALUES ${tuples.join()}`, values };
    [tuples, values] = [[], []];
  }
  if (tuples.length > 0) yield { sql: `VALUES ${tuples.join()}`, values };
}

/** Queries that together give these keys. */
export function keyLists(keys: Cell[][]): Fragment[] {
  if (keys.length < 2 || !keys.every((key) => key.length === 1 && Number.isSafeInteger(key[0])))
    return [...inBatches(keys)];
  return [{ sql: 'SELECT value FROM json_each(?)', values: [JSON.stringify(keys.map(([cell]) => cell))] }];
}

/** FROM clauses that together give the rows with these values of a unique key, in that order. */
export function rowsWith(shape: TableShape, key: UniqueKey, wanted: Cell[][]): Fragment[] {
  const names = key.terms.map((_, at) => `spotter_term${at}`);
  // The plus takes away affinity, which a parameter does not have either.
  const test = matching(
    key,
    names.map((name) => `+${name}`),
  );
  return keyLists(wanted).map(({ sql, values }) => ({
    sql: `FROM (WITH given(${names}) AS (${sql}) SELECT * FROM given) CROSS JOIN ${shape.quoted} ON ${test}`,
    values,
  }));
}

/** It reads at once, and makes each row only when that is asked for, which spares the garbage collector. */
export function findRows(connection: SqlConnection, shape: TableShape, keys: Cell[][]): Iterable<KeyedRow> {
  const { rowidColumn } = shape;
  const terms = rowidColumn === undefined ? shape.key.terms.map(({ sql }) => sql) : [quoteIdentifier(rowidColumn)];
  const names = shape.columns.map(({ name }) => quoteIdentifier(name));
  const read = [...new Set([...names, ...terms])];
  const parts = rowsWith(shape, shape.key, keys).map((from) => readColumns(connection, read, from));
  return {
    *[Symbol.iterator]() {
      for (const columns of parts) {
        const [key, values] = [terms.map((term) => columns[read.indexOf(term)] ?? []), columns.slice(0, names.length)];
        for (let at = 0; at < (key[0]?.length ?? 0); at++) yield { key: rowAt(key, at), values: rowAt(values, at) };
      }
    },
  };
}

/** What `SELECT terms` would give. */
export function selectMany(connection: SqlConnection, terms: string[], from: Fragment): Cell[][] {
  const columns = readColumns(connection, terms, from);
  return (columns[0] ?? []).map((_, at) => rowAt(columns, at));
}

/**
 * Each column comes as one JSON text. That is exact for NULL, valid text and integers up to 2^53, so a column that has
 * any other value is read again, value by value.
 */
function readColumns(connection: SqlConnection, terms: string[], { sql: from, values }: Fragment): Cell[][] {
  // Joining the text to another drops the mark that would make SQLite take a generated column's text for JSON.
  const arrays = terms.map(
    (term) => `json_group_array(
      CASE typeof(${term}) WHEN 'integer' THEN ${term} WHEN 'text' THEN ${term} || '' WHEN 'null' THEN NULL ELSE 0.5 END)`,
  );
  const [texts = []] = connection.all(`SELECT ${arrays} ${from}`, values);
  const columns = texts.map((text) => {
    const cells: Cell[] | undefined = typeof text === 'string' ? JSON.parse(text) : undefined;
    return cells?.every((cell) => typeof cell !== 'number' || Number.isSafeInteger(cell)) ? cells : undefined;
  });
  const inexact = terms.filter((_, at) => !columns[at]);
  const rows = inexact.length > 0 ? connection.all(`SELECT ${inexact} ${from}`, values) : [];
  return terms.map((term, at) => {
    const place = inexact.indexOf(term);
    return columns[at] ?? rows.map((row) => row[place] as Cell);
  });
}

function rowAt(columns: Cell[][], at: number): Cell[] {
  return columns.map((column) => column[at] as Cell);
}
