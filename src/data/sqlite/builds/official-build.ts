import init, { type Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import type { BindParams, SqlValue } from 'sql.js';
import type { Bindable } from '../values';
import type { Database, SqliteBuild, Statement } from './build';

type Check = (resultCode: number) => void;

/** The others, such as sqlite_dbpage, read a file's raw pages, past any view that hides a column. */
const keptModules = ['fts5', 'fts5vocab', 'rtree', 'rtree_i32'];

/** SQLite's own WebAssembly build, made to behave as sql.js does. */
export async function loadOfficialBuild(wasmFile: string): Promise<SqliteBuild> {
  const sqlite = await (init as (options: object) => Promise<Sqlite3Static>)({ locateFile: () => wasmFile });
  const { capi, wasm } = sqlite;
  const unlink = wasm.xWrap('sqlite3__wasm_vfs_unlink', 'int', ['sqlite3_vfs*', 'string']);
  let opened = 0;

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
      const scope = wasm.scopedAllocPush();
      capi.sqlite3_drop_modules(this.handle, wasm.scopedAllocMainArgv(keptModules));
      wasm.scopedAllocPop(scope);
      if (!bytes?.length) this.run('PRAGMA page_size = 4096');
    }

    run(sql: string): void {
      this.check(capi.sqlite3_exec(this.handle, sql, 0, 0, 0));
    }

    prepare(sql: string): Statement {
      const stack = wasm.pstack.pointer;
      try {
        const out = wasm.pstack.allocPtr();
        this.check(capi.sqlite3_prepare_v3(this.handle, sql, -1, 0, out, null));
        const statement = new OfficialStatement(sqlite, wasm.peekPtr(out), this.check, this.statements);
        this.statements.add(statement);
        return statement;
      } finally {
        wasm.pstack.restore(stack);
      }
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

class OfficialStatement implements Statement {
  constructor(
    private readonly sqlite: Sqlite3Static,
    private readonly pointer: number,
    private readonly check: Check,
    private readonly open: Set<Statement>,
  ) {}

  bind(values?: BindParams): boolean {
    this.reset();
    for (const [name, value] of Object.entries(values ?? [])) {
      const at = Array.isArray(values) ? +name + 1 : this.sqlite.capi.sqlite3_bind_parameter_index(this.pointer, name);
      if (at > 0) this.check(this.bindOne(at, value));
    }
    return true;
  }

  step(): boolean {
    const { capi } = this.sqlite;
    const resultCode = capi.sqlite3_step(this.pointer);
    if (resultCode !== capi.SQLITE_ROW && resultCode !== capi.SQLITE_DONE) this.check(resultCode);
    return resultCode === capi.SQLITE_ROW;
  }

  get(values?: BindParams, { useBigInt = false } = {}): SqlValue[] {
    const { capi } = this.sqlite;
    if (values && this.bind(values)) this.step();
    return Array.from({ length: capi.sqlite3_data_count(this.pointer) }, (_, column) => {
      const type = capi.sqlite3_column_type(this.pointer, column);
      if (type === capi.SQLITE_NULL) return null;
      if (type === capi.SQLITE_BLOB) return this.getBlob(column);
      if (type === capi.SQLITE_TEXT) return capi.sqlite3_column_text(this.pointer, column);
      const isExact = useBigInt && type === capi.SQLITE_INTEGER;
      return (isExact ? capi.sqlite3_column_int64 : capi.sqlite3_column_double)(this.pointer, column) as number;
    });
  }

  getBlob(column: number): Uint8Array {
    const { capi, wasm } = this.sqlite;
    const start = capi.sqlite3_column_blob(this.pointer, column);
    const length = capi.sqlite3_column_bytes(this.pointer, column);
    return wasm.heap8u().slice(start, start + length);
  }

  getColumnNames(): string[] {
    const { capi } = this.sqlite;
    const length = capi.sqlite3_column_count(this.pointer);
    return Array.from({ length }, (_, column) => capi.sqlite3_column_name(this.pointer, column));
  }

  reset(): void {
    this.sqlite.capi.sqlite3_reset(this.pointer);
    this.sqlite.capi.sqlite3_clear_bindings(this.pointer);
  }

  free(): boolean {
    if (this.open.delete(this)) this.sqlite.capi.sqlite3_finalize(this.pointer);
    return true;
  }

  private bindOne(at: number, value: Bindable): number {
    const { capi, wasm } = this.sqlite;
    if (value === null) return capi.sqlite3_bind_null(this.pointer, at);
    if (typeof value === 'bigint') return capi.sqlite3_bind_int64(this.pointer, at, value);
    if (typeof value === 'number') return capi.sqlite3_bind_double(this.pointer, at, value);
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    // One byte more, since a null pointer would bind an empty value as NULL.
    const start = wasm.alloc(bytes.length + 1);
    wasm.heap8u().set(bytes, start);
    const bind = typeof value === 'string' ? capi.sqlite3_bind_text : capi.sqlite3_bind_blob;
    return bind(this.pointer, at, start, bytes.length, capi.SQLITE_WASM_DEALLOC);
  }
}
