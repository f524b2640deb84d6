import { sameJson } from '../../base/json';
import { dataOn } from './data-state';
import type { EventTree } from './event-tree';
import type { EventOf, LogEvent } from './events';
import { applyToTurn, releaseStop, skipOpenCalls } from './fold-turn';
import { type Setup, sameContext } from './setup';
import { type BranchState, copyState, emptyState } from './state';
import { hasEffects, type Turn } from './turns';

/** The state as of an event. It is the same on every branch that passes through that event. */
const folded = new WeakMap<LogEvent, BranchState>();

/** Folds a path from the root, starting at its last cached state. Callers share the result and must not change it. */
export function fold(path: readonly LogEvent[]): BranchState {
  const at = path.findLastIndex((event) => folded.has(event));
  const [from, to] = [path[at], path.at(-1)];
  const known = from && folded.get(from);
  if (!to || from === to) return known ?? emptyState();
  const state = known ? copyState(known) : emptyState();
  for (const event of path.slice(at + 1)) applyEvent(state, event);
  // A state for each step of a long conversation would fill the memory.
  if (from) folded.delete(from);
  folded.set(to, state);
  return state;
}

export function stateOf(tree: EventTree, branch: string): BranchState {
  return fold(tree.path(branch));
}

export function turnsOf(tree: EventTree, branch: string): Turn[] {
  return stateOf(tree, branch).turns;
}

function applyEvent(state: BranchState, event: LogEvent): void {
  if (event.type === 'setup') {
    applySetup(state, event.setup);
    return;
  }
  if (event.type === 'changes') state.data.writes.push({ step: event.id, changes: event.changes });
  if (event.type === 'rerun' || event.type === 'question')
    state.isRerun = [event.type, state.last?.type].includes('rerun');
  if (state.held && state.turn) releaseStop(state.turn);
  state.held = event.type === 'hold' ? { event, setup: state.setup } : undefined;
  const earlier = state.turn ? undefined : state.last;
  state.last = event;
  if (event.type === 'start') state.data = dataOn(event.data, event.now);
  else if (event.type === 'question') beginTurn(state, event);
  else if (state.turn) applyToTurn(state, state.turn, event);
  // What a program wrote before its first question is shown in that turn.
  if (earlier?.type === 'changes') state.turn?.items.push({ kind: 'note', key: earlier.id, event: earlier });
}

/** A change of model restores the turns that were trimmed, and a change of conversation manager drops the summary. */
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

function beginTurn(state: BranchState, event: EventOf<'question'>): void {
  const { id, text, attached = [], withdraws, now } = event;
  if (now) state.data.now = now;
  if (state.turn) skipOpenCalls(state, state.turn, 'cancelled');
  if (state.turn && withdraws) withdraw(state, state.turn);
  state.turn = {
    key: id,
    event,
    items: [],
    modelCalls: 0,
    tokens: 0,
    accepted: 0,
    discarded: [],
    timesAsked: new Map(),
    firstVisible: state.firstVisible,
  };
  state.turns.push(state.turn);
  state.entries.push({ message: { role: 'user', content: [{ text }, ...attached] }, source: id, turn: id });
}

/** Removes a turn from the messages. A turn with effects is only marked as withdrawn: the model must know of them. */
function withdraw(state: BranchState, turn: Turn): void {
  const at = state.entries.findLastIndex(({ message }) => message.role === 'user');
  const last = state.entries[at];
  if (!hasEffects(turn)) state.entries = state.entries.filter((entry) => entry.turn !== turn.key);
  else if (last) {
    const text = '[The request above was withdrawn at this point. Do not go on with it unless you are asked again.]';
    state.entries[at] = { ...last, message: { role: 'user', content: [...last.message.content, { text }] } };
  }
}
