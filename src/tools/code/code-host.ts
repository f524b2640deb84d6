import { englishOf, messageOf, UserError } from '../../base/errors';
import type { Json } from '../../base/json';
import { t } from '../../base/l10n';
import { Queue } from '../../base/workers/queue';
import type { CodeOutcome, CodeScope, FoundTool, ToolHost, ToolSource } from '../../core/ports/tool-host';

/** All that is kept for one source. Its methods are called one at a time, except the first. */
export interface Workplace {
  /** The tools as last loaded, unless their code has changed. It touches nothing, so a call may be under way. */
  unchangedTools(): Promise<FoundTool[] | undefined>;
  list(signal: AbortSignal): Promise<FoundTool[]>;
  call(name: string, input: Json, scope: CodeScope): Promise<CodeOutcome>;
  letGoOfCopy(signal: AbortSignal): Promise<void>;
  takeLog(): string;
  /** Gives up its process. It can be used again. */
  rest(): Promise<void>;
}

export interface Patience {
  /** For starting a process and importing the code. */
  loadSeconds?: number;
  /** After which an unused process ends. */
  idleSeconds?: number;
}

export const defaultPatience: Required<Patience> = { loadSeconds: 30, idleSeconds: 300 };

interface Place {
  workplace: Workplace;
  queue: Queue;
  isCalling?: boolean;
  idleTimer?: NodeJS.Timeout;
}

/** What hosts of users' code share: calls to one source take turns, failures are outcomes, and idle processes end. */
export class CodeHost<Source extends ToolSource> implements ToolHost<Source> {
  private readonly places = new Map<string, Place>();
  private readonly closing = new AbortController();

  constructor(
    private readonly open: (source: Source) => Workplace,
    private readonly idleSeconds = defaultPatience.idleSeconds,
  ) {}

  async listDuringCall(source: Source): Promise<FoundTool[] | undefined> {
    const { isCalling, workplace } = this.placeOf(source);
    return isCalling ? workplace.unchangedTools() : undefined;
  }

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
      const place = this.placeOf(source);
      place.isCalling = true;
      const outcome = await workplace.call(name, input, { ...scope, signal }).catch(failure);
      place.isCalling = false;
      const log = workplace.takeLog();
      return log ? { ...outcome, log } : outcome;
    }).catch(failure);
  }

  letGoOfCopy(source: Source): Promise<void> {
    return this.inTurn(source, undefined, (workplace, signal) => workplace.letGoOfCopy(signal));
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all(
      [...this.places.values()].map((place) =>
        place.queue.run(() => {
          clearTimeout(place.idleTimer);
          return place.workplace.rest();
        }),
      ),
    );
  }

  private async inTurn<T>(
    source: Source,
    stop: AbortSignal | undefined,
    work: (workplace: Workplace, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const signal = AbortSignal.any([this.closing.signal, ...(stop ? [stop] : [])]);
    signal.throwIfAborted();
    const place = this.placeOf(source);
    const { queue, workplace } = place;
    const rest = (): void => void queue.run(() => workplace.rest()).catch(() => undefined);
    return queue.run(() => {
      clearTimeout(place.idleTimer);
      return work(workplace, signal).finally(() => {
        place.idleTimer = setTimeout(rest, this.idleSeconds * 1000).unref();
      });
    }, signal);
  }

  private placeOf(source: Source): Place {
    const entries = Object.entries(source).filter(([, value]) => value !== undefined);
    const key = JSON.stringify(entries.sort());
    const place = this.places.get(key) ?? { workplace: this.open(source), queue: new Queue() };
    this.places.set(key, place);
    return place;
  }
}
