import { UserError } from '../../base/errors';
import { threadChannel } from '../../base/workers/channels';
import type { Ask } from '../../base/workers/client';
import { Interrupted } from '../../base/workers/errors';
import { RestartingClient } from '../../base/workers/restarting-client';
import type { DataState } from '../../core/ports/database';
import { rowsToReplay } from '../merge-changes';
import type { WorkerApi, WorkerSettings } from './worker-api';

/** A worker that holds a copy of one state at a time. */
export class CopyWorker {
  private readonly client: RestartingClient<WorkerApi>;
  /** What the worker had applied when it last answered. */
  private applied: { image: string | null; steps: string[]; untouchedIn?: object } | undefined;

  constructor(file: string, settings: WorkerSettings) {
    this.client = new RestartingClient(threadChannel(file, settings));
  }

  get life(): object | undefined {
    return this.client.peer;
  }

  on<T>(state: DataState, work: (ask: Ask<WorkerApi>) => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.client.exclusive(async (ask) => {
      await this.moveTo(state, ask);
      return work(ask);
    }, signal);
  }

  /** The work in hand has only read, so more on the same state needs no move. */
  noteUntouched(): void {
    if (this.applied) this.applied.untouchedIn = this.life;
  }

  dispose(): Promise<void> {
    return this.client.dispose();
  }

  /** Sends only the steps that the worker lacks, counted from the state's last image. */
  private async moveTo(state: DataState, ask: Ask<WorkerApi>): Promise<void> {
    const { image, writes } = fromLastImage(state);
    const steps = stepsOf({ image, writes });
    const shared = this.applied?.image === image ? sharedLength(this.applied.steps, steps) : 0;
    const move = (keep: number): Promise<boolean> =>
      ask('move', { image, keep, add: writes.slice(keep).map(({ changes }) => rowsToReplay(changes)) });
    const { life } = this;
    const isThere =
      life &&
      this.applied?.untouchedIn === life &&
      this.applied.image === image &&
      [steps, this.applied.steps].every(({ length }) => length === shared);
    this.applied = undefined;
    // A worker that has started since then has nothing, and says so.
    if (!isThere && !(await move(shared))) await move(0);
    this.applied = { image, steps };
  }
}

/** The same data, as the last image that a step left and the steps from that one on. */
export function fromLastImage({ image, writes }: DataState): DataState {
  const last = writes.findLastIndex(({ changes }) => changes.image !== undefined);
  return { image: writes[last]?.changes.image ?? image, writes: writes.slice(Math.max(last, 0)) };
}

export function stepsOf({ writes }: DataState): string[] {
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
