import type { Setup } from '../agent';
import type { Tools } from '../log/calls';
import { type Ending, type EventBody, type LogEvent, stopped } from '../log/events';
import { type BranchState, fold, type Turn } from '../log/fold';
import type { Delta, Provider } from '../ports/model';
import { type Answer, type GatePolicy, holds, limitReached } from './gate';
import { callModel } from './model-step';
import { endingAfter, writtenReply } from './replies';
import { answerCall, takeCall, unknownFate } from './tool-step';

export interface LoopPorts {
  events(): readonly LogEvent[];
  append(event: EventBody): void;
  setup: Setup;
  provider: Pick<Provider, 'call'>;
  tools: Tools;
  policy: GatePolicy;
  signal: AbortSignal;
  onDelta(delta: Delta): void;
  /** A step has changed the branch's data. */
  onWrite?(): Promise<void>;
  /** For a turn that no model takes part in: how it ends here, if it does. */
  endingOf?(turn: Turn): Ending | undefined;
  now(): number;
  /** Resolves early when the signal is aborted. */
  wait(ms: number): Promise<void>;
}

/**
 * The agent loop. It keeps no state: each round folds the log, takes one step and appends what happened. It returns
 * when the turn has ended or the gate holds it; `answer` answers the stop at which it was held.
 */
export async function runLoop(ports: LoopPorts, answer?: Answer): Promise<void> {
  for (let unspent = answer; ; unspent = undefined) {
    const state = fold(ports.events());
    if (!state.turn || state.turn.ending || (state.held && !unspent)) return;
    const event = await nextEvent(state, state.turn, ports, unspent);
    ports.append(event);
    if (event.type === 'result' && event.call.changes) await ports.onWrite?.();
  }
}

async function nextEvent(state: BranchState, turn: Turn, ports: LoopPorts, answer?: Answer): Promise<EventBody> {
  if (turn.running) return unknownFate(turn.running);

  // 1. A reply with no call to run ends the turn.
  const ending =
    ports.endingOf?.(turn) ??
    (turn.reply && endingAfter(turn.reply, ports.setup.model.maxTokens, state.sent.maxTokens));
  if (ending) return ending;
  if (ports.signal.aborted && !answer) return stopped;

  // 2. The calls that the model asked for run one by one, in order.
  const [call] = turn.pending;
  if (call) return answer ? answerCall(state, answer, ports) : takeCall(state, call, ports);

  // 3. The whole history, results included, goes back to the model.
  if (answer?.action === 'playModel') return writtenReply(answer, state);
  const limit = limitReached(turn, ports.setup);
  if (limit) return limit;
  if (!answer && turn.failures === 0 && (await holds(ports.policy, { at: 'model' }, state))) {
    return { type: 'hold', stop: { at: 'model' }, stepping: ports.policy.stepping };
  }
  return callModel(state, turn, ports);
}
