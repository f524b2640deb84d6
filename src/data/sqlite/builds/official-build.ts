import init, { type Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import { type Database, officialModules, type Session, type SqliteBuild, type Statement } from './build';
import { type Check, OfficialStatement } from './official-statement';

/** SQLite's own WebAssembly build, made to behave as sql.js does. */
export async function loadOfficialBuild(wasmFile: string): Promise<SqliteBuild> {
  const sqlite = await (init as (options: object) => Promise<Sqlite3Static>)({ locateFile: () => wasmFile });
  const { capi, wasm } = sqlite;
  const unlink = wasm.xWrap('sqlite3__wasm_vfs_unlink', 'int', ['sqlite3_vfs*', 'string']);
  let opened = 0;

  /** What a C function leaves at the address that it is given. */
  function pointerFrom(call: (out: number) => void): number {
    const stack = wasm.pstack.pointer;
    try {
      const out = wasm.pstack.allocPtr();
      call(out);
      return wasm.peekPtr(out);
    } finally {
      wasm.pstack.restore(stack);
    }
  }

  class OfficialDatabase implements Database {
    private readonly file = `/database-${opened++}`;
    private readonly handle: InstanceType<Sqlite3Static['oo1']['DB']>;
    private readonly statements = new Set<Statement>();

    constructor(bytes?: Uint8Array) {
      // The library refuses a Buffer.
      if (bytes?.length)
        capi.sqlite3_js_posix_create_file(this.file, new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length));
      // The default file system takes no locks, which the check of deferred keys needs.
      this.handle = new sqlite.oo1.DB(this.file, 'c', 'unix');
      capi.sqlite3_db_config(this.handle, capi.SQLITE_DBCONFIG_DQS_DDL, 1, 0);
      capi.sqlite3_db_config(this.handle, capi.SQLITE_DBCONFIG_DQS_DML, 1, 0);
      // The others, such as sqlite_dbpage, read a file's raw pages, past any view that hides a column.
      const scope = wasm.scopedAllocPush();
      capi.sqlite3_drop_modules(this.handle, wasm.scopedAllocMainArgv(officialModules));
      wasm.scopedAllocPop(scope);
      if (!bytes?.length) this.run('PRAGMA page_size = 4096');
    }

    run(sql: string): void {
      this.check(capi.sqlite3_exec(this.handle, sql, 0, 0, 0));
    }

    prepare(sql: string): Statement {
      const pointer = pointerFrom((out) => this.check(capi.sqlite3_prepare_v3(this.handle, sql, -1, 0, out, null)));
      const statement = new OfficialStatement(sqlite, pointer, this.check, this.statements);
      this.statements.add(statement);
      return statement;
    }

    createSession(table: string): Session {
      const session = pointerFrom((out) => this.check(capi.sqlite3session_create(this.handle, 'main', out)));
      this.check(capi.sqlite3session_attach(session, table));
      const changeset = (): Uint8Array => {
        let start = 0;
        const length = pointerFrom((size) => {
          start = pointerFrom((out) => this.check(capi.sqlite3session_changeset(session, size, out)));
        });
        const bytes = wasm.heap8u().slice(start, start + length);
        capi.sqlite3_free(start);
        return bytes;
      };
      return { changeset, close: () => capi.sqlite3session_delete(session) };
    }

    getRowsModified(): number {
      return capi.sqlite3_changes(this.handle);
    }

    export(): Uint8Array {
      return capi.sqlite3_js_db_export(this.handle);
    }

    close(): void {
      for (const statement of this.statements) statement.free();
      this.handle.close();
      unlink(0, this.file);
    }

    private readonly check: Check = (resultCode) => {
      if (resultCode === capi.SQLITE_OK) return;
      const code = capi.sqlite3_js_rc_str(capi.sqlite3_extended_errcode(this.handle));
      throw Object.assign(new Error(capi.sqlite3_errmsg(this.handle)), { code });
    };
  }
  return { Database: OfficialDatabase };
}
