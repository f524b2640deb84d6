import { type EventBody, stopped } from './events';
import type { BranchState, Turn } from './fold';
import type { LoopPorts } from './loop';
import type { Delta } from './model';
import { readReply } from './replies';
import { buildRequest } from './request';

const firstWaitMs = 1000;
const longestWaitMs = 20_000;

/** One attempt at a model call. What it returns is a reply, a step towards another attempt, or an ending. */
export async function callModel(state: BranchState, turn: Turn, ports: LoopPorts): Promise<EventBody> {
  const trim = state.windowFull && trimOldestTurns(state);
  if (trim) return trim;
  if (turn.failures > 0) await ports.wait(waitBefore(turn.failures));
  if (ports.signal.aborted) return stopped;

  let partial = '';
  const onDelta = (delta: Delta): void => {
    if (delta.kind === 'text') partial += delta.text;
    ports.onDelta(delta);
  };
  const request = buildRequest(state, ports.setup);
  const began = ports.now();
  const outcome = await ports.provider.call(request, { signal: ports.signal, onDelta });
  if ('reply' in outcome) return readReply(outcome.reply, state, request.toolChoice, Math.round(ports.now() - began));
  if ('cancelled' in outcome) return { ...stopped, partial };

  const { kind, message, retries } = outcome.failure;
  const attempt = turn.failures + 1;
  if (attempt <= retries) return { type: 'retry', message, attempt, of: retries, waitMs: waitBefore(attempt) };
  const shorter = kind === 'context_overflow' ? trimOldestTurns(state) : undefined;
  return shorter ?? { type: 'ending', status: 'failed', message, failure: kind, partial };
}

function waitBefore(attempt: number): number {
  return Math.min(firstWaitMs * 2 ** (attempt - 1), longestWaitMs);
}

/** Leaves out the older half of the turns that the model sees. Whole turns, so no call is parted from its result. */
function trimOldestTurns(state: BranchState): EventBody | undefined {
  const visible = [...new Set(state.entries.slice(state.firstVisible).map((entry) => entry.turn))];
  const turns = Math.floor(visible.length / 2);
  const from = visible[turns];
  return turns > 0 && from ? { type: 'trim', from, turns } : undefined;
}
