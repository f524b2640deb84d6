/**
 * Loaded at the start of a tool's or a program's Node process. Its drivers open the branch's copy in place of the
 * user's database. A tool's SQL is recorded. In a case's run, SQL sees the case's time.
 * resources/python/hooks/sitecustomize.py does the same for Python.
 */
import Module, { syncBuiltinESMExports } from 'node:module';
import { resolve } from 'node:path';
import { realPathOf } from '../../../base/files/real-path';
import { holdClock, type NativeConnection } from '../../../data/sqlite/native-clock';
import { redirectAttach } from './node/attach';
import { carryHooksToChildren } from './node/children';
import { redirectBackup, redirectFileCalls } from './node/file-calls';
import { caseTime, holdsClock, programFolder, report, route } from './node/host-link';
import { reportLines } from './node/lines';
import { pathOf, programLocation } from './node/locations';
import { hookPostgresImport, postgresExports } from './node/postgres';
import { watchServers } from './node/servers';
import { traceConnection, waitForCopy } from './node/tool-trace';

type Driver = new (...args: unknown[]) => object;
type Compilable = { exports: unknown; _compile(code: string, path: string, ...rest: unknown[]): unknown };

const { SPOTTER_PROTECTS: database = '', SPOTTER_COPY: copy = '' } = process.env;
const redirectsFiles = Boolean(programFolder || (database && copy));
const driverEntry =
  /[\\/]node_modules[\\/](better-sqlite3[\\/]lib[\\/](index|\w+-(x|arm)64)|libsql[\\/](index|promise)|sqlite3[\\/]lib[\\/]sqlite3)\.js$/;

/** What a tool opens instead, if this is the database or its copy. */
function toolLocation(location: unknown): string | undefined {
  const path = realPathOf(resolve(pathOf(location)));
  if (![database, copy].some((each) => realPathOf(each) === path)) return undefined;
  waitForCopy(copy);
  return copy;
}

function redirectDriver(driver: Driver, canDefineFunctions: boolean): Driver {
  const open = ([location, ...rest]: unknown[], kind: Driver): object => {
    const instead = programFolder ? programLocation(location) : toolLocation(location);
    const connection = Reflect.construct(driver, [instead ?? location, ...rest], kind);
    const isOpen = (connection as { isOpen?: boolean }).isOpen ?? true;
    if (instead && holdsClock && canDefineFunctions && isOpen)
      holdClock(connection as NativeConnection, new driver(':memory:') as NativeConnection, caseTime);
    if (programFolder) return redirectAttach(connection);
    return instead ? traceConnection(connection, copy) : connection;
  };
  if (programFolder) redirectBackup(driver.prototype, 0);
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
  if (programFolder) redirectBackup(sqlite, 1);
  sqlite.DatabaseSync = redirectDriver(sqlite.DatabaseSync, 'function' in sqlite.DatabaseSync.prototype);
  syncBuiltinESMExports();
}

/** Both `require` and `import` run a driver's entry through here. tsx replaces the loaders in `Module._extensions`. */
function hookPackages(modules: Compilable): void {
  const { _compile: compile } = modules;
  modules._compile = function (code, path, ...rest) {
    const result = compile.call(this, code, path, ...rest);
    const instead = route && postgresExports(path, this, route);
    if (instead) this.exports = instead;
    if (!redirectsFiles || !driverEntry.test(path)) return result;
    const exported = this.exports as Driver | { Database: Driver };
    if (typeof exported === 'function') this.exports = redirectDriver(exported, path.includes('better-sqlite3'));
    else exported.Database = redirectDriver(exported.Database, false);
    return result;
  };
}

if (programFolder) {
  report({ kind: 'loaded' });
  reportLines();
  carryHooksToChildren();
  redirectFileCalls();
}
if (programFolder || route) watchServers();
if (route) hookPostgresImport(route);
if (redirectsFiles) hookBuiltIn();
if (redirectsFiles || route) hookPackages(Module.prototype as unknown as Compilable);
