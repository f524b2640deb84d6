import type { Json } from '../../../base/json';
import type { Cell } from '../../../core/log/rows';
import type { Dialect, SqlErrorSubject } from '../../sql/dialect';
import { dividedParameters } from '../../sql/division';
import { sqlName } from '../../sql/joins';
import { quoteIdentifier, sameName } from '../../sql/tokens';
import { standInsFor } from '../model/stand-ins';
import { parametersOf, splitStatements, tokenize } from './tokenizer';

export const sqliteDialect: Dialect = {
  title: 'SQLite',
  hasRowid: true,
  tokenize,
  splitStatements,
  parametersOf,
  numberSign: '?',
  realParameters: (sql) => dividedParameters(sql, tokenize),
  toCell,
  parseError,
  writeName: sqlName,
  quoteTable: (written) => quoteIdentifier(written.replace(/^main\./i, '')),
  spellsTable: (written, name) => sameName(written.replace(/^main\./i, ''), name),
  standInsFor,
  jsonTypeOf,
  contains: (column, _type, text) => `${column} LIKE '%' || ${text} || '%'`,
};

/** By SQLite's rules of affinity. */
function jsonTypeOf(type: string): string | string[] | undefined {
  if (/int/i.test(type)) return 'integer';
  if (/char|clob|text/i.test(type)) return 'string';
  return /blob/i.test(type) ? undefined : ['string', 'number'];
}

function toCell(value: Json): Cell {
  if (typeof value === 'boolean') return Number(value);
  if (typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value))
    return { real: String(value) };
  // Lists and objects go in as JSON text, for json_each and json_extract.
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

function parseError(message: string): SqlErrorSubject {
  const [, qualifier, missingColumn] =
    /(?:no such column:|has no column named) "?(?:([^". ]+)\.)*([^"]+)/.exec(message.replace(/\. .*/, '')) ?? [];
  return {
    missingTable: /no such table: (?:main\.)?(.+)/.exec(message)?.[1],
    missingColumn,
    qualifier,
    near: /near "(.+)": syntax error/.exec(message)?.[1],
  };
}
