/** Types for a module of Spotter tools. Use `import type`: there is nothing to import at run time. */

export type JsonValue = null | string | number | boolean | JsonValue[] | { [key: string]: JsonValue };

/**
 * An integer is a number, or a bigint past 2^53. A BLOB or a `bytea` is a Uint8Array.
 *
 * On PostgreSQL a `boolean` is one, and a `numeric` with decimals is a string with every digit. JSON is parsed, with each
 * integer past 2^53 as a string. Any other type, such as a timestamp or an array, is the server's text.
 */
export type SqlValue = JsonValue | bigint | Uint8Array;

export type Row = Record<string, SqlValue>;

/**
 * Undefined is bound as NULL. SQLite binds a boolean as 1 or 0, and takes no Date, array or object. On PostgreSQL an
 * object is JSON, and an array is an SQL array or JSON, whichever the statement takes there.
 */
export type SqlParameter = SqlValue | Date | readonly SqlParameter[] | undefined;

/**
 * A list for `?` and `?1`, or an object for `:name` and `$name`. SQLite also has `@name`. PostgreSQL also has `$1`: use
 * that or names in a statement with one of JSON's `?` operators.
 */
export type SqlParameters = readonly SqlParameter[] | Readonly<Record<string, SqlParameter>>;

/**
 * The branch's copy of the database. Each method takes one statement, and sees the call's earlier writes. They are all
 * kept if `run` returns, and all dropped if it throws.
 */
export interface Db {
  /** The first row, or undefined. */
  one<T = Row>(sql: string, parameters?: SqlParameters): Promise<T | undefined>;
  /** Every row. */
  all<T = Row>(sql: string, parameters?: SqlParameters): Promise<T[]>;
  /** The number of rows changed. */
  execute(sql: string, parameters?: SqlParameters): Promise<number>;
}

export interface ToolScope {
  readonly db: Db;
  /** The agent's `context`: values that the application knows and the model cannot set. */
  readonly context: Readonly<Record<string, string | number | boolean | null>>;
  /** Aborted by Stop or by the time limit, shortly before the process is ended. */
  readonly signal: AbortSignal;
}

/** PNG, JPEG, GIF or WebP, as bytes or base64. Return it alone, or in an array with strings and other images. */
export interface ImageResult {
  image: { format?: 'png' | 'jpeg' | 'gif' | 'webp'; source: { bytes: Uint8Array | string } };
}

export type JsonSchema = Readonly<Record<string, unknown>>;

/** Export each tool by name, or all of them in a default-exported array. */
export interface Tool<Input = Record<string, unknown>> {
  /** By default, the name of the export. */
  name?: string;
  /** Tells the model when to use it. */
  description: string;
  /** The arguments, which are checked before `run`. Absent means none. */
  input?: JsonSchema;
  /** What the result must meet. */
  output?: JsonSchema;
  /** `database`: it only reads, or writes through `db`. `outside`: it may do what no rewind undoes. */
  effects?: 'database' | 'outside';
  /** May be async. The model gets a string or an `ImageResult` as it is, and anything else as JSON. */
  run(input: Input, scope: ToolScope): unknown;
}
