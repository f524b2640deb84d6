import { parseJson } from '../../../base/json';
import { fieldsOf } from '../../../base/template';
import type { ToolStep } from '../../../core/log/turns';
import { cellText, userTables } from '../../../data/cells';
import { shortDigest } from '../digest';
import { anyText } from '../masks';

export type Columns = Map<string, string[]>;

/** A result's values apart from its wording: by column for SQL, and by key for code that returns JSON. */
export function columnsOf({ record }: ToolStep): Columns | undefined {
  if (record?.rows) {
    const { columns, rows } = record.rows;
    // A join can give two columns one name.
    const names = columns.map((name, at) => (columns.indexOf(name) === at ? name : `${name} ${at}`));
    return new Map(names.map((name, at) => [name, rows.map((row) => cellText(row[at] ?? null))]));
  }
  const json = parseJson(record?.text ?? '');
  if (typeof json !== 'object' || json === null) return undefined;
  const found: Columns = new Map();
  const gather = (value: unknown, key: string): void => {
    if (Array.isArray(value)) for (const item of value) gather(item, key);
    else if (typeof value === 'object' && value) for (const [name, item] of Object.entries(value)) gather(item, name);
    else found.set(key, [...(found.get(key) ?? []), String(value)]);
  };
  gather(json, '');
  return found;
}

export function templateOf({ tool }: ToolStep): string | undefined {
  return tool?.kind === 'sql' ? tool.result : undefined;
}

/** The columns that the model got, in the order in which it got them. */
export function shownColumnsOf(step: ToolStep): Columns {
  const [columns = new Map<string, string[]>(), template] = [columnsOf(step), templateOf(step)];
  const names = template === undefined ? [...columns.keys()] : fieldsOf(template).map(({ name }) => name);
  return new Map(names.flatMap((name) => (columns.has(name) ? [[name, columns.get(name) ?? []]] : [])));
}

/** The order of the rows does not count. */
export function digestsOf(columns: Columns): Record<string, string> {
  return Object.fromEntries([...columns].map(([name, values]) => [name, shortDigest(values.toSorted())]));
}

/** A digest of which values share a row, to catch a wrong join. Undefined for one column or one row. */
export function digestTogether(columns: Columns, names: string[]): string | undefined {
  const chosen = names.map((name) => columns.get(name) ?? []);
  const rows = (chosen[0] ?? []).map((_, row) => JSON.stringify(chosen.map((column) => column[row])));
  return chosen.length > 1 && rows.length > 1 ? shortDigest(rows.sort()) : undefined;
}

export function wasAsked({ record }: ToolStep): boolean {
  return record?.checks.some(({ name, state }) => name === 'approved' && state === 'passed') ?? false;
}

/** Undefined when the call wrote nothing. A secret could be guessed from its digest, so rows with one get a mask. */
export function writesDigestOf({ record }: ToolStep): string | undefined {
  if (!record?.changes) return undefined;
  const tables = userTables(record.changes);
  if (tables.some(({ secret }) => secret)) return anyText;
  const values = tables.map(({ table, columns, rows }) => {
    const changed = rows.map(({ key, before, after }) =>
      JSON.stringify([key, columns.flatMap((name, at) => (after?.[at] === before?.[at] ? [] : [name, after?.[at]]))]),
    );
    return `${table} ${shortDigest(changed.sort())}`;
  });
  return shortDigest(values.sort());
}
