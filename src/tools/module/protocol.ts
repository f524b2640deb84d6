import type { Json } from '../../base/json';
import type { Language } from '../../base/l10n';
import type { Context } from '../../core/agent';
import type { Cell } from '../../core/log/rows';

export interface Query {
  id: number;
  method: 'one' | 'all' | 'execute';
  sql: string;
  parameters: Cell[] | Record<string, Cell>;
}

export interface QueryResult {
  columns: string[];
  rows: Cell[][];
  changed: number;
}

export type QueryAnswer = { id: number } & (QueryResult | { error: string });

export interface CallRequest {
  call: string;
  input: Json;
  context: Context;
}

export interface ModuleResult {
  text: string;
  isJson: boolean;
}

export type ToChild =
  { load: string; language: Language } | CallRequest | { answer: QueryAnswer } | { stop: 'timeout' | 'cancelled' };

/** Apart from the standard three, which the user's code may read and write as it likes. */
export const channelDescriptor = 3;
