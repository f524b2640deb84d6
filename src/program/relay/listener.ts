import { once } from 'node:events';
import { createServer as createHttp1, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createHttp2, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2';
import { type AddressInfo, createServer, type Socket } from 'node:net';

export type Incoming = IncomingMessage | Http2ServerRequest;
export type Outgoing = ServerResponse | Http2ServerResponse;

export interface Listener {
  host: string;
  close(): Promise<void>;
}

/** No HTTP/1.1 method begins as HTTP/2's preface does. */
const preface = 'PRI ';

/** HTTP/1.1 and cleartext HTTP/2 on one loopback port, with no time limit, since a stop can last for hours. */
export async function listen(onRequest: (request: Incoming, response: Outgoing) => void): Promise<Listener> {
  const noLimits = { requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0 };
  const http1 = createHttp1({ ...noLimits, requireHostHeader: false, maxHeaderSize: 2 ** 17 }, onRequest);
  const http2 = createHttp2({ maxSessionMemory: 1024 }, onRequest);
  const sockets = new Set<Socket>();

  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
    socket.once('readable', function choose() {
      const start: Buffer | null = socket.read(preface.length);
      if (!start) return void socket.once('readable', choose);
      if (start.length < preface.length) return void socket.destroy();
      socket.unshift(start);
      (start.toString('latin1') === preface ? http2 : http1).emit('connection', socket);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
