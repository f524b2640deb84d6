import type { Client, QueryArrayResult } from 'pg';
import { Interrupted } from '../../../base/workers/errors';
import type { Text } from '../values';
import type { Address } from './address';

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

/** These fix how values are written, and change no value. The time zone is left as the database has it. */
export const pinnedSettings = `SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3;
  SET bytea_output = hex; SET standard_conforming_strings = on`;

const asText = { getTypeParser: () => (text: string) => text };

/**
 * One connection, whose values are the server's text. A statement that the server refuses rejects with `pg`'s error,
 * whose `code` is the SQLSTATE. A connection that cannot be made, or is lost, is a UserError.
 */
export class Session {
  isOpen = true;

  private constructor(
    readonly address: Address,
    private readonly client: Client,
  ) {
    const closed = (): void => {
      this.isOpen = false;
    };
    client.on('error', closed).on('end', closed);
  }

  static async open(address: Address): Promise<Session> {
    const { default: pg } = await import('pg');
    const { host, port, dbname: database, user, password } = address;
    const client = new pg.Client({ host, port: Number(port), database, user, password, types: asText });
    const session = new Session(address, client);
    await client.connect();
    await session.batch(pinnedSettings);
    return session;
  }

  /** Exactly one statement. A list among the values becomes an array. */
  async query(text: string, values: (Text | Text[])[] = []): Promise<TextResult> {
    const query = { text, values, rowMode: 'array', queryMode: 'extended' } as const;
    return resultOf(await this.client.query(query));
  }

  /** Several statements of Spotter's own in one round trip. */
  async batch(text: string): Promise<TextResult[]> {
    return [await this.client.query({ text, rowMode: 'array' })].flat().map(resultOf);
  }

  /** A query of Spotter's own, with each row as an object. */
  async objects<Row>(text: string, values?: (Text | Text[])[]): Promise<Row[]> {
    const { rows } = await this.query(`SELECT pg_catalog.to_json(found) FROM (${text}) found`, values);
    return rows.map(([json]) => JSON.parse(json ?? ''));
  }

  /** Rejects with `Interrupted` at the limit or the signal, and stops the statement that is running. */
  async within<T>({ seconds, signal }: Limits, work: () => Promise<T>): Promise<T> {
    let stopped: Interrupted | undefined;
    const stop = (reason: Interrupted['reason']): void => {
      stopped ??= new Interrupted(reason);
      void this.close();
    };
    const cancel = (): void => stop('cancelled');
    if (signal?.aborted) throw new Interrupted('cancelled');
    signal?.addEventListener('abort', cancel);
    const timer = seconds === undefined ? undefined : setTimeout(stop, seconds * 1000, 'timeout');
    try {
      return await work();
    } catch (error) {
      throw stopped ?? error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  close(): Promise<void> {
    this.isOpen = false;
    return this.client.end();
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
