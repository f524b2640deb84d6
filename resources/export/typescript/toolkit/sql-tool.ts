/** A tool that runs fixed SQL. */
import { noRows, type Rows, type Transaction, transaction } from '../db.ts';
import { fill, jsonLines, jsonList, usesColumns, withinLimits } from './results.ts';
import { count } from './text.ts';
import { type Call, checkOutput, type Definition, type Tool } from './tool.ts';

interface SqlDefinition extends Definition {
  /** They run as one transaction. */
  sql: string[];
  writes?: boolean;
  /** Filled once for each row. Without it, the rows go as JSON. */
  result?: string;
  /** What to say when no row was found or changed. */
  empty?: { sql?: string; result: string };
}

export function sqlTool(tool: SqlDefinition): Tool {
  return {
    ...tool,
    statements: [...tool.sql, tool.empty?.sql ?? ''],
    run: (call) =>
      transaction(tool.writes ? 'write' : 'read', async (db) => {
        const schemaVersion = async (): Promise<string> => `${(await db.run('PRAGMA schema_version')).values}`;
        const before = await schemaVersion();
        let rows = noRows;
        for (const sql of tool.sql) {
          const next = await db.run(sql, call.bind(sql));
          rows = { ...(next.columns.length > 0 ? next : rows), changed: rows.changed + next.changed };
        }
        const isEmpty = rows.values.length === 0 && rows.changed === 0 && before === (await schemaVersion());
        const text = isEmpty ? await emptyText(tool, call, db) : resultText(tool, call, rows);
        checkRows(tool, rows);
        return text;
      }),
  };
}

function resultText({ result }: SqlDefinition, call: Call, rows: Rows): string {
  const hasRows = rows.values.length > 0;
  if (result !== undefined && (hasRows || !usesColumns(result, rows)))
    return withinLimits(fill(result, rows, call.argument), rows.more);
  return hasRows ? withinLimits(jsonLines(rows), rows.more, jsonList) : `${count(rows.changed, 'row')} changed.`;
}

async function emptyText({ empty, writes, result }: SqlDefinition, call: Call, db: Transaction): Promise<string> {
  if (!empty) return writes ? '0 rows changed.' : result === undefined ? '[]' : 'No rows found.';
  const hints = empty.sql ? await db.run(empty.sql, call.bind(empty.sql)) : noRows;
  return withinLimits(fill(empty.result, hints, call.argument), hints.more);
}

export function checkRows(tool: Definition, rows: Rows): void {
  if (rows.columns.length > 0) checkList(tool, JSON.parse(jsonList(jsonLines(rows))));
  else checkOutput(tool, { changed: rows.changed });
}

/** A schema for an object describes one item, and any other the whole list. */
export function checkList(tool: Definition, items: unknown[]): void {
  checkOutput(tool, ...(tool.output?.type === 'object' ? items : [items]));
}
