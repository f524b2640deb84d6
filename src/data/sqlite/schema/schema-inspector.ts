import type { FileSource } from '../../../core/ports/database-source';
import type { Inspection, StatementFacts } from '../../../core/ports/engine';
import type { TableInfo } from '../../../core/ports/table-info';
import { type Builds, modulesIn } from '../builds/builds';
import { Connection, sqliteErrorText } from '../connection';
import { planStatement } from '../copy/statement-plan';
import { fingerprintOf, readFileState } from '../files/file-state';
import { peekAt } from '../files/read-lock';
import { releaseBytes } from '../files/release-bytes';
import { runSetupScript } from '../files/setup-script';
import { readUserFile, withUserData } from '../files/user-file';
import { emptied, type Outline, outlineOf } from './outline';
import { isInternal, readSchema } from './schema';
import { listTables } from './table-list';

interface EmptyCopy {
  fingerprint: string;
  connection: Connection;
  tables: TableInfo[];
}

const cachedSchemas = 8;

/** Prepares statements on a copy of the user's database that has its schema and none of its rows. */
export class SchemaInspector {
  /** By path, the least recently used first. */
  private readonly copies = new Map<string, EmptyCopy>();

  constructor(private readonly builds: Builds) {}

  async inspect(source: FileSource | undefined, statementLists: string[][]): Promise<Inspection> {
    const { connection, tables } = await this.load(source);
    const facts: StatementFacts[][] = [];
    for (const list of statementLists)
      facts.push(await this.factsOfList(connection, list, source?.foreignKeys !== false));
    const schema = readSchema(connection).flatMap(({ type, name, table, sql }) =>
      sql === null || isInternal(name) ? [] : { type, name, table, sql },
    );
    return { tables, schema, facts };
  }

  async load(source: FileSource | undefined): Promise<EmptyCopy> {
    const path = source?.path ?? '';
    const file = source && readFileState(path);
    const script = file ? undefined : source?.setup;
    const fingerprint = file?.fingerprint ?? scriptFingerprint(script);
    let copy = this.copies.get(path);
    this.copies.delete(path);
    if (copy?.fingerprint !== fingerprint) {
      copy?.connection.close();
      const connection = source ? await this.readEmptyCopy(path, script) : new Connection(this.builds.sqlJs);
      copy = { fingerprint, connection, tables: listTables(connection) };
    }
    this.copies.set(path, copy);
    for (const [oldPath, old] of [...this.copies].slice(0, -cachedSchemas)) {
      old.connection.close();
      this.copies.delete(oldPath);
    }
    return copy;
  }

  private async readEmptyCopy(path: string, script: string | undefined): Promise<Connection> {
    const live = script === undefined ? peekAt(path, outlineOf) : undefined;
    const empty = emptied(this.builds.sqlJs, live?.entries.length ? live : await this.readOutline(path, script));
    return new Connection(await this.builds.choose(empty), empty);
  }

  private async readOutline(path: string, script: string | undefined): Promise<Outline> {
    const bytes = script === undefined ? (await readUserFile(path)).bytes : await runSetupScript(this.builds, script);
    const outline = withUserData(this.builds.sqlJs, path, bytes, outlineOf);
    releaseBytes(bytes);
    return outline;
  }

  /** Statements that create a virtual table may need another build of SQLite. */
  private async factsOfList(empty: Connection, statements: string[], foreignKeys: boolean): Promise<StatementFacts[]> {
    const bytes = statements.flatMap(modulesIn).length > 0 ? empty.export() : undefined;
    const connection = bytes ? new Connection(await this.builds.choose(bytes, statements), bytes) : empty;
    connection.exec(`PRAGMA foreign_keys = ${foreignKeys ? 'ON' : 'OFF'}; BEGIN`);
    const facts = statements.map((sql) => factsOf(connection, sql));
    if (bytes) connection.close();
    else connection.rollBack();
    return facts;
  }
}

function scriptFingerprint(script: string | undefined): string {
  try {
    return script === undefined ? '' : fingerprintOf([script]);
  } catch {
    // Reading the script reports the cause.
    return 'unreadable';
  }
}

function factsOf(connection: Connection, sql: string): StatementFacts {
  try {
    const plan = planStatement(connection, sql);
    if (plan.changesSchema) connection.exec(plan.sql);
    return { columns: plan.columns, writes: plan.writes, reached: plan.reached, written: plan.tables };
  } catch (error) {
    return { error: sqliteErrorText(error) };
  }
}
