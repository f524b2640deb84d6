import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';

/** An address on loopback that answers nothing. It tells whether code, in any language, wants its database. */
export class SilentServer {
  private readonly reaching = new AbortController();
  /** Aborted by the first connection. */
  readonly reached = this.reaching.signal;
  private readonly sockets: Socket[] = [];
  private readonly server = createServer((socket) => {
    this.sockets.push(socket.on('error', () => undefined).unref());
    this.reaching.abort();
  });

  static async open(): Promise<SilentServer> {
    const silent = new SilentServer();
    await once(silent.server.listen(0, '127.0.0.1').unref(), 'listening');
    return silent;
  }

  get url(): string {
    return `postgresql://spotter:none@127.0.0.1:${(this.server.address() as AddressInfo).port}/spotter_not_copied`;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
