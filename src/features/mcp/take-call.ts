import { summarize } from '../../base/text';
import type { ControllerPorts } from '../../conversation/ports';
import type { Agent } from '../../core/agent';
import { type Call, type CallRecord, succeeded } from '../../core/log/calls';
import type { EventBody } from '../../core/log/events';
import { type BranchState, fold } from '../../core/log/fold';
import type { Answer, GatePolicy } from '../../core/loop/gate';
import type { LoopPorts } from '../../core/loop/loop';
import { abandon, answerCall, takeCall } from '../../core/loop/tool-step';
import type { ConversationLog } from '../../core/ports/store';
import { changeLines, changesView } from '../../views/data/row-changes';
import { unrunNotice } from '../../views/wording';
import type { Caller } from './service';

export interface CallPlace {
  /** Locked. */
  log: ConversationLog;
  agent: Agent;
  ports: ControllerPorts;
  approvals: GatePolicy['approvals'];
}

const maxShownLength = 2000;
const maxShownRows = 20;

/** Takes the main branch's pending call through the gate, as the loop does, with the client's user at its approval. */
export async function takeClientCall(call: Call, place: CallPlace, caller: Caller): Promise<CallRecord> {
  const { log, agent, ports, approvals } = place;
  const { signal } = caller;
  const loop: LoopPorts = {
    events: () => log.tree.path(log.tree.id),
    append: (event) => void log.append(log.tree.id, event),
    setup: agent.setup,
    provider: { call: () => Promise.reject(new Error('A served call asks no model.')) },
    tools: ports.tools(agent),
    policy: { stepping: false, breaksAt: () => false, approvals, withdrawn: log.tree.withdrawn },
    signal,
    onDelta: () => undefined,
    now: ports.now,
    wait: (ms) => ports.wait(ms, signal),
  };
  const state = (): BranchState => fold(loop.events());
  let event: EventBody | undefined = await takeCall(state(), call, loop);
  while (event?.type === 'hold' && event.stop.at === 'approval') {
    loop.append(event);
    const answer = await approvalOf(event.stop.call, caller);
    event = signal.aborted ? abandon(event.stop) : await answerCall(state(), answer, loop);
  }
  // A client that has cancelled never hears of the result, so rows that came too late are dropped.
  if (signal.aborted && event?.type === 'result' && event.call.changes) {
    event = abandon({ at: 'approval', call: event.call });
  }
  if (event?.type !== 'result') throw new Error('A served call ended with no result.');
  loop.append(event);
  return event.call;
}

async function approvalOf(preview: CallRecord, { confirm }: Caller): Promise<Answer> {
  try {
    return { action: (await confirm?.(questionAbout(preview))) ? 'approve' : 'deny' };
  } catch {
    return { action: 'deny', reason: 'none, since the client could not ask them.' };
  }
}

function questionAbout(preview: CallRecord): string {
  const view = changesView(preview.changes, maxShownRows);
  const effect = succeeded(preview.outcome)
    ? [view.summary, ...changeLines(view).map(({ text }) => text)]
    : [summarize(preview.text, maxShownLength)];
  const lines = [
    `Approve this call to ${preview.name}?`,
    // With no rows to show, the arguments are all that the user has to go by.
    preview.unrun ? JSON.stringify(preview.input) : summarize(JSON.stringify(preview.input), maxShownLength),
    ...(preview.unrun ? [unrunNotice] : effect),
  ];
  // Clients may draw this as Markdown, where a row's text must not become a link.
  return lines.join('\n').replaceAll('](', ']\u200b(');
}
