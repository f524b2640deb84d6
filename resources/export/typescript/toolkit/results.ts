/** Turns rows into the text of a result. */
import type { Rows, Value } from '../db.ts';
import { settings } from '../settings.ts';

export const field = /\{\{([^{}\s"'][^{}"'\n]*)\}\}|\{([^{}\s"'][^{}"'\n]*)\}/g;

export function toText(value: Value): string {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString('hex')}'`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** One line for each row, or one in all when there is none. {name} is a column, else an argument. */
export function fill(template: string, { columns, values }: Rows, argument: (name: string) => Value): string[] {
  return (values.length > 0 ? values : [[]]).map((row) =>
    template.replace(field, (_match, escaped: string | undefined, name: string) => {
      const value = row[columns.indexOf(name)];
      return escaped ? `{${escaped}}` : toText(value === undefined ? argument(name) : value);
    }),
  );
}

/** A column's name that is taken gets a number. */
export function uniqueNames(columns: string[]): string[] {
  const keys: string[] = [];
  for (const column of columns) {
    const names = [column, ...keys.map((_, at) => `${column}_${at + 2}`)];
    keys.push(names.find((name) => !keys.includes(name)) ?? column);
  }
  return keys;
}

/** Unlike JSON.stringify, it keeps every digit of a 64-bit integer. */
export function jsonLines({ columns, values }: Rows): string[] {
  const keys = uniqueNames(columns).map((key) => JSON.stringify(key));
  const json = (value: Value): string =>
    typeof value === 'string' || value instanceof Uint8Array || (typeof value === 'number' && !Number.isFinite(value))
      ? JSON.stringify(toText(value))
      : toText(value);
  return values.map((row) => `{${row.map((value, at) => `${keys[at]}:${json(value)}`)}}`);
}

/** As many whole lines as fit, and a notice when anything is left out. */
export function withinLimits(lines: string[], more = false, { asList = false } = {}): string {
  const join = (kept: string[]): string => (asList ? `[${kept.join(',\n')}]` : kept.join('\n'));
  if (!more && Buffer.byteLength(join(lines)) <= settings.maxResultBytes) return join(lines);
  const notice = (shown: string): string => `\n[Result cut: only ${shown}. Ask for less to see the rest.]`;
  const room = Math.max(
    settings.maxResultBytes - notice(`the first ${lines.length} rows are shown, at least`).length,
    0,
  );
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
