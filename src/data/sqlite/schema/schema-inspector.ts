import type { SqlJsStatic } from 'sql.js';
import type { FileSource } from '../../../core/ports/database-source';
import type { Inspection, StatementFacts } from '../../../core/ports/engine';
import type { TableInfo } from '../../../core/ports/table-info';
import { Connection, sqliteErrorText } from '../connection';
import { planStatement } from '../copy/statement-plan';
import { fingerprintOf, readFileState } from '../files/file-state';
import { releaseBytes } from '../files/release-bytes';
import { runSetupScript } from '../files/setup-script';
import { readUserFile, withUserData } from '../files/user-file';
import { insertSchemaEntry, isInternal, readSchema } from './schema';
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

  constructor(private readonly sqlJs: SqlJsStatic) {}

  async inspect(source: FileSource | undefined, statementLists: string[][]): Promise<Inspection> {
    const { connection, tables } = await this.load(source);
    connection.exec(`PRAGMA foreign_keys = ${source?.foreignKeys === false ? 'OFF' : 'ON'}`);
    const facts = statementLists.map((statements) => {
      connection.exec('BEGIN');
      const list = statements.map((sql) => factsOf(connection, sql));
      connection.rollBack();
      return list;
    });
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
      const connection = source ? await this.readEmptyCopy(path, script) : new Connection(this.sqlJs);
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
    const bytes = script === undefined ? (await readUserFile(path)).bytes : await runSetupScript(this.sqlJs, script);
    const copy = withUserData(this.sqlJs, path, bytes, (data) => copySchema(data, new Connection(this.sqlJs)));
    releaseBytes(bytes);
    return copy;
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

/**
 * Running the CREATE statements again would fail on any module, collation or function that sql.js lacks, although a
 * file that has them opens. So the schema's rows are copied as they are, each onto an empty b-tree of the right kind.
 */
function copySchema(from: Connection, to: Connection): Connection {
  const withoutRowid = new Set(from.all<[string]>('SELECT name FROM pragma_table_list WHERE wr').flat());
  to.exec('BEGIN');
  const entries = readSchema(from).map((entry, at) => {
    if (entry.rootPage === 0) return entry;
    const isIndexTree = entry.type === 'index' || withoutRowid.has(entry.name);
    to.exec(`CREATE TABLE tree${at}(id INTEGER PRIMARY KEY) ${isIndexTree ? 'WITHOUT ROWID' : ''}`);
    return { ...entry, rootPage: to.number('SELECT rootpage FROM sqlite_schema ORDER BY rowid DESC LIMIT 1') };
  });
  to.exec('PRAGMA writable_schema = ON; DELETE FROM sqlite_schema');
  for (const entry of entries) insertSchemaEntry(to, entry);
  to.exec('COMMIT; PRAGMA writable_schema = RESET');
  return to;
}
