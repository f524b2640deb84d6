import { EventEmitter, once } from 'node:events';
import { summarize } from '../../../../base/text';
import { toolResultOf } from '../../../../core/log/calls';
import type { DataState } from '../../../../core/log/data-state';
import type { Divergence } from '../../../../core/log/endings';
import { numberOf } from '../../../../core/log/event-tree';
import type { LogEvent } from '../../../../core/log/events';
import { fold } from '../../../../core/log/fold';
import { resultText, type ToolResult } from '../../../../core/log/messages';
import type { Spoken } from '../../../../core/log/program-runs';
import { type ModelStep, repliesIn, type Turn } from '../../../../core/log/turns';
import type { ProgramRequest, ResultSwap } from '../../../../core/ports/program';
import type { Addition } from '../record/addition';
import type { Part, QuestionPart, Results } from '../record/history';
import type { Fork } from './fork';
import { type Kept, type Recorded, through } from './kept';
import { programsOwnQuestion } from './new-words';

const longestWaitMs = 30_000;

/** The program took another path than the recorded one. */
export class Diverged extends Error {
  constructor(readonly divergence: Divergence) {
    super(divergence.how);
  }
}

/** What a request leaves once its recorded part is taken: a recorded reply to give, or the rest to record. */
export type Replayed = { reply: ModelStep; isLive: boolean } | { rest: Addition };

/** Follows a program through the recorded steps before a fork, by their position in each conversation. */
export class Replay {
  readonly target: Recorded;
  private readonly all: Recorded[];
  private readonly unclaimed: Set<Recorded>;
  private readonly progress = new EventEmitter().setMaxListeners(0);
  /** The latest recorded step that the program has reached. */
  private reached?: { path: LogEvent[]; event: LogEvent };
  /** The old words of the question at the fork, until the program has asked it. */
  private replaced?: string;

  constructor(
    private readonly fork: Fork,
    { target, others }: Kept,
    private readonly swaps: ResultSwap[],
  ) {
    this.target = target;
    this.replaced = fork.replaced?.text;
    this.all = [target, ...others];
    this.unclaimed = new Set(
      this.all.toSorted((a, b) => numberOf(a.path[0]?.id ?? '') - numberOf(b.path[0]?.id ?? '')),
    );
  }

  /** The first kept step that the program has not reached. */
  get missing(): Spoken | undefined {
    return this.all.flatMap(({ ahead }) => ahead.slice(0, 1)).sort((a, b) => numberOf(a.id) - numberOf(b.id))[0];
  }

  /** The step that a program which has ended did not reach. `turn` is the target's last. */
  unreached(turn: Turn | undefined): LogEvent | undefined {
    const { awaitsQuestion, step } = this.fork;
    return this.missing ?? (awaitsQuestion && numberOf(turn?.key ?? '') <= numberOf(step.id) ? step : undefined);
  }

  get writes(): DataState['writes'] {
    const { path = [], event } = this.reached ?? {};
    return fold(through(path, event)).data.writes;
  }

  /** A conversation that is past the fork waits for the others, whose rows are restored over whatever it would write. */
  async finished(signal: AbortSignal): Promise<void> {
    for (let step = this.missing; step; step = this.missing) {
      const waiting = AbortSignal.any([signal, AbortSignal.timeout(longestWaitMs)]);
      const missed = new Diverged({ step: step.id, how: 'skipped' });
      await once(this.progress, 'step', { signal: waiting }).catch(() => Promise.reject(missed));
    }
  }

  noteProgress(): void {
    this.progress.emit('step');
  }

  /** The recorded conversation that a new one repeats. Concurrent ones can begin in any order. */
  claim(parts: Part[]): Recorded | undefined {
    const [first] = parts;
    const asksTheSame = ({ path }: Recorded): boolean => {
      const question = path.find((event) => event.type === 'question');
      return first?.kind === 'question' && isSameQuestion(first.text, question?.text ?? '');
    };
    const waiting = [...this.unclaimed];
    const recorded = waiting.find(asksTheSame) ?? waiting.find(({ head }) => head);
    if (recorded) this.unclaimed.delete(recorded);
    return recorded;
  }

  /** A question that is in the program's code comes back as it was, whatever the program is given. */
  requireNewWords(recorded: Recorded, parts: Part[]): void {
    const question = parts.findLast((part) => part.kind === 'question');
    if (recorded !== this.target || !question) return;
    const { replaced } = this;
    this.replaced = undefined;
    if (question.text === replaced) throw programsOwnQuestion();
  }

  take(recorded: Recorded, { results, parts }: Addition, request: ProgramRequest): Replayed {
    this.takeResults(recorded, results);
    const rest = parts.filter((part) => !this.takePart(recorded, part));
    const next = this.advance(recorded);
    if (!next) return { rest: { results, parts: rest } };
    const reply = repliesIn(fold(recorded.path).turns).find(({ event }) => event === next);
    if (!reply || reply.event.author === 'program') throw new Diverged({ step: next.id, how: 'skipped' });
    const lost = reply.calls.find(({ tool }) => tool && !request.tools.some(({ name }) => name === tool.name));
    if (lost) throw new Diverged({ step: next.id, how: 'tool', text: lost.call.name });
    return { reply, isLive: recorded.ahead.length === 0 && recorded.runsCallsLive };
  }

  /** False when the part comes after the fork. */
  private takePart(recorded: Recorded, part: Part): boolean {
    const next = this.advance(recorded);
    if (!next) return false;
    if (part.kind === 'question') this.takeQuestion(next, part);
    else if (next.type === 'reply' && next.author === 'program') this.takeResults(recorded, part.results);
    // It has a reply that it was not given in this run.
    else throw new Diverged({ step: next.id, how: 'history' });
    return true;
  }

  /** A program can put what its code gave into a question, and the model goes on from the recorded ids there too. */
  private takeQuestion(next: Spoken, { text, after }: QuestionPart): void {
    if (next.type !== 'question' || !isSameQuestion(next.text, text))
      throw new Diverged({ step: next.id, how: 'question', text: summarize(text, 200) });
    if (after === undefined || text === next.text) return;
    const result: ToolResult = { toolUseId: '', status: 'success', content: [{ text: next.text }] };
    this.swaps.push({ toolUseId: '', after, text, result });
  }

  /** The tools have run again, but the model goes on from what they gave the first time, as the rows do. */
  private takeResults(recorded: Recorded, results: Results): void {
    for (const given of results) {
      const next = recorded.ahead[0]?.type === 'result' ? this.advance(recorded) : undefined;
      if (next?.type !== 'result' || !given || next.call.unseen) continue;
      const result = { ...toolResultOf(next.call), toolUseId: given.toolUseId };
      const text = resultText(given);
      if (text !== resultText(result) || given.status !== result.status)
        this.swaps.push({ toolUseId: given.toolUseId, after: given.after, text, result });
    }
  }

  private advance({ path, ahead }: Recorded): Spoken | undefined {
    const event = ahead.shift();
    if (event && numberOf(event.id) > numberOf(this.reached?.event.id ?? '')) this.reached = { path, event };
    return event;
  }
}

/** Ids, dates and times differ from run to run, and are no sign of another path. */
function isSameQuestion(one: string, other: string): boolean {
  const varying =
    /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\d|\d\d?:\d\d(:\d\d(\.\d+)?)?|\d{9,}(\.\d+)?|[\da-f]{16,}/gi;
  return one.replace(varying, '').trim() === other.replace(varying, '').trim();
}
