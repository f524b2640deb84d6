import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { englishOf } from '../../base/errors';
import { countedInEnglish, formatBytes } from '../../base/text';
import type { Statement } from '../../core/log/calls';
import type { DataState } from '../../core/log/data-state';
import type { Changes } from '../../core/log/rows';
import type { Counters, Engine, SqlJob, SqlOutcome } from '../../core/ports/engine';
import type { CodeScope } from '../../core/ports/tool-host';
import { dialectOf } from '../../data/dialects';
import { mergeChanges } from '../../data/merge-changes';
import { bindQuery } from '../code/bind-query';
import type { Query, QueryAnswer, QueryResult } from '../code/runner-api';

const maxReadBytes = 64_000_000;
const keptStatements = 100;
const keptStatementCharacters = 4000;

/** The queries of one call, in the order sent. Each sees the branch's data, and the writes of those before it. */
export class CallTransaction {
  private readonly writes: DataState['writes'] = [];
  private readonly trace: Statement[] = [];
  private counters: Counters | undefined = { rowid: 0, changes: 0 };
  private readonly closed = new AbortController();
  private readonly inOrder = pLimit(1);

  private constructor(
    private readonly database: Engine,
    private readonly scope: CodeScope,
  ) {}

  /** Loads the branch's data now, so that a large database does not use up the tool's time. */
  static async begin(database: Engine, scope: CodeScope): Promise<CallTransaction> {
    const transaction = new CallTransaction(database, scope);
    await transaction.runJob({ statements: [], parameters: {}, maxRows: 0 }, scope.signal);
    return transaction;
  }

  /** Never rejects. */
  answer(query: Query): Promise<QueryAnswer> {
    return this.inOrder(() => this.run(query)).catch((error: unknown) => ({ error: englishOf(error) }));
  }

  /** Stops any query that is still running. */
  async close(): Promise<{ changes: Changes | undefined; statements: string[]; trace: Statement[] }> {
    this.closed.abort();
    await this.inOrder(() => undefined);
    const { trace } = this;
    const shown = trace.slice(0, keptStatements).map(({ sql }) => sql.slice(0, keptStatementCharacters));
    const more = trace.length - shown.length;
    return {
      changes: mergeChanges(this.writes.map(({ changes }) => changes)),
      statements: more > 0 ? [...shown, `-- and ${countedInEnglish(more, 'more statement')}`] : shown,
      trace,
    };
  }

  private async run(query: Query): Promise<QueryResult> {
    this.closed.signal.throwIfAborted();
    const { sql, parameters } = bindQuery(dialectOf(this.scope.data.engine), query);
    this.trace.push({ sql, parameters });
    const maxRows = query.method === 'all' ? Number.MAX_SAFE_INTEGER : 1;
    const outcome = await this.runJob({ statements: [sql], parameters, maxRows }, this.closed.signal);
    if (outcome.kind !== 'done') throw new Error(outcome.kind === 'error' ? outcome.message : 'The query was stopped.');
    if (query.method === 'all' && outcome.rows?.more) {
      throw new Error(`The rows take more than ${formatBytes(maxReadBytes)}. Select fewer, or read them in pages.`);
    }
    this.counters = outcome.counters;
    if (outcome.changes) this.writes.push({ step: `provisional ${randomUUID()}`, changes: outcome.changes });
    return { columns: outcome.rows?.columns ?? [], rows: outcome.rows?.rows ?? [], changed: outcome.changed };
  }

  private runJob(job: Pick<SqlJob, 'statements' | 'parameters' | 'maxRows'>, signal: AbortSignal): Promise<SqlOutcome> {
    const { data, foreignKeys, limits } = this.scope;
    return this.database.run(
      { ...data, writes: [...data.writes, ...this.writes] },
      { ...job, maxBytes: maxReadBytes, foreignKeys, readOnly: false, counters: this.counters },
      // A second longer than the call's own limit, so that the tool cannot catch its timeout as an SQL error.
      { seconds: limits.toolSeconds + 1, signal },
    );
  }
}
