/** What your own code and MCP servers have in common. */
import { type Rows, transaction } from '../db.ts';
import { settings } from '../settings.ts';
import { type Call, checkAuthorized, checkOutput, mayBeRounded, toSql } from './checks.ts';
import { take } from './context.ts';
import { hide } from './hiding.ts';
import { withinLimits } from './results.ts';

/** A tool's `env` changes this process's variables, and must not feed on itself. */
const atStart = { ...process.env };

const reference = /\$\$\{[^}]*\}|\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;

/** A name in braces after $ takes that variable, or the text after :-. AGENT_DB is this project's database. $$ keeps the text. */
export function expand(template: string): string {
  const text = template.replace(reference, (whole, name?: string, fallback?: string) => {
    if (!name) return whole.slice(1);
    const found = name === 'AGENT_DB' ? settings.database : (atStart[name] ?? process.env[name]);
    const value = found || (fallback ?? found);
    if (value === undefined) throw new Error(`The tool needs the variable ${name}, which is not set.`);
    return value;
  });
  // After a scheme of the template's own, as in postgresql+psycopg://, a URL goes without its own.
  return text.replace(/(?<=:\/\/)postgres(ql)?:\/\//g, '');
}

export function expandAll(templates: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(templates).map(([name, template]) => [name, expand(template)]));
}

/** Our write lock would shut out the code's own connection, so such calls take turns by another lock. */
export function whileAuthorized<T>(call: Call, work: () => Promise<T>): Promise<T> {
  if (!call.authorize) return work();
  return transaction('lock', async ({ signal }) => {
    await transaction('write', (db) => checkAuthorized(call, db));
    signal.throwIfAborted();
    return work();
  });
}

/** An object is a row, and a list of them is several. A result with none of the fields has no row. */
function toRows(result: unknown, fields: string[]): Rows {
  const objects = [result].flat().filter((each): each is Record<string, unknown> => each instanceof Object);
  const columns = fields.filter((field) => objects.some((each) => Object.hasOwn(each, field)));
  const values = columns.length > 0 ? objects.map((each) => columns.map((field) => each[field])) : [];
  if (mayBeRounded(values)) throw new Error('An integer beyond 2^53 is too large to be set exactly.');
  return { columns, values: values.map((row) => row.map(toSql)), more: false, changed: 0 };
}

function parsedIfJson(text: string): unknown {
  const exact = (_key: string, value: unknown, { source = '' } = {}): unknown =>
    mayBeRounded(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  try {
    return JSON.parse(text, exact);
  } catch {
    return undefined;
  }
}

export function finish(call: Call, text: string, structured?: unknown): string {
  if (call.sets) take(call, toRows(structured ?? parsedIfJson(text), Object.values(call.sets)));
  const shown = hide(text, call.context, process.env);
  checkOutput(call, structured === undefined ? shown : structured);
  return withinLimits([shown]);
}
