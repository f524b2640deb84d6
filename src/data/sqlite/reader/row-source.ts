import { messageOf, UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { quoteIdentifier } from '../../sql/tokens';
import type { Connection } from '../connection';
import { planStatement } from '../copy/statement-plan';
import { orderOf, readShape, type TableShape, type UniqueKey } from '../schema/table-shape';
import { withTablesBehind } from '../schema/virtual-tables';

const copyMegabytes = 500;

/** Where a table's rows can be read in the order of a key. */
export interface RowSource {
  /** For use in SQL, as are `columns`. */
  quoted: string;
  names: string[];
  columns: string[];
  /** By column: its declared type is no text, number or time. */
  isForBytes: boolean[];
  key: UniqueKey['terms'];
  /** Present when the rows are a copy: the tables that they came from. */
  copiedFrom?: string[];
}

/** What has no key, such as a view, is copied once, so that its query runs once and its rows keep their order. */
export function openSource(connection: Connection, table: string): RowSource {
  const quoted = `main.${quoteIdentifier(table)}`;
  const select = `SELECT * FROM ${quoted}`;
  const names = connection.withStatement(select, (statement) => statement.getColumnNames());
  connection.exec('DROP TABLE IF EXISTS temp.spotter_rows');
  const shape = readShape(connection, table);
  const isForBytes = connection
    .all<[string]>("SELECT type FROM pragma_table_xinfo(?, 'main') WHERE hidden <> 1", [table])
    .map(([type]) => !/int|char|clob|text|real|floa|doub|num|dec|bool|date|time/i.test(type));
  if (shape) {
    indexMixedKey(connection, shape);
    return { quoted, names, columns: names.map(quoteIdentifier), isForBytes, key: shape.key.terms };
  }
  // Columns with no type take each value as it is.
  const columns = names.map((_, at) => `c${at}`);
  connection.exec(`CREATE TEMP TABLE spotter_rows(${columns.join()})`);
  limitingTemp(connection, table, () => connection.exec(`INSERT INTO temp.spotter_rows ${select}`));
  const key = [{ sql: 'rowid', isColumn: true, collation: 'BINARY' }];
  return {
    quoted: 'temp.spotter_rows',
    names,
    columns,
    isForBytes,
    key,
    copiedFrom: [...withTablesBehind(connection, planStatement(connection, select).reached)],
  };
}

/** A key such as (sensor, time DESC) serves no range of both columns. The index goes no further than the reader's copy. */
function indexMixedKey(connection: Connection, { name, hasRowid, key }: TableShape): void {
  const directions = connection.all(`SELECT DISTINCT "desc" FROM pragma_index_xinfo(?, 'main') WHERE key`, [name]);
  if (hasRowid || directions.length < 2) return;
  const index = quoteIdentifier(`spotter order of ${name}`);
  connection.exec(`CREATE INDEX IF NOT EXISTS main.${index} ON ${quoteIdentifier(name)}(${orderOf(key.terms)})`);
}

function limitingTemp(connection: Connection, table: string, fill: () => void): void {
  const pages = Math.floor((copyMegabytes * 1e6) / connection.number('PRAGMA temp.page_size'));
  connection.exec(`PRAGMA temp.max_page_count = ${pages}`);
  try {
    fill();
  } catch (error) {
    if (!messageOf(error).includes('disk is full')) throw error;
    throw new UserError(
      t`The rows of ${table} take more than ${copyMegabytes} MB, which is too much to show. Look at its tables instead.`,
    );
  }
}
