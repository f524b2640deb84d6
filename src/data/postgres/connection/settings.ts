import type { Client } from 'pg';
import { quoteLiteral } from '../values';
import type { Address } from './address';

/** What a new connection has found out about its other end. */
export interface Backend {
  /** What the server gave for cancelling a statement. A pooler makes up its own. */
  processID: number;
  secretKey: number;
  /** When the server started, which tells it from another behind the same address. */
  startedAt: string;
  /** The values of `target_session_attrs` that it meets. */
  kinds: string[];
  /** Each transaction may get another process of the server's, which the user's application gets next. */
  isPooled: boolean;
  /** The statements with which each transaction must begin. None unless it is pooled. */
  localSettings: string[];
}

/** These fix how values are written, and change no value. The time zone is left as the database has it. */
const pinned = [
  'DateStyle = ISO',
  'IntervalStyle = postgres',
  'extra_float_digits = 3',
  'bytea_output = hex',
  'standard_conforming_strings = on',
];

/** For inside a transaction. A session sees to these by itself, unless the transaction's own SQL has changed them. */
export const pinnedSettings = pinned.map((setting) => `SET LOCAL ${setting}`).join('; ');

export const serverStart = `pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::pg_catalog.int8`;

/** Pins the settings for the whole session, unless a pooler would pass them on to the user's application. */
export async function greet(client: Client, { search_path }: Address): Promise<Backend> {
  const { processID, secretKey } = client as unknown as Backend;
  const { rows } = await client.query<string[]>({
    text: `SELECT pg_catalog.pg_backend_pid(), ${serverStart}, pg_catalog.pg_is_in_recovery(),
      pg_catalog.current_setting('transaction_read_only'), pg_catalog.version()`,
    rowMode: 'array',
  });
  const [pid, startedAt = '', inRecovery, readOnly, version = ''] = rows[0] ?? [];
  // Where the server can, it ends a statement whose client has gone, as after a kill.
  const noticesLoss = Number(/^PostgreSQL (\d+).*linux/.exec(version)?.[1]) >= 14;
  const settings = [
    ...pinned,
    ...(noticesLoss ? ['client_connection_check_interval = 1000'] : []),
    ...(search_path ? [`search_path = ${schemasOf(search_path).map(quoteLiteral).join() || "''"}`] : []),
  ];
  const isPooled = Number(pid) !== processID;
  if (!isPooled) await client.query(settings.map((setting) => `SET ${setting}`).join('; '));
  return {
    processID,
    secretKey,
    startedAt,
    kinds: ['any', inRecovery === 't' ? 'standby' : 'primary', readOnly === 'on' ? 'read-only' : 'read-write'],
    isPooled,
    localSettings: isPooled ? settings.map((setting) => `SET LOCAL ${setting}`) : [],
  };
}

function schemasOf(searchPath: string): string[] {
  return [...searchPath.matchAll(/"((?:""|[^"])*)"|[^\s,]+/g)].map(
    ([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain.toLowerCase(),
  );
}
