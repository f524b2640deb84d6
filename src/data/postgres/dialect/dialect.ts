import type { Json } from '../../../base/json';
import type { Cell } from '../../../core/log/rows';
import type { Dialect, SqlErrorSubject } from '../../sql/dialect';
import { dividedParameters } from '../../sql/division';
import { writeName } from './names';
import { parametersOf, splitStatements, tokenize } from './tokenizer';
import { isWrittenAs } from './written-values';

export const postgresDialect: Dialect = {
  title: 'PostgreSQL',
  hasRowid: false,
  tokenize,
  splitStatements,
  parametersOf,
  numberSign: '$',
  realParameters: (sql) => dividedParameters(sql, tokenize),
  toCell,
  isWrittenAs,
  parseError,
  writeName,
  jsonTypeOf,
  // LIKE minds case here, and takes only text.
  contains: (column, type, text) => `${column}${isText(type) ? '' : '::text'} ILIKE '%' || ${text} || '%'`,
};

function toCell(value: Json): Cell {
  return typeof value === 'object' && value !== null ? { json: JSON.stringify(value) } : value;
}

function parseError(message: string): SqlErrorSubject {
  const [, bare, qualifier, qualified] =
    /^column (?:"(.+?)"|(.+?)\.(.+?)) (?:of relation .+ |specified in USING clause )?does not exist/.exec(message) ??
    [];
  return {
    missingTable: /^relation "(.+?)" does not exist/.exec(message)?.[1],
    missingColumn: bare ?? qualified,
    qualifier,
    near: /syntax error at or near "(.+)"/.exec(message)?.[1],
  };
}

function isText(type: string): boolean {
  return /^(text|citext|character( varying)?(\(\d+\))?)$/i.test(type);
}

/** Any other type is written as text: a date, a uuid, an enum's label. */
function jsonTypeOf(type: string): string | string[] | undefined {
  if (type.endsWith('[]')) return 'array';
  if (/^(smallint|integer|bigint)$/i.test(type)) return 'integer';
  if (/^(real|double precision)$/.test(type)) return 'number';
  // As text, a decimal keeps all its digits.
  if (/^numeric\b/.test(type)) return ['string', 'number'];
  if (/^jsonb?$/.test(type)) return ['object', 'array'];
  if (type === 'boolean') return 'boolean';
  return type === 'bytea' ? undefined : 'string';
}
