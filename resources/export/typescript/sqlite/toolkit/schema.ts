/** Describes the tables to the model. */
import { readFileSync } from 'node:fs';
import { noRows, transaction } from '../db.ts';
import { settings } from '../settings.ts';
import { type Call, checkAuthorized } from './checks.ts';
import { withinLimits } from './results.ts';

const tablesSql = readFileSync(new URL('tables.sql', import.meta.url), 'utf8');
const partsSql = readFileSync(new URL('describe.sql', import.meta.url), 'utf8');

/** With `tables`, the model learns of no others. */
export function describeTables(call: Call, { tables: listed }: { tables?: string[] } = {}): Promise<string> {
  const wanted = `${call.arguments.table ?? ''}`;
  return transaction('read', async (db) => {
    await checkAuthorized(call, db);
    const tables = (await db.run(tablesSql, [], Infinity)).values.filter(
      ([name]) => listed?.includes(`${name}`) ?? true,
    );
    const lines: string[] = [];
    for (const [name, heading, note] of tables.filter(
      ([name]) => !wanted || `${name}`.toLowerCase() === wanted.toLowerCase(),
    )) {
      const parameters = { ':table': name, ':listed': listed ? JSON.stringify(listed) : null };
      // A broken view must not hide the other tables.
      const parts = await db.run(partsSql, parameters, Infinity).catch(() => noRows);
      lines.push(`${heading} (${parts.values.join(', ')})${note}`);
    }
    const names = tables.map(([name]) => name).join(', ');
    if (tables.length === 0) return 'The database has no tables.';
    if (lines.length === 0) return withinLimits([`There is no table named "${wanted}". The tables are: ${names}.`]);
    if (lines.length === 1 || Buffer.byteLength(lines.join('\n')) <= settings.maxResultBytes)
      return withinLimits(lines);
    return withinLimits([`There are too many tables to describe at once. Call schema again with one of: ${names}.`]);
  });
}
