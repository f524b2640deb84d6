import { own } from '../../core/json';
import type { Cell } from '../../core/rows';
import { parametersOf } from '../../core/sql-text';
import { count } from '../../core/text';
import type { Query } from './protocol';

interface Bound {
  sql: string;
  parameters: Record<string, Cell>;
}

/** A statement as the database takes it, where every parameter has a name. */
export function bindQuery({ sql, parameters }: Query): Bound {
  return Array.isArray(parameters) ? bindInOrder(sql, parameters) : bindByName(sql, parameters);
}

function bindInOrder(text: string, values: Cell[]): Bound {
  let sql = '';
  let copied = 0;
  let highest = 0;
  for (const { text: name, offset } of parametersOf(text)) {
    if (!name.startsWith('?')) throw new Error(`The parameter ${name} has no value. Pass an object that names it.`);
    // As SQLite numbers them.
    const number = name === '?' ? highest + 1 : Number(name.slice(1));
    highest = Math.max(highest, number);
    sql += `${text.slice(copied, offset)}?${number}`;
    copied = offset + name.length;
  }
  if (highest !== values.length) {
    throw new Error(`The SQL has ${count(highest, 'parameter')}, and was given ${count(values.length, 'value')}.`);
  }
  const parameters = Object.fromEntries(values.map((value, at) => [`?${at + 1}`, value]));
  return { sql: sql + text.slice(copied), parameters };
}

function bindByName(sql: string, values: Record<string, Cell>): Bound {
  const entries = parametersOf(sql).map(({ text }): [string, Cell] => {
    if (text.startsWith('?')) throw new Error('The SQL has ? parameters. Pass their values in an array.');
    const value = own(values, Object.hasOwn(values, text) ? text : text.slice(1));
    if (value === undefined)
      throw new Error(`The parameter ${text} has no value. Add "${text.slice(1)}" to the object.`);
    return [text, value];
  });
  return { sql, parameters: Object.fromEntries(entries) };
}
