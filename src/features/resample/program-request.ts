import type { EventOf } from '../../core/log/events';
import type { Block } from '../../core/log/messages';
import { type RequestSize, sizeOf } from '../../core/log/request-size';
import type { Setup } from '../../core/log/setup';
import type { BranchState } from '../../core/log/state';
import { repliesIn } from '../../core/log/turns';
import { buildRequest } from '../../core/loop/request';
import type { ModelRequest } from '../../core/ports/model';

/** The ids of calls can differ by a few characters from those that the program sent. */
const tolerance = 0.03;

/** A program's request, from its branch. Unlike Spotter's loop, it knows only the edited arguments of a call. */
export function programRequest(state: BranchState, setup: Setup): ModelRequest {
  const replies = new Map(repliesIn(state.turns).map(({ key, calls }) => [key, calls]));
  const entries = state.entries.map((entry) => {
    // By position, since some services give every call the same id.
    const calls = [...(replies.get(entry.source) ?? [])];
    const asGiven = (block: Block): Block =>
      'toolUse' in block
        ? { toolUse: { ...block.toolUse, input: calls.shift()?.call.input ?? block.toolUse.input } }
        : block;
    return { ...entry, message: { ...entry.message, content: entry.message.content.map(asGiven) } };
  });
  return { ...buildRequest({ ...state, entries }, setup), toolChoice: setup.toolChoice };
}

/** Whether the program sent a history of another size, as when it trims or summarizes its own. */
export function sentAnotherHistory(step: EventOf<'reply' | 'hold'>, request: ModelRequest): boolean {
  if (step.type !== 'reply' || !step.sent) return false;
  const lengthOf = ({ history, results }: RequestSize): number => history + results;
  return Math.abs(lengthOf(sizeOf(request)) - lengthOf(step.sent)) > tolerance * lengthOf(step.sent);
}
