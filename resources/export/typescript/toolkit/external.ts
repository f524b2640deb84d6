/** What your own code and MCP servers have in common. */
import { transaction } from '../db.ts';
import { settings } from '../settings.ts';
import { type Call, checkAuthorized, checkOutput } from './checks.ts';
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

export function finish(call: Call, text: string, structured?: unknown): string {
  const shown = hide(text, call.context, process.env);
  checkOutput(call, structured === undefined ? shown : structured);
  return withinLimits([shown]);
}
