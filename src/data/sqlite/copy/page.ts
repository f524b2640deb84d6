import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Page } from '../../../core/ports/engine';
import { quoteIdentifier } from '../../sql/tokens';
import { type Connection, sqliteErrorText } from '../connection';
import { type KeyedRow, orderOf, readShape, selectRows } from '../schema/table-shape';

export interface PageRequest {
  table: string;
  offset: number;
  limit: number;
  now?: string;
}

/** Rows in the order of their keys, where they have any. */
export function readPage(connection: Connection, { table, offset, limit }: PageRequest): Page {
  if (![offset, limit].every((number) => Number.isSafeInteger(number) && number >= 0)) {
    throw new RangeError(`A page's offset and limit must be whole numbers from 0, not ${offset} and ${limit}.`);
  }
  try {
    const quoted = `main.${quoteIdentifier(table)}`;
    const columns = connection.withStatement(`SELECT * FROM ${quoted}`, (statement) => statement.getColumnNames());
    const shape = readShape(connection, table);
    const rows: KeyedRow[] = shape
      ? selectRows(connection, shape, `ORDER BY ${orderOf(shape.key.terms)} LIMIT ? OFFSET ?`, [limit, offset])
      : connection
          .all(`SELECT * FROM ${quoted} LIMIT ? OFFSET ?`, [limit, offset])
          .map((values) => ({ key: [], values }));
    const total = connection.number(`SELECT count(*) FROM ${quoted}`);
    return {
      columns,
      rows: rows.map(({ values }) => values),
      keys: rows.map(({ key }) => key),
      total,
      more: offset + rows.length < total,
    };
  } catch (error) {
    throw new UserError(t`The rows of ${table} cannot be shown at this step: ${sqliteErrorText(error)}`);
  }
}
