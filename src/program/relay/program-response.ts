import type { ServerResponse } from 'node:http';
import { constants } from 'node:http2';
import { type HeaderList, headerRecord, without } from './headers';
import type { Outgoing } from './listener';

export interface Head {
  status: number;
  headers: HeaderList;
}

const fillerMs = 1000;

/** The response to one request of the program, in either version of HTTP. Once it is over, every method does nothing. */
export class ProgramResponse {
  /** Aborted when the program hangs up. */
  readonly signal: AbortSignal;
  private isOver = false;
  private filling: NodeJS.Timeout | undefined;

  constructor(private readonly outgoing: Outgoing) {
    const hangUp = new AbortController();
    this.signal = hangUp.signal;
    outgoing.once('close', () => {
      if (this.finish()) hangUp.abort();
    });
  }

  /** Whether the status has gone out. */
  get isOpen(): boolean {
    return this.outgoing.headersSent;
  }

  /** Sends the status and headers, for a body of unknown length. */
  open({ status, headers }: Head): void {
    if (this.isOver || this.isOpen) return;
    this.writer.writeHead(status, headerRecord(without(headers, 'content-length')));
    if (!('stream' in this.outgoing)) this.outgoing.flushHeaders();
  }

  write(bytes: Uint8Array): void {
    if (this.isOver || bytes.length === 0) return;
    this.writer.write(bytes);
    this.filling?.refresh();
  }

  /** Sends filler after each second of silence. */
  keepWaiting(head: () => Head, filler: Uint8Array): void {
    if (this.isOver) return;
    this.filling ??= setInterval(() => {
      this.open(head());
      this.write(filler);
    }, fillerMs);
  }

  /** The head is used unless one has gone out. */
  end({ status, headers }: Head, bytes: Uint8Array): void {
    if (!this.finish()) return;
    if (!this.isOpen) {
      const length: HeaderList = [['content-length', String(bytes.length)]];
      this.writer.writeHead(status, headerRecord([...without(headers, 'content-length'), ...length]));
    }
    this.writer.end(bytes);
  }

  /** Breaks the response off after these bytes, in a way that SDKs retry. */
  drop(last?: Uint8Array): void {
    if (!this.finish()) return;
    const { outgoing } = this;
    const cut = (): void => {
      if ('stream' in outgoing && !this.isOpen) outgoing.stream.close(constants.NGHTTP2_REFUSED_STREAM);
      else outgoing.destroy(new Error('The reply broke off.'));
    };
    if (last?.length) this.writer.write(last, cut);
    else cut();
  }

  /** HTTP/2's response has the same methods, with overloads that TypeScript cannot unite. */
  private get writer(): ServerResponse {
    return this.outgoing as ServerResponse;
  }

  /** False when it was over already. */
  private finish(): boolean {
    clearInterval(this.filling);
    const wasOver = this.isOver;
    this.isOver = true;
    return !wasOver;
  }
}
