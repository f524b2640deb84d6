/**
 * Loaded at the start of a tool's Node process. Its SQLite drivers open the branch's copy in place of the user's
 * database, and record the SQL that they run there. In a case's run, that SQL sees the case's time.
 * resources/python/hooks/sitecustomize.py does the same for Python.
 */
import { appendFileSync, existsSync, readFileSync, realpathSync } from 'node:fs';
import Module, { syncBuiltinESMExports } from 'node:module';
import { resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { isObject } from '../../../base/json';
import { holdClock, type NativeConnection } from '../../../data/sqlite/native-clock';
import { toCell } from '../values';
import { clockFileOf, traceFileOf } from './side-files';

type Driver = new (...args: unknown[]) => object;
type Methods = Record<string, unknown>;
type Extensions = Record<string, (module: { exports: unknown }, path: string) => void>;

const { SPOTTER_PROTECTS: database = '', SPOTTER_COPY: copy = '', SPOTTER_HOLDS_CLOCK: holdsClock } = process.env;
const driverEntry =
  /[\\/]node_modules[\\/](better-sqlite3[\\/]lib[\\/](index|\w+-(x|arm)64)|libsql[\\/](index|promise)|sqlite3[\\/]lib[\\/]sqlite3)\.js$/;
const runningMethods = ['run', 'get', 'all', 'each', 'iterate'];

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

function isDatabaseOrCopy(location: unknown): boolean {
  const [, inAddress] = /^file:(?:\/\/(?:localhost)?(?:\/(?=[a-z]:))?)?([^?#]*)/i.exec(String(location)) ?? [];
  const path = realPathOf(inAddress === undefined ? String(location) : percentDecoded(inAddress));
  return [database, copy].some((each) => realPathOf(each) === path);
}

/** The host writes the copy when the trace file appears. */
function waitForCopy(): void {
  appendFileSync(traceFileOf(copy), '\n');
  while (!existsSync(copy)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

function appendTrace(sql: unknown, given: unknown[]): void {
  const values = given.filter((value) => typeof value !== 'function').flat();
  const [named] = values;
  let line: unknown = null;
  try {
    const parameters =
      isObject(named) && !ArrayBuffer.isView(named)
        ? Object.fromEntries(Object.entries(named).map(([name, value]) => [name, toCell(value, name)]))
        : values.map((value) => toCell(value, ''));
    line = { sql, parameters };
  } catch {
    // Only the driver can convert this value. A null line marks the trace as incomplete.
  }
  appendFileSync(traceFileOf(copy), `${JSON.stringify(line)}\n`);
}

/** Calls `after` each time one of these methods returns. */
function watch(target: object, names: string[], after: (args: unknown[], result: unknown) => void): void {
  for (const name of names) {
    const method = (target as Methods)[name];
    if (typeof method !== 'function') continue;
    (target as Methods)[name] = function (this: unknown, ...args: unknown[]): unknown {
      const result: unknown = method.apply(this, args);
      after(args, result);
      return result;
    };
  }
}

function traceConnection(connection: object): object {
  watch(connection, ['exec', ...runningMethods], ([sql, ...values]) => appendTrace(sql, values));
  watch(connection, ['prepare'], ([sql], statement) => {
    let bound: unknown[] = [];
    watch(statement as object, ['bind'], (values) => (bound = values));
    watch(statement as object, runningMethods, (values) => appendTrace(sql, [...bound, ...values]));
  });
  return connection;
}

function redirectDriver(driver: Driver, canDefineFunctions: boolean): Driver {
  const open = ([location, ...rest]: unknown[], kind: Driver): object => {
    if (!isDatabaseOrCopy(location)) return Reflect.construct(driver, [location, ...rest], kind);
    waitForCopy();
    const connection = Reflect.construct(driver, [copy, ...rest], kind);
    if (holdsClock && canDefineFunctions)
      holdClock(connection as NativeConnection, new driver(':memory:') as NativeConnection, () =>
        readFileSync(clockFileOf(copy), 'utf8'),
      );
    return traceConnection(connection);
  };
  return new Proxy(driver, {
    construct: (_, args, kind) => open(args, kind as Driver),
    apply: (_, _self, args) => open(args, driver),
  });
}

function hookBuiltIn(): void {
  const { emitWarning } = process;
  // Loading it warns that it is experimental, in a program that may not even use it.
  process.emitWarning = (): void => {};
  const sqlite = process.getBuiltinModule?.('node:sqlite') as { DatabaseSync: Driver } | undefined;
  process.emitWarning = emitWarning;
  if (!sqlite) return;
  sqlite.DatabaseSync = redirectDriver(sqlite.DatabaseSync, 'function' in sqlite.DatabaseSync.prototype);
  syncBuiltinESMExports();
}

/** Both `require` and `import` load a driver's entry through here. */
function hookPackages(extensions: Extensions): void {
  const load = extensions['.js'];
  extensions['.js'] = (module, path) => {
    load?.(module, path);
    if (!driverEntry.test(path)) return;
    const exported = module.exports as Driver | { Database: Driver };
    if (typeof exported === 'function') module.exports = redirectDriver(exported, path.includes('better-sqlite3'));
    else exported.Database = redirectDriver(exported.Database, false);
  };
}

if (database && copy) {
  hookBuiltIn();
  hookPackages((Module as unknown as { _extensions: Extensions })._extensions);
}
