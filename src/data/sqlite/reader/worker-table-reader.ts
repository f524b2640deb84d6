import { t } from '../../../base/l10n';
import { Interrupted } from '../../../base/workers/errors';
import type { DataState } from '../../../core/log/data-state';
import type { TableChanges } from '../../../core/log/rows';
import type { TableInfo } from '../../../core/ports/table-info';
import type { CellAddress, Excerpt, Listing, RowQuery, TableReader } from '../../../core/ports/table-reader';
import { type CopyWorker, explainTimeout } from '../copy/copy-worker';

const seconds = 60;
/** How long a cancelled listing may take to notice. Only a view's own query takes longer, and its worker is ended. */
const graceMs = 1000;

/** Reads in a worker and on a copy of its own, so that neither a job nor a listing ever waits for the other. */
export class WorkerTableReader implements TableReader {
  private running: CopyWorker | undefined;
  private marked: { changes: TableChanges | undefined; thread: object | undefined } | undefined;
  private isDisposed = false;

  constructor(private readonly startWorker: () => CopyWorker) {}

  async tables(state: DataState): Promise<TableInfo[]> {
    return this.worker().on(state, (ask) => ask('tables', undefined));
  }

  async list(state: DataState, { changes, ...query }: RowQuery, signal: AbortSignal): Promise<Listing | undefined> {
    const worker = this.worker();
    const listing = worker.on(state, async (ask) => {
      if (signal.aborted) return undefined;
      const { thread } = worker;
      if (this.marked?.thread !== thread || this.marked?.changes !== changes) await ask('markChanges', changes);
      this.marked = { changes, thread };
      return withCancelFlag(signal, (cancelled, overdue) =>
        ask('list', { ...query, cancelled, now: state.now }, { seconds, signal: overdue }),
      );
    });
    try {
      const listed = await explainTimeout(listing, tooSlow(query.table));
      return signal.aborted ? undefined : listed;
    } catch (error) {
      if (signal.aborted) return undefined;
      throw error;
    }
  }

  async value(state: DataState, address: CellAddress, most: number): Promise<Excerpt> {
    const value = this.worker().on(state, (ask) => ask('value', { ...address, most, now: state.now }, { seconds }));
    return explainTimeout(value, tooSlow(address.table));
  }

  async release(): Promise<void> {
    const worker = this.running;
    this.running = undefined;
    this.marked = undefined;
    await worker?.dispose();
  }

  dispose(): Promise<void> {
    this.isDisposed = true;
    return this.release();
  }

  private worker(): CopyWorker {
    if (this.isDisposed) throw new Interrupted('cancelled');
    this.running ??= this.startWorker();
    return this.running;
  }
}

/** Ending the worker would lose its copy and all that it has read, so it is first asked to stop, by a shared flag. */
async function withCancelFlag<T>(
  signal: AbortSignal,
  work: (cancelled: Int32Array, overdue: AbortSignal) => Promise<T>,
): Promise<T> {
  const cancelled = new Int32Array(new SharedArrayBuffer(4));
  const overdue = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const cancel = (): void => {
    Atomics.store(cancelled, 0, 1);
    timer = setTimeout(() => overdue.abort(), graceMs);
  };
  if (signal.aborted) cancel();
  else signal.addEventListener('abort', cancel);
  try {
    return await work(cancelled, overdue.signal);
  } finally {
    signal.removeEventListener('abort', cancel);
    clearTimeout(timer);
  }
}

function tooSlow(table: string): string {
  return t`Reading ${table} took more than ${seconds} seconds. If it is a view, check that its query ends.`;
}
