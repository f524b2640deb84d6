import type { Context, Tool } from '../core/agent';
import { argumentOf, toCell } from '../core/bindings';
import type { Call } from '../core/calls';
import { isObject, own } from '../core/json';
import type { Cell } from '../core/rows';
import { keywordOf, nameOf, parametersOf, quoteIdentifier, type SqlToken, tokenize } from '../core/sql-text';

/** What an expression can name, besides the tables. */
export interface Names {
  arguments: Record<string, Cell>;
  context: Context;
}

const statementWords = /^(SELECT|WITH|VALUES|EXPLAIN|PRAGMA|INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER)$/;
const argumentObjects = ['args', 'arguments', 'input'];
/** IS, so that an absent argument compares as it does in JavaScript and Python. */
const operators: Record<string, string> = {
  '===': 'IS',
  '==': 'IS',
  '!==': 'IS NOT',
  '!=': 'IS NOT',
  '&&': 'AND',
  '||': 'OR',
  '!': 'NOT',
};

/** Each argument that the call has or its tool takes, as SQL would get it. */
export function argumentsOf(tool: Tool | undefined, call: Pick<Call, 'input'> | undefined): Record<string, Cell> {
  const given = isObject(call?.input) ? call.input : {};
  const names = new Set([
    ...Object.keys(isObject(tool?.input.properties) ? tool.input.properties : {}),
    ...Object.keys(given),
  ]);
  return Object.fromEntries(
    [...names].map((name) => [name, tool ? argumentOf(tool, given, name) : toCell(own(given, name) ?? null)]),
  );
}

export function isStatement(text: string): boolean {
  const [first, second] = tokenize(text);
  // replace( is the function.
  return statementWords.test(keywordOf(first)) && !(keywordOf(first) === 'REPLACE' && second?.text === '(');
}

/** A statement gets `:argument` and `$context` as a tool's own SQL does. */
export function statementJob(sql: string, names: Names): { statements: string[]; parameters: Record<string, Cell> } {
  const bound = parametersOf(sql).flatMap(({ text }): [string, Cell][] => {
    const value = text.startsWith('$') ? own(names.context, text.slice(1)) : undefined;
    const cell = text.startsWith('$') ? toCell(value ?? null) : own(names.arguments, text.slice(1));
    return cell === undefined ? [] : [[text, cell]];
  });
  return { statements: [sql], parameters: Object.fromEntries(bound) };
}

/**
 * A query for the value of an expression in which each argument is a column. It is SQL, and the operators and double
 * quotes that people bring from other languages mean what they mean there.
 */
export function expressionJob(expression: string, names: Names): ReturnType<typeof statementJob> {
  const entries = Object.entries(names.arguments);
  const columns = entries.map(([name], index) => `:argument${index} AS ${quoteIdentifier(name)}`);
  const sql = `SELECT (${asSql(expression, names)}) AS value FROM (SELECT ${columns.join(', ') || 'NULL'})`;
  const numbered = Object.fromEntries(entries.map(([, cell], index) => [`argument${index}`, cell]));
  return statementJob(sql, { ...names, arguments: { ...names.arguments, ...numbered } });
}

function asSql(expression: string, names: Names): string {
  const tokens = joinSymbols(tokenize(expression.replace(/;\s*$/, '')));
  const isPrefix = (at: number): boolean =>
    argumentObjects.includes(tokens[at]?.text ?? '') && tokens[at + 1]?.text === '.';
  const pieces = tokens.map((token, at) => {
    const before = tokens[at - 1];
    const gap = before && before.offset + before.text.length < token.offset ? ' ' : '';
    if (isPrefix(at) || isPrefix(at - 1)) return gap;
    // A bare name that is not an argument is an error. In double quotes it is text, never a name.
    if (token.text.startsWith('"')) return `${gap}'${nameOf(token).replaceAll("'", "''")}'`;
    // An argument may be called as a keyword is: order, to, limit.
    const isArgument = token.kind === 'word' && own(names.arguments, token.text) !== undefined;
    if (isArgument && tokens[at + 1]?.text !== '(') return `${gap}\`${token.text}\``;
    const operator = token.kind === 'symbol' ? own(operators, token.text) : undefined;
    return operator ? ` ${operator} ` : gap + token.text;
  });
  return pieces.join('');
}

function joinSymbols(tokens: SqlToken[]): SqlToken[] {
  const joined: SqlToken[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    const isAdjacent = last?.kind === 'symbol' && last.offset + last.text.length === token.offset;
    const text = `${last?.text}${token.text}`;
    if (last && isAdjacent && (own(operators, text) || ['<=', '>='].includes(text))) last.text = text;
    else joined.push({ ...token });
  }
  return joined;
}
