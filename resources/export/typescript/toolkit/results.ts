/** Turns rows into the text of a result. */
import type { Rows, Value } from '../db.ts';
import { settings } from '../settings.ts';
import { valueJson, valueText } from './text.ts';

const field = /\{\{([^{}\s"'][^{}"'\n]*)\}\}|\{([^{}\s"'][^{}"'\n]*)\}/g;

export function usesColumns(template: string, rows: Rows): boolean {
  return [...template.matchAll(field)].some((match) => rows.columns.includes(match[1] ?? match[2] ?? ''));
}

/** One line for each row, or one in all when there is none. {name} is a column, else an argument. */
export function fill(template: string, { columns, values }: Rows, argument: (name: string) => Value): string[] {
  return (values.length > 0 ? values : [[]]).map((row) =>
    template.replace(field, (_match, escaped: string | undefined, name: string) => {
      if (escaped) return `{${escaped}}`;
      const value = row[columns.indexOf(name)];
      return valueText(value === undefined ? argument(name) : value);
    }),
  );
}

/** The columns' names. One that is taken gets a number. */
export function keysOf({ columns }: Rows): string[] {
  const keys: string[] = [];
  for (const column of columns) {
    const names = [column, ...keys.map((_, at) => `${column}_${at + 2}`)];
    keys.push(names.find((name) => !keys.includes(name)) ?? column);
  }
  return keys;
}

export function jsonLines(rows: Rows): string[] {
  const keys = keysOf(rows);
  return rows.values.map((row) => `{${row.map((value, at) => `${JSON.stringify(keys[at])}:${valueJson(value)}`)}}`);
}

export function jsonList(lines: string[]): string {
  return `[${lines.join(',\n')}]`;
}

export function fits(text: string): boolean {
  return Buffer.byteLength(text) <= settings.maxResultBytes;
}

/** As many whole lines as fit, and a notice when anything is left out. */
export function withinLimits(lines: string[], more = false, join = (all: string[]) => all.join('\n')): string {
  if (!more && fits(join(lines))) return join(lines);
  const reserved = notice(`the first ${lines.length} rows are shown, at least`).length;
  const room = Math.max(settings.maxResultBytes - reserved, 0);
  let used = 0;
  const kept = lines.filter((line) => {
    used += Buffer.byteLength(line) + 2;
    return used <= room;
  });
  if (kept.length === 0) {
    const start = Buffer.alloc(room);
    return start.toString('utf8', 0, start.write(join(lines))) + notice('its beginning is shown');
  }
  return join(kept) + notice(kept.length === 1 ? 'the first row is shown' : `the first ${kept.length} rows are shown`);
}

function notice(shown: string): string {
  return `\n[Result cut: only ${shown}. Ask for less to see the rest.]`;
}
