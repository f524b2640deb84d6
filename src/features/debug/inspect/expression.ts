import { UserError } from '../../../base/errors';
import { isObject, own } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { Call } from '../../../core/log/calls';
import type { Cell } from '../../../core/log/rows';
import type { ContextValues } from '../../../core/log/set-values';
import type { Tool } from '../../../core/log/setup';
import { argumentOf, contextCell } from '../../../data/bindings';
import type { Dialect } from '../../../data/sql/dialect';
import { keywordOf, nameOf, quoteIdentifier, type SqlToken, sameName } from '../../../data/sql/tokens';
import type { Query } from './query';

/** What an expression can name besides the tables, and the dialect that it is read in. */
export interface ExpressionScope {
  dialect: Dialect;
  arguments: Record<string, Cell>;
  context: ContextValues;
}

const statementWords = /^(SELECT|WITH|VALUES|EXPLAIN|PRAGMA|INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER)$/;
const argumentObjects = ['args', 'arguments', 'input'];
/** Not =, so that an absent argument compares as it does in JavaScript and Python. */
const operators: Record<string, string> = {
  '===': 'IS NOT DISTINCT FROM',
  '==': 'IS NOT DISTINCT FROM',
  '!==': 'IS DISTINCT FROM',
  '!=': 'IS DISTINCT FROM',
  '&&': 'AND',
  '||': 'OR',
  '!': 'NOT',
};

/** Each argument that the call has or its tool takes, as SQL would get it. */
export function argumentsOf(
  tool: Tool | undefined,
  call: Pick<Call, 'input'> | undefined,
  dialect: Dialect,
): Record<string, Cell> {
  const given = isObject(call?.input) ? call.input : {};
  const names = new Set([
    ...Object.keys(isObject(tool?.input.properties) ? tool.input.properties : {}),
    ...Object.keys(given),
  ]);
  return Object.fromEntries(
    [...names].map((name) => [name, tool ? argumentOf(tool, given, name) : dialect.toCell(own(given, name) ?? null)]),
  );
}

export function isStatement(text: string, dialect: Dialect): boolean {
  const [first, second] = dialect.tokenize(text);
  // Alone, each of these could be an argument.
  if (/^(TABLE|SHOW|MERGE|TRUNCATE)$/.test(keywordOf(first)))
    return (
      /^(word|identifier)$/.test(second?.kind ?? '') &&
      !/^(AND|OR|NOT|IS|IN|I?LIKE|GLOB|BETWEEN)$/.test(keywordOf(second))
    );
  // replace( is the function.
  return statementWords.test(keywordOf(first)) && !(keywordOf(first) === 'REPLACE' && second?.text === '(');
}

/** A statement gets `:argument` and `$context` as a tool's own SQL does. Any other name is refused. */
export function statementJob(sql: string, names: ExpressionScope): Query {
  const bound = names.dialect.parametersOf(sql).map(({ text }) => [text, cellNamed(text, names)]);
  return { statements: [sql], parameters: Object.fromEntries(bound) };
}

function cellNamed(parameter: string, names: ExpressionScope): Cell {
  const isContext = parameter.startsWith('$') && Object.hasOwn(names.context, parameter.slice(1));
  const argument = parameter.startsWith(':') ? own(names.arguments, parameter.slice(1)) : undefined;
  const cell = isContext ? contextCell(names.context, parameter.slice(1), names.dialect.toCell) : argument;
  if (cell === undefined) throw new UserError(t`${parameter} is neither an argument of this call nor a context value.`);
  return cell;
}

/**
 * A query for the value of an expression in which each argument is a column. It is SQL, and the operators and double
 * quotes that people bring from other languages mean what they mean there.
 */
export function expressionJob(expression: string, names: ExpressionScope): Query {
  const entries = Object.entries(names.arguments);
  const columns = entries.map(([name], index) => `:argument${index} AS ${quoteIdentifier(name)}`);
  const numbered = Object.fromEntries(entries.map(([, cell], index) => [`argument${index}`, cell]));
  const scope = { ...names, arguments: { ...names.arguments, ...numbered } };
  const value = asSql(expression, Object.keys(names.arguments), scope);
  return statementJob(`SELECT (${value}) AS value FROM (SELECT ${columns.join(', ') || 'NULL'}) AS given`, scope);
}

/** Its one value is 1 when the condition holds. */
export function conditionJob(condition: string, names: ExpressionScope): Query {
  return expressionJob(`CASE WHEN ${condition.replace(/;\s*$/, '')}\nTHEN 1 END`, names);
}

/** The remedy for the engine's error, when a value that is compared was taken for a name because it has no quotes. */
export function quotingAdvice(expression: string, error: string, dialect: Dialect): string | undefined {
  const name = /(?:no such column: |column ")([\p{L}\p{N}_]+)/u.exec(error)?.[1];
  const tokens = joinSymbols(dialect.tokenize(expression));
  const bare = tokens.find(
    ({ text }, at) =>
      sameName(text, name) &&
      /^([!=]*=|I?LIKE|GLOB|IS)$/.test(keywordOf(tokens[at - 1])) &&
      tokens[at + 1]?.text !== '.',
  );
  if (!bare) return undefined;
  const quoted = `${expression.slice(0, bare.offset)}"${bare.text}"${expression.slice(bare.offset + bare.text.length)}`;
  return t`If ${bare.text} is a text, put it in quotes: ${quoted}`;
}

function asSql(expression: string, names: string[], scope: ExpressionScope): string {
  const tokens = withoutObjects(joinSymbols(scope.dialect.tokenize(expression.replace(/;\s*$/, ''))), names);
  const isInQuery = subqueryTokens(tokens);
  const pieces = tokens.map((token, at) => {
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    const gap = before && before.offset + before.text.length < token.offset ? ' ' : '';
    // A bare name that is not an argument is an error. In double quotes it is text, wherever a text can stand.
    const isQualified = before?.text === '.' || after?.text === '.';
    const isName = isQualified || (isInQuery[at] && /^(FROM|JOIN)$/.test(keywordOf(before)));
    if (token.text.startsWith('"') && !isName) return `${gap}'${nameOf(token).replaceAll("'", "''")}'`;
    // An argument may be called as a keyword is: order, to, limit.
    const isArgument =
      token.kind === 'word' && names.includes(token.text) && after?.text !== '(' && before?.text !== '::';
    // In a subquery, a table's column of that name comes first.
    if (isArgument && isInQuery[at]) return `${gap}${quoteIdentifier(token.text)}`;
    if (isArgument || token.kind === 'parameter') {
      // Unlike a column, a parameter gets the type that its place needs.
      const parameter = isArgument ? `:argument${names.indexOf(token.text)}` : token.text;
      if (isInQuery[at] || !isTested(before, after)) return ` ${parameter} `;
      // To SQLite a text that is no number is false, and to PostgreSQL it is an error.
      return cellNamed(parameter, scope) ? ' (1 = 1) ' : ' (1 = 0) ';
    }
    const isConcatenation = token.text === '||' && isInQuery[at];
    const operator = token.kind === 'symbol' && !isConcatenation ? own(operators, token.text) : undefined;
    return operator ? ` ${operator} ` : gap + token.text;
  });
  return pieces.join('');
}

/** Whether a name between these two tokens stands as a truth value. */
function isTested(before: SqlToken | undefined, after: SqlToken | undefined): boolean {
  const [left, right] = [keywordOf(before), keywordOf(after)];
  const [isOpened, isClosed] = [/^(&&|\|\||!|WHEN|OR|NOT)$/.test(left), /^(&&|\|\||THEN|OR|AND)$/.test(right)];
  // The AND of a BETWEEN is followed by a value.
  if (left === 'AND' || (right === 'AND' && left !== 'WHEN')) return false;
  return (isOpened && (isClosed || right === ')' || !after)) || (isClosed && (left === '(' || !before));
}

/** `args.name` becomes a parameter, which no column of a subquery can hide. */
function withoutObjects(tokens: SqlToken[], names: string[]): SqlToken[] {
  const isPrefix = (at: number): boolean =>
    argumentObjects.includes(tokens[at]?.text ?? '') && tokens[at + 1]?.text === '.';
  return tokens.flatMap((token, at): SqlToken[] => {
    if (isPrefix(at - 1) || isPrefix(at - 2)) return [];
    const name = tokens[at + 2]?.text ?? '';
    if (!isPrefix(at)) return [token];
    return [
      { ...token, kind: 'parameter', text: names.includes(name) ? `:argument${names.indexOf(name)}` : `:${name}` },
    ];
  });
}

function subqueryTokens(tokens: SqlToken[]): boolean[] {
  const open: boolean[] = [];
  return tokens.map((token, at) => {
    if (token.text === '(') open.push(open.at(-1) || /^(SELECT|WITH)$/.test(keywordOf(tokens[at + 1])));
    if (token.text === ')') open.pop();
    return open.at(-1) ?? false;
  });
}

function joinSymbols(tokens: SqlToken[]): SqlToken[] {
  const joined: SqlToken[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    const isAdjacent = last?.kind === 'symbol' && last.offset + last.text.length === token.offset;
    const text = `${last?.text}${token.text}`;
    if (last && isAdjacent && (own(operators, text) || ['<=', '>=', '!~'].includes(text))) last.text = text;
    else joined.push({ ...token });
  }
  return joined;
}
