import type { Db, SqlParameters } from '../../../../resources/tool-module';
import type { Query, QueryCaller, QueryResult } from '../../code/runner-api';
import type { Values } from '../../code/values';

/** One call's `db`. The host runs the queries. */
export class RemoteDb {
  private last: Promise<unknown> | undefined;
  private isOpen = true;

  /** Plain functions, so that a tool can destructure them. */
  readonly db: Db = {
    one: async <T>(sql: string, parameters?: SqlParameters) =>
      this.rowsOf<T>(await this.ask('one', sql, parameters))[0],
    all: async <T>(sql: string, parameters?: SqlParameters) => this.rowsOf<T>(await this.ask('all', sql, parameters)),
    execute: async (sql, parameters) => (await this.ask('execute', sql, parameters)).changed,
  };

  constructor(
    private readonly host: QueryCaller,
    private readonly values: Values,
  ) {}

  /** Waits for queries that the tool did not await, so that neither their writes nor their failures are lost. */
  async settle(): Promise<void> {
    let awaited: unknown;
    do {
      awaited = this.last;
      await awaited;
      await new Promise(setImmediate);
    } while (awaited !== this.last);
  }

  close(): void {
    this.isOpen = false;
  }

  private async ask(method: Query['method'], sql: string, given: SqlParameters = []): Promise<QueryResult> {
    if (!this.isOpen || this.host.signal.aborted)
      throw new Error('This db belongs to a call that has ended. Use the one that run() is given.');
    if (typeof sql !== 'string') throw new TypeError(`db.${method} takes the SQL as a string.`);
    if (typeof given !== 'object' || given === null) {
      throw new TypeError(`db.${method} takes its parameters in an array or an object.`);
    }
    const { toCell } = this.values;
    const parameters = Array.isArray(given)
      ? Array.from(given, (value, at) => toCell(value, String(at + 1)))
      : Object.fromEntries(Object.entries(given).map(([name, value]) => [name, toCell(value, name)]));
    const answered = this.host.ask({ method, sql, parameters });
    this.last = answered;
    const answer = await answered;
    if ('error' in answer) throw new Error(answer.error);
    return answer;
  }

  private rowsOf<T>({ columns, rows }: QueryResult): T[] {
    const { fromCell } = this.values;
    return rows.map((row) => Object.fromEntries(columns.map((name, at) => [name, fromCell(row[at] ?? null)])) as T);
  }
}
