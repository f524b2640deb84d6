import { type CallStory, callsIn, type TurnStory } from '../conversation/views/story';
import { isCode } from '../core/agent';
import { textForModel } from '../core/calls';
import { cellText, userTables } from '../core/cells';
import type { Database, StartingImage } from '../core/database';
import { isObject, sameJson } from '../core/json';
import { quoteIdentifier, tokenize } from '../core/sql-text';
import { isDate, isPresent, piecesOf, readsClock, sqlReadsClock } from './masks';

/** Whether a value seems to have come from the clock. `call` is the one whose result holds it. */
export type ClockTest = (value: string, call?: CallStory) => boolean;

type Read = (sql: string, parameters?: Record<string, string>) => Promise<string[][]>;

/** Where a database itself reads the clock. */
interface Schema {
  columns: { table: string; column: string; hasClockDefault: boolean }[];
  /** The words in the body of each such trigger. */
  triggers: Set<string>[];
  views: string[];
}

/** The test for the calls of some turns, which began on `start`. */
export async function clockTest(
  turns: TurnStory[],
  database: Database,
  start: StartingImage | null | undefined,
  signal: AbortSignal,
): Promise<ClockTest> {
  const read: Read = async (sql, parameters = {}) => {
    if (!start) return [];
    const job = { statements: [sql], parameters, maxRows: 1e5, maxBytes: 2 ** 23, foreignKeys: false, readOnly: true };
    const outcome = await database.run({ image: start.image, writes: [] }, job, { seconds: 30, signal });
    signal.throwIfAborted();
    return outcome.kind === 'done' ? (outcome.rows?.rows ?? []).map((row) => row.map(cellText)) : [];
  };
  const [calls, schema] = [callsIn(turns), await schemaOf(read)];
  const given = JSON.stringify(calls.map(({ call }) => call.input));
  const times = [calls[0], calls.at(-1)].flatMap((call) => call?.event.at ?? []);
  const readers = new Set(calls.filter((call) => isReader(call, schema)));
  const mayRead = (call: CallStory): boolean => readers.has(call) || Boolean(call.tool && isCode(call.tool));
  const written = new Set(calls.flatMap((call) => writtenBy(call, mayRead(call), schema)));
  const isNow = (value: string): boolean => times.some((at) => isPresent(value, at));
  const isSuspect: ClockTest = (value, call) =>
    /\d/.test(value) &&
    !given.includes(value) &&
    (isNow(value) || (isDate(value) && (written.has(value) || (call !== undefined && readers.has(call)))));
  const suspects = calls.flatMap((call) =>
    piecesOf(call.record ? textForModel(call.record) : '').filter((value) => isSuspect(value, call)),
  );
  const stored = await columnsHolding([...new Set(suspects)], schema, read);
  return (value, call) => {
    const homes = stored.get(value);
    if (!isSuspect(value, call)) return false;
    if (!homes || written.has(value)) return true;
    // Today's date may be stored as well. The column that it came in tells which this is.
    if (!call || !mayRead(call) || !isNow(value)) return false;
    const { columns = [], rows } = call.record?.rows ?? {};
    return (
      rows?.some((row) => columns.some((name, at) => cellText(row[at] ?? null) === value && !homes.includes(name))) ??
      true
    );
  };
}

function wordsIn(sql: string): Set<string> {
  return new Set(tokenize(sql).map(({ text }) => text.replace(/^["`[]|["`\]]$/g, '').toLowerCase()));
}

async function schemaOf(read: Read): Promise<Schema> {
  const columns = await read(`SELECT t.name, c.name, c.dflt_value FROM sqlite_schema t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.rootpage > 0`);
  const objects = await read("SELECT type, name, sql FROM sqlite_schema WHERE type IN ('trigger', 'view')");
  const ofType = (wanted: string): string[][] =>
    objects.filter(([type, , sql = '']) => type === wanted && sqlReadsClock(sql));
  return {
    columns: columns.map(([table = '', column = '', sql = '']) => ({
      table,
      column,
      hasClockDefault: sqlReadsClock(sql),
    })),
    triggers: ofType('trigger').map(([, , sql = '']) => wordsIn(sql.replace(/^.*?\bBEGIN\b/is, ''))),
    views: ofType('view').map(([, name = '']) => name.toLowerCase()),
  };
}

/** The model can bring the clock in too: as SQL for a built-in tool, or as the argument "now". */
function isReader({ tool, call }: CallStory, { views }: Schema): boolean {
  const texts = Object.values(isObject(call.input) ? call.input : {}).filter((value) => typeof value === 'string');
  if (!tool || isCode(tool)) return false;
  if (readsClock(tool) || texts.some((text) => /^now$/i.test(text))) return true;
  return (tool.kind === 'sql' ? tool.sql : texts).some(
    (sql) => sqlReadsClock(sql) || views.some((view) => wordsIn(sql).has(view)),
  );
}

/** The values that a call wrote and that its tool, a column's default or a trigger can have taken from the clock. */
function writtenBy({ record }: CallStory, isByTool: boolean, schema: Schema): string[] {
  return userTables(record?.changes).flatMap(({ table, columns, rows }) => {
    const triggers = schema.triggers.filter((words) => words.has(table.toLowerCase()));
    return columns.flatMap((column, at) => {
      const isSet = isByTool || triggers.some((words) => words.has(column.toLowerCase()));
      const isFilled =
        triggers.some((words) => words.has('into')) ||
        schema.columns.some((each) => each.hasClockDefault && each.table === table && each.column === column);
      return rows.flatMap(({ before, after }) =>
        after && !sameJson(before?.[at], after[at]) && (isSet || (isFilled && !before))
          ? cellText(after[at] ?? null)
          : [],
      );
    });
  });
}

/** For each of the values that the starting data has, the names of the columns that hold it. */
async function columnsHolding(values: string[], { columns }: Schema, read: Read): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const { table, column } of values.length > 0 ? columns : []) {
    const cell = `CAST(${quoteIdentifier(column)} AS TEXT)`;
    const sql = `SELECT DISTINCT ${cell} FROM ${quoteIdentifier(table)} WHERE ${cell} IN (SELECT value FROM json_each(:wanted))`;
    for (const [value = ''] of await read(sql, { ':wanted': JSON.stringify(values) })) {
      found.set(value, [...(found.get(value) ?? []), column]);
    }
  }
  return found;
}
