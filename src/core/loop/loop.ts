import { stopped } from '../log/endings';
import type { EventBody } from '../log/events';
import { fold } from '../log/fold';
import type { BranchState } from '../log/state';
import { openCalls, type Turn } from '../log/turns';
import { type Answer, holds, limitReached } from './gate';
import type { LoopPorts } from './loop-ports';
import { callModel } from './model-step';
import { endingAfter, writtenReply } from './replies';
import { answerCall, interruptedResult, takeCall } from './tool-step';

/**
 * The agent loop. It keeps no state: each round folds the log, takes one step and appends what happened. It returns
 * when the turn has ended or the gate holds it; `answer` answers the stop at which it was held.
 */
export async function runLoop(ports: LoopPorts, answer?: Answer): Promise<void> {
  for (let pendingAnswer = answer; ; pendingAnswer = undefined) {
    const state = fold(ports.events());
    if (!state.turn || state.turn.ending || (state.held && !pendingAnswer)) return;
    const event = await nextEvent(state, state.turn, ports, pendingAnswer);
    ports.append(event);
    if (event.type === 'result' && event.call.changes) await ports.onWrite?.();
  }
}

async function nextEvent(state: BranchState, turn: Turn, ports: LoopPorts, answer?: Answer): Promise<EventBody> {
  if (turn.running) return interruptedResult(turn.running);

  // 1. A reply with no call to run ends the turn.
  const ending =
    ports.endingOf?.(turn) ??
    (turn.reply && endingAfter(turn.reply, ports.setup.model.maxTokens, state.sent.maxTokens));
  if (ending) return ending;
  if (ports.signal.aborted && !answer) return stopped;

  // 2. The calls that the model asked for run one by one, in order.
  const [next] = openCalls(turn);
  if (next) return answer ? answerCall(state, answer, ports) : takeCall(state, next.call, ports);

  // 3. The whole history, results included, goes back to the model.
  if (answer?.action === 'playModel') return writtenReply(answer, state);
  const limit = limitReached(turn, ports.setup);
  if (limit) return limit;
  if (!answer && (await holds(ports.policy, { at: 'model' }, state))) {
    return { type: 'hold', stop: { at: 'model' }, stepping: ports.policy.stepping };
  }
  return callModel(state, ports);
}
