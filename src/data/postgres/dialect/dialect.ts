import type { Json } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Cell } from '../../../core/log/rows';
import type { Dialect, SqlErrorSubject } from '../../sql/dialect';
import { dividedParameters } from '../../sql/division';
import { quoteIdentifier } from '../../sql/tokens';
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
  quotingAdvice,
  writeName,
  quoteTable,
  spellsTable: (written, name) => [name, `public.${name}`].map(quoteTable).includes(quoteTable(written)),
  jsonTypeOf,
  // LIKE minds case here, and takes only text.
  contains: (column, type, text) => `${column}${isText(type) ? '' : '::text'} ILIKE '%' || ${text} || '%'`,
};

function quoteTable(written: string): string {
  const parts = written.match(/(?:"[^"]*")+|[^."]+/g) ?? [];
  return parts.map((part) => (part.startsWith('"') ? part : quoteIdentifier(part))).join('.');
}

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

/** Small models write MySQL's and SQL Server's quotes, and the server's message does not point at them. */
function quotingAdvice(error: string, sql: string): string | undefined {
  const texts = tokenize(sql).map(({ text }) => text);
  const { near, missingColumn } = parseError(error);
  if (near === '[' || texts.includes('`'))
    return t`Write names in double quotes, as in "Name", and not in backticks or brackets.`;
  const isCompared = texts.some(
    (text, at) => text === `"${missingColumn}"` && /^(=|>|i?like)$/i.test(texts[at - 1] ?? ''),
  );
  return isCompared ? t`Text goes in single quotes.` : undefined;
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
