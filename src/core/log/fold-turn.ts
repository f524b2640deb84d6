import { isObject, sameJson } from '../../base/json';
import { type Call, callOf, toolResultOf, withInput } from './calls';
import type { Status } from './endings';
import { callsOf, type EventOf, type LogEvent } from './events';
import { applySet, setValuesIn } from './fold-sets';
import type { Message, ToolResult } from './messages';
import { tokensSpent } from './request-size';
import { applyRequest } from './sent-request';
import { findTool, type Setup, sameContext } from './setup';
import type { BranchState } from './state';
import { isNote, isTooLong, type Note, openCalls, type ToolStep, type Turn } from './turns';

/** The part of the fold that reads the events inside a turn. */
export function applyToTurn(state: BranchState, turn: Turn, event: LogEvent): void {
  turn.running = event.type === 'running' ? event.call : undefined;
  if (event.type === 'reply' || event.type === 'summary') turn.tokens += tokensSpent(event);
  if (['retry', 'trim', 'summary', 'reply', 'ending'].includes(event.type)) closeNotes(turn, 'retry');
  if (isNote(event)) addNote(state, turn, event);
  switch (event.type) {
    case 'request':
      applyRequest(state.sent, event);
      break;
    case 'reply':
      applyReply(state, turn, event);
      break;
    case 'result':
      applyResult(state, turn, event);
      break;
    case 'hold':
      applyHold(state, turn, event);
      break;
    case 'trim':
      state.firstVisible = indexOfQuestion(state, event.from);
      state.windowFull = false;
      break;
    case 'summary':
      state.summary = { before: indexOfQuestion(state, event.from), text: event.text || (state.summary?.text ?? '') };
      break;
    case 'ending':
      applyEnding(state, turn, event);
      break;
    case 'resume':
      closeNotes(turn, 'ending');
      state.oversized.delete(turn.key);
      Object.assign(turn, { ending: undefined, reply: undefined, modelCalls: 0, tokens: 0, discarded: [] });
      break;
    case 'rerun': {
      const next = openCalls(turn).find(({ call }) => (event.toolUseId ?? call.toolUseId) === call.toolUseId);
      if (next && event.input !== undefined) next.call = withInput(next.call, event.input);
    }
  }
}

function applyReply(state: BranchState, turn: Turn, reply: EventOf<'reply'>): void {
  const { setup } = state;
  skipOpenCalls(state, turn, 'cancelled');
  if (!reply.author) turn.modelCalls += 1;
  state.windowFull = reply.stopReason === 'model_context_window_exceeded';
  const calls = callsOf(reply).map((call, index) => ({
    key: `${reply.id}.${index}`,
    event: reply,
    call,
    tool: findTool(setup, call.name),
    skipped: reply.discarded !== undefined,
    repeats: reply.discarded ? 0 : countRepeat(turn, call),
  }));
  turn.items.push({ kind: 'reply', key: reply.id, event: reply, setup, calls });
  if (reply.discarded) {
    turn.discarded.push(reply.discarded);
    return;
  }
  turn.accepted += 1;
  turn.discarded = [];
  turn.reply = reply;
  const message: Message = { role: 'assistant', content: reply.content };
  const model = reply.author ? undefined : setup?.model;
  state.entries.push({ message, source: reply.id, turn: turn.key, model, signedOver: reply.signedOver });
}

function countRepeat({ timesAsked }: Turn, { name, input, broken }: Call): number {
  const signature = JSON.stringify([name, broken?.json ?? (isObject(input) ? Object.entries(input).sort() : input)]);
  const before = timesAsked.get(signature) ?? 0;
  timesAsked.set(signature, before + 1);
  return before;
}

/** By id, since results need not come in the order of their calls. */
function stepOf(turn: Turn, { toolUseId }: Call): ToolStep | undefined {
  return openCalls(turn).find(({ call }) => call.toolUseId === toolUseId);
}

function applyResult(state: BranchState, turn: Turn, event: EventOf<'result'>): void {
  const { id, call: record } = event;
  const tool = findTool(state.setup, record.name);
  if (record.changes) state.data.writes.push({ step: id, changes: record.changes });
  if (record.trusted) state.trusted.set(record.name, { tool, step: id });
  const step = stepOf(turn, record);
  if (!step) return;
  const setValues = setValuesIn(state);
  Object.assign(step, { event, call: callOf(record), record, step: id, tool, setValues });
  applySet(state, event, step.resultHeldAt ?? id, setValues);
  if (!record.unseen) addResultMessage(state, turn, toolResultOf(record));
}

/** All the results of one reply share one user message. */
function addResultMessage({ entries }: BranchState, turn: Turn, toolResult: ToolResult): void {
  const last = entries.at(-1);
  if (last?.message.role === 'user') {
    entries.splice(-1, 1, { ...last, message: { role: 'user', content: [...last.message.content, { toolResult }] } });
  } else if (last) {
    entries.push({ message: { role: 'user', content: [{ toolResult }] }, source: last.source, turn: turn.key });
  }
}

function applyHold(state: BranchState, turn: Turn, event: EventOf<'hold'>): void {
  const { stop } = event;
  if (stop.at === 'model') {
    addNote(state, turn, event);
    return;
  }
  const step = stepOf(turn, stop.call);
  if (!step) return;
  const record = stop.at === 'call' ? undefined : stop.call;
  Object.assign(step, {
    event,
    held: event,
    call: callOf(stop.call),
    record,
    tool: findTool(state.setup, step.call.name),
    setValues: setValuesIn(state),
  });
  if (stop.at === 'result') step.resultHeldAt ??= event.id;
  if (stop.at !== 'approval') return;
  step.askedAgain = step.askedUnder && changeFor(step.call, step.askedUnder, state.setup);
  step.askedUnder = state.setup;
}

function changeFor({ name }: Call, before: Setup, now: Setup | undefined): ToolStep['askedAgain'] {
  if (!sameJson(findTool(before, name), findTool(now, name))) return 'tool';
  return sameContext(before, now) ? undefined : 'context';
}

/** A stop is shown only while it is pending. */
export function releaseStop(turn: Turn): void {
  if (turn.items.at(-1)?.event.type === 'hold') turn.items.pop();
  for (const step of openCalls(turn)) Object.assign(step, { event: turn.reply, held: undefined, record: undefined });
}

function applyEnding(state: BranchState, turn: Turn, event: EventOf<'ending'>): void {
  skipOpenCalls(state, turn, event.status);
  turn.ending = event;
  if (event.status !== 'answered') addNote(state, turn, event);
  if (event.status === 'blocked' && state.setup?.model.guardrail) state.blocked.add(turn.key);
  if (isTooLong(event)) {
    // Trimming the earlier turns did not help, so they are restored and this turn is left out instead.
    closeNotes(turn, 'trim');
    state.firstVisible = Math.min(state.firstVisible, turn.firstVisible);
    state.oversized.add(turn.key);
  }
}

/** Gives each open call an error result, because a request with an unanswered call is illegal. */
export function skipOpenCalls(state: BranchState, turn: Turn, status: Status): void {
  const reasons: Partial<Record<Status, string>> = {
    cut_off: 'the reply that asked for it was cut off',
    blocked: 'the reply that asked for it was blocked',
  };
  const text = `This call was not run: ${reasons[status] ?? 'the turn was stopped first'}.`;
  for (const step of openCalls(turn)) {
    step.skipped = true;
    addResultMessage(state, turn, { toolUseId: step.call.toolUseId, status: 'error', content: [{ text }] });
  }
}

function addNote({ setup }: BranchState, turn: Turn, event: Note['event']): void {
  turn.items.push({ kind: 'note', key: event.id, event, setup });
}

function closeNotes({ items }: Turn, type: LogEvent['type']): void {
  for (const item of items) if (item.kind === 'note' && item.event.type === type) item.isOver = true;
}

function indexOfQuestion({ entries }: BranchState, question: string): number {
  const at = entries.findIndex((entry) => entry.source === question);
  return Math.max(at, 0);
}
