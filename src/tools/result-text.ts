import type { Json } from '../base/json';
import { fieldsOf, fillTemplate } from '../base/template';
import { countedInEnglish } from '../base/text';
import type { Cut } from '../core/log/calls';
import type { Rows } from '../core/log/rows';
import type { Limits, Tool } from '../core/log/setup';
import { argumentOf } from '../data/bindings';
import { cellJson, cellText } from '../data/cells';

/** A join can give two columns one name, and a JSON object would keep only the last. */
function distinctNames(columns: string[]): string[] {
  const taken = new Set<string>();
  return columns.map((column) => {
    let name = column;
    for (let number = 2; taken.has(name); number++) name = `${column}_${number}`;
    taken.add(name);
    return name;
  });
}

function rowsAsJson({ columns, rows }: Rows): string[] {
  const keys = distinctNames(columns).map((name) => JSON.stringify(name));
  return rows.map((row) => `{${row.map((cell, index) => `${keys[index]}:${cellJson(cell)}`).join(',')}}`);
}

/** The rows as objects, or the count of changed rows: what an `output` schema is checked against. */
export function structuredResult(rows: Rows | undefined, changed: number): Json {
  return rows ? JSON.parse(`[${rowsAsJson(rows).join(',')}]`) : { changed };
}

/** Once for each row, from columns and then arguments; once in all when there is no row. */
export function fillFromRows(template: string, rows: Rows | undefined, tool: Tool, input: Json): string[] {
  return (rows?.rows.length ? rows.rows : [[]]).map((row) =>
    fillTemplate(template, (field) => {
      const cell = row[rows?.columns.indexOf(field) ?? -1];
      return cellText(cell === undefined ? argumentOf(tool, input, field) : cell);
    }),
  );
}

export interface ResultText {
  text: string;
  cut?: Cut;
}

export function resultText(
  tool: Tool & { result?: string },
  input: Json,
  rows: Rows | undefined,
  changed: number,
  limits: Limits,
): ResultText {
  const needsRow = fieldsOf(tool.result ?? '').some((field) => rows?.columns.includes(field.name));
  if (tool.result !== undefined && (rows?.rows.length || !needsRow)) {
    return cutToLimits(fillFromRows(tool.result, rows, tool, input), rows, limits);
  }
  if (!rows?.rows.length) return { text: `${countedInEnglish(changed, 'row')} changed.` };
  return cutToLimits(rowsAsJson(rows), rows, limits, (lines) => `[${lines.join(',\n')}]`);
}

const utf8 = new TextEncoder();

/** Keeps as many whole rows as fit, and says what was left out, both to the model and to the user. */
export function cutToLimits(
  lines: string[],
  rows: Rows | undefined,
  limits: Limits,
  join: (lines: string[]) => string = (kept) => kept.join('\n'),
): ResultText {
  const whole = join(lines);
  const fits = (text: string, bytes: number): boolean => utf8.encode(text).length <= bytes;
  if (!rows?.more && fits(whole, limits.resultBytes)) return { text: whole };

  const notice = (shown: string): string => `\n[Result cut: ${shown}. Ask for less to see the rest.]`;
  const room = Math.max(
    limits.resultBytes - notice(`only the first ${lines.length} rows are shown, at least`).length,
    0,
  );
  let kept = 0;
  for (let used = 0; kept < lines.length; kept++) {
    used += utf8.encode(lines[kept]).length + 2;
    if (used > room) break;
  }
  const bySize: Cut = { limit: 'resultBytes', at: limits.resultBytes };
  if (kept === 0) {
    const start = whole.slice(0, utf8.encodeInto(whole, new Uint8Array(room)).read);
    return { text: start + notice('only its beginning is shown'), cut: bySize };
  }
  const byRows: Cut = { limit: 'rows', at: limits.rows };
  const shown = kept === 1 ? 'only the first row is shown' : `only the first ${kept} rows are shown`;
  return { text: join(lines.slice(0, kept)) + notice(shown), cut: kept >= limits.rows ? byRows : bySize };
}
