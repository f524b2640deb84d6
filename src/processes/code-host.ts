import { englishOf, messageOf, UserError } from '../core/errors';
import type { Json } from '../core/json';
import { t } from '../core/l10n';
import type { CodeOutcome, CodeScope, FoundTool, ToolHost, ToolSource } from '../core/tool-host';

/** All that is kept for one source. Its methods are called one at a time. */
export interface Workplace {
  list(signal: AbortSignal): Promise<FoundTool[]>;
  call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome>;
  takeLog(): string;
  /** Gives up its process and files. It can be used again. */
  rest(): Promise<void>;
}

export interface Patience {
  /** For starting a process and importing the code. */
  loadSeconds?: number;
  /** After which an unused process ends. */
  idleSeconds?: number;
}

export const defaultPatience: Required<Patience> = { loadSeconds: 30, idleSeconds: 300 };

interface Queue {
  workplace: Workplace;
  last: Promise<unknown>;
  idleTimer?: NodeJS.Timeout;
}

/** What hosts of users' code share: calls to one source take turns, failures are outcomes, and idle processes end. */
export class CodeHost<Source extends ToolSource> implements ToolHost<Source> {
  private readonly queues = new Map<string, Queue>();
  private readonly closing = new AbortController();

  constructor(
    private readonly open: (source: Source) => Workplace,
    private readonly idleSeconds = defaultPatience.idleSeconds,
  ) {}

  list(source: Source): Promise<FoundTool[]> {
    return this.inTurn(source, undefined, (workplace, signal) => workplace.list(signal)).catch((error: unknown) => {
      throw error instanceof UserError ? error : new UserError(t`The tools could not be loaded: ${messageOf(error)}`);
    });
  }

  call(source: Source, name: string, input: Json, scope: CodeScope): Promise<CodeOutcome> {
    const failure = (error: unknown): CodeOutcome =>
      scope.signal.aborted || this.closing.signal.aborted
        ? { kind: 'cancelled' }
        : { kind: 'error', message: englishOf(error) };
    return this.inTurn(source, scope.signal, async (workplace, signal) => {
      const outcome = await workplace.call(name, input, { ...scope, signal }).catch(failure);
      const log = workplace.takeLog();
      return log ? { ...outcome, log } : outcome;
    }).catch(failure);
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all(
      [...this.queues.values()].map(async (queue) => {
        await queue.last;
        clearTimeout(queue.idleTimer);
        await queue.workplace.rest();
      }),
    );
  }

  /** Rejects at once when it is stopped while it waits. Once begun, the work itself answers the signal. */
  private inTurn<T>(
    source: Source,
    stop: AbortSignal | undefined,
    work: (workplace: Workplace, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const signal = AbortSignal.any([this.closing.signal, ...(stop ? [stop] : [])]);
      signal.throwIfAborted();
      const queue = this.queueOf(source);
      const leave = (): void => reject(signal.reason);
      signal.addEventListener('abort', leave);
      queue.last = queue.last.then(async () => {
        signal.removeEventListener('abort', leave);
        if (signal.aborted) return;
        clearTimeout(queue.idleTimer);
        await work(queue.workplace, signal).then(resolve, reject);
        queue.idleTimer = setTimeout(() => {
          queue.last = queue.last.then(() => queue.workplace.rest()).catch(() => undefined);
        }, this.idleSeconds * 1000).unref();
      });
    });
  }

  private queueOf(source: Source): Queue {
    const entries = Object.entries(source).filter(([, value]) => value !== undefined);
    const key = JSON.stringify(entries.sort());
    const queue = this.queues.get(key) ?? { workplace: this.open(source), last: Promise.resolve() };
    this.queues.set(key, queue);
    return queue;
  }
}
