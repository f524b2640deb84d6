/** A tool that runs fixed SQL. */
import { noRows, type Rows, type Transaction, transaction, type Value } from '../db.ts';
import { authorize } from './authorize.ts';
import { hiddenMark } from './hiding.ts';
import { fill, jsonLines, jsonList, usesColumns, withinLimits } from './results.ts';
import { count, valueText } from './text.ts';
import { type Call, checkOutput, type Definition, type Tool } from './tool.ts';

interface SqlDefinition extends Definition {
  /** They run as one transaction, with `authorize`. */
  sql: string[];
  writes?: boolean;
  /** Filled once for each row. Without it, the rows go as JSON. */
  result?: string;
  /** What to say when no row was found or changed. */
  empty?: { sql?: string; result: string };
  /** The arguments that it divides. */
  reals?: string[];
  /** The columns whose values the model does not get. */
  hidden?: string[];
}

export function sqlTool(tool: SqlDefinition): Tool {
  return {
    ...tool,
    statements: [...tool.sql, tool.empty?.sql ?? ''],
    run: (call) =>
      transaction(tool.writes ? 'write' : 'read', async (db) => {
        await authorize(call, db);
        const schemaVersion = async (): Promise<string> => `${(await db.run('PRAGMA schema_version')).values}`;
        const before = await schemaVersion();
        let rows = noRows;
        for (const sql of tool.sql) {
          const next = await rowsOf(sql, tool, call, db);
          rows = { ...(next.columns.length > 0 ? next : rows), changed: rows.changed + next.changed };
        }
        const isEmpty = rows.values.length === 0 && rows.changed === 0 && before === (await schemaVersion());
        const text = isEmpty ? await emptyText(tool, call, db) : resultText(tool, call, rows);
        checkRows(tool, rows);
        return text;
      }),
  };
}

async function rowsOf(sql: string, { reals, hidden }: SqlDefinition, call: Call, db: Transaction): Promise<Rows> {
  return withoutSecrets(await db.run(sql, call.bind(sql, reals)), call, hidden);
}

function resultText({ result }: SqlDefinition, call: Call, rows: Rows): string {
  const hasRows = rows.values.length > 0;
  if (result !== undefined && (hasRows || !usesColumns(result, rows)))
    return withinLimits(fill(result, rows, call.argument), rows.more);
  return hasRows ? withinLimits(jsonLines(rows), rows.more, jsonList) : `${count(rows.changed, 'row')} changed.`;
}

async function emptyText(tool: SqlDefinition, call: Call, db: Transaction): Promise<string> {
  const { empty, writes, result } = tool;
  if (!empty) return writes ? '0 rows changed.' : result === undefined ? '[]' : 'No rows found.';
  const hints = empty.sql ? await rowsOf(empty.sql, tool, call, db) : noRows;
  return withinLimits(fill(empty.result, hints, call.argument), hints.more);
}

export function withoutSecrets(rows: Rows, call: Call, hidden: string[] = []): Rows {
  const shown = (value: Value, at: number): Value => {
    const text = hidden.includes(rows.columns[at] ?? '') ? hiddenMark : call.hide(valueText(value));
    return text === valueText(value) ? value : text;
  };
  return { ...rows, values: rows.values.map((row) => row.map(shown)) };
}

export function checkRows(tool: Definition, rows: Rows): void {
  if (rows.columns.length > 0) checkList(tool, JSON.parse(jsonList(jsonLines(rows))));
  else checkOutput(tool, { changed: rows.changed });
}

/** A schema for an object describes one item, and any other the whole list. */
export function checkList(tool: Definition, items: unknown[]): void {
  checkOutput(tool, ...(tool.output?.type === 'object' ? items : [items]));
}
