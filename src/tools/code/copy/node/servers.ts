import { Socket } from 'node:net';
import { report } from './host-link';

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

/** Names each database server that the program connects to. A socket's address holds no credential. */
export function reportServers(): void {
  Socket.prototype.connect = new Proxy(Socket.prototype.connect, {
    apply(connect, socket, args: unknown[]) {
      const packages = [...String(new Error().stack).matchAll(/node_modules[\\/]([^\\/]+)/g)];
      const driver = packages.find(([, name = '']) => Object.hasOwn(schemes, name))?.[1];
      if (driver) report({ kind: 'server', name: `${schemes[driver]}://${addressIn(args.flat())}` });
      return Reflect.apply(connect, socket, args);
    },
  });
}

function addressIn([first, second]: unknown[]): string {
  const given = typeof first === 'object' ? first : { port: first, host: second };
  const { path, port, host } = (given ?? {}) as Record<string, unknown>;
  if (path || Number.isNaN(Number(port))) return String(path ?? port);
  return `${typeof host === 'string' ? host : 'localhost'}:${port}`;
}
