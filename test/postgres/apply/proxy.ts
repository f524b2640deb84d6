import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export interface Commit {
  /** Lets the server have the COMMIT, and resolves once it has answered. The client never hears of that. */
  pass(): Promise<unknown>;
  /** Ends the connection on the client's side, and unless `only` is set on the server's too. */
  cut(only?: 'client'): void;
}

/** A loopback proxy to one test server, which can hold back the next COMMIT. */
export async function startProxy(url: string) {
  const target = new URL(url);
  const sockets: Socket[] = [];
  let onCommit: ((commit: Commit) => void) | undefined;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: target.hostname, port: Number(target.port), noDelay: true });
    let isHeld = false;
    sockets.push(client, upstream);
    client.on('error', () => undefined).on('close', () => isHeld || upstream.destroy());
    upstream.on('error', () => undefined).on('close', () => client.destroy());
    upstream.on('data', (bytes) => isHeld || client.write(bytes));
    client.on('data', (bytes) => {
      if (!onCommit || !bytes.toString('latin1').endsWith('\x0bCOMMIT\0')) return void upstream.write(bytes);
      isHeld = true;
      onCommit({
        pass: () => {
          upstream.write(bytes);
          return once(upstream, 'data');
        },
        cut: (only) => {
          client.destroy();
          if (!only) upstream.destroy();
        },
      });
      onCommit = undefined;
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return {
    url: Object.assign(new URL(url), { port: server.address().port }).href,
    nextCommit: () =>
      new Promise<Commit>((resolve) => {
        onCommit = resolve;
      }),
  };
}
