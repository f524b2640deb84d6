import type { Database as SqlJsDatabase, Statement as SqlJsStatement } from 'sql.js';

export type Statement = Pick<SqlJsStatement, 'bind' | 'step' | 'get' | 'getColumnNames' | 'reset' | 'free'>;

export interface Database extends Pick<SqlJsDatabase, 'getRowsModified' | 'export' | 'close'> {
  run(sql: string): unknown;
  prepare(sql: string): Statement;
}

/** SQLite in WebAssembly, as the part of sql.js that Spotter uses. The databases of one build share a file system. */
export interface SqliteBuild {
  Database: new (bytes?: Uint8Array) => Database;
}
