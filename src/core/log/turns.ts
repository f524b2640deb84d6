import { type Call, type CallRecord, hasActed } from './calls';
import type { Discard } from './endings';
import type { EventOf, LogEvent } from './events';
import type { SetValues } from './set-values';
import type { Setup, Tool } from './setup';

/* A branch as its turns and their steps. The fold builds them, and the loop and every view read them. */

/** A question, step or note that a view can select. Its key is the same before and after it has a result. */
export interface Place {
  key: string;
  /** The event as of which the conversation and its data are shown. */
  event: LogEvent;
}

export interface ToolStep extends Place {
  call: Call;
  /** As it was defined when the call was taken. */
  tool?: Tool;
  /** The result, or the preview of one while the call is held. */
  record?: CallRecord;
  /** The id of the step, once it has been taken. */
  step?: string;
  /** The set values that were in force when it was taken or held. */
  setValues?: SetValues;
  held?: EventOf<'hold'>;
  /** The id of the stop at which its result was held. */
  resultHeldAt?: string;
  /** The setup under which its approval was last asked for. */
  askedUnder?: Setup;
  /** Why the call awaits approval again: its tool or its context changed while the first approval was pending. */
  askedAgain?: 'tool' | 'context';
  /** The turn ended before the call was reached. */
  skipped: boolean;
  /** How many times the model had already asked for this very call in the turn. */
  repeats: number;
}

export interface ModelStep extends Place {
  kind: 'reply';
  event: EventOf<'reply'>;
  setup?: Setup;
  calls: ToolStep[];
}

/** Something that happened between steps. */
export interface Note extends Place {
  kind: 'note';
  /** A hold is a note only while it is pending before a model call, and a request only if it left a setting out. */
  event: EventOf<'request' | 'retry' | 'trim' | 'summary' | 'ending' | 'hold' | 'changes' | 'notice'>;
  setup?: Setup;
  /** What it says no longer holds: the retry was made, the ended turn went on, or the turns left out are back. */
  isOver?: boolean;
}

/** A turn that goes on becomes a new object, so what is computed from one can be memoized. */
export interface Turn extends Place {
  event: EventOf<'question'>;
  items: (ModelStep | Note)[];
  ending?: EventOf<'ending'>;
  /** The reply that the loop is acting on. */
  reply?: EventOf<'reply'>;
  /** The call that is running, if the branch's last event is a `running` event. */
  running?: Call;
  /** Both count from when the turn began or was resumed. */
  modelCalls: number;
  tokens: number;
  /** The replies that entered agent.messages, and those discarded since the last of them. */
  accepted: number;
  discarded: Discard[];
  /** How often each call has been asked for, by its tool and arguments. */
  timesAsked: Map<string, number>;
  /** The branch's `firstVisible` when the turn began. */
  firstVisible: number;
}

export function repliesIn(turns: Turn[]): ModelStep[] {
  return turns.flatMap((turn) => turn.items.filter((item) => item.kind === 'reply'));
}

export function callsIn(turns: Turn[]): ToolStep[] {
  return repliesIn(turns).flatMap((reply) => reply.calls);
}

/** The calls of the turn's last reply that have no result yet. */
export function openCalls({ items }: Turn): ToolStep[] {
  return items.findLast((item) => item.kind === 'reply')?.calls.filter(({ step, skipped }) => !step && !skipped) ?? [];
}

/** Whether one of its calls changed rows, set a context value, or ran outside the database. */
export function hasEffects(turn: Turn): boolean {
  return callsIn([turn]).some(({ step, record }) => step && record && (hasActed(record) || record.set));
}

/** Whether the turn has left agent.messages: the next question withdrew it, and it had done nothing. */
export function isLeftOut(turn: Turn, next: Turn | undefined): boolean {
  return next?.event.withdraws === true && !hasEffects(turn);
}

/** Whether the event ends a turn that by itself overflows the model's window. Later requests leave that turn out. */
export function isTooLong(event: LogEvent | undefined): boolean {
  return event?.type === 'ending' && event.failure === 'context_overflow';
}

/** Whether the event is shown as a note before a reply. */
export function isNote(
  event: LogEvent,
): event is EventOf<'request' | 'retry' | 'trim' | 'summary' | 'changes' | 'notice'> {
  if (event.type === 'request') return event.omitted !== undefined;
  return ['retry', 'trim', 'summary', 'changes', 'notice'].includes(event.type);
}

/** The questions and steps that a walk through the branch visits, in order. */
export function placesIn(turns: Turn[]): Place[] {
  const reached = (call: ToolStep): boolean => call.step !== undefined || call.held !== undefined;
  return turns.flatMap((turn) => [
    turn,
    ...turn.items.flatMap((item): Place[] => {
      if (item.kind === 'reply') return [item, ...item.calls.filter(reached)];
      return item.event.type === 'hold' ? [item] : [];
    }),
  ]);
}

/** The pending stop, with the key of what it holds. */
export function stopIn(turns: Turn[]): { key: string; hold: EventOf<'hold'> } | undefined {
  const place = placesIn(turns.slice(-1)).at(-1);
  return place?.event.type === 'hold' ? { key: place.key, hold: place.event } : undefined;
}
