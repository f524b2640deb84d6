import { own } from '../../base/json';
import { countedInEnglish } from '../../base/text';
import type { Statement } from '../../core/log/calls';
import type { Cell } from '../../core/log/rows';
import type { Dialect } from '../../data/sql/dialect';
import { replaceTokens, type SqlToken } from '../../data/sql/tokens';
import type { Query } from './runner-api';

/** A statement as the database takes it, where every parameter has a name. */
export function bindQuery(dialect: Dialect, { sql, parameters }: Pick<Query, 'sql' | 'parameters'>): Statement {
  const tokens = dialect.parametersOf(sql);
  if (!Array.isArray(parameters)) return bindByName(sql, tokens, parameters, dialect);
  const places = tokens.length === 0 && parameters.length > 0 ? questionMarksIn(dialect.tokenize(sql)) : tokens;
  return bindInOrder(sql, places, parameters, dialect);
}

/** To PostgreSQL these are operators. They are parameters only in a statement that has values and no other place for them. */
function questionMarksIn(tokens: SqlToken[]): SqlToken[] {
  return tokens.flatMap((token, at) => {
    const next = tokens[at + 1];
    const number = next?.offset === token.offset + 1 && /^\d+$/.test(next.text) ? next.text : '';
    return token.text === '?' ? { ...token, text: `?${number}` } : [];
  });
}

function isNumbered(name: string, { numberSign }: Dialect): boolean {
  return name.startsWith('?') || (name.startsWith(numberSign) && /^.\d+$/.test(name));
}

function bindInOrder(text: string, tokens: readonly SqlToken[], values: Cell[], dialect: Dialect): Statement {
  let highest = 0;
  const sql = replaceTokens(text, tokens, ({ text: name }) => {
    if (!isNumbered(name, dialect))
      throw new Error(`The parameter ${name} has no value. Pass an object that names it.`);
    // A bare ? takes the number after the highest so far.
    const number = name === '?' ? highest + 1 : Number(name.slice(1));
    highest = Math.max(highest, number);
    return dialect.numberSign + number;
  });
  if (highest !== values.length) {
    throw new Error(
      `The SQL has ${countedInEnglish(highest, 'parameter')}, and was given ${countedInEnglish(values.length, 'value')}.`,
    );
  }
  const parameters = Object.fromEntries(values.map((value, at) => [dialect.numberSign + (at + 1), value]));
  return { sql, parameters };
}

function bindByName(
  sql: string,
  tokens: readonly SqlToken[],
  values: Record<string, Cell>,
  dialect: Dialect,
): Statement {
  const entries = tokens.map(({ text }): [string, Cell] => {
    if (isNumbered(text, dialect))
      throw new Error(
        `The SQL has ${text.startsWith('?') ? '?' : 'numbered'} parameters. Pass their values in an array.`,
      );
    const value = own(values, Object.hasOwn(values, text) ? text : text.slice(1));
    if (value === undefined)
      throw new Error(`The parameter ${text} has no value. Add "${text.slice(1)}" to the object.`);
    return [text, value];
  });
  return { sql, parameters: Object.fromEntries(entries) };
}
