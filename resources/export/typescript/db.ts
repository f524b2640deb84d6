/** Access to the database. SQLite runs in a child process, because nothing else can stop a query at its time limit. */
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { settings } from './settings.ts';
import type { Mode, Reply, Request } from './toolkit/sqlite-process.ts';

/** An INTEGER is a bigint, and a REAL is a number. */
export type Value = null | bigint | number | string | Uint8Array;

/** A list for `?`, or an object whose keys have their signs, as in `:id`. */
export type Bindings = Value[] | Record<string, Value>;

export interface Rows {
  columns: string[];
  values: Value[][];
  more: boolean;
  changed: number;
}

export interface Transaction {
  /** Runs one statement, and reads its rows up to the agent's limit. */
  run(sql: string, bindings?: Bindings): Promise<Rows>;
  /** The same, with every row. */
  all(sql: string, bindings?: Bindings): Promise<Rows>;
  /** Aborted at the time limit. */
  signal: AbortSignal;
}

export class Timeout extends Error {}

export const noRows: Rows = { columns: [], values: [], more: false, changed: 0 };

export const token =
  /\ufeff|--[^\n]*|\/\*.*?(?:\*\/|$)|((?:'[^']*')+|(?:"[^"]*")+|`[^`]*`|\[[^\]]*\]|[:@]?[\w$\x80-\uffff]+|\S)/gs;

/** The words, strings and signs of a statement, without its comments. */
export function tokensOf(sql: string): string[] {
  return [...sql.matchAll(token)].flatMap((match) => match[1] ?? []);
}

/** Each :name, @name and $name, once. */
export function parametersOf(sql: string): string[] {
  return [...new Set(tokensOf(sql).filter((each) => /^[:@$]./.test(each)))];
}

const idle: ChildProcess[] = [];

/** Commits when `work` resolves. An error or the time limit undoes everything. */
export async function transaction<T>(mode: Mode, work: (db: Transaction) => Promise<T>): Promise<T> {
  const child = idle.pop() ?? (await start());
  hold(child, true);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Timeout()), settings.toolSeconds * 1000);
  const ask = requester(child);
  const late = once(limit.signal, 'abort').then(() => Promise.reject(limit.signal.reason));
  let isOpen = true;
  const read = (sql: string, bindings: Bindings, isLimited: boolean): Promise<Rows> =>
    isOpen ? ask({ sql, bindings, isLimited }) : Promise.reject(new Error('The call is over'));
  const db: Transaction = {
    run: (sql, bindings = []) => read(sql, bindings, true),
    all: (sql, bindings = []) => read(sql, bindings, false),
    signal: limit.signal,
  };
  try {
    const result = await Promise.race([ask({ begin: mode }).then(() => work(db)), late]);
    clearTimeout(timer);
    await ask({ sql: 'COMMIT', bindings: [], isLimited: false });
    return result;
  } finally {
    isOpen = false;
    await Promise.race([ask({ close: true }), late]).catch(() => undefined);
    clearTimeout(timer);
    if (limit.signal.aborted || !child.connected) child.kill('SIGKILL');
    else idle.push(hold(child, false));
  }
}

async function start(): Promise<ChildProcess> {
  const execArgv = [...process.execArgv, '--disable-warning=ExperimentalWarning'];
  const child = fork(new URL('toolkit/sqlite-process.ts', import.meta.url), { execArgv, serialization: 'advanced' });
  await replyOf(child);
  return child;
}

/** An idle child must not keep this process alive. It ends when this one does. */
function hold(child: ChildProcess, isBusy: boolean): ChildProcess {
  for (const handle of [child, child.channel]) handle?.[isBusy ? 'ref' : 'unref']();
  return child;
}

/** Sends requests one at a time. */
function requester(child: ChildProcess): (request: Request) => Promise<Rows> {
  let last: Promise<unknown> = Promise.resolve();
  return (request) => {
    const next = last.then(() => replyOf(child, request));
    last = next.catch(() => undefined);
    return next;
  };
}

function replyOf(child: ChildProcess, request?: Request): Promise<Rows> {
  return new Promise((resolve, reject) => {
    const ended = (): void => reject(new Error("The database's process ended"));
    child.once('exit', ended).once('message', (reply: Reply) => {
      child.off('exit', ended);
      if ('error' in reply) reject(new Error(reply.error));
      else resolve(reply);
    });
    if (request) child.send(request, (error) => error && ended());
  });
}
