import type { Sqlite3Static } from '@sqlite.org/sqlite-wasm';
import type { BindParams, SqlValue } from 'sql.js';
import type { Bindable } from '../values';
import type { Statement } from './build';

/** Throws the connection's error, unless the code is that of success. */
export type Check = (resultCode: number) => void;

export class OfficialStatement implements Statement {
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
      if (at > 0 && value !== null) this.check(this.bindOne(at, value));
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

  private bindOne(at: number, value: NonNullable<Bindable>): number {
    const { capi, wasm } = this.sqlite;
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
