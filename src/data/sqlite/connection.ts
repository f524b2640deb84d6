import type { BindParams } from 'sql.js';
import { messageOf } from '../../base/errors';
import { t } from '../../base/l10n';
import type { Cell } from '../../core/log/rows';
import { type Database, isOnlyInOfficialBuild, type Session, type SqliteBuild, type Statement } from './builds/build';
import { bindable, readRow } from './values';

const cachedStatements = 200;

/** What sql.js and node:sqlite both offer. */
export interface SqlConnection {
  exec(sql: string): void;
  all<Row extends Cell[] = Cell[]>(sql: string, values?: Cell[]): Row[];
}

export interface SessionConnection extends SqlConnection {
  /** Records the writes to a table. The result gives them as a changeset, once, before the transaction ends. */
  startSession(table: string): () => Uint8Array;
}

/** A database in memory, whose values go in and come out as cells. */
export class Connection implements SessionConnection {
  private readonly database: Database;
  private readonly statements = new Map<string, Statement>();
  private readonly sessions = new Set<Session>();

  /** Takes `bytes` over: writes change them in place. */
  constructor(
    readonly build: SqliteBuild,
    bytes?: Uint8Array,
  ) {
    this.database = new build.Database(bytes);
  }

  /** Its name in the file system that the connections of its build share. */
  get file(): string {
    return String(this.all("SELECT file FROM pragma_database_list WHERE name = 'main'")[0]?.[0]);
  }

  /** A build without UTF-16 has no such pragma. */
  get encoding(): string {
    return String(this.all('PRAGMA encoding')[0]?.[0] ?? 'UTF-8');
  }

  /** Runs SQL that may hold several statements, and ignores their rows. */
  exec(sql: string): void {
    this.database.run(sql);
  }

  /** Every row of one of our own statements, which stays prepared for the next time. */
  all<Row extends Cell[] = Cell[]>(sql: string, values: Cell[] = []): Row[] {
    const statement = this.cached(sql);
    try {
      statement.bind(values.map(bindable) as BindParams);
      const rows: Row[] = [];
      while (statement.step()) rows.push(readRow(statement) as Row);
      return rows;
    } finally {
      statement.reset();
    }
  }

  /** The one BLOB that a statement of ours gives, without the cost of making a cell of it. */
  bytes(sql: string, values: Cell[]): Buffer {
    const statement = this.cached(sql);
    try {
      const [blob] = statement.get(values.map(bindable) as BindParams);
      return blob instanceof Uint8Array ? Buffer.from(blob.buffer, blob.byteOffset, blob.length) : Buffer.alloc(0);
    } finally {
      statement.reset();
    }
  }

  number(sql: string): number {
    return Number(this.all(sql)[0]?.[0]);
  }

  withStatement<T>(sql: string, use: (statement: Statement) => T): T {
    const statement = this.database.prepare(sql);
    try {
      return use(statement);
    } finally {
      statement.free();
    }
  }

  startSession(table: string): () => Uint8Array {
    const session = this.database.createSession?.(table);
    if (!session) throw new Error('This build of SQLite has no sessions.');
    this.sessions.add(session);
    return () => session.changeset();
  }

  /** SQLite's `changes()`. */
  lastChanged(): number {
    return this.database.getRowsModified();
  }

  /** Also works when no transaction is open, as after ON CONFLICT ROLLBACK. */
  rollBack(): void {
    this.endSessions();
    this.exec('SAVEPOINT ensure_open; ROLLBACK');
  }

  export(): Uint8Array {
    return this.database.export();
  }

  close(): void {
    this.endSessions();
    this.database.close();
  }

  private endSessions(): void {
    for (const session of this.sessions) session.close();
    this.sessions.clear();
  }

  private cached(sql: string): Statement {
    const known = this.statements.get(sql);
    if (known) return known;
    if (this.statements.size >= cachedStatements) {
      for (const statement of this.statements.values()) statement.free();
      this.statements.clear();
    }
    const statement = this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }
}

/** SQLite's own message, and what it means when the cause is a missing module. */
export function sqliteErrorText(error: unknown): string {
  const message = messageOf(error);
  const module = /no such module: (\S+)/.exec(message)?.[1];
  if (!module) return message;
  return isOnlyInOfficialBuild(module)
    ? t`${message}. Spotter cannot use ${module} in a database that has FTS3 or FTS4 tables, or UTF-16 text. Move those to FTS5 and UTF-8.`
    : t`${message}. Spotter's SQLite has no ${module}, so it cannot use such a table or fire a trigger that does. Use ordinary, FTS5 or R-tree tables.`;
}
