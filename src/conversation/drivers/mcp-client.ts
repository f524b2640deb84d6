import { answered, type Ending, stopped } from '../../core/log/endings';
import type { EventBody } from '../../core/log/events';
import { stateOf } from '../../core/log/fold';
import { callsIn, openCalls, type Turn } from '../../core/log/turns';
import type { Answer } from '../../core/loop/gate';
import { runLoop } from '../../core/loop/loop';
import { abandonedResult } from '../../core/loop/tool-step';
import type { ClientCall } from '../commands';
import type { DrivenBranch, Driver, LockedBranch } from './driver';
import type { OwnLoop } from './own-loop';

/**
 * Runs an MCP client's call through the loop's tool step. The client's user gives approvals, and no model is called.
 */
export class McpClient implements Driver {
  constructor(
    private readonly loop: OwnLoop,
    private readonly decide: ClientCall['decide'],
  ) {}

  start(on: DrivenBranch): Promise<void> {
    return this.drive(on);
  }

  answer(on: DrivenBranch, answer: Answer): Promise<void> {
    return this.drive(on, answer);
  }

  stop(on: LockedBranch): void {
    this.loop.stop(on);
  }

  private async drive(on: DrivenBranch, answer?: Answer): Promise<void> {
    const ports = this.loop.loopPorts(on);
    const append = (event: EventBody): void => ports.append(ports.signal.aborted ? withoutRows(event) : event);
    await runLoop({ ...ports, append, endingOf }, answer);
    const stop = stateOf(on.writer.conversation.tree, on.branch).held?.event.stop;
    if (stop?.at !== 'approval') return;
    const decision = await this.decide(stop.call);
    return ports.signal.aborted ? this.stop(on) : this.answer(on, decision);
  }
}

function endingOf(turn: Turn): Ending | undefined {
  if (openCalls(turn).length > 0) return undefined;
  return callsIn([turn])[0]?.record?.outcome === 'cancelled' ? stopped : answered;
}

/** A client that has cancelled never gets the result, so the call's row changes and what it set are dropped. */
function withoutRows(event: EventBody): EventBody {
  if (event.type !== 'result' || !(event.call.changes ?? event.call.set)) return event;
  return abandonedResult({ at: 'approval', call: event.call }) ?? event;
}
