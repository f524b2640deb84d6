import * as v from 'valibot';
import type { Address } from '../connection/address';

/** Where a copy is kept: on the private server of a major version, or on the server that a variable names. */
export const Place = v.union([v.object({ major: v.number() }), v.object({ scratchUrlEnv: v.string() })]);
export type Place = v.InferOutput<typeof Place>;

/** How a database stores and sorts text. */
export const Locale = v.object({
  encoding: v.string(),
  collate: v.string(),
  ctype: v.string(),
  provider: v.picklist(['libc', 'icu', 'builtin']),
  /** For the providers other than libc. */
  name: v.optional(v.string()),
});
export type Locale = v.InferOutput<typeof Locale>;

/**
 * A running server that holds copies. A database's `name` is a lower-case word of at most 30 characters, and stands
 * for one that belongs to this snapshot folder alone.
 */
export interface CopyServer {
  readonly major: number;
  /** The path of one of PostgreSQL's programs, in the version of this server. */
  program(name: 'pg_dump' | 'pg_restore' | 'psql'): string;
  /** As the database's owner, who is no superuser and may set `session_replication_role`. */
  addressOf(name: string): Address;
  /** As the role with the most rights, to create an extension. The user's code never gets it. */
  adminAddressOf(name: string): Address;
  /** Empty, or a clone of another with its settings. Sessions on that one are ended once idle with no lock. */
  create(name: string, from?: { template: string } | { locale: Locale }): Promise<void>;
  /** False if there is no such database, or someone is connected to it. */
  rename(name: string, to: string): Promise<boolean>;
  /** Ends its sessions. A database that is not there is no fault. */
  drop(name: string): Promise<void>;
  list(withSizes?: boolean): Promise<{ name: string; bytes: number }[]>;
  /**
   * Takes a name for this process, until the result is called or the process ends. Undefined if another has it. A
   * database that is being filled or is checked out is claimed, so that clean-up can tell it from one left behind.
   */
  claim(name: string): Promise<(() => Promise<void>) | undefined>;
}
