/** Describes the tables to the model, as schema.json lists them. */
import { readFileSync } from 'node:fs';
import { settings } from '../settings.ts';
import type { Call } from './checks.ts';
import { withinLimits } from './results.ts';

type Table = { name: string; sqlName?: string; text: string };

const tables: Table[] = JSON.parse(readFileSync(new URL('../schema.json', import.meta.url), 'utf8'));

export function describeTables(call: Call): string {
  const wanted = `${call.arguments.table ?? ''}`;
  const lines = tables
    .filter(({ name, sqlName }) => !wanted || name.toLowerCase() === wanted.toLowerCase() || sqlName === wanted)
    .map(({ text }) => text);
  const names = tables.map(({ name }) => name).join(', ');
  if (tables.length === 0) return 'The database has no tables.';
  if (lines.length === 0) return withinLimits([`There is no table named "${wanted}". The tables are: ${names}.`]);
  if (lines.length === 1 || Buffer.byteLength(lines.join('\n')) <= settings.maxResultBytes) return withinLimits(lines);
  return withinLimits([`There are too many tables to describe at once. Call schema again with one of: ${names}.`]);
}
