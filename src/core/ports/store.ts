import type { EngineName } from '../log/data-state';
import type { EventTree } from '../log/event-tree';
import type { EventBody, LogEvent } from '../log/events';

/** A conversation, for reading. It stays up to date with what this process appends. */
export interface Conversation {
  readonly tree: EventTree;
  /** The numbers of the lines that could not be read. */
  readonly damagedLines: readonly number[];
  /** How many damaged lines follow the last readable event. */
  readonly damagedAtEnd: number;
  readonly file: string;
  isLockedHere(): boolean;
  /** Whether another process is writing. */
  isLockedElsewhere(): boolean;
}

/** A conversation that can be appended to. Only `Writer` appends. */
export interface ConversationLog extends Conversation {
  /** Makes this process the only writer, with all that others wrote read in. Resolves to the release. */
  lock(): Promise<() => void>;
  /** Needs the lock. The parent is the branch's last event unless one is given. */
  append(branch: string, body: EventBody, parent?: string | null): LogEvent;
}

/** Keeps secrets out of a log's text, under a key that stays in the store. */
export interface Sealer {
  seal(text: string): string;
  /** Undefined when it was sealed under another key. */
  unseal(sealed: string): string | undefined;
  /** A one-way digest, for comparing secrets without storing them. */
  digest(text: string): string;
}

export interface Store {
  readonly sealer: Sealer;
  /** Makes the folder in which logs and snapshots are kept, and has clean-up spare the snapshots that come next. */
  prepare(): Promise<void>;
  create(): Promise<ConversationLog>;
  /** Undefined when there is no such conversation. */
  open(id: string): Promise<ConversationLog | undefined>;
  ids(): Promise<string[]>;
  /** The database that the agent's program last opened, as a path from its folder. */
  foundDatabase(): Promise<string | undefined>;
  noteFoundDatabase(name: string): Promise<void>;
  /**
   * If this snapshot is new, deletes its engine's older ones that no conversation uses: those taken only to be looked at.
   */
  tidyAfter(snapshot: string, engine?: EngineName): Promise<void>;
  /** Deletes the live snapshots that ended processes took, and that no conversation uses. */
  tidyLive(): Promise<void>;
  /** Deletes the log, and the snapshots that only it used. */
  delete(id: string): Promise<void>;
}
