import { receivedError } from '../errors';
import { currentLanguage } from '../l10n';
import type { Channel, OpenChannel } from './channels';
import { Interrupted } from './errors';
import type { Caller, FromPeer, Handlers, Reply, StopReason } from './protocol';

export interface AskOptions<Progress = unknown, Question = unknown, Answer = unknown> {
  seconds?: number;
  /** Makes `seconds` a limit on silence. */
  progressRestartsTimer?: boolean;
  signal?: AbortSignal;
  /** A peer that is stopped is told so, and is kept if it replies within this time. By default it is ended at once. */
  graceMs?: number;
  onProgress?(progress: Progress): void;
  /** Must not reject. */
  onQuestion?(question: Question): Promise<Answer>;
}

type OptionsFor<Handler> = Handler extends (argument: never, caller: Caller<infer P, infer Q, infer A>) => unknown
  ? AskOptions<P, Q, A>
  : never;

/** Rejects with what the handler threw, or with one of the errors in errors.ts. */
export type Ask<Api extends Handlers> = <Name extends keyof Api & string>(
  name: Name,
  argument: Parameters<Api[Name]>[0],
  options?: OptionsFor<Api[Name]>,
) => Promise<Awaited<ReturnType<Api[Name]>>>;

export const longestTimerMs = 2 ** 31 - 1;

/** Sends requests to one thread or process. The caller waits for each reply before it sends the next request. */
export class Client<Api extends Handlers> {
  private readonly channel: Channel;
  private pending: { receive(message: FromPeer): void; fail(error: Error): void } | undefined;
  private failure: Error | undefined;

  constructor(open: OpenChannel) {
    this.channel = open({
      onMessage: (message) => this.pending?.receive(message as FromPeer),
      onBroken: (error) => void this.end(error),
    });
    this.channel.send({ language: currentLanguage() });
  }

  get running(): boolean {
    return !this.failure && this.channel.running;
  }

  readonly ask = (async (name: string, argument: unknown, options: AskOptions = {}) => {
    if (options.signal?.aborted) throw new Interrupted('cancelled');
    if (this.failure) throw this.failure;
    this.channel.send({ name, argument });
    const reply = await this.awaitReply(options);
    if ('error' in reply) throw reply.forUser ? receivedError(reply) : new Error(reply.error);
    return reply.value;
  }) as Ask<Api>;

  /** Resolves once the peer is gone. A pending request, and any later one, rejects with `reason`. */
  end(reason: Error = new Interrupted('cancelled')): Promise<void> {
    this.failure ??= reason;
    this.pending?.fail(this.failure);
    return this.channel.end();
  }

  private awaitReply(options: AskOptions): Promise<Reply> {
    const { seconds, progressRestartsTimer, signal, graceMs, onProgress, onQuestion } = options;
    const { channel } = this;
    return new Promise((resolve, reject) => {
      let stopped: Interrupted | undefined;
      const stop = (reason: StopReason): void => {
        if (stopped) return;
        stopped = new Interrupted(reason);
        if (!graceMs) return void this.end();
        channel.send({ stop: reason });
        clearTimeout(timer);
        timer = setTimeout(() => void this.end(), graceMs);
      };
      const cancel = (): void => stop('cancelled');
      const finish = (outcome: Reply | Error): void => {
        this.pending = undefined;
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        // An idle peer must not keep the command line alive.
        if (this.running) channel.keepParentAlive(false);
        if (stopped || outcome instanceof Error) reject(stopped ?? outcome);
        else resolve(outcome);
      };
      const receive = (message: FromPeer): void => {
        if ('progress' in message) {
          if (stopped) return;
          if (progressRestartsTimer) timer?.refresh();
          onProgress?.(message.progress);
        } else if ('question' in message) {
          if (!stopped) void onQuestion?.(message.question).then((answer) => channel.send({ id: message.id, answer }));
        } else finish(message);
      };

      let timer =
        seconds === undefined ? undefined : setTimeout(stop, Math.min(seconds * 1000, longestTimerMs), 'timeout');
      signal?.addEventListener('abort', cancel);
      this.pending = { receive, fail: finish };
      channel.keepParentAlive(true);
    });
  }
}
