import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { Statement } from '../../../core/log/calls';
import type { Cell } from '../../../core/log/rows';
import type { SessionConnection } from '../connection';
import { bindParameters } from '../copy/statement-run';
import type { NodeSqlite } from '../files/live-file';
import { holdClock } from '../native-clock';
import { type Bindable, bindable, cellOf, textCell } from '../values';
import { seedRandomFunctions } from './seeded-random';

export const lockWaitSeconds = 5;
const lockPollMs = 5;

export const resultCodes = { busy: 5, readOnly: 8, corrupt: 11, constraint: 19, notADatabase: 26 };

/** SQLite's primary result code, for an error from node:sqlite. */
export function resultCodeOf(error: unknown): number | undefined {
  const code = (error as { errcode?: unknown } | null)?.errcode;
  return typeof code === 'number' ? code & 0xff : undefined;
}

/** The user's own file, or a copy of the branch, through real SQLite, with values going in and coming out as cells. */
export class LiveConnection implements SessionConnection {
  private readonly database: DatabaseSync;
  private readonly statements = new Map<string, StatementSync>();
  private encoding?: string;

  constructor(
    private readonly sqlite: NodeSqlite,
    path: string,
  ) {
    // Later versions of Node turn `defensive` on, which forbids the schema edits that turn triggers off.
    const options = { enableForeignKeyConstraints: false, enableDoubleQuotedStringLiterals: true, defensive: false };
    this.database = new sqlite.DatabaseSync(path, options);
  }

  /** SQLite's own wait backs off to 100 ms, and so keeps missing the gaps that a busy writer leaves. */
  beginWriting(): void {
    const deadline = performance.now() + lockWaitSeconds * 1000;
    this.exec(`PRAGMA busy_timeout = ${lockPollMs}`);
    for (;;) {
      try {
        this.exec('PRAGMA temp_store = MEMORY; BEGIN IMMEDIATE');
        break;
      } catch (error) {
        if (resultCodeOf(error) !== resultCodes.busy || performance.now() > deadline) throw error;
      }
    }
    // A cache spill needs an exclusive lock, and would wait for readers again at every page.
    this.exec(`PRAGMA busy_timeout = ${lockWaitSeconds * 1000}; PRAGMA cache_spill = ${2 ** 31 - 1}`);
  }

  exec(sql: string): void {
    // It may change a table, and node:sqlite would go on with a prepared statement's old columns.
    this.statements.clear();
    this.database.exec(sql);
  }

  all<Row extends Cell[] = Cell[]>(sql: string, values: Cell[] = []): Row[] {
    const statement = this.statements.get(sql) ?? this.prepareExact(sql);
    this.statements.set(sql, statement);
    const rows = statement.all(...values.map(bindable)) as unknown as Bindable[][];
    return rows.map(
      (row) => row.map((value) => (typeof value === 'string' ? this.decode(value) : cellOf(value))) as Row,
    );
  }

  startSession(table: string): () => Uint8Array {
    const session = this.database.createSession({ table });
    return () => {
      const changeset = session.changeset();
      session.close();
      return changeset;
    };
  }

  /** A tool's own statement. */
  run({ sql: text, parameters }: Statement): Cell[][] {
    const { sql, values } = bindParameters(text, parameters);
    const statement = this.prepare(sql);
    statement.setAllowBareNamedParameters(false);
    return (statement.all(values) as unknown as Bindable[][]).map((row) => row.map(cellOf));
  }

  /** False after a statement that ends in ROLLBACK, from when on each write would be committed. */
  get isInTransaction(): boolean {
    return this.database.isTransaction;
  }

  /** Fixes the clock at `now`. The result sets the seed of the random functions. */
  fixClockAndRandom(now: Date): (seed: string) => void {
    holdClock(this.database, new this.sqlite.DatabaseSync(':memory:'), () => now.toISOString());
    return seedRandomFunctions(this.database);
  }

  /** Rolls back whatever is not committed. */
  close(): void {
    this.database.close();
  }

  private decode(hex: string): Cell {
    const bytes = Buffer.from(hex, 'hex');
    this.encoding ??= String(this.database.prepare('PRAGMA encoding').get()?.encoding);
    if (this.encoding === 'UTF-8') return textCell(bytes);
    return (this.encoding === 'UTF-16be' ? bytes.swap16() : bytes).toString('utf16le');
  }

  /** node:sqlite cuts text at a NUL and garbles invalid UTF-8, so a query gives its text as hex. */
  private prepareExact(sql: string): StatementSync {
    const plain = this.prepare(sql);
    const names = plain.columns().map((_, at) => `c${at}`);
    const exact = names.map((name) => `iif(typeof(${name}) = 'text', hex(${name}), ${name})`);
    return names.length === 0
      ? plain
      : this.prepare(`WITH spotter_rows(${names}) AS (${sql}) SELECT ${exact} FROM spotter_rows`);
  }

  private prepare(sql: string): StatementSync {
    const statement = this.database.prepare(sql);
    statement.setReadBigInts(true);
    statement.setReturnArrays(true);
    return statement;
  }
}
