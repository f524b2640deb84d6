import type { Database as SqlJsDatabase, Statement as SqlJsStatement } from 'sql.js';

export type Statement = Pick<SqlJsStatement, 'bind' | 'step' | 'get' | 'getColumnNames' | 'reset' | 'free'>;

export interface Session {
  changeset(): Uint8Array;
  close(): void;
}

export interface Database extends Pick<SqlJsDatabase, 'getRowsModified' | 'export' | 'close'> {
  run(sql: string): unknown;
  prepare(sql: string): Statement;
  createSession?(table: string): Session;
}

/** SQLite in WebAssembly, as the part of sql.js that Spotter uses. The databases of one build share a file system. */
export interface SqliteBuild {
  Database: new (bytes?: Uint8Array) => Database;
}

export const officialModules = ['fts5', 'fts5vocab', 'rtree', 'rtree_i32'];

export function isOnlyInOfficialBuild(module: string): boolean {
  return officialModules.includes(module.toLowerCase());
}
