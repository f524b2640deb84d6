import pLimit from 'p-limit';
import { messageOf } from '../../../base/errors';
import { summarize } from '../../../base/text';
import type { Agent } from '../../../core/agent';
import type { Ending } from '../../../core/log/endings';
import { numberOf } from '../../../core/log/event-tree';
import type { EventBody } from '../../../core/log/events';
import type { Notice } from '../../../core/log/program-events';
import { requestEvent } from '../../../core/log/sent-request';
import type { Setup } from '../../../core/log/setup';
import { limitReached } from '../../../core/loop/gate';
import type { RawReply } from '../../../core/ports/model';
import type { ModelCall, Program, ResultSwap, RunningProgram } from '../../../core/ports/program';
import type { ControllerPorts } from '../../ports';
import type { Run } from '../../runs';
import type { Writer } from '../../writer';
import { closeConversation } from './closing';
import { ProgramConversation } from './conversation';
import { NothingRecorded } from './errors';
import type { Fork } from './fork';
import { type Addition, type Part, partsOf, sharedLength } from './history';
import { askInstead, type Outcome, passOn, played } from './model-step';
import type { ProgramData } from './program-data';
import { Recorder } from './recorder';
import { Diverged, Replay } from './replay';
import { endingOfReply, replyToGive, setupOfRequest } from './replies';
import { ProgramStops } from './stops';

export interface RunParts {
  ports: ControllerPorts;
  writer: Writer;
  agent: Agent & { program: Program };
  data: ProgramData;
  launch: Omit<Extract<EventBody, { type: 'launch' }>, 'replays'>;
  fork?: Fork;
  /** The branch for the first conversation, if it has been made already. */
  branch?: string;
  /** The command that is under way has reached a stop on this branch. */
  onHold(branch: string): void;
}

/** A request, and the conversation that it belongs to. */
interface Exchange {
  call: ModelCall;
  conversation: ProgramConversation;
  parts: Part[];
  /** What is left to record of it. */
  addition: Addition;
  /** It has been given a recorded reply, whose calls run after the fork. */
  hasReply?: boolean;
}

/** One run of a program: each of its model calls goes through `serve`. */
export class ProgramRun {
  readonly stops: ProgramStops;
  /** In the order in which they were last active. */
  private readonly conversations = new Set<ProgramConversation>();
  private readonly swaps: ResultSwap[] = [];
  private readonly recorder: Recorder;
  /** The log is written for one request at a time, so a stop holds every conversation. */
  private readonly inTurn = pLimit(1);
  private readonly serving = new Map<ModelCall, Promise<void>>();
  private readonly over = new AbortController();
  private readonly replay?: Replay;
  private readonly target?: ProgramConversation;
  private failure?: { ending: Ending; conversation?: ProgramConversation };
  private silence?: NodeJS.Timeout;
  private program!: RunningProgram;

  constructor(
    private readonly parts: RunParts,
    run: Run,
  ) {
    const { ports, writer, agent, data, fork } = parts;
    this.stops = new ProgramStops(run, (conversation) => {
      for (const call of this.serving.keys()) call.keepWaiting();
      parts.onHold(this.show(conversation));
    });
    this.recorder = new Recorder(ports.tools(agent), this.stops, this.swaps);
    if (!fork) return;
    this.replay = new Replay(fork, this.swaps);
    this.target = new ProgramConversation(writer, data, this.replay.target, fork.branch);
  }

  /** Resolves to the last conversation's branch, once the program is gone and its end is logged. */
  async follow(started: Promise<RunningProgram>): Promise<string> {
    const { fork, launch } = this.parts;
    await this.inTurn(async () => {
      this.program = await started;
      if (!fork || !this.target) return;
      const replays = { step: fork.step.id, until: fork.until };
      for (const event of [{ ...launch, replays }, ...fork.opening]) this.target.append(event);
      this.show(this.target);
    });
    this.watchSilence();
    const exit = await this.program.ended;
    this.over.abort();
    this.stops.end();
    await Promise.all(this.serving.values());
    clearTimeout(this.silence);
    return this.close(exit);
  }

  onCall(call: ModelCall): void {
    if (this.stops.isHeld) call.keepWaiting();
    const served = this.serve(call)
      .catch((error: unknown) => this.fail(endingOfError(error), error instanceof Diverged ? this.target : undefined))
      .finally(() => {
        this.serving.delete(call);
        this.watchSilence();
      });
    this.serving.set(call, served);
    this.watchSilence();
  }

  private async serve(call: ModelCall): Promise<void> {
    const exchange = await this.inTurn(() => this.receive(call));
    if (!exchange) return;
    if (this.replay?.missing) {
      call.keepWaiting();
      await this.replay.finished(this.over.signal);
    }
    if (this.isEnding) return;
    if (exchange.hasReply) return this.inTurn(() => this.give(exchange, false));
    const next = await this.inTurn(() => this.record(exchange));
    const outcome = next && ('setup' in next ? await this.ask(exchange, next.setup) : next);
    if (outcome) await this.inTurn(() => this.recordOutcome(exchange, outcome));
  }

  /** Finds the request's conversation. Undefined when it has been answered, as from the recording. */
  private async receive(call: ModelCall): Promise<Exchange | undefined> {
    if (this.isEnding) return undefined;
    const parts = partsOf(call.request.messages);
    const [known] = [...this.conversations]
      .flatMap((conversation) => {
        const addition = conversation.additionOf(parts);
        return addition ? { conversation, addition } : [];
      })
      .reverse()
      .sort((a, b) => b.addition.score - a.addition.score);
    const conversation = known?.conversation ?? this.begin(parts);
    const added = known?.addition ?? { results: [], parts };
    const addition = { ...added, parts: added.parts.slice(sharedLength(conversation.unanswered, added.parts)) };
    Object.assign(conversation, { call, calledAt: performance.now(), unanswered: added.parts });
    this.conversations.add(conversation);
    const exchange = { call, conversation, parts, addition };
    if (conversation.ungiven && addition.parts.length === 0) return void this.deliver(exchange, conversation.ungiven);
    if (!this.replay || !conversation.recorded?.ahead.length) return exchange;

    const replayed = this.replay.take(conversation.recorded, addition, call.request);
    call.keepWaiting();
    await this.parts.data.restore(this.program, this.replay.writes);
    this.replay.noteProgress();
    if ('rest' in replayed) return { ...exchange, addition: replayed.rest };
    if (replayed.isLive) return { ...exchange, hasReply: true };
    return void this.deliver(exchange, replyToGive(replayed.reply));
  }

  private begin(parts: Part[]): ProgramConversation {
    const { writer, data, branch } = this.parts;
    const { replay, target } = this;
    const recorded = replay?.claim(parts);
    const [question] = parts;
    if (replay?.missing && !recorded && question?.kind === 'question')
      throw new Diverged({ step: replay.missing.id, how: 'question', text: summarize(question.text, 200) });
    if (target && recorded === replay?.target) return target;
    return new ProgramConversation(writer, data, recorded, this.conversations.size === 0 ? branch : undefined);
  }

  /** Logs the results, the rows and the question that a request brings, and takes it through the gate. */
  private async record({ call, conversation, addition }: Exchange): Promise<{ setup: Setup } | Outcome | undefined> {
    const { agent, writer, launch } = this.parts;
    await this.look();
    if (writer.conversation.tree.launches.length === 0) {
      conversation.join();
      conversation.append(launch);
    }
    const setup = setupOfRequest(call.request, agent.setup, agent.program.effects);
    await this.recorder.add(conversation, addition, setup);
    for (const notice of await this.program.takeNotices()) conversation.append({ type: 'notice', notice });
    this.show(conversation);
    const { turn } = conversation.state;
    const limit = turn && limitReached(turn, setup);
    if (limit) return void this.fail(limit, conversation);
    const answer = await this.stops.at(conversation, { at: 'model' });
    if (this.isEnding) return undefined;
    if (answer?.action === 'playModel') return played(answer);
    call.swapResults(this.swaps);
    conversation.append(requestEvent(conversation.state.sent, call.body, setup.model, setup.model));
    return { setup };
  }

  private ask({ call, conversation }: Exchange, setup: Setup): Promise<Outcome> {
    const { stepping, hasBreakpoints } = this.stops.run.policy;
    const options: Parameters<typeof passOn>[1] = {
      conversation,
      setup,
      signal: AbortSignal.any([call.signal, this.over.signal]),
      streams: !stepping && !hasBreakpoints,
      onDelta: (delta) => this.stops.run.branch === conversation.branch && this.stops.run.show(delta),
    };
    conversation.isStreamed = options.streams && this.parts.agent.setup.model.provider === 'program';
    return this.parts.agent.setup.model.provider === 'program'
      ? passOn(call, options)
      : askInstead(call, this.parts.ports, options);
  }

  private async recordOutcome(exchange: Exchange, outcome: Outcome): Promise<void> {
    const { call, conversation } = exchange;
    this.show(conversation);
    if ('ending' in outcome) {
      if (!outcome.isService) return this.fail(outcome.ending, conversation);
      if (conversation.call === call) conversation.call = undefined;
      if (!this.isEnding) conversation.append(outcome.ending);
      return call.release();
    }
    conversation.catchUp();
    conversation.append(outcome.reply);
    const ending = endingOfReply(outcome.reply);
    if (ending) conversation.append(ending);
    await this.give(exchange, outcome.isService);
  }

  /** Takes the last reply's calls through the gate, and lets the program have it. */
  private async give(exchange: Exchange, isService: boolean): Promise<void> {
    const { conversation } = exchange;
    const isSeen = isService && conversation.isStreamed;
    const isEdited = !isSeen && (await this.stops.atCalls(conversation));
    const { lastReply } = conversation;
    if (lastReply && !this.isEnding) this.deliver(exchange, replyToGive(lastReply), isService && !isEdited);
  }

  private deliver({ call, conversation, parts }: Exchange, reply: RawReply, isAsItCame = false): void {
    if (conversation.call === call) conversation.call = undefined;
    conversation.ungiven = reply;
    if (call.signal.aborted) return;
    conversation.noteGiven(parts, reply);
    if (isAsItCame) call.release();
    else call.answer(reply);
  }

  private async look(): Promise<void> {
    if (!(await this.parts.data.look(this.program))) return;
    const all = [...this.conversations];
    for (const conversation of all) conversation.hasOverlap ||= all.some((other) => conversation.overlaps(other));
  }

  /** Makes it the conversation that the command under way is on. */
  private show(conversation: ProgramConversation): string {
    const { branch = '' } = conversation;
    if (this.conversations.delete(conversation)) this.conversations.add(conversation);
    this.stops.run.moveTo(branch);
    return branch;
  }

  /** A program that nobody can type to, and that has stopped calling its model, has hung. */
  private watchSilence(): void {
    clearTimeout(this.silence);
    if (this.serving.size > 0 || this.isEnding || this.program.isInteractive) return;
    const seconds = this.parts.agent.setup.limits.toolSeconds;
    const cause = { code: 'program_silent', seconds } as const;
    const ending: Ending = { type: 'ending', status: 'failed', cause, setting: ['limits', 'toolSeconds'] };
    this.silence = setTimeout(() => this.fail(ending), Math.min(seconds * 1000, 2 ** 31 - 1));
  }

  private hasGoneLive({ state }: ProgramConversation): boolean {
    return (
      state.turn?.event.branch === this.target?.branch &&
      numberOf(state.turn?.key ?? '') > numberOf(this.parts.fork?.step.id ?? '')
    );
  }

  private get isEnding(): boolean {
    return this.over.signal.aborted || this.failure !== undefined;
  }

  private fail(ending: Ending, conversation?: ProgramConversation): void {
    if (this.isEnding) return;
    this.failure = { ending, conversation };
    void this.program.end();
  }

  private async close(exit: Awaited<RunningProgram['ended']>): Promise<string> {
    const { replay, target, parts } = this;
    const isStopped = this.stops.run.signal.aborted || exit.signal === 'SIGINT';
    const unreached =
      parts.fork &&
      target &&
      (replay?.missing ?? (parts.fork.awaitsQuestion && !this.hasGoneLive(target) ? parts.fork.step : undefined));
    if (unreached && exit.status === 0 && !isStopped)
      this.failure ??= {
        ending: endingOfError(new Diverged({ step: unreached.id, how: 'ended' })),
        conversation: target,
      };
    const failed = (error: unknown): [] => {
      this.failure ??= { ending: endingOfError(error) };
      return [];
    };
    if (!replay?.missing) await this.look().catch(failed);
    const notices: Notice[] = await this.program.takeNotices().catch(failed);
    const recorded = [...new Set([target, ...this.conversations])].flatMap((each) => (each?.branch ? each : []));
    const blamed = recorded.find((each) => each === this.failure?.conversation);
    const last = blamed ?? [...this.conversations].findLast(({ branch }) => branch) ?? target;
    if (!last?.branch) throw new NothingRecorded({ exit, isStopped, failure: this.failure?.ending, notices });
    const asked = recorded.flatMap(({ state }) => state.turns.map(({ event }) => event.text));
    const question = parts.launch.questions?.at(-1)?.trim();
    if (question && !unreached && !asked.some((text) => text.includes(question)))
      notices.push({ code: 'question_unused' });
    // An ending needs a turn to end.
    if (!last.state.turn && parts.fork?.step.type === 'question') last.append(questionOf(parts.fork.step));
    for (const conversation of recorded)
      await closeConversation(
        conversation,
        { exit, isStopped, failure: this.failure?.ending, notices },
        this.recorder,
        conversation === last,
      );
    return this.show(last);
  }
}

function questionOf({ text }: { text: string }): EventBody {
  return { type: 'question', text };
}

function endingOfError(error: unknown): Ending {
  const failed = { type: 'ending', status: 'failed' } as const;
  if (error instanceof Diverged) return { ...failed, cause: { code: 'program_diverged', ...error.divergence } };
  return { ...failed, message: messageOf(error) };
}
