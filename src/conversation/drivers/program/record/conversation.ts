import { sameJson } from '../../../../base/json';
import type { CallRecord } from '../../../../core/log/calls';
import type { EventTree } from '../../../../core/log/event-tree';
import type { EventBody } from '../../../../core/log/events';
import { fold } from '../../../../core/log/fold';
import { toolUsesOf } from '../../../../core/log/messages';
import type { BranchState } from '../../../../core/log/state';
import { type ModelStep, openCalls, repliesIn, type ToolStep } from '../../../../core/log/turns';
import { replyOf } from '../../../../core/loop/replies';
import type { RawReply } from '../../../../core/ports/model';
import type { ModelCall } from '../../../../core/ports/program';
import type { Writer } from '../../../writer';
import type { Recorded } from '../replay/kept';
import { additionTo, type Fit } from './addition';
import { type Part, sharedLength } from './history';
import type { ProgramData, Start } from './program-data';

/** One of the conversations that a running program holds with its model, and the branch that records it. */
export class ProgramConversation {
  /** The program's history, through the last reply that it was given. */
  history: Part[] = [];
  /** What a request that got no reply had added to that. */
  unanswered: Part[] = [];
  /** Whether its last request offered any. */
  offersTools = false;
  /** A reply that the program hung up on. Its retry gets it. */
  ungiven?: RawReply;
  /** The request that waits at the relay. */
  call?: ModelCall;
  calledAt = 0;
  /** When its calls began to run, if they are running. */
  callsBeganAt?: number;
  /** Rows changed while another conversation's calls ran beside its own. */
  hasOverlap = false;
  readonly beganAt = performance.now();
  /** How far the branch has followed the program's data. */
  private followed?: { start: Start; writes: number };

  /** A conversation that is replayed is `recorded`, and gets a branch only when it has something new. */
  constructor(
    private readonly writer: Writer,
    private readonly data: ProgramData,
    readonly recorded?: Recorded,
    public branch?: string,
  ) {}

  get state(): BranchState {
    return fold(this.tree.pathTo((this.branch && this.tree.head(this.branch)) || this.recorded?.head));
  }

  get lastReply(): ModelStep | undefined {
    return repliesIn(this.state.turns.slice(-1)).at(-1);
  }

  get openCalls(): ToolStep[] {
    const { turn } = this.state;
    return turn ? openCalls(turn) : [];
  }

  /** What a request adds to this conversation, if it can be this one's. */
  additionOf(parts: Part[], offersTools: boolean): Fit | undefined {
    if (this.call && !this.call.signal.aborted) return undefined;
    const isRetry = this.history.length === 0 && this.unanswered.length > 0;
    if (!isRetry) {
      const addition = additionTo(this.history, parts);
      // A question about the history, as for a title or a guardrail, which the conversation goes on without.
      const isAside = this.offersTools && !offersTools && addition?.results.length === 0 && addition.parts.length > 0;
      return isAside ? undefined : addition;
    }
    return sharedLength(this.unanswered, parts) === this.unanswered.length
      ? { results: [], parts, score: 0 }
      : undefined;
  }

  /** The program has been given this reply to a request with these parts. */
  noteGiven(parts: Part[], reply: RawReply): void {
    const { content } = replyOf(reply, 0, (id) => id);
    this.history = [...parts, { kind: 'reply', content, results: [] }];
    this.unanswered = [];
    this.ungiven = undefined;
    this.callsBeganAt = toolUsesOf(content).length > 0 ? performance.now() : undefined;
  }

  append(event: EventBody): void {
    this.branch ??= this.tree.size === 0 ? this.tree.id : this.tree.nextBranchId();
    this.writer.append(this.branch, event, this.recorded?.head?.id);
  }

  /** Gives the branch the program's snapshot. A replayed branch that lacks another's rows gets those too. */
  join(): void {
    const { data } = this;
    if (this.followed?.start === data.start) return;
    const own = this.state.data;
    const isLevel =
      this.state.last !== undefined &&
      own.snapshot === data.state.snapshot &&
      own.writes.every(({ step }, at) => step === data.state.writes[at]?.step);
    if (!isLevel) this.append(data.start);
    this.followed = { start: data.start, writes: isLevel ? own.writes.length : 0 };
  }

  /** The rows that the branch lacks. The caller logs them. */
  takeChanges(): CallRecord['changes'] {
    this.join();
    const changes = this.data.changesFrom(this.followed?.writes ?? 0);
    this.followed = { start: this.data.start, writes: this.data.state.writes.length };
    this.data.logged = this.data.state.writes.length;
    return changes;
  }

  catchUp(): void {
    const isKnown = this.data.logged === this.data.state.writes.length;
    const changes = this.takeChanges();
    if (changes) this.append({ type: 'changes', changes, ...(isKnown && { isKnown }) });
  }

  noteSetup(setup: NonNullable<BranchState['setup']>): void {
    if (!sameJson(this.state.setup, setup)) this.append({ type: 'setup', setup });
  }

  /** Whether both ran calls at once, and neither is held inside a call of the other's. */
  overlaps(other: ProgramConversation): boolean {
    return other !== this && other.beganAt < (this.callsBeganAt ?? 0) && this.beganAt < (other.callsBeganAt ?? 0);
  }

  private get tree(): EventTree {
    return this.writer.conversation.tree;
  }
}
