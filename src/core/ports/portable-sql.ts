import type { Json } from '../../base/json';

/* What a program needs in order to run an agent's SQL on a server, without Spotter. */

export interface PortableRequest {
  /** `types` has, for each parameter with its sign, the JSON Schema types of its values. An empty list means any. */
  statements: { sql: string; types: Record<string, Json[]> }[];
  /** For each tool that runs the model's SQL, what it withholds, as in `SqlJob`. */
  queries: Record<string, { hidden?: Record<string, string[]>; tables?: Record<string, true | string> }>;
}

export type PortableStatement = {
  /** With numbered parameters. */
  sql: string;
  /** The same for a read-only transaction, if that differs. */
  reading?: string;
  /** `types` has a type for each kind of value for which the server must not infer one. */
  parameters?: { name: string; types?: Record<string, string>; takes?: 'array' | 'number' | 'bytes' }[];
};

/** What the model's SQL may name. Tables and views are listed by schema. */
export interface QueryRules {
  tables: Record<string, string[]>;
  /** Those that can be read only through a stand-in. */
  masked: Record<string, string[]>;
  /** For each bare name among them, the WITH query that stands in for it. */
  masks: Record<string, string>;
  functions: string[];
  /** The operators and types that lead to a function that is not allowed. */
  words: string[];
  /** For a tool that is held to some tables. It takes the place of `tables`, `masked` and `masks`. */
  held?: {
    names: string[];
    /** One with no `stand_in` is read as it is. */
    listed: { schema: string; name: string; stand_in?: string }[];
    /** A WITH clause of all the stand-ins and then SELECT, for a query whose shape matches `pattern` and for any other. */
    plain: PortableStatement;
    fenced: PortableStatement;
    pattern: string;
  };
}

/** Recognises the user's own database in what is to be published. */
export interface SourceMarks {
  /** The text with each connection string that leads there replaced. A URL keeps a scheme that names a driver. */
  swap(text: string, replacement: string): string;
  host: string;
  user: string;
  password?: string;
}

export interface PortableSql {
  /** In the order of the request. */
  statements: PortableStatement[];
  queries: Record<string, QueryRules>;
  source?: SourceMarks;
  /** The state is the user's own database, of which there is no copy. */
  isLive: boolean;
}
