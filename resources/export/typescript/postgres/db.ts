/** Access to the database. Values travel as the server's text, so none loses a digit or a microsecond. */
import pg from 'pg';
import { settings } from './settings.ts';

/** A number or a JSON value, as its text. */
export class Exact {
  readonly text: string;
  readonly isJson: boolean;

  constructor(text: string, isJson: boolean) {
    this.text = text;
    this.isJson = isJson;
  }

  toString(): string {
    return this.text;
  }
}

/** An integer is a bigint. */
export type Value = null | boolean | bigint | number | string | Uint8Array | Exact;
/** `write` waits for the agent's other writers, `deferred` does not, and `lock` waits only for other `lock`s. */
export type Mode = 'read' | 'write' | 'deferred' | 'lock';

export interface Parameter {
  /** With its sign, as in `:id`. */
  name: string;
  /** Its type for each kind of value, where the server must not infer it. */
  types?: Record<string, string>;
  takes?: 'array' | 'number' | 'bytes';
}

export interface Statement {
  /** With $1, $2 and so on. */
  sql: string;
  /** The same without FOR UPDATE. */
  reading?: string;
  parameters?: Parameter[];
}

export interface Rows {
  columns: string[];
  values: Value[][];
  more: boolean;
  changed: number;
}

export const noRows: Rows = { columns: [], values: [], more: false, changed: 0 };

const { builtins } = pg.types;
const oids: Record<string, number> = {
  ...Object.fromEntries(Object.entries(builtins).map(([name, oid]) => [name.toLowerCase(), oid])),
  ...{ 'text[]': 1009, 'int8[]': 1016, 'numeric[]': 1231 },
};
/** These fix how values are written, and have a cursor planned as its query would be. */
const pinned = `SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
  SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1`;
const written = 'SELECT coalesce(sum(n_tup_ins + n_tup_upd + n_tup_del), 0) FROM pg_catalog.pg_stat_xact_user_tables';
const locks: Partial<Record<Mode, number>> = { write: 7_370_677_401, lock: 7_370_677_402 };

type Texts = (string | null)[];

export class Transaction {
  private readonly client: pg.Client;
  private readonly writes: boolean;
  /** Aborted at the time limit. */
  readonly signal: AbortSignal;

  constructor(client: pg.Client, writes: boolean, signal: AbortSignal) {
    this.client = client;
    this.writes = writes;
    this.signal = signal;
  }

  async run(statement: Statement, given: Record<string, Value> = {}, maxRows = settings.maxRows): Promise<Rows> {
    const { parameters = [], reading = statement.sql } = statement;
    const sql = this.writes ? statement.sql : reading;
    const texts = parameters.map(({ name, takes }) => toParameter(given[name], takes));
    const types = parameters.map(({ name, types }) => oids[types?.[kindOf(given[name])] ?? ''] ?? 0);
    if (!this.writes && /^(\(|(SELECT|WITH|VALUES|TABLE)\b)/i.test(sql)) return this.read(sql, texts, types);
    if (!this.writes || /^(INSERT|UPDATE|DELETE|MERGE)\b/i.test(sql)) return this.send(sql, texts, types, maxRows);
    // The server does not report the rows that a WITH or a function wrote.
    const countWritten = async (): Promise<number> => Number((await this.send(written)).values[0][0]);
    const before = await countWritten();
    const rows = await this.send(sql, texts, types, maxRows);
    return { ...rows, changed: Math.max(rows.changed, (await countWritten()) - before) };
  }

  /** Through a cursor, which takes nothing but a query, and fetches no more rows than are needed. */
  async read(sql: string, texts: Texts = [], types: number[] = []): Promise<Rows> {
    await this.send(`DECLARE result NO SCROLL CURSOR FOR ${sql}`, texts, types);
    const rows = await this.send(`FETCH ${settings.maxRows + 1} result`);
    await this.send('CLOSE result');
    return rows;
  }

  async send(text: string, values: Texts = [], types: number[] = [], maxRows = settings.maxRows): Promise<Rows> {
    if ([text, ...values].some((each) => each?.includes('\0')))
      throw new Error("PostgreSQL's text cannot hold a NUL character. Remove it.");
    // pg reads both the parameters' types and the results' parsers from `types`.
    const both = Object.assign([...types], { getTypeParser: (oid: number) => (each: string) => fromServer(each, oid) });
    // The extended protocol refuses a second statement.
    const query = { text, values, types: both, rowMode: 'array' as const, queryMode: 'extended' };
    const { fields, rows, command, rowCount } = await this.client.query<Value[]>(query).catch((error) => {
      // The DETAIL is left out, since it quotes whole rows, and so the values of hidden columns.
      throw new Error([error.message, error.hint].filter(Boolean).join('. '));
    });
    return {
      columns: fields.map(({ name }) => name),
      values: rows.slice(0, maxRows),
      more: rows.length > maxRows,
      changed: /^(INSERT|UPDATE|DELETE|MERGE)$/.test(command) ? (rowCount ?? 0) : 0,
    };
  }
}

/** No tool changes the schema here. */
export async function schemaVersion(_db: Transaction): Promise<string> {
  return '';
}

export function parameterNames({ parameters = [] }: Statement): string[] {
  return parameters.map(({ name }) => name);
}

export function toValue(given: boolean | object): Value {
  return typeof given === 'boolean' ? given : new Exact(JSON.stringify(given), true);
}

/** A whole row can come as JSON. If one of these keys holds a list or an object, all of it is hidden. */
export function hideKeys(value: Value, names: string[], mark: string): Value {
  if (names.length === 0 || !(value instanceof Exact || typeof value === 'string')) return value;
  const keys = names.map((name) => JSON.stringify(name).replace(/[^\w"]/g, '\\$&'));
  const key = String.raw`((?:${keys.join('|')})\s*:\s*)`;
  if (new RegExp(`${key}[[{]`).test(`${value}`)) return mark;
  const text = `${value}`.replace(new RegExp(String.raw`${key}("(?:[^"\\]|\\.)*"|[^,}]+)`, 'g'), `$1"${mark}"`);
  return value instanceof Exact ? new Exact(text, value.isJson) : text;
}

function kindOf(value: Value): string {
  if (value instanceof Exact && value.isJson) {
    const lists = Object.entries({ integers: /^\[[-\d, ]+\]$/, decimals: /^\[[-+\d.e, ]+\]$/, list: /^\[/ });
    return lists.find(([, pattern]) => pattern.test(value.text))?.[0] ?? 'object';
  }
  if (typeof value === 'string' || value === null) return value === null ? 'null' : 'text';
  if (typeof value === 'boolean' || value instanceof Uint8Array) return typeof value === 'boolean' ? 'bool' : 'bytes';
  const size = typeof value === 'bigint' && [2, 4, 8].find((bytes) => BigInt.asIntN(8 * bytes, value) === value);
  return size ? `int${size}` : 'decimal';
}

function toParameter(value: Value, takes: Parameter['takes']): string | null {
  if (value instanceof Uint8Array) return `\\x${Buffer.from(value).toString('hex')}`;
  if (typeof value === 'boolean' && takes === 'number') return `${Number(value)}`;
  if (typeof value === 'string' && takes === 'bytes') return value.replace(/^x'([\da-f]*)'$/i, '\\x$1');
  if (value instanceof Exact && takes === 'array' && value.text.startsWith('[')) return toArray(JSON.parse(value.text));
  return value === null ? null : `${value}`;
}

function toArray(item: unknown): string {
  if (Array.isArray(item)) return `{${item.map(toArray)}}`;
  const text = typeof item === 'string' ? item : JSON.stringify(item);
  return item === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`;
}

function fromServer(text: string, oid: number): Value {
  const is = (...names: string[]): boolean => names.some((name) => oids[name] === oid);
  if (is('bool')) return text === 't';
  if (is('bytea')) return Buffer.from(text.slice(2), 'hex');
  if (is('json', 'jsonb')) return new Exact(text, true);
  if (!is('int2', 'int4', 'int8', 'numeric', 'float4', 'float8') || !Number.isFinite(Number(text))) return text;
  if (is('float4', 'float8')) return Number.isInteger(Number(text)) ? new Exact(text, false) : Number(text);
  return text.includes('.') ? new Exact(text, false) : BigInt(text);
}

/** With no URL, pg would connect to whatever the PG variables name. */
export function requireUrl(): string {
  if (/^postgres(ql)?:\/\//.test(settings.database)) return settings.database;
  throw new Error("Set AGENT_DB to the postgresql:// URL of this agent's database. README.md says how.");
}

/** Commits when `work` resolves. An error or the time limit undoes everything. */
export async function transaction<T>(mode: Mode, work: (db: Transaction) => Promise<T>): Promise<T> {
  const client = new pg.Client({ connectionString: requireUrl(), connectionTimeoutMillis: 15_000 });
  // A lost connection also fails the statement that waits on it.
  client.on('error', () => {});
  const limit = new AbortController();
  const ms = Math.min(Math.ceil(settings.toolSeconds * 1000), 2 ** 31 - 1);
  let timer: NodeJS.Timeout | undefined;
  try {
    await client.connect();
    const level = mode === 'read' ? 'REPEATABLE READ READ ONLY' : 'READ COMMITTED';
    await client.query(`BEGIN ISOLATION LEVEL ${level}; ${pinned}; SET LOCAL statement_timeout = ${ms}`);
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        limit.abort(new Error(`The call was interrupted at the time limit of ${settings.toolSeconds} s.`));
        reject(limit.signal.reason);
      }, ms);
    });
    const db = new Transaction(client, mode !== 'read', limit.signal);
    // The agent's writers take turns, so none of them comes between another's check and its write.
    const turn = locks[mode] ? db.send(`SELECT pg_catalog.pg_advisory_xact_lock(${locks[mode]})`) : Promise.resolve();
    const result = await Promise.race([late, turn.then(() => work(db))]);
    clearTimeout(timer);
    await db.send(mode === 'read' ? 'ROLLBACK' : 'COMMIT');
    return result;
  } finally {
    clearTimeout(timer);
    await client.end();
  }
}
