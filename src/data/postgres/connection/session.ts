import type { Client, QueryArrayResult } from 'pg';
import { longestTimerMs } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import type { Text } from '../values';
import type { Address } from './address';
import { connect, type Link } from './connect';
import { ConnectionLost, connectionLost, isServerError } from './errors';
import { Exchange, type Reply, type Request } from './exchange';
import { hangUp } from './stop';

export { pinnedSettings } from './settings';

export interface TextResult {
  /** The first word of the server's tag, such as INSERT. */
  command: string;
  count: number;
  fields: { name: string; type: number }[];
  rows: Text[][];
}

export interface Limits {
  seconds?: number;
  signal?: AbortSignal;
}

/**
 * One connection, whose values are the server's text. A statement that the server refuses rejects with `pg`'s error,
 * whose `code` is the SQLSTATE. A connection that cannot be made is a UserError, and one that is lost a ConnectionLost.
 */
export class Session {
  private readonly running = new Set<Promise<unknown>>();
  /** Its reason is the `Interrupted` with which every statement then rejects. */
  private readonly stopped = new AbortController();
  private readonly unsent: string[] = [];
  private closing: Promise<void> | undefined;
  private loss: unknown;
  private hasRested = false;

  private constructor(
    readonly address: Address,
    private link: Link,
  ) {
    this.adopt(link);
  }

  static async open(address: Address, signal?: AbortSignal): Promise<Session> {
    return new Session(address, await connect(address, signal));
  }

  get isOpen(): boolean {
    return !this.closing && !this.loss;
  }

  /** Behind a pooler, nothing but a transaction is sure to stay on one process of the server's. */
  get isPooled(): boolean {
    return this.link.backend.isPooled;
  }

  /** Exactly one statement. A list among the values becomes an array. */
  async query(text: string, values: (Text | Text[])[] = []): Promise<TextResult> {
    const query = { text, values, rowMode: 'array', queryMode: 'extended' } as const;
    return resultOf(await this.send((client) => client.query(query)));
  }

  /** Several statements of Spotter's own in one round trip. A transaction that it begins has the pinned settings. */
  async batch(text: string): Promise<TextResult[]> {
    const { localSettings } = this.link.backend;
    const begin = localSettings.length > 0 && /^\s*BEGIN\b[^;]*/.exec(text)?.[0];
    const sent = begin ? [begin, ...localSettings].join('; ') + text.slice(begin.length) : text;
    const results = [await this.send((client) => client.query({ text: sent, rowMode: 'array' }))].flat();
    if (begin) results.splice(1, localSettings.length);
    return results.map(resultOf);
  }

  /** Several statements, each with its own values, in one round trip. */
  async exchange(requests: Request[]): Promise<Reply[]> {
    const first = this.unsent.splice(0).map((text) => ({ text }));
    const replies = await this.send((client) => client.query(new Exchange([...first, ...requests])).replies);
    return replies.slice(first.length);
  }

  /** Saves a round trip: the statement goes before the next, which fails if this one does. */
  sendWithNext(text: string): void {
    this.unsent.push(text, ...(text.startsWith('BEGIN') ? this.link.backend.localSettings : []));
  }

  /** A query of Spotter's own, with each row as an object. */
  async objects<Row>(text: string, values?: (Text | Text[])[]): Promise<Row[]> {
    const { rows } = await this.query(`SELECT pg_catalog.to_json(found) FROM (${text}) found`, values);
    return rows.map(([json]) => JSON.parse(json ?? ''));
  }

  /**
   * Rejects with `Interrupted` at the limit or the signal, once the statement that was running has stopped. The session
   * is then closed, so that a cancel request that comes late has nothing to hit.
   */
  async within<T>({ seconds, signal }: Limits, work: () => Promise<T>): Promise<T> {
    if (signal?.aborted) throw new Interrupted('cancelled');
    let stopping: Promise<void> | undefined;
    const stop = (reason: Interrupted['reason']): void => {
      stopping = this.close(reason);
    };
    const cancel = (): void => stop('cancelled');
    signal?.addEventListener('abort', cancel);
    const timer =
      seconds === undefined ? undefined : setTimeout(stop, Math.min(seconds * 1000, longestTimerMs), 'timeout');
    try {
      return await work();
    } catch (error) {
      await stopping;
      throw stopping ? this.stopped.signal.reason : error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** While it rests it keeps no process alive. If the server ends it meanwhile, its next statement connects again. */
  rest(): void {
    this.hasRested = true;
    this.link.socket.unref();
  }

  wake(): void {
    this.link.socket.ref();
  }

  /** Stops a statement that is running, which then rejects with `Interrupted`. It never fails. */
  close(reason: Interrupted['reason'] = 'cancelled'): Promise<void> {
    this.stopped.abort(new Interrupted(reason));
    this.closing ??= hangUp(this.link, this.running.size > 0 ? Promise.allSettled(this.running) : undefined);
    return this.closing;
  }

  private adopt(link: Link): void {
    this.link = link;
    this.loss = undefined;
    link.client.on('error', (error) => {
      if (this.link === link) this.loss ??= error;
    });
  }

  /** Every exchange with the server goes through here. */
  private async send<T>(exchange: (client: Client) => Promise<T>): Promise<T> {
    if (this.unsent.length > 0) await this.exchange([]);
    if (!this.hasRested) return this.sendOnce(exchange);
    this.hasRested = false;
    // A statement that the server has parsed was not lost to an idle session's end, and is never run twice.
    let wasTaken = false;
    const taken = (): void => {
      wasTaken = true;
    };
    const { connection } = this.link.client;
    connection.once('parseComplete', taken);
    try {
      return await this.sendOnce(exchange);
    } catch (error) {
      if (wasTaken || !(error instanceof ConnectionLost)) throw error;
    } finally {
      connection.off('parseComplete', taken);
    }
    const { signal } = this.stopped;
    this.adopt(await connect(this.address, signal));
    if (signal.aborted) this.link.socket.destroy();
    return this.sendOnce(exchange);
  }

  private async sendOnce<T>(exchange: (client: Client) => Promise<T>): Promise<T> {
    const { signal } = this.stopped;
    signal.throwIfAborted();
    const { client, socket } = this.link;
    const answer = exchange(client);
    this.running.add(answer);
    try {
      const result = await answer;
      // A function that catches the cancel returns something that it would not have returned.
      signal.throwIfAborted();
      return result;
    } catch (error) {
      const isPlain = isServerError(error) && error.severity === 'ERROR' && !error.code?.startsWith('08');
      // Whether any other error has ended the session shows in whether the server still answers.
      const isAlive = isPlain || (!signal.aborted && (await client.query('').then(Boolean, () => false)));
      signal.throwIfAborted();
      if (isAlive) throw error;
      this.loss = isServerError(error) ? error : (this.loss ?? error);
      socket.destroy();
      throw connectionLost(this.address, this.loss);
    } finally {
      this.running.delete(answer);
    }
  }
}

function resultOf({ command, rowCount, fields, rows }: QueryArrayResult): TextResult {
  return {
    command,
    count: rowCount ?? 0,
    fields: fields.map(({ name, dataTypeID }) => ({ name, type: dataTypeID })),
    rows,
  };
}
