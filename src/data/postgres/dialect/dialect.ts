import type { Json } from '../../../base/json';
import type { Cell } from '../../../core/log/rows';
import type { Dialect, SqlErrorSubject } from '../../sql/dialect';
import { parametersOf, splitStatements, tokenize } from './tokenizer';
import { isWrittenAs } from './written-values';

export const postgresDialect: Dialect = {
  tokenize,
  splitStatements,
  parametersOf,
  realParameters: () => [],
  toCell,
  isWrittenAs,
  parseError,
};

function toCell(value: Json): Cell {
  return typeof value === 'object' && value !== null ? { json: JSON.stringify(value) } : value;
}

function parseError(message: string): SqlErrorSubject {
  const [, qualifier, missingColumn] =
    /^column "?(?:([^". ]+)\.)?([^"]+?)"? (?:of relation .+ )?does not exist/.exec(message) ?? [];
  return {
    missingTable: /^relation "(.+)" does not exist/.exec(message)?.[1],
    missingColumn,
    qualifier,
    near: /syntax error at or near "(.+)"/.exec(message)?.[1],
  };
}
