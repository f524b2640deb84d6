/* The `database` entry of an agent file, with absolute paths. */

export type DatabaseSource = FileSource | ServerSource;

export interface FileSource {
  /** Absent for the default engine. */
  engine?: 'sqlite';
  path: string;
  /** The script that creates the file when it is missing. */
  setup?: string;
  foreignKeys: boolean;
}

/** With neither `url` nor `urlEnv` there is no user's database, and the data is what `setup` makes, as in a case. */
export interface ServerSource {
  engine: 'postgres';
  path?: undefined;
  /** It can hold a password, so it is never stored or shown. */
  url?: string;
  urlEnv?: string;
  /** The variable that names a server for copies. Without it they are kept on a private server. */
  scratchUrlEnv?: string;
  /** The script that makes the tables when the database has none. */
  setup?: string;
  maxCopyGB?: number;
  foreignKeys: boolean;
}

export function isServer<Source extends DatabaseSource>(source: Source | undefined): source is Source & ServerSource {
  return source?.engine === 'postgres';
}
