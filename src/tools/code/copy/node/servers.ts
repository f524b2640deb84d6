import { Socket } from 'node:net';
import { hostKey } from '../../../../core/ports/redirection';
import { programFolder, report, route } from './host-link';

/** By package. Each opens its own socket, so the stack tells whose a connection is. */
const schemes: Record<string, string> = {
  pg: 'postgresql',
  postgres: 'postgresql',
  mysql: 'mysql',
  mysql2: 'mysql',
  mariadb: 'mysql',
  tedious: 'mssql',
  mongodb: 'mongodb',
  ioredis: 'redis',
  '@redis': 'redis',
};

interface Target {
  host: string;
  port: number;
  /** It holds no credential. */
  name: string;
}

const targets = new WeakMap<object, Target>();

/** Whether this is the user's database, or its clone. */
export function isRouted(host: string, port: number | undefined, database: string): boolean {
  return isRoutedServer(host, port) && Boolean(route?.databases.includes(database));
}

function isRoutedServer(host: string, port: number | undefined): boolean {
  return Boolean(route?.servers.some(([each, number]) => each === hostKey(host) && number === Number(port)));
}

/** Names each database server that a program connects to, and keeps any driver from the user's own database. */
export function watchServers(): void {
  Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
    apply(connect, socket, args: unknown[]) {
      const target = targetIn(args.flat());
      targets.set(socket, target);
      // There, only the first message tells which database is meant.
      if (programFolder && !isRoutedServer(target.host, target.port)) reportDriver(target);
      return Reflect.apply(connect, socket, args);
    },
  });
  if (!route) return;
  const { write } = Socket.prototype;
  Socket.prototype.write = function (this: Socket, ...args: unknown[]) {
    const database = databaseIn(args[0]);
    if (database === undefined || mayOpen(this, database)) return Reflect.apply(write, this, args);
    this.destroy(
      new Error(
        `Spotter refused a connection to the real database ${database}, since it cannot redirect this driver. Connect to the URL in the variable that the agent file names as database.urlEnv.`,
      ),
    );
    return false;
  };
}

function reportDriver({ name }: Target): void {
  const packages = [...String(new Error().stack).matchAll(/node_modules[\\/]([^\\/]+)/g)];
  const driver = packages.find(([, each = '']) => Object.hasOwn(schemes, each))?.[1];
  if (driver) report({ kind: 'server', name: `${schemes[driver]}://${name}` });
}

function mayOpen(socket: Socket, database: string): boolean {
  // TLS is begun on a socket that is already connected.
  const target = targets.get(socket) ?? targets.get(Reflect.get(socket, '_parent'));
  if (!target || database === route?.copy) return true;
  if ([target.host, socket.remoteAddress].some((host) => host && isRouted(host, target.port, database))) return false;
  if (programFolder) report({ kind: 'server', name: `postgresql://${target.name}` });
  return true;
}

/** The database that a message names, if it is the first of PostgreSQL's protocol: its length, version 3, then pairs. */
function databaseIn(chunk: unknown): string | undefined {
  if (!Buffer.isBuffer(chunk) || chunk.length < 14) return undefined;
  if (chunk.readInt32BE(0) !== chunk.length || chunk.readInt16BE(4) !== 3) return undefined;
  const words = chunk.toString('utf8', 8).split('\0');
  const named = (key: string): string | undefined => words.find((_, at) => at % 2 === 1 && words[at - 1] === key);
  return named('database') || named('user');
}

function targetIn([first, second]: unknown[]): Target {
  const given = typeof first === 'object' ? first : { port: first, host: second };
  const { path, port, host } = (given ?? {}) as Record<string, unknown>;
  if (path || Number.isNaN(Number(port))) {
    const name = String(path ?? port);
    return { host: 'localhost', port: Number(/\.s\.PGSQL\.(\d+)$/.exec(name)?.[1]), name };
  }
  const named = typeof host === 'string' ? host : 'localhost';
  return { host: named, port: Number(port), name: `${named}:${port}` };
}
