/** Sends the connections of `pg` and `postgres` to the clone. spotter_postgres.py does so for Python. */
import Module, { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { isObject } from '../../../../base/json';
import type { ServerRoute } from '../../../../core/ports/redirection';
import { isRouted } from './servers';

type Options = Record<string, unknown>;
type Client = new (
  config?: unknown,
) => { host: string; port: number; database: string; connectionParameters?: Options };
type Postgres = (...args: unknown[]) => { options: Options & { host: string[]; port: number[]; database: string } };

const pgClient = /[\\/]node_modules[\\/]pg[\\/]lib[\\/](native[\\/])?client\.js$/;
const postgresEntry = /[\\/]node_modules[\\/]postgres[\\/](cjs[\\/])?src[\\/]index\.js$/;
const routeOption =
  /^(host|hostname|port|path|database|db|user|username|pass|password|ssl\w*|stream|socket|connection(String)?|nativeConnectionString|channel_binding|require_auth|target_session_attrs)$/;
const wrapperKey = 'spotter.postgres';

/** What a CommonJS file exports in place of its own, if it is a driver's. */
export function postgresExports(path: string, module: { exports: unknown }, route: ServerRoute): unknown {
  if (pgClient.test(path)) return redirectPg(module.exports as Client, route);
  const isPostgres = postgresEntry.test(path) && typeof module.exports === 'function';
  return isPostgres ? redirectPostgres(module.exports as Postgres, route) : undefined;
}

/** `postgres` is an ES module. A loader costs a thread, so there is one only where that package is installed. */
export function hookPostgresImport(route: ServerRoute): void {
  if (!isMainThread || ![resolve('any'), resolve(process.argv[1] ?? 'any')].some(findsPostgres)) return;
  Reflect.set(globalThis, Symbol.for(wrapperKey), (real: Postgres) => redirectPostgres(real, route));
  const loader = `export function load(url, context, next) {
    if (!${postgresEntry}.test(url) || url.includes('/cjs/')) return next(url, context);
    const real = JSON.stringify(url + '?real');
    const source = \`import real from \${real}; export * from \${real}; export default globalThis[Symbol.for('${wrapperKey}')](real);\`;
    return { format: 'module', source, shortCircuit: true };
  }`;
  Module.register?.(`data:text/javascript,${encodeURIComponent(loader)}`);
}

function findsPostgres(importer: string): boolean {
  try {
    return Boolean(createRequire(importer).resolve('postgres'));
  } catch {
    return false;
  }
}

/* Neither driver connects when it is made, so a first one is made only to learn where it would go. */

function redirectPg(client: Client, route: ServerRoute): Client {
  return new Proxy(client, {
    construct(_, [config], kind) {
      const { host, port, database, connectionParameters } = new client(config);
      if (!isRouted(host, port, database)) return Reflect.construct(client, [config], kind);
      // An option such as a hosted service's `endpoint` would be refused there.
      const options = String(connectionParameters?.options ?? '').match(/-c\s*(?!endpoint|project)\S+/g);
      const given = { ...withoutRoute(config), options: options?.join(' '), ssl: false, connectionString: route.url };
      return Reflect.construct(client, [given], kind);
    },
  });
}

function redirectPostgres(postgres: Postgres, route: ServerRoute): Postgres {
  return new Proxy(postgres, {
    apply(_, _self, args: unknown[]) {
      const sql = postgres(...args);
      const { host, port, database, connection } = sql.options;
      if (!host.some((each, at) => isRouted(each, port[at] ?? port[0], database))) return sql;
      const ssl = /[?&]sslmode=/.test(route.url) ? {} : { ssl: false };
      return postgres(route.url, { ...withoutRoute(args.find(isObject)), ...ssl, connection });
    },
  });
}

function withoutRoute(config: unknown): Options {
  return Object.fromEntries(Object.entries(isObject(config) ? config : {}).filter(([key]) => !routeOption.test(key)));
}
