import type { ModelSettings } from '../ports/model';
import { type DataState, dataOn } from './data-state';
import type { EventOf, LogEvent } from './events';
import { inConverseShape, type Message } from './messages';
import { nothingSent, type SentRequest } from './sent-request';
import type { SetValues } from './set-values';
import type { Setup, Tool } from './setup';
import type { Turn } from './turns';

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

/** Everything that the loop, a request or a view needs to know about a branch. */
export interface BranchState {
  setup?: Setup;
  data: DataState;
  /** All that tools have set. `setValuesIn` gives the ones in force. */
  setValues: SetValues;
  entries: Entry[];
  /** The summary of the entries before this one. */
  summary?: { before: number; text: string };
  /** The turns that later requests leave out: those that a guardrail blocked, and those too long for the window. */
  blocked: Set<string>;
  oversized: Set<string>;
  /** The entries before this one did not fit the model's window. */
  firstVisible: number;
  /** The last reply filled the model's window. */
  windowFull: boolean;
  sent: SentRequest;
  turns: Turn[];
  /** The last of `turns`. */
  turn?: Turn;
  /** The pending stop, and the setup that it was reached under. */
  held?: { event: EventOf<'hold'>; setup: Setup | undefined };
  /** The current turn was begun by a rerun, or contains one. */
  isRerun: boolean;
  /** The last event that is not a setup. */
  last?: LogEvent;
  /** Tools that the user approved for the conversation, as they were defined then. */
  trusted: Map<string, { tool: Tool | undefined; step: string }>;
}

export function emptyState(): BranchState {
  return {
    data: dataOn(null),
    setValues: {},
    entries: [],
    turns: [],
    blocked: new Set(),
    oversized: new Set(),
    firstVisible: 0,
    windowFull: false,
    sent: nothingSent(),
    isRerun: false,
    trusted: new Map(),
  };
}

/** A state to fold more events into. It shares only what no later event changes, such as the earlier turns. */
export function copyState(state: BranchState): BranchState {
  const { data, entries, blocked, oversized, sent, trusted } = state;
  const turn = state.turn && copyTurn(state.turn);
  return {
    ...state,
    data: { ...data, writes: [...data.writes] },
    entries: [...entries],
    blocked: new Set(blocked),
    oversized: new Set(oversized),
    sent: { ...sent, messages: [...sent.messages] },
    trusted: new Map(trusted),
    turns: turn ? state.turns.with(-1, turn) : [],
    turn,
  };
}

function copyTurn(turn: Turn): Turn {
  const items = turn.items.map((item) =>
    item.kind === 'note' ? { ...item } : { ...item, calls: item.calls.map((call) => ({ ...call })) },
  );
  return { ...turn, items, discarded: [...turn.discarded], timesAsked: new Map(turn.timesAsked) };
}

export function messagesOf(state: BranchState): Message[] {
  return state.entries.map((entry) => inConverseShape(entry.message));
}
