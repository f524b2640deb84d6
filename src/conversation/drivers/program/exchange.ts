import { requestEvent } from '../../../core/log/sent-request';
import type { Setup } from '../../../core/log/setup';
import { limitReached } from '../../../core/loop/gate';
import type { Delta, RawReply } from '../../../core/ports/model';
import type { ModelCall } from '../../../core/ports/program';
import { askInstead, type Outcome, passOn, played } from './model-step';
import type { Addition } from './record/addition';
import type { ProgramConversation } from './record/conversation';
import { type Part, partsOf } from './record/history';
import { Diverged } from './replay/replay';
import { endingOfReply, replyToGive, setupOfRequest } from './replies';
import type { RunScope } from './run-scope';

/** Takes one request of a program from its arrival to its reply. */
export async function serve(call: ModelCall, scope: RunScope): Promise<void> {
  const { inTurn, replay } = scope;
  const exchange = await inTurn(() => (scope.isEnding() ? undefined : new Exchange(call, scope).receive()));
  if (!exchange) return;
  if (replay?.missing) {
    call.keepWaiting();
    await replay.finished(scope.over);
  }
  if (exchange.hasReply) return inTurn(() => exchange.give(false));
  const recorded = inTurn(() => exchange.record());
  exchange.passEarly(recorded);
  const next = await recorded;
  const outcome = next && ('setup' in next ? await exchange.ask(next.setup) : next);
  if (outcome) await inTurn(() => exchange.recordOutcome(outcome));
}

class Exchange {
  /** It has a recorded reply, whose calls run after the fork. */
  hasReply = false;
  private readonly parts: Part[];
  private readonly conversation: ProgramConversation;
  /** What is left to record of the request. */
  private addition: Addition;
  /** The program gets the service's reply as it arrives, so no stop can hold it. */
  private isStreamed = false;
  private passed?: Promise<Outcome>;

  constructor(
    private readonly call: ModelCall,
    private readonly scope: RunScope,
  ) {
    this.parts = partsOf(call.request.messages);
    const { conversation, addition } = scope.conversations.place(this.parts, call.request.tools.length > 0);
    this.conversation = Object.assign(conversation, { call, calledAt: performance.now() });
    this.addition = addition;
  }

  /** Replays what is recorded of it. Undefined when that has answered it. */
  async receive(): Promise<this | undefined> {
    const { replay, data, program } = this.scope;
    const { recorded, ungiven } = this.conversation;
    if (!replay || !recorded || ungiven) return this;
    if (recorded.ahead.length === 0) {
      if (recorded.isCaller && replay.missing) throw new Diverged({ step: replay.missing.id, how: 'skipped' });
      return this;
    }
    const replayed = replay.take(recorded, this.addition, this.call.request);
    this.call.keepWaiting();
    await data.restore(program, replay.writes);
    replay.noteProgress();
    if ('rest' in replayed) this.addition = replayed.rest;
    else if (replayed.isLive) this.hasReply = true;
    else return void this.deliver(replyToGive(replayed.reply));
    return this;
  }

  /** Logs the results, the rows and the question that it brings, and takes it through the gate. */
  async record(): Promise<{ setup: Setup } | Outcome | undefined> {
    const { call, conversation, addition, scope } = this;
    if (scope.isEnding()) return undefined;
    if (conversation.recorded) scope.replay?.requireNewWords(conversation.recorded, addition.parts);
    if (conversation.ungiven && addition.parts.length === 0) return void this.deliver(conversation.ungiven);
    await scope.look();
    const setup = setupOfRequest(call.request, scope.agent.setup, scope.agent.program.effects);
    await scope.recorder.add(conversation, addition, setup);
    for (const notice of await scope.program.takeNotices()) conversation.append({ type: 'notice', notice });
    scope.show(conversation);
    const { turn } = conversation.state;
    const limit = turn && limitReached(turn, setup);
    if (limit) return void scope.fail(limit, conversation);
    call.swapResults(scope.swaps);
    const answer = this.passed ? undefined : await scope.stops.at(conversation, { at: 'model' });
    if (scope.isEnding()) return undefined;
    if (answer?.action === 'playModel') return played(answer);
    conversation.append(requestEvent(conversation.state.sent, call.body, setup.model, setup.model));
    return { setup };
  }

  /** Finding a step's rows takes as long as the database is large, so the service works meanwhile where it can. */
  passEarly(recorded: Promise<unknown>): void {
    const { conversation, scope } = this;
    const { turn } = conversation.state;
    const mayChange = scope.replay || scope.swaps.length > 0 || conversation.ungiven || this.mayHold;
    const mayEnd = scope.isEnding() || (turn && limitReached(turn, scope.agent.setup));
    if (this.isPassedOn && !mayChange && !mayEnd) this.passed = this.pass(recorded.catch(() => undefined));
  }

  ask(setup: Setup): Promise<Outcome> {
    const { call, conversation, scope } = this;
    if (this.isPassedOn) return this.passed ?? this.pass();
    const logged = conversation.state.entries.map(({ message }) => message);
    return askInstead(call, setup, logged, scope.ports, {
      signal: AbortSignal.any([call.signal, scope.over]),
      onDelta: (delta) => this.show(delta),
      branch: conversation.branch,
      onRetry: (retry) => conversation.append({ type: 'retry', ...retry }),
    });
  }

  async recordOutcome(outcome: Outcome): Promise<void> {
    const { call, conversation, scope } = this;
    // The program has hung up and asked again. Only a reply that the user wrote is worth keeping for that retry.
    if (conversation.call !== call && !('reply' in outcome && outcome.reply.author)) return;
    scope.show(conversation);
    if ('ending' in outcome) {
      if (!outcome.isService) return scope.fail(outcome.ending, conversation);
      conversation.call = undefined;
      if (!scope.isEnding()) conversation.append(outcome.ending);
      return call.release();
    }
    conversation.catchUp();
    conversation.append(outcome.reply);
    const ending = endingOfReply(outcome.reply);
    if (ending) conversation.append(ending);
    await this.give(outcome.isService);
  }

  /** Takes the last reply's calls through the gate, and lets the program have it. */
  async give(isService: boolean): Promise<void> {
    const { conversation, scope } = this;
    const isEdited = !this.isStreamed && (await scope.stops.atCalls(conversation));
    const { lastReply } = conversation;
    if (lastReply && !scope.isEnding()) this.deliver(replyToGive(lastReply), isService && !isEdited);
  }

  private get isPassedOn(): boolean {
    return this.scope.agent.setup.model.provider === 'program';
  }

  private get mayHold(): boolean {
    const { stepping, hasBreakpoints = false } = this.scope.stops.run.policy;
    return stepping || hasBreakpoints;
  }

  private pass(callsWaitFor?: Promise<unknown>): Promise<Outcome> {
    this.isStreamed = !this.mayHold;
    return passOn(this.call, { streams: this.isStreamed, callsWaitFor, onDelta: (delta) => this.show(delta) });
  }

  private show(delta: Delta): void {
    const { run } = this.scope.stops;
    if (run.branch === this.conversation.branch) run.show(delta);
  }

  private deliver(reply: RawReply, isAsItCame = false): void {
    const { call, conversation } = this;
    if (conversation.call === call) conversation.call = undefined;
    conversation.ungiven = reply;
    if (call.signal.aborted) return;
    conversation.noteGiven(this.parts, reply);
    if (isAsItCame) call.release();
    else call.answer(reply);
  }
}
