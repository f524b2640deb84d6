/** Access to the database. SQLite runs in a child process, because nothing else can stop a query at its time limit. */
import { fork } from 'node:child_process';
import { on, once } from 'node:events';
import { settings } from './settings.ts';

/** An INTEGER is a bigint, and a REAL is a number. */
export type Value = null | bigint | number | string | Uint8Array;
export type Statement = string;
/** A list for `?`, or an object whose keys have their signs, as in `:id`. */
export type Parameters = Value[] | Record<string, Value>;
/** `write` waits for other writers, `deferred` locks nothing until it is used, and `lock` locks only another file. */
export type Mode = 'read' | 'write' | 'deferred' | 'lock';

export interface Rows {
  columns: string[];
  values: Value[][];
  more: boolean;
  changed: number;
}

export interface Transaction {
  run(sql: string, parameters?: Parameters, maxRows?: number): Promise<Rows>;
  /** Aborted at the time limit. */
  signal: AbortSignal;
}

export const noRows: Rows = { columns: [], values: [], more: false, changed: 0 };

/** Matches a comment, or captures a string, a quoted name, a word or a sign. */
export const token =
  /\ufeff|--[^\n]*|\/\*.*?(?:\*\/|$)|((?:'[^']*')+|(?:"[^"]*")+|(?:`[^`]*`)+|\[[^\]]*\]|[:@]?[\w$\x80-\uffff]+|\S)/gs;

export function tokenize(sql: string): string[] {
  return [...sql.matchAll(token)].flatMap((match) => match[1] ?? []);
}

export function parameterNames(sql: Statement): string[] {
  return tokenize(sql).filter((each) => /^[:$]/.test(each));
}

export function toValue(given: boolean | object): Value {
  return typeof given === 'boolean' ? BigInt(given) : JSON.stringify(given);
}

/** SQLite never gives a whole row as one value. */
export function hideKeys(value: Value, _names: string[], _mark: string): Value {
  return value;
}

export async function schemaVersion(db: Transaction): Promise<string> {
  return `${(await db.run('PRAGMA schema_version')).values}`;
}

/** Commits when `work` resolves. An error or the time limit undoes everything. */
export async function transaction<T>(mode: Mode, work: (db: Transaction) => Promise<T>): Promise<T> {
  const script = new URL('toolkit/sqlite-process.ts', import.meta.url);
  const child = fork(script, [mode], { execArgv: ['--no-warnings'], serialization: 'advanced' });
  const exited = once(child, 'exit');
  const replies = on(child, 'message', { close: ['exit'] });
  const nextReply = async (): Promise<Rows> => {
    const [reply] = (await replies.next()).value ?? [new Error('The transaction is over.')];
    return reply instanceof Error ? Promise.reject(reply) : reply;
  };
  const run: Transaction['run'] = (sql, parameters = [], maxRows = settings.maxRows) => {
    child.send({ sql, parameters, maxRows }, () => {});
    return nextReply();
  };
  const limit = new AbortController();
  const late = once(limit.signal, 'abort').then(() => Promise.reject(limit.signal.reason));
  let timer: NodeJS.Timeout | undefined;
  try {
    await nextReply();
    timer = setTimeout(() => {
      limit.abort(new Error(`The call was interrupted at the time limit of ${settings.toolSeconds} s.`));
      child.kill('SIGKILL');
    }, settings.toolSeconds * 1000);
    const result = await Promise.race([late, work({ run, signal: limit.signal })]);
    timer.refresh();
    await run('COMMIT');
    return result;
  } finally {
    if (child.connected) child.disconnect();
    await exited;
    clearTimeout(timer);
  }
}
