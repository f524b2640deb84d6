import { t } from '../../base/l10n';
import type { Setup } from '../agent';
import { type EventBody, stopped } from '../log/events';
import { type BranchState, fold, type Turn } from '../log/fold';
import { sizeOf } from '../log/request-size';
import { requestEvent } from '../log/sent-request';
import type { CallOptions, Delta, RawReply } from '../ports/model';
import { dueForSummary, turnsOf, visibleEntries } from './history';
import type { LoopPorts } from './loop';
import { readReply } from './replies';
import { buildRequest } from './request';
import { digestOf, isSigned } from './signatures';

const firstWaitMs = 1000;
const longestWaitMs = 20_000;

/** One attempt at a model call. What it returns is a reply, a step towards another attempt, or an ending. */
export async function callModel(state: BranchState, turn: Turn, ports: LoopPorts): Promise<EventBody> {
  const trim = state.windowFull && trimOldestTurns(state, ports.setup);
  if (trim) return trim;
  if (turn.failures > 0) await ports.wait(waitBefore(turn.failures));
  if (ports.signal.aborted) return stopped;

  const due = dueForSummary(state, ports.setup);
  let partial = '';
  const onDelta = (delta: Delta): void => {
    // A summary is not an answer, so it is not streamed as one.
    if (due && delta.kind !== 'activity') return;
    if (delta.kind === 'text') partial += delta.text;
    ports.onDelta(delta);
  };
  if (due) onDelta({ kind: 'activity', text: t`Summarizing the earlier turns` });
  const request = buildRequest(state, ports.setup);
  const onSend: CallOptions['onSend'] = (body, model) =>
    ports.append(requestEvent(fold(ports.events()).sent, body, request.model, model));
  const began = ports.now();
  const outcome = await ports.provider.call(request, { signal: ports.signal, onDelta, onSend });
  const ms = Math.round(ports.now() - began);
  if ('reply' in outcome) {
    const { reply } = outcome;
    const { usage, window, baseUrl } = reply;
    if (!due) {
      const event = readReply(reply, state, request.toolChoice, ms);
      const signedOver = event.content.some(isSigned) ? digestOf(request) : undefined;
      return { ...event, sent: sizeOf(request), window, baseUrl, signedOver };
    }
    const cut = reply.stopReason === 'max_tokens' || undefined;
    return {
      type: 'summary',
      from: due.from,
      turns: turnsOf(due.entries).length,
      text: summaryIn(reply),
      cut,
      usage,
      ms,
      baseUrl,
    };
  }
  if ('cancelled' in outcome) return { ...stopped, partial };

  const { kind, message, retries } = outcome.failure;
  const attempt = turn.failures + 1;
  if (attempt <= retries) return { type: 'retry', message, attempt, of: retries, waitMs: waitBefore(attempt) };
  const shorter = kind === 'context_overflow' ? trimOldestTurns(state, ports.setup) : undefined;
  return shorter ?? { type: 'ending', status: 'failed', message, failure: kind, partial };
}

/** A summary that was cut still says something. A guardrail's substitute text does not. */
function summaryIn({ blocks, stopReason }: RawReply): string {
  const isUsable = ['end_turn', 'stop_sequence', 'max_tokens'].includes(stopReason);
  return isUsable
    ? blocks
        .map((block) => ('text' in block ? block.text : ''))
        .join('')
        .trim()
    : '';
}

export function waitBefore(attempt: number): number {
  return Math.min(firstWaitMs * 2 ** (attempt - 1), longestWaitMs);
}

/** Leaves out the older half of the turns that the model sees. Whole turns, so no call is parted from its result. */
function trimOldestTurns(state: BranchState, setup: Setup): EventBody | undefined {
  const visible = turnsOf(visibleEntries(state, setup));
  const turns = Math.floor(visible.length / 2);
  const from = visible[turns];
  return turns > 0 && from ? { type: 'trim', from, turns } : undefined;
}
