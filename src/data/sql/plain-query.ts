import type { SqlToken } from './tokens';

/*
 * An engine may test the model's conditions on a row before the row's rule, and an error or a delay then tells of that
 * row. So a rule's rows are fenced off, which hides the table's indexes too. A plain query needs no fence: it only
 * compares columns, and that takes the same time and raises no error whatever they hold.
 */

const name = String.raw`[\w\u0080-\uffff]+`;
const column = String.raw`${name}(?: \. ${name}){0,2}`;
// On PostgreSQL a name with no dot can be a whole row, and comparing two of those can fail.
const dotted = String.raw`${name}(?: \. ${name}){1,2}`;
const value = String.raw`(?:'|TRUE|FALSE|(?:- )?\d[\d.]*(?: \. \d+)?)`;
const sign = '[=<>!](?: [=>])?';
const list = (item: string, separator = ','): string => `${item}(?: ${separator} ${item})*`;
const test = String.raw`(?:${sign} ${value}|IS (?:NOT )?NULL|(?:NOT )?(?:IN \( ${list(value)} \)|BETWEEN ${value} AND ${value}))`;
const comparison = `(?:${column} ${test}|${dotted} ${sign} (?!\\d)${dotted})`;
const conditions = list(String.raw`(?:NOT |\( )*${comparison}(?: \))*`, '(?:AND|OR)');
const term = String.raw`(?:(?:${name} \. )?\*|${column}|(?:COUNT|SUM|AVG|MIN|MAX) \( (?:\*|(?:DISTINCT )?${column}) \))`;
const alias = `(?: (?:AS )?(?!FROM )${name})?`;
const join = String.raw`(?:,|(?:INNER |LEFT (?:OUTER )?)?JOIN) ${column}${alias}(?: ON ${conditions}| USING \( ${name} \))?`;
const order = list(`${term}(?: ASC| DESC)?`);

/** Matches a query's shape, in any case. Exported projects use it too, so it must mean the same to Python. */
export const plainPattern = [
  // `row.hash_record` is a call on PostgreSQL.
  `^(?!.*hash_record)SELECT (?:DISTINCT )?${list(term + alias)}`,
  ` FROM ${column}${alias}(?: ${join}){0,6}(?: WHERE ${conditions})?`,
  String.raw`(?: GROUP BY ${order})?(?: ORDER BY ${order})?(?: LIMIT \d+)?(?: OFFSET \d+)?(?: ;)?$`,
].join('');

const plain = new RegExp(plainPattern, 'i');

export function isPlain(tokens: SqlToken[]): boolean {
  const shapeOf = ({ text }: SqlToken): string =>
    text.startsWith("'") ? "'" : /^["`[]./s.test(text) ? text.replace(/\W/g, '_') : text;
  return plain.test(tokens.map(shapeOf).join(' '));
}
