import { randomBytes } from 'node:crypto';
import { EventTree } from '../core/log/event-tree';
import type { EventBody, LogEvent } from '../core/log/events';
import type { ConversationLog, Store } from '../core/ports/store';
import { nextLine } from './log-format';
import { sealerWith } from './sealer';

class MemoryLog implements ConversationLog {
  readonly damagedLines = [];
  readonly damagedAtEnd = 0;
  readonly file = '';

  constructor(readonly tree: EventTree) {}

  async lock(): Promise<() => void> {
    return () => undefined;
  }

  isLockedHere(): boolean {
    return true;
  }

  isLockedElsewhere(): boolean {
    return false;
  }

  append(branch: string, body: EventBody, parent = this.tree.head(branch)?.id ?? null): LogEvent {
    const [, event] = nextLine(this.tree, body, branch, parent);
    this.tree.add(event);
    return event;
  }
}

/** Ids are never used twice, because the database knows a step's changes by its id. */
let lastNumber = 0;

const key = randomBytes(32);

/** Conversations that the user's list never shows. */
export class MemoryStore implements Store {
  readonly sealer = sealerWith(() => key);
  private readonly logs = new Map<string, MemoryLog>();

  async prepare(): Promise<void> {}

  async create(): Promise<ConversationLog> {
    const log = new MemoryLog(new EventTree(`memory${++lastNumber}`));
    this.logs.set(log.tree.id, log);
    return log;
  }

  async open(id: string): Promise<ConversationLog | undefined> {
    return this.logs.get(id);
  }

  async ids(): Promise<string[]> {
    return [...this.logs.keys()];
  }

  async foundDatabase(): Promise<undefined> {}

  async noteFoundDatabase(): Promise<void> {}

  async tidyAfter(): Promise<void> {}

  async tidyLive(): Promise<void> {}

  async delete(id: string): Promise<void> {
    this.logs.delete(id);
  }
}
