import { UserError } from '../../../base/errors';
import { threadChannel } from '../../../base/workers/channels';
import type { Ask } from '../../../base/workers/client';
import { Interrupted } from '../../../base/workers/errors';
import { toJsonText } from '../../../base/workers/json-text';
import { RestartingClient } from '../../../base/workers/restarting-client';
import type { DataState } from '../../../core/log/data-state';
import { rowsToReplay } from '../../merge-changes';
import type { WorkerApi, WorkerSettings } from '../worker';

/** A worker that holds a copy of one state at a time. */
export class CopyWorker {
  private readonly client: RestartingClient<WorkerApi>;
  /** What the worker had applied when it last answered. */
  private applied: { snapshot: string | null; steps: string[]; untouchedIn?: object } | undefined;

  constructor(file: string, settings: WorkerSettings) {
    this.client = new RestartingClient(threadChannel(file, settings));
  }

  /** Another object each time that the worker restarts. */
  get thread(): object | undefined {
    return this.client.peer;
  }

  on<T>(state: DataState, work: (ask: Ask<WorkerApi>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.client.exclusive(async (ask) => {
      await this.moveTo(state, ask);
      return work(ask);
    }, signal);
  }

  /** The current request has only read, so the next one on the same state needs no move. */
  noteUntouched(): void {
    if (this.applied) this.applied.untouchedIn = this.thread;
  }

  dispose(): Promise<void> {
    return this.client.dispose();
  }

  /** Sends only the steps that the worker lacks, counted from the state's last snapshot. */
  private async moveTo(state: DataState, ask: Ask<WorkerApi>): Promise<void> {
    const { snapshot, writes } = fromLastSnapshot(state);
    const steps = stepsOf({ writes });
    const shared = this.applied?.snapshot === snapshot ? sharedLength(this.applied.steps, steps) : 0;
    const move = (keep: number): Promise<boolean> =>
      ask('move', toJsonText({ snapshot, keep, add: writes.slice(keep).map(({ changes }) => rowsToReplay(changes)) }));
    const { thread } = this;
    const isThere =
      thread &&
      this.applied?.untouchedIn === thread &&
      this.applied.snapshot === snapshot &&
      [steps, this.applied.steps].every(({ length }) => length === shared);
    this.applied = undefined;
    // A worker that has restarted has no steps, and refuses the first move.
    if (!isThere && !(await move(shared))) await move(0);
    this.applied = { snapshot, steps };
  }
}

/** The same data, as the last snapshot that a step left and the steps from that one on. */
export function fromLastSnapshot({ engine, snapshot, writes }: DataState): DataState {
  const last = writes.findLastIndex(({ changes }) => changes.snapshot !== undefined);
  return { engine, snapshot: writes[last]?.changes.snapshot ?? snapshot, writes: writes.slice(Math.max(last, 0)) };
}

export function stepsOf({ writes }: Pick<DataState, 'writes'>): string[] {
  return writes.map(({ step }) => step);
}

export function sharedLength(one: string[], other: string[]): number {
  const firstDifference = one.findIndex((step, at) => step !== other[at]);
  return firstDifference < 0 ? one.length : firstDifference;
}

export async function explainTimeout<T>(answer: Promise<T>, message: string): Promise<T> {
  try {
    return await answer;
  } catch (error) {
    throw error instanceof Interrupted && error.reason === 'timeout' ? new UserError(message) : error;
  }
}
