import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export interface LoopbackProxy {
  /** Host and port. */
  host: string;
  /** The method and target of each request. */
  requests: string[];
  connections: number;
  /** The first bytes that came through each tunnel, which is then closed. */
  tunnelled: Buffer[];
}

/** A proxy that forwards to these origins only. With `login`, as user:password, it asks for that. */
export async function startProxy(origins: string[], login?: string): Promise<LoopbackProxy> {
  const proxy: LoopbackProxy = { host: '', requests: [], connections: 0, tunnelled: [] };
  const admits = ({ method, url, headers }: IncomingMessage): boolean => {
    proxy.requests.push(`${method} ${url}`);
    return !login || headers['proxy-authorization'] === `Basic ${btoa(login)}`;
  };
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    if (!admits(request)) return void response.writeHead(407).end();
    if (!origins.some((origin) => url.startsWith(`${origin}/`))) {
      const message = `Not allowed for ${login} (${headers['proxy-authorization']})`;
      return void response.writeHead(403, { 'content-type': 'application/json' }).end(JSON.stringify({ message }));
    }
    const onward = forward(url, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connection', () => proxy.connections++);
  server.on('connect', (request, socket) => {
    socket.on('error', () => socket.destroy());
    if (!admits(request)) return void socket.end('HTTP/1.1 407 Login\r\ncontent-length: 0\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', (bytes: Buffer) => {
      proxy.tunnelled.push(bytes);
      socket.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  proxy.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
