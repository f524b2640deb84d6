import { t } from '../../base/l10n';
import { stopped } from '../log/endings';
import type { EventBody } from '../log/events';
import { fold } from '../log/fold';
import { sizeOf } from '../log/request-size';
import { requestEvent } from '../log/sent-request';
import type { Setup } from '../log/setup';
import type { BranchState } from '../log/state';
import type { RawReply } from '../ports/model';
import { askModel } from './ask-model';
import { dueForSummary, turnIdsIn, visibleEntries } from './history';
import type { LoopPorts } from './loop-ports';
import { readReply } from './replies';
import { buildRequest } from './request';
import { digestOf, isSigned } from './signatures';

/** One model call. The event is a reply or an ending, or a summary or trim that must come before the reply. */
export async function callModel(state: BranchState, ports: LoopPorts): Promise<EventBody> {
  const trim = state.windowFull && trimOldestTurns(state, ports.setup);
  if (trim) return trim;

  const due = dueForSummary(state, ports.setup);
  if (due) ports.onDelta({ kind: 'activity', text: t`Summarizing the earlier turns` });
  const request = buildRequest(state, ports.setup);
  const answer = await askModel(request, ports, {
    signal: ports.signal,
    // A summary is not an answer, so it is not streamed as one.
    onDelta: (delta) => (due && delta.kind !== 'activity' ? undefined : ports.onDelta(delta)),
    onSend: (body, model) => ports.append(requestEvent(fold(ports.events()).sent, body, request.model, model)),
    onRetry: (retry) => ports.append({ type: 'retry', ...retry }),
  });

  if ('reply' in answer) {
    const { reply, ms } = answer;
    const { usage, window, baseUrl } = reply;
    if (due) {
      const [turns, cut] = [turnIdsIn(due.entries).length, reply.stopReason === 'max_tokens' || undefined];
      return { type: 'summary', from: due.from, turns, text: summaryIn(reply), cut, usage, ms, baseUrl };
    }
    const event = readReply(reply, state, request.toolChoice, ms);
    const signedOver = event.content.some(isSigned) ? digestOf(request) : undefined;
    return { ...event, sent: sizeOf(request), window, baseUrl, signedOver };
  }
  const partial = answer.partial && (due ? '' : answer.partial);
  if ('cancelled' in answer) return { ...stopped, partial };
  const { kind, message } = answer.failure;
  const shorter = kind === 'context_overflow' ? trimOldestTurns(state, ports.setup) : undefined;
  return shorter ?? { type: 'ending', status: 'failed', message, failure: kind, partial };
}

/** A summary that was cut off is still useful. A guardrail's substitute text is not. */
function summaryIn({ blocks, stopReason }: RawReply): string {
  const isUsable = ['end_turn', 'stop_sequence', 'max_tokens'].includes(stopReason);
  return isUsable
    ? blocks
        .map((block) => ('text' in block ? block.text : ''))
        .join('')
        .trim()
    : '';
}

/** Leaves out the older half of the turns that the model sees. Whole turns, so no call is parted from its result. */
function trimOldestTurns(state: BranchState, setup: Setup): EventBody | undefined {
  const visible = turnIdsIn(visibleEntries(state, setup));
  const turns = Math.floor(visible.length / 2);
  const from = visible[turns];
  return turns > 0 && from ? { type: 'trim', from, turns } : undefined;
}
