import pLimit from 'p-limit';
import { messageOf } from '../../../base/errors';
import { t } from '../../../base/l10n';
import { summarize } from '../../../base/text';
import type { Ending } from '../../../core/log/endings';
import type { Exit, Notice } from '../../../core/log/program-events';
import type { ModelCall, ResultSwap } from '../../../core/ports/program';
import type { ControllerPorts } from '../../ports';
import type { Writer } from '../../writer';
import { NothingRecorded } from './errors';
import { serve } from './exchange';
import type { ProgramLaunch } from './launch';
import { closeConversation, linesToKeep } from './record/closing';
import type { ProgramConversation } from './record/conversation';
import { Conversations } from './record/conversations';
import { Recorder } from './record/recorder';
import { hasWords } from './replay/new-words';
import { Diverged, Replay } from './replay/replay';
import type { RunScope } from './run-scope';

const reminderMs = 5000;

export interface RunParts extends Pick<RunScope, 'program' | 'data' | 'stops'> {
  ports: ControllerPorts;
  writer: Writer;
}

/** One run of a program, from its start to the logging of its end. */
export class ProgramRun {
  private readonly scope: RunScope;
  private readonly serving = new Map<ModelCall, Promise<void>>();
  private readonly over = new AbortController();
  private failure?: { ending: Ending; conversation?: ProgramConversation };
  private silence?: NodeJS.Timeout;
  private reminder?: NodeJS.Timeout;
  /** As of its last model call, so without the line that told it to quit. */
  private lines: string[] = [];

  constructor(
    private readonly launch: ProgramLaunch,
    { ports, writer, program, data, stops }: RunParts,
  ) {
    const { agent, fork, event } = launch;
    const swaps: ResultSwap[] = [];
    const replay = fork && new Replay(fork, fork.kept, swaps);
    const conversations = new Conversations(writer, data, replay, launch.branch);
    const recorder = new Recorder(ports.tools(agent), stops, swaps, fork ? undefined : event);
    this.scope = {
      ...{ agent, ports, program, data, conversations, recorder, stops, replay, swaps },
      inTurn: pLimit(1),
      over: this.over.signal,
      isEnding: () => this.over.signal.aborted || this.failure !== undefined,
      look: async () => ((await data.look(program)) ? conversations.noteRows() : undefined),
      show(conversation) {
        conversations.noteActive(conversation);
        stops.run.moveTo(conversation.branch ?? '');
      },
      fail: (ending, conversation) => {
        if (this.scope.isEnding()) return;
        this.failure = { ending, conversation };
        void program.end();
      },
    };
  }

  /** Resolves to the last conversation's branch, once the program is gone and its end is logged. */
  async follow(): Promise<string> {
    const { conversations, program, stops } = this.scope;
    const { fork, event } = this.launch;
    if (fork && conversations.target) {
      for (const each of [event, ...fork.opening]) conversations.target.append(each);
      this.scope.show(conversations.target);
    }
    this.watchSilence();
    const exit = await program.ended;
    this.over.abort();
    stops.end();
    await Promise.all(this.serving.values());
    clearTimeout(this.silence);
    clearTimeout(this.reminder);
    return this.close(exit);
  }

  onCall(call: ModelCall): void {
    const { stops, conversations, program, fail } = this.scope;
    this.lines = program.linesRead();
    if (stops.isHeld) call.keepWaiting();
    const served = serve(call, this.scope)
      .catch((error: unknown) => fail(endingOf(error), error instanceof Diverged ? conversations.target : undefined))
      .finally(() => {
        this.serving.delete(call);
        this.watchSilence();
      });
    this.serving.set(call, served);
    this.watchSilence();
  }

  /** A stop holds every request that waits at the relay. */
  keepWaiting(): void {
    for (const call of this.serving.keys()) call.keepWaiting();
  }

  /** A program that nobody can type to, and that has stopped calling its model, has hung. */
  private watchSilence(): void {
    const { agent, program, isEnding, fail } = this.scope;
    clearTimeout(this.silence);
    clearTimeout(this.reminder);
    if (this.serving.size > 0 || isEnding()) return;
    this.reminder = setTimeout(() => this.sayAwaited(), reminderMs);
    if (program.isInteractive) return;
    const seconds = agent.setup.limits.toolSeconds;
    const cause = { code: 'program_silent', seconds } as const;
    const ending: Ending = { type: 'ending', status: 'failed', cause, setting: ['limits', 'toolSeconds'] };
    this.silence = setTimeout(() => fail(ending), Math.min(seconds * 1000, 2 ** 31 - 1));
  }

  /** Spotter can type a program's questions again, but cannot send a server its requests. */
  private sayAwaited(): void {
    const { replay, conversations, stops } = this.scope;
    const step = replay?.unreached(conversations.target?.state.turn);
    if (step?.type !== 'question') return;
    const text = t`Waiting for the program to ask “${summarize(step.text, 200)}”. If it is a server, send it that request again.`;
    stops.run.show({ kind: 'activity', text });
  }

  private async close(exit: Exit): Promise<string> {
    const { conversations, recorder, replay, stops } = this.scope;
    const { target, logged } = conversations;
    const isStopped = stops.run.signal.aborted || exit.signal === 'SIGINT';
    const unreached = target && replay?.unreached(target.state.turn);
    if (unreached && exit.status === 0 && !isStopped)
      this.failure ??= { ending: endingOf(new Diverged({ step: unreached.id, how: 'ended' })), conversation: target };
    const notices = await this.lookLast();
    const typed = this.launch.event.questions ? undefined : linesToKeep(this.lines, logged);
    const end = { typed, exit, isStopped, failure: this.failure?.ending, notices, isLive: !replay?.missing };
    const last = logged.find((each) => each === this.failure?.conversation) ?? logged.at(-1);
    if (!last?.branch) throw new NothingRecorded(end);

    const question = this.launch.event.questions?.at(-1)?.trim();
    const isAsked = ({ state }: ProgramConversation): boolean =>
      state.turns.some(({ event }) => hasWords(event.text, question ?? ''));
    if (question && !replay && !logged.some(isAsked)) notices.push({ code: 'question_unused' });
    // An ending needs a turn to end.
    if (!last.state.turn && unreached?.type === 'question') last.append({ type: 'question', text: unreached.text });
    for (const conversation of logged) await closeConversation(conversation, end, recorder, conversation === last);
    this.scope.show(last);
    return last.branch;
  }

  /** What the program wrote after its last model call. */
  private async lookLast(): Promise<Notice[]> {
    const { replay, program, look } = this.scope;
    try {
      if (!replay?.missing) await look();
      return await program.takeNotices();
    } catch (error) {
      this.failure ??= { ending: endingOf(error) };
      return [];
    }
  }
}

function endingOf(error: unknown): Ending {
  const failed = { type: 'ending', status: 'failed' } as const;
  if (error instanceof Diverged) return { ...failed, cause: { code: 'program_diverged', ...error.divergence } };
  return { ...failed, message: messageOf(error) };
}
