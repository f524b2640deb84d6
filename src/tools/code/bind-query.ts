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
  return Array.isArray(parameters) ? bindInOrder(sql, tokens, parameters) : bindByName(sql, tokens, parameters);
}

function bindInOrder(text: string, tokens: readonly SqlToken[], values: Cell[]): Statement {
  let highest = 0;
  const sql = replaceTokens(text, tokens, ({ text: name }) => {
    if (!name.startsWith('?')) throw new Error(`The parameter ${name} has no value. Pass an object that names it.`);
    // A bare ? takes the number after the highest so far.
    const number = name === '?' ? highest + 1 : Number(name.slice(1));
    highest = Math.max(highest, number);
    return `?${number}`;
  });
  if (highest !== values.length) {
    throw new Error(
      `The SQL has ${countedInEnglish(highest, 'parameter')}, and was given ${countedInEnglish(values.length, 'value')}.`,
    );
  }
  const parameters = Object.fromEntries(values.map((value, at) => [`?${at + 1}`, value]));
  return { sql, parameters };
}

function bindByName(sql: string, tokens: readonly SqlToken[], values: Record<string, Cell>): Statement {
  const entries = tokens.map(({ text }): [string, Cell] => {
    if (text.startsWith('?')) throw new Error('The SQL has ? parameters. Pass their values in an array.');
    const value = own(values, Object.hasOwn(values, text) ? text : text.slice(1));
    if (value === undefined)
      throw new Error(`The parameter ${text} has no value. Add "${text.slice(1)}" to the object.`);
    return [text, value];
  });
  return { sql, parameters: Object.fromEntries(entries) };
}
