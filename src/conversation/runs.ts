import type { GatePolicy } from '../core/loop/gate';
import type { Live } from './ports';

/** A command that is under way. */
export interface Run {
  /** Both are unknown while a new conversation is being made. */
  conversation?: string;
  branch?: string;
  abort: AbortController;
  policy: GatePolicy;
  live: Live;
  /** Never rejects. */
  done: Promise<unknown>;
}

/** The commands of one agent that are under way: at most one in each conversation. */
export class Runs {
  private readonly active = new Set<Run>();

  constructor(private readonly onActivity: () => void) {}

  start<T>(place: Pick<Run, 'conversation' | 'branch' | 'policy'>, task: (run: Run) => Promise<T>): Promise<T> {
    const run: Run = {
      ...place,
      abort: new AbortController(),
      live: { text: '', reasoning: '' },
      done: Promise.resolve(),
    };
    this.active.add(run);
    const result = task(run).finally(() => {
      this.active.delete(run);
      this.onActivity();
    });
    run.done = result.catch(() => undefined);
    this.onActivity();
    return result;
  }

  /** With no conversation, the run that is making one. */
  in(conversation: string | undefined): Run | undefined {
    return [...this.active].find((run) => run.conversation === conversation);
  }

  async stop(run: Run | undefined): Promise<void> {
    run?.abort.abort();
    await run?.done;
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.active].map((run) => this.stop(run)));
  }
}
