import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageLine, readMessages } from '../../base/processes/message-lines';
import { OutputLog } from '../../base/processes/output-log';
import { type Ending, type Launch, UserProcess } from '../../base/processes/user-process';

export interface RunnerLaunch extends Launch {
  /** The child's descriptors for requests and for replies. Its other pipes are its log. */
  channel: [requests: number, replies: number];
}

export interface AskOptions {
  seconds: number;
  signal: AbortSignal;
  /** Gets what the child sends ahead of its reply. */
  onMessage?(message: object): void;
  /** How long the child has to tidy up, after being sent `{ stop }`. By default it is killed at once. */
  graceMs?: number;
}

export type NoReply = { kind: 'timeout' | 'cancelled' | 'too_large' } | ({ kind: 'ended' } & Ending);
export type Answer<Reply> = { kind: 'reply'; reply: Reply } | NoReply;

export const longestReplyCharacters = 16_000_000;
const longestTimerMs = 2 ** 31 - 1;

/** A child that runs users' code, and answers one request at a time with `{ reply }`. */
export class Runner {
  readonly log = new OutputLog();
  private readonly process: UserProcess;
  private readonly requests: Writable | undefined;
  private asking: { settle(answer: Answer<unknown>): void; onMessage?(message: object): void } | undefined;

  constructor({ channel: [requests, replies], ...launch }: RunnerLaunch) {
    this.process = new UserProcess(launch);
    const pipes = this.process.child.stdio ?? [];
    this.requests = pipes[requests] as Writable | undefined;
    for (const [descriptor, pipe] of pipes.entries()) {
      if (!pipe || descriptor === 0) continue;
      const output = (pipe as Readable).setEncoding('utf8');
      if (descriptor === replies) this.listen(output);
      else output.on('data', (text: string) => this.log.add(text));
    }
    void this.process.ended.then((ending) => this.asking?.settle({ kind: 'ended', ...ending }));
  }

  get running(): boolean {
    return this.process.running;
  }

  /** After anything but a reply, the process and its descendants are gone. Never rejects. */
  async ask<Reply>(request: object, { seconds, signal, onMessage, graceMs }: AskOptions): Promise<Answer<Reply>> {
    if (!this.running) return { kind: 'ended', ...(await this.process.ended) };
    this.process.keepParentAlive(true);
    const answer = await this.exchange(request, seconds * 1000, signal, onMessage);
    if (answer.kind === 'reply') {
      // What it printed came first, but by another pipe.
      await nextTurn();
      await nextTurn();
      this.process.keepParentAlive(false);
    } else {
      const wasStopped = answer.kind === 'timeout' || answer.kind === 'cancelled';
      if (wasStopped && graceMs && this.running) await this.exchange({ stop: answer.kind }, graceMs);
      await this.end();
    }
    return answer as Answer<Reply>;
  }

  send(message: object): void {
    if (this.running) this.requests?.write(messageLine(message));
  }

  end(): Promise<void> {
    return this.process.end();
  }

  private exchange(
    request: object,
    ms: number,
    signal?: AbortSignal,
    onMessage?: (message: object) => void,
  ): Promise<Answer<unknown>> {
    if (signal?.aborted) return Promise.resolve({ kind: 'cancelled' });
    const line = messageLine(request);
    return new Promise((resolve) => {
      const settle = (answer: Answer<unknown>): void => {
        this.asking = undefined;
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
        resolve(answer);
      };
      const onAbort = (): void => settle({ kind: 'cancelled' });
      const timer = setTimeout(() => settle({ kind: 'timeout' }), Math.min(ms, longestTimerMs));
      signal?.addEventListener('abort', onAbort);
      this.asking = { settle, onMessage };
      this.requests?.write(line);
    });
  }

  private listen(replies: Readable): void {
    readMessages(replies, {
      maxCharacters: longestReplyCharacters,
      onMessage: (message) => {
        if ('reply' in message) this.asking?.settle({ kind: 'reply', reply: message.reply });
        else this.asking?.onMessage?.(message);
      },
      onNoise: (text) => this.log.add(text),
      onTooLong: () => this.asking?.settle({ kind: 'too_large' }),
    });
  }
}
