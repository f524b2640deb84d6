import { closeSync, constants, fsyncSync, ftruncateSync, openSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { codeOf, messageOf, UserError } from '../base/errors';
import { isLocked, tryLock } from '../base/files/lock';
import { t } from '../base/l10n';
import { EventTree } from '../core/log/event-tree';
import type { EventBody, LogEvent } from '../core/log/events';
import type { ConversationLog } from '../core/ports/store';
import { headerLine, logVersion, nextLine, parseLine } from './log-format';

const newline = 0x0a;
/** These events record the start of something that must not be done twice, so they must survive a power cut. */
const flushed: EventBody['type'][] = ['running', 'applying'];

export function cannotSave(file: string, error: unknown): UserError {
  const remedies: Record<string, string> = {
    ENOSPC: t`The disk is full: free some space.`,
    ENOENT: t`It has been deleted: start a new conversation.`,
  };
  const remedy = remedies[codeOf(error) ?? ''] ?? t`Check that the folder can be written to (${messageOf(error)}).`;
  return new UserError(t`The conversation cannot be saved in ${file}. ${remedy}`);
}

/** One conversation's append-only JSONL file. */
export class LogFile implements ConversationLog {
  readonly tree: EventTree;
  readonly damagedLines: number[] = [];
  damagedAtEnd = 0;
  private bytesRead = 0;
  private linesRead = 0;
  /** A log whose header is damaged is read as the oldest format, whose upgrade changes nothing in a newer line. */
  private format = 1;
  /** The file ends in a line that its writer did not finish. */
  private isTorn = false;
  private isWriter = false;
  /** Why an append failed. Later appends fail too, or the log would record a turn with an event missing. */
  private failure: UserError | undefined;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    id: string,
    readonly file: string,
    private readonly onLocked?: () => void,
  ) {
    this.tree = new EventTree(id);
  }

  /** Reads what has been appended since the last time. */
  refresh(): Promise<void> {
    const read = (): Promise<void> => (this.isWriter ? Promise.resolve() : this.readTail(false));
    this.reading = this.reading.then(read, read);
    return this.reading;
  }

  async lock(): Promise<() => void> {
    let release: (() => void) | undefined;
    try {
      release = this.claim();
      this.onLocked?.();
      const takeOver = async (): Promise<void> => {
        await this.readTail(true);
        this.isWriter = true;
      };
      this.reading = this.reading.then(takeOver, takeOver);
      await this.reading;
    } catch (error) {
      release?.();
      throw error instanceof UserError ? error : cannotSave(this.file, error);
    }
    return () => {
      this.isWriter = false;
      this.failure = undefined;
      release();
    };
  }

  /** Takes the lock without reading the log. */
  claim(): () => void {
    const release = tryLock(`${this.file}.lock`);
    if (release) return release;
    throw new UserError(t`This conversation is running in another window or terminal. Wait for it, or stop it there.`);
  }

  isLockedHere(): boolean {
    return this.isWriter;
  }

  isLockedElsewhere(): boolean {
    return !this.isWriter && isLocked(`${this.file}.lock`);
  }

  append(branch: string, body: EventBody, parent = this.tree.head(branch)?.id ?? null): LogEvent {
    if (!this.isWriter) throw new Error('The log is not locked.');
    if (this.failure) throw this.failure;
    const [line, event] = nextLine(this.tree, body, branch, parent);
    const header = this.format < logVersion ? headerLine(this.tree.id) : '';
    const bytes = Buffer.from(`${this.isTorn ? '\n' : ''}${header}${line}\n`);
    try {
      // Without O_CREAT: a log that was deleted must not come back as a fragment.
      const descriptor = openSync(this.file, constants.O_WRONLY | constants.O_APPEND);
      try {
        writeFileSync(descriptor, bytes);
        if (flushed.includes(body.type)) fsyncSync(descriptor);
      } catch (error) {
        this.dropFragment(descriptor);
        throw error;
      } finally {
        closeSync(descriptor);
      }
    } catch (error) {
      this.failure = cannotSave(this.file, error);
      throw this.failure;
    }
    this.isTorn = false;
    this.bytesRead += bytes.length;
    this.linesRead += header ? 2 : 1;
    this.format = logVersion;
    this.add(event);
    return event;
  }

  private dropFragment(descriptor: number): void {
    try {
      ftruncateSync(descriptor, this.bytesRead);
    } catch {
      // The fragment stays, and is read as a damaged line.
    }
  }

  /** An unfinished last line is left unread while another process may still be writing it. */
  private async readTail(isOnlyWriter: boolean): Promise<void> {
    const handle = await open(this.file);
    let tail: Buffer;
    try {
      const buffer = Buffer.alloc(Math.max((await handle.stat()).size - this.bytesRead, 0));
      tail = buffer.subarray(0, (await handle.read(buffer, 0, buffer.length, this.bytesRead)).bytesRead);
    } finally {
      await handle.close();
    }
    this.readLines(tail, isOnlyWriter);
  }

  private readLines(tail: Buffer, isOnlyWriter: boolean): void {
    for (let start = 0; start < tail.length; ) {
      const found = tail.indexOf(newline, start);
      if (found < 0 && !isOnlyWriter && this.isLockedElsewhere()) return;
      const end = found < 0 ? tail.length : found + 1;
      const line = tail.toString('utf8', start, end);
      if (line.trim()) this.readLine(line);
      if (!this.isTorn || line.trim()) this.linesRead += 1;
      this.isTorn = found < 0;
      this.bytesRead += end - start;
      start = end;
    }
  }

  private readLine(line: string): void {
    const parsed = parseLine(line, this.format, this.file);
    if (parsed !== 'damaged' && !('type' in parsed)) this.format = parsed.format;
    // A repeated id counts as damage, since it could make an event its own ancestor.
    else if (parsed === 'damaged' || this.tree.event(parsed.id)) {
      this.damagedLines.push(this.linesRead + 1);
      this.damagedAtEnd += 1;
    } else this.add(parsed);
  }

  private add(event: LogEvent): void {
    this.tree.add(event);
    this.damagedAtEnd = 0;
  }
}
