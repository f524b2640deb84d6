import { type Json, own, sameJson } from '../../base/json';
import { findTool, type Setup, sameContext, type Tool } from '../agent';
import type { DataState } from '../ports/database';
import type { ModelSettings } from '../ports/model';
import { type Call, hasActed, toolResultOf } from './calls';
import type { Ending, EventOf, LogEvent, Reply, Status } from './events';
import { inConverseShape, type Message, type ToolResult, toolUsesOf } from './messages';
import { tokensSpent } from './request-size';
import { applyRequest, nothingSent, type SentRequest } from './sent-request';

/** An entry of agent.messages, and where it came from. */
export interface Entry {
  message: Message;
  /** The question or reply event. A message of results names the reply that it answers. */
  source: string;
  /** The question that began its turn. */
  turn: string;
  model?: ModelSettings;
  signedOver?: string;
}

export interface Turn {
  question: string;
  /** Since the turn began or was resumed. */
  modelCalls: number;
  tokens: number;
  /** `firstVisible` when the turn began. */
  firstVisible: number;
  /** Replies that entered agent.messages. */
  accepted: number;
  /** Failed attempts, and discarded replies, since the last accepted reply. */
  failures: number;
  discarded: string[];
  /** The reply that the loop is acting on. */
  reply?: EventOf<'reply'>;
  /** Its calls that have no result yet. */
  pending: Call[];
  /** The call that was running when the log ends. */
  running?: Call;
  /** One of its calls changed rows, or ran outside the database. */
  hasActed?: boolean;
  /** The steps that it takes again. */
  redo?: string[];
  ending?: Ending;
}

export interface BranchState {
  setup?: Setup;
  data: DataState;
  entries: Entry[];
  /** The summary of the entries before this one. */
  summary?: { before: number; text: string };
  /** The questions of turns that would sink every later request: a guardrail's, and those too long by themselves. */
  blocked: Set<string>;
  oversized: Set<string>;
  /** The entries before this one did not fit the model's window. */
  firstVisible: number;
  /** The last reply filled the model's window. */
  windowFull: boolean;
  sent: SentRequest;
  turn?: Turn;
  /** The pending stop, and the setup that it was reached under. */
  held?: { event: EventOf<'hold'>; setup: Setup | undefined };
  /** The turn is one that a rerun began, or went back into. */
  isRerun: boolean;
  /** Tools that the user approved for the conversation, as they were defined then. */
  trusted: Map<string, { tool: Tool | undefined; step: string }>;
}

/** By a conversation's first event: its longest fold of late, which the next one mostly only adds to. */
const lastFolds = new WeakMap<LogEvent, { events: readonly LogEvent[]; state: BranchState }>();

/** Everything that the loop, a request or a view needs to know about a branch. Callers share it, and none changes it. */
export function fold(events: readonly LogEvent[]): BranchState {
  const [first] = events;
  const last = first && lastFolds.get(first);
  const isSameBranch = last?.events.every((event, at) => at >= events.length || event === events[at]);
  const from = isSameBranch && last && last.events.length <= events.length ? last : undefined;
  if (from?.events.length === events.length) return from.state;
  const state = from ? copyOf(from.state) : emptyState();
  let previous = from?.events.findLast(({ type }) => type !== 'setup')?.type;
  for (const event of events.slice(from?.events.length)) {
    if (event.type === 'rerun' || event.type === 'question') state.isRerun = [event.type, previous].includes('rerun');
    applyEvent(state, event);
    if (event.type !== 'setup') previous = event.type;
  }
  if (first && (from || !isSameBranch)) lastFolds.set(first, { events: [...events], state });
  return state;
}

function emptyState(): BranchState {
  return {
    data: { image: null, writes: [] },
    entries: [],
    blocked: new Set(),
    oversized: new Set(),
    firstVisible: 0,
    windowFull: false,
    sent: nothingSent(),
    isRerun: false,
    trusted: new Map(),
  };
}

/** Shares only what no later event changes. */
function copyOf(state: BranchState): BranchState {
  const { data, entries, blocked, oversized, sent, trusted, turn } = state;
  return {
    ...state,
    data: { ...data, writes: [...data.writes] },
    entries: [...entries],
    blocked: new Set(blocked),
    oversized: new Set(oversized),
    sent: { ...sent, messages: [...sent.messages] },
    trusted: new Map(trusted),
    ...(turn && { turn: { ...turn, discarded: [...turn.discarded], pending: [...turn.pending] } }),
  };
}

export function messagesOf(state: BranchState): Message[] {
  return state.entries.map((entry) => inConverseShape(entry.message));
}

export function callsOf(reply: Reply): Call[] {
  return toolUsesOf(reply.content).map((use) => {
    const broken = own(reply.broken ?? {}, use.toolUseId);
    return broken ? { ...use, broken } : use;
  });
}

/** The call with the user's arguments, and the model's kept beside them. */
export function withInput(call: Call, input: Json): Call {
  const { toolUseId, name } = call;
  const proposed = call.broken?.json ?? (call.proposed === undefined ? call.input : call.proposed);
  return sameJson(proposed, input) ? { toolUseId, name, input } : { toolUseId, name, input, proposed };
}

function applyEvent(state: BranchState, event: LogEvent): void {
  if (event.type === 'setup') {
    applySetup(state, event.setup);
    return;
  }
  state.held = event.type === 'hold' ? { event, setup: state.setup } : undefined;
  if (event.type === 'start')
    state.data = { image: event.data?.image ?? null, writes: [], ...(event.now && { now: event.now }) };
  else if (event.type === 'question') beginTurn(state, event);
  else if (state.turn) applyToTurn(state, state.turn, event);
}

/** What was left out for one model or manager comes back for another. */
function applySetup(state: BranchState, setup: Setup): void {
  const isNewModel = !sameJson(windowKey(state.setup), windowKey(setup));
  const isNewManager = !sameJson(state.setup?.conversationManager, setup.conversationManager);
  if (isNewManager || (isNewModel && state.firstVisible > 0)) state.summary = undefined;
  if (isNewModel) Object.assign(state, { firstVisible: 0, windowFull: false, oversized: new Set() });
  if (isNewModel) state.sent.omitted = [];
  // Another context may be another user, who has approved nothing.
  if (!sameContext(state.setup, setup)) state.trusted.clear();
  state.setup = setup;
}

function windowKey(setup: Setup | undefined): unknown {
  return [setup?.model.provider, setup?.model.id, setup?.model.contextTokens];
}

function indexOf(state: BranchState, question: string): number {
  return Math.max(
    0,
    state.entries.findIndex((entry) => entry.source === question),
  );
}

function beginTurn(state: BranchState, { id, text, withdraws, redo, now }: EventOf<'question'>): void {
  if (now) state.data.now = now;
  if (state.turn) closePending(state, state.turn, 'cancelled');
  if (state.turn && withdraws) withdraw(state, state.turn);
  state.turn = {
    redo,
    question: id,
    firstVisible: state.firstVisible,
    modelCalls: 0,
    tokens: 0,
    accepted: 0,
    failures: 0,
    discarded: [],
    pending: [],
  };
  state.entries.push({ message: { role: 'user', content: [{ text }] }, source: id, turn: id });
}

/** A turn that did something stays, since the model must know of that. */
function withdraw(state: BranchState, { question, hasActed: isKept }: Turn): void {
  const at = state.entries.findLastIndex(({ message }) => message.role === 'user');
  const last = state.entries[at];
  if (!isKept) state.entries = state.entries.filter(({ turn }) => turn !== question);
  else if (last) {
    const text = '[The request above was withdrawn at this point. Do not go on with it unless you are asked again.]';
    state.entries[at] = { ...last, message: { role: 'user', content: [...last.message.content, { text }] } };
  }
}

function applyToTurn(state: BranchState, turn: Turn, event: LogEvent): void {
  turn.running = event.type === 'running' ? event.call : undefined;
  if (event.type === 'reply' || event.type === 'summary') turn.tokens += tokensSpent(event);
  switch (event.type) {
    case 'request':
      applyRequest(state.sent, event);
      break;
    case 'reply':
      applyReply(state, turn, event);
      break;
    case 'result':
      if (event.call.changes) state.data.writes.push({ step: event.id, changes: event.call.changes });
      if (event.call.trusted)
        state.trusted.set(event.call.name, { tool: findTool(state.setup, event.call.name), step: event.id });
      turn.hasActed ||= hasActed(event.call);
      addResult(state, turn, toolResultOf(event.call));
      break;
    case 'retry':
      turn.failures += 1;
      break;
    case 'trim':
      state.firstVisible = indexOf(state, event.from);
      state.windowFull = false;
      break;
    case 'summary':
      state.summary = { before: indexOf(state, event.from), text: event.text || (state.summary?.text ?? '') };
      turn.failures = 0;
      break;
    case 'ending':
      closePending(state, turn, event.status);
      turn.ending = event;
      if (event.status === 'blocked' && state.setup?.model.guardrail) state.blocked.add(turn.question);
      if (event.failure === 'context_overflow') {
        // The earlier turns were left out in vain, and it is this one that must go.
        state.firstVisible = Math.min(state.firstVisible, turn.firstVisible);
        state.oversized.add(turn.question);
      }
      break;
    case 'resume':
      state.oversized.delete(turn.question);
      Object.assign(turn, {
        ending: undefined,
        reply: undefined,
        modelCalls: 0,
        tokens: 0,
        failures: 0,
        discarded: [],
      });
      break;
    case 'rerun':
      if (event.input !== undefined && turn.pending[0]) turn.pending[0] = withInput(turn.pending[0], event.input);
      break;
  }
}

function applyReply(state: BranchState, turn: Turn, reply: EventOf<'reply'>): void {
  closePending(state, turn, 'cancelled');
  if (!reply.author) turn.modelCalls += 1;
  turn.failures = 0;
  state.windowFull = reply.stopReason === 'model_context_window_exceeded';
  if (reply.discarded) {
    turn.discarded.push(reply.discarded);
    return;
  }
  turn.accepted += 1;
  turn.discarded = [];
  turn.reply = reply;
  turn.pending = callsOf(reply);
  const message: Message = { role: 'assistant', content: reply.content };
  const model = reply.author ? undefined : state.setup?.model;
  state.entries.push({ message, source: reply.id, turn: turn.question, model, signedOver: reply.signedOver });
}

/** All the results of one reply share one user message. */
function addResult(state: BranchState, turn: Turn, toolResult: ToolResult): void {
  const isAwaited = turn.pending.some((call) => call.toolUseId === toolResult.toolUseId);
  if (!turn.reply || !isAwaited) return;
  turn.pending = turn.pending.filter((call) => call.toolUseId !== toolResult.toolUseId);
  const last = state.entries.at(-1);
  if (last?.message.role === 'user') {
    const message: Message = { role: 'user', content: [...last.message.content, { toolResult }] };
    state.entries.splice(-1, 1, { ...last, message });
  } else {
    const message: Message = { role: 'user', content: [{ toolResult }] };
    state.entries.push({ message, source: turn.reply.id, turn: turn.question });
  }
}

/** A call that a turn left behind is answered all the same, or no later request would be legal. */
function closePending(state: BranchState, turn: Turn, status: Status): void {
  const reasons: Partial<Record<Status, string>> = {
    cut_off: 'the reply that asked for it was cut off',
    blocked: 'the reply that asked for it was blocked',
  };
  const text = `This call was not run: ${reasons[status] ?? 'the turn was stopped first'}.`;
  for (const { toolUseId } of turn.pending) addResult(state, turn, { toolUseId, status: 'error', content: [{ text }] });
}
