/** Holds the model's SQL to some tables and rows. A WITH query from query.json stands in for each table. */
import { readFileSync } from 'node:fs';
import type { Rows, Statement, Transaction } from '../db.ts';
import { type Call, runStatement } from './checks.ts';

type Rules = { names: string[]; listed: object[]; plain: Statement; fenced: Statement; pattern: string };

const cover = readFileSync(new URL('held.sql', import.meta.url), 'utf8');
const token = new RegExp(
  [
    String.raw`((?:[ \t\n\r\f\v]|--[^\n\r]*|/\*.*?\*/)*)([eE]'(?:[^'\\]|\\.|'')*'|(?:'[^']*')+|(?:"[^"]*")+`,
    String.raw`(\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*?\3`,
    String.raw`[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?|.|$)`,
  ].join('|'),
  'gs',
);

const withoutSpace = (each: string): string => each.replace(/^ /, '');

/** One space stands for the comments and line breaks before a token, so the server can read them no other way. */
export function splitTokens(sql: string): string[] {
  const tokens = [...sql.matchAll(token)].flatMap(([, space, text]) => (text ? (space && ' ') + text : []));
  while (/^ ?;$/.test(tokens.at(-1) ?? '')) tokens.pop();
  let depth = 0;
  const isSound = tokens.map(withoutSpace).every((text) => {
    depth += Number(text === '(') - Number(text === ')');
    return depth >= 0 && !["'", '"', '$', ';'].includes(text);
  });
  if (isSound && depth === 0 && tokens.length > 0) return tokens;
  throw new Error('Give one SELECT, with no parameters, and with every quote and bracket closed.');
}

export async function readHeld(call: Call, db: Transaction, tokens: string[], rules: Rules): Promise<Rows> {
  const [[query, hasOnly]] = (await db.send(cover, [JSON.stringify(tokens), JSON.stringify(rules.listed)])).values;
  if (hasOnly) throw new Error('ONLY cannot be used on that table here. Leave it out.');
  // Only a query that can neither fail nor stall on a row may be merged with the rule, and use any index.
  const shape = tokens
    .map(withoutSpace)
    .map((text) => (text[0] === "'" ? "'" : text[0] === '"' ? text.replace(/\W/g, '_') : text));
  const { sql, parameters } = new RegExp(rules.pattern, 'i').test(shape.join(' ')) ? rules.plain : rules.fenced;
  return runStatement(call, db, { sql: `${sql} * FROM (${query}) held`, parameters }).catch((error: Error) => {
    if (!/spotter unlisted|^(relation|column) .* does not exist/.test(error.message)) throw error;
    const cause = error.message.startsWith('column') ? error.message : 'The query uses a table that is not available';
    throw new Error(`${cause}. The only tables that can be read are: ${rules.names.join(', ')}.`);
  });
}
