import { type EventBody, isOnBranch, type LogEvent } from '../core/log/events';
import type { Conversation, ConversationLog } from '../core/ports/store';

/** The only way to append to a log. It reports each event to the views. */
export class Writer {
  private constructor(
    private readonly log: ConversationLog,
    private readonly onEvent: (event: LogEvent) => void,
  ) {}

  /** Holds the conversation's lock for as long as the task runs. */
  static async locked<T>(
    log: ConversationLog,
    onEvent: (event: LogEvent) => void,
    task: (writer: Writer) => T | Promise<T>,
  ): Promise<T> {
    const release = await log.lock();
    try {
      return await task(new Writer(log, onEvent));
    } finally {
      release();
    }
  }

  /** For an event of the whole conversation, which need not wait for a run of this process to end. */
  static async appendAtOnce(log: ConversationLog, onEvent: (event: LogEvent) => void, body: EventBody): Promise<void> {
    const append = (writer: Writer): void => writer.append(log.tree.id, body);
    return log.isLockedHere() ? append(new Writer(log, onEvent)) : Writer.locked(log, onEvent, append);
  }

  get conversation(): Conversation {
    return this.log;
  }

  /** `parent` is used only for the first event of a new branch. */
  append(branch: string, body: EventBody, parent?: string): void {
    const { log } = this;
    const from = log.tree.head(branch)?.id ?? parent;
    this.onEvent(isOnBranch(body) ? log.append(branch, body, from) : log.append(log.tree.id, body, null));
  }
}
