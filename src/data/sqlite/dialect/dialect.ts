import type { Json } from '../../../base/json';
import type { Cell } from '../../../core/log/rows';
import type { Dialect, SqlErrorSubject } from '../../sql/dialect';
import { dividedParameters } from './division';
import { parametersOf, splitStatements, tokenize } from './tokenizer';

export const sqliteDialect: Dialect = {
  tokenize,
  splitStatements,
  parametersOf,
  realParameters: dividedParameters,
  toCell,
  parseError,
};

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
