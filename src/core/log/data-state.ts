import * as v from 'valibot';
import type { Changes } from './rows';
import { flag, optionalText } from './schema-parts';

export const EngineName = v.picklist(['sqlite', 'postgres']);
export type EngineName = v.InferOutput<typeof EngineName>;

/** The engine of an agent with no database, and of a database or a tool that names none. */
export const defaultEngine: EngineName = 'sqlite';

/** The user's database as it was when a conversation began. */
export const StartingSnapshot = v.object({
  engine: EngineName,
  /** An id that only the engine can open. */
  snapshot: v.string(),
  bytes: v.number(),
  /** Changes whenever the user's database does. */
  fingerprint: v.string(),
  /** When a server's copy was taken, in ISO form. Conversations share it, so it can be older than they are. */
  takenAt: optionalText,
  /** No copy was taken: each step reads the server's data as it is then. */
  isLive: flag,
});
export type StartingSnapshot = v.InferOutput<typeof StartingSnapshot>;

/** A branch's data: a snapshot, then each write step in order. A step's id always stands for the same changes. */
export interface DataState {
  engine: EngineName;
  /** Null for an agent with no database, which gets an empty one. */
  snapshot: string | null;
  writes: { step: string; changes: Changes }[];
  /** In a case's run: the time that SQL and code see, in ISO form. */
  now?: string;
}

/** The data before any step. */
export function dataOn(
  start: Pick<StartingSnapshot, 'engine' | 'snapshot'> | null | undefined,
  now?: string,
): DataState {
  return { engine: start?.engine ?? defaultEngine, snapshot: start?.snapshot ?? null, writes: [], ...(now && { now }) };
}
