import { isBigInteger, parseExactJson } from '../../../base/json';
import { t } from '../../../base/l10n';
import type { DataState, EngineName } from '../../../core/log/data-state';
import type { EventTree } from '../../../core/log/event-tree';
import type { LogEvent } from '../../../core/log/events';
import { fold } from '../../../core/log/fold';
import type { Cell, Changes, TableChanges } from '../../../core/log/rows';
import type { Turn } from '../../../core/log/turns';
import type { DataQueries, SqlOutcome } from '../../../core/ports/engine';
import type { TableInfo } from '../../../core/ports/table-info';
import { cellText } from '../../../data/cells';
import { mergeChanges } from '../../../data/merge-changes';
import { quoteIdentifier } from '../../../data/sql/tokens';
import type { Value } from '../case';

const sqlSeconds = 30;

/** Runs a case's own SQL, such as `before` or an expected query. */
export function runSql(
  database: DataQueries,
  state: DataState,
  statements: string[],
  { signal, ...options }: { readOnly: boolean; foreignKeys?: boolean; signal: AbortSignal },
): Promise<SqlOutcome> {
  const job = { statements, parameters: {}, maxRows: 1e6, maxBytes: 64 * 2 ** 20, foreignKeys: false, ...options };
  return database.run(state, job, { seconds: sqlSeconds, signal });
}

export function reasonOf(outcome: Exclude<SqlOutcome, { kind: 'done' }>): string {
  if (outcome.kind === 'error') return outcome.message;
  return outcome.kind === 'timeout' ? t`It took more than ${sqlSeconds} seconds.` : t`It was stopped.`;
}

/** A cell as a case writes it. What a JavaScript number cannot hold is text. */
export function plainValue(cell: Cell): Value {
  if (cell === null || typeof cell !== 'object') return cell;
  if ('json' in cell) return plainJson(cell.json);
  const number = 'real' in cell && !isLongDecimal(cell.real) ? Number(cell.real) : Number.NaN;
  if (!Number.isFinite(number)) return cellText(cell);
  return isBigInteger(String(number)) ? String(number) : number;
}

/** An amount whose cents would be lost if it were compared to 14 digits, as other fractions are. */
export function isLongDecimal(text: string): boolean {
  return /^-?\d{10,}\.\d+$/.test(text) && text.replace(/^-|\.?0*$|\./g, '').length > 14 && !text.endsWith('.0');
}

/** A text, a number or a truth value is itself. Anything else stays JSON, where masks can stand for a part. */
function plainJson(json: string): Value {
  const value = parseExactJson(json) ?? null;
  return typeof value === 'object' ? json : value;
}

/** The data of a run or a conversation, as of any of its events. */
export class RunData {
  constructor(
    private readonly database: DataQueries,
    protected readonly tree: EventTree,
    private readonly signal: AbortSignal,
  ) {}

  get engine(): EngineName {
    return fold(this.tree.path(this.tree.id)).data.engine;
  }

  tables(at: LogEvent | undefined): Promise<TableInfo[]> {
    return this.database.tables(fold(this.tree.pathTo(at)).data);
  }

  /** A query's rows, or why it has none. */
  async rows(at: LogEvent | undefined, sql: string): Promise<Value[][] | string> {
    const outcome = await this.read(this.tree.pathTo(at), sql);
    return outcome.kind === 'done' ? (outcome.rows?.rows ?? []).map((row) => row.map(plainValue)) : reasonOf(outcome);
  }

  /** The event whose data is as the turns left it. */
  endOf(turns: Turn[]): LogEvent | undefined {
    return turns.at(-1)?.ending;
  }

  /** All that the turns wrote, given what their calls did. */
  async netOf(_turns: Turn[], ofCalls: Changes[]): Promise<Changes | undefined> {
    return mergeChanges(ofCalls);
  }

  /** An event's changes, including what can be read of the tables that the event does not list. */
  async changesAt(event: LogEvent): Promise<Changes | undefined> {
    const changes = event.type === 'result' ? event.call.changes : event.type === 'changes' ? event.changes : undefined;
    if (!changes?.unlisted) return changes;
    const path = this.tree.pathTo(event);
    const tables = [...changes.tables];
    for (const table of changes.unlisted)
      tables.push(await this.whole(table, path.slice(0, -1), 'before'), await this.whole(table, path, 'after'));
    return mergeChanges([{ ...changes, tables }]);
  }

  /** A whole table as changes: every row deleted for `before`, or inserted for `after`. */
  private async whole(table: string, path: LogEvent[], side: 'before' | 'after'): Promise<TableChanges> {
    const outcome = await this.read(path, `SELECT rowid, * FROM ${quoteIdentifier(table)}`);
    const { columns = [], rows = [] } = (outcome.kind === 'done' && outcome.rows) || {};
    return {
      table,
      columns: columns.slice(1),
      rows: rows.map((row) => ({ key: row.slice(0, 1), [side]: row.slice(1) })),
    };
  }

  private async read(path: LogEvent[], sql: string): Promise<SqlOutcome> {
    const { database, signal } = this;
    const outcome = await runSql(database, fold(path).data, [sql], { readOnly: true, signal });
    signal.throwIfAborted();
    return outcome;
  }
}
