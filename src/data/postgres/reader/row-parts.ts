import { UserError } from '../../../base/errors';
import { t } from '../../../base/l10n';
import type { Excerpt } from '../../../core/ports/table-reader';
import { excerptOf, gridExcerptOf } from '../../excerpt';
import { type Column, ownRowsOf } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { cellOf, quoteLiteral, type Text } from '../values';
import { columnSql, isBoolean, isBytes, rowDigest, textSql } from './row-sql';
import type { Selection } from './selection';

/* Long values are cut on the server, so that a page costs the same whatever its rows hold. */

const partLength = 200;
/** More than a cell of the grid shows. */
const beforeMatch = 100;
/** No value is longer. */
const mostLength = 2 ** 30;

/** A listed row. */
export interface RowParts {
  columns: Column[];
  /** Of a long value, the part around its first match, or else its start. */
  parts: Excerpt[];
  /** The FROM and WHERE that find it again. */
  source: string;
}

/** A value's length and part, as the server sends them. */
type Part = [length: Text, text: Text];

export async function readParts(
  session: Session,
  selection: Selection,
  [offset, limit]: [number, number],
  searchLength: number,
): Promise<RowParts[]> {
  const { relation, pattern } = selection;
  const { columns, key } = relation;
  const slice = `(${selection.slice(offset, limit)}) r`;
  const names = key.length > 0 ? key.map(columnSql) : [rowDigest(relation)];
  // A server that knows no encoding counts bytes, and would cut a character in two.
  const length = selection.encoding === 'SQL_ASCII' ? mostLength : partLength + 2 * searchLength;
  const parts = columns.map((column) => partSql(column, length, pattern));
  const { rows } = await session.query(`SELECT to_json(ARRAY[${parts.join()}]::text[]), ${names.join()} FROM ${slice}`);
  return rows.map(([json, ...values]) => {
    const sent: Part[] = JSON.parse(json ?? '');
    const tests = names.map((name, at) => `${name} = ${quoteLiteral(values[at] ?? '')}`);
    return {
      columns,
      parts: columns.map((column, at) => excerptFrom(column, length, sent[at])),
      source: `FROM ${key.length > 0 ? `${ownRowsOf(relation)} r` : slice} WHERE ${tests.join(' AND ')}`,
    };
  });
}

export function gridCellOf(part: Excerpt, pattern: RegExp | undefined): Excerpt {
  return { ...gridExcerptOf(part.cell, pattern), ...(part.length !== undefined && { length: part.length }) };
}

export async function readValue(session: Session, column: Column, source: string, most: number): Promise<Excerpt> {
  const part = partSql(column, Math.min(most, mostLength));
  const { rows } = await session.query(`SELECT part[1], part[2] FROM (SELECT ${part} AS part ${source} LIMIT 1) found`);
  if (!rows[0]) throw rowHasChanged();
  const { cell, length } = excerptFrom(column, most, rows[0]);
  return { ...excerptOf(cell, most), ...(length !== undefined && { length }) };
}

export function rowHasChanged(): UserError {
  return new UserError(t`This row has changed since it was listed. Open its page again.`);
}

function partSql(column: Column, length: number, pattern?: string): string {
  const value = columnSql(column.name);
  if (isBytes(column)) return `ARRAY[length(${value})::text, substr(${value}, 1, ${length})::text]`;
  const text = textSql(column);
  const start = pattern
    ? `CASE WHEN length(${text}) <= ${length} THEN 1
      ELSE greatest(strpos(${text}, substring(${text} FROM ${pattern})) - ${beforeMatch}, 1) END`
    : 1;
  return `ARRAY[length(${text})::text, substr(${text}, ${start}, ${length})]`;
}

function excerptFrom(column: Column, asked: number, [whole, text = null]: Text[] = []): Excerpt {
  if (text === null) return { cell: null };
  if (isBoolean(column)) return { cell: text === 'true' };
  const length = Number(whole);
  if (length <= asked) return { cell: cellOf(text, column.typeOid) };
  return { cell: isBytes(column) ? cellOf(text, column.typeOid) : text, length };
}
