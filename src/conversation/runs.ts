import { t } from '../base/l10n';
import { conversationOf } from '../core/log/event-tree';
import type { GatePolicy } from '../core/loop/gate';
import type { Delta } from '../core/ports/model';
import type { Change, Live } from './commands';

/** A command that is under way. */
export class Run {
  /** Both are unknown while a new conversation is being made. */
  conversation?: string;
  branch?: string;
  live: Live = { text: '', reasoning: '' };
  /** Never rejects. */
  done: Promise<unknown> = Promise.resolve();
  readonly signal: AbortSignal;
  private told?: string;
  private readonly abort = new AbortController();

  constructor(
    readonly policy: GatePolicy,
    private readonly emit: (change: Change) => void,
    signal?: AbortSignal,
    private readonly onBranch?: (branch: string) => void,
  ) {
    this.signal = signal ? AbortSignal.any([signal, this.abort.signal]) : this.abort.signal;
  }

  show(delta: Delta): void {
    const { live } = this;
    if (delta.kind === 'text' || delta.kind === 'reasoning') live[delta.kind] += delta.text;
    live.activity =
      delta.kind === 'activity' ? delta.text : delta.kind === 'call' ? t`Calling ${delta.name}` : undefined;
    live.done = delta.kind === 'activity' ? delta.done : undefined;
    this.emit({ kind: 'delta', branch: this.branch, delta });
  }

  /** The command has its branch, or a program has turned to another. Whatever was streaming is over. */
  moveTo(branch: string): void {
    const isNew = branch !== this.told;
    Object.assign(this, { conversation: conversationOf(branch), branch, told: branch });
    this.clearLive();
    if (isNew) this.onBranch?.(branch);
  }

  clearLive(): void {
    this.live = { text: '', reasoning: '' };
  }

  async stop(): Promise<void> {
    this.abort.abort();
    await this.done;
  }
}

/** The commands of one agent that are under way: at most one in each conversation. */
export class Runs {
  private readonly active = new Set<Run>();

  constructor(private readonly onActivity: () => void) {}

  start<T>(run: Run, task: () => Promise<T>): Promise<T> {
    this.active.add(run);
    const result = task().finally(() => {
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

  async stopAll(): Promise<void> {
    await Promise.all([...this.active].map((run) => run.stop()));
  }
}
