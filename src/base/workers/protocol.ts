/** What a client and its peer send each other. resources/python/spotter_runner.py speaks it too. */
import type { SentError } from '../errors';
import type { Language } from '../l10n';

/** The requests that a peer serves, by name. A handler's second parameter, if it has one, is a `Caller`. */
export type Handlers = Record<string, (argument: never, caller: never) => unknown>;

/** What a handler has of the client while it works on a request. */
export interface Caller<Progress = never, Question = never, Answer = never> {
  /** Fires when a request that has `graceMs` is stopped. */
  signal: AbortSignal;
  report(progress: Progress): void;
  ask(question: Question): Promise<Answer>;
}

export type StopReason = 'timeout' | 'cancelled';

export type ToPeer =
  { language: Language } | { name: string; argument: unknown } | { stop: StopReason } | { id: number; answer: unknown };

/** Each request gets exactly one. JSON leaves out a value that is undefined. */
export type Reply = { value?: unknown } | (SentError & { forUser: boolean });

export type FromPeer = Reply | { progress: unknown } | { id: number; question: unknown };
